/* What users can set on the virtual board. */
#ifndef SL_BOARD_OPTIONS_H
#define SL_BOARD_OPTIONS_H

#include "base/error.h"
#include "board/sched/options.h"

/* All zeroes is the defaults. */
struct sl_board_options {
	bool repeatable;
	uint64_t seed;
	char *sysroot;
	char *kept_variables; /* Names, with commas between them. NULL keeps all. */
	struct sl_sched_options sched;
};

enum sl_status sl_board_options_set(struct sl_board_options *options, int cpus, const char *name,
				    const char *value, struct sl_error *err);
void sl_board_options_free(struct sl_board_options *options);

#endif
