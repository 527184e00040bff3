/* The two forms of a report. */
#ifndef SL_CLI_REPORT_H
#define SL_CLI_REPORT_H

#include <jansson.h>

#include "analysis/ranking.h"
#include "cli/cli.h"

struct cli_tables {
	unsigned int
		groupings; /* A bit for each enum sl_grouping. 0 picks those that say anything. */
	uint64_t rows;	   /* 0 for all. */
};

/* Where the data came from, and the loss account. */
void cli_print_account(const struct sl_account *account);
enum sl_status cli_print_tables(const struct sl_profile *profile, const struct cli_tables *tables,
				struct sl_error *err);
/* NULL when memory runs out. */
json_t *cli_report_json(const struct sl_profile *profile);

#endif
