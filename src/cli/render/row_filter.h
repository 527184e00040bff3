/* Which rows of a table are shown. Shares stay those of the whole, as in perf. */
#ifndef SL_CLI_RENDER_ROW_FILTER_H
#define SL_CLI_RENDER_ROW_FILTER_H

#include "analysis/profile/ranking.h"
#include "base/names.h"

/* Set what is wanted of the first three. All zeroes keeps every row. */
struct cli_row_filter {
	sl_names images;    /* Their names or paths. */
	sl_names functions; /* As sl_function_match takes them. */
	double least;	    /* Per cent. */

	SL_VEC(bool) named; /* By function: whether it is among those. */
};

/* Once the captures have been read. Fails if a name fits nothing. */
enum sl_status cli_row_filter_prepare(struct cli_row_filter *filter,
				      const struct sl_analysis *analysis, struct sl_error *err);
void cli_row_filter_free(struct cli_row_filter *filter);

/* Whether it can judge the rows of such a table. A thread's row has no function or image. */
bool cli_row_filter_fits(const struct cli_row_filter *filter, enum sl_grouping by);
bool cli_keeps_function(const struct cli_row_filter *filter, const struct sl_functions *functions,
			uint32_t function, double percent);
/* Takes the other rows out of @ranking. @all is the weight of the whole. */
void cli_filter_ranking(const struct cli_row_filter *filter, enum sl_grouping by, uint64_t all,
			sl_ranking *ranking);

#endif
