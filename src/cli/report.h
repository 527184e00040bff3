/* The two forms of a report. */
#ifndef SL_CLI_REPORT_H
#define SL_CLI_REPORT_H

#include <jansson.h>

#include "analysis/ranking.h"
#include "cli/cli.h"

struct cli_tables {
	/* A bit for each enum sl_grouping. 0 picks those that say anything. */
	unsigned int groupings;
	uint64_t rows;	   /* 0 for all. */
	const char *event; /* Only this event's samples, or NULL for everything. */
};

/* The tables that need stacks or source lines. */
struct cli_stack_tables {
	bool totals, lines;
	const char *callers, *callees; /* Of the function so named. */
	bool json;
};

/* Where the data came from, and the loss account. */
void cli_print_account(const struct sl_account *account);
enum sl_status cli_print_tables(const struct sl_profile *profile, const struct cli_tables *tables,
				struct sl_error *err);
/* NULL when memory runs out. */
json_t *cli_report_json(const struct sl_profile *profile);
/* Reads @input, also into @profile, and prints the whole report. */
enum sl_status cli_report_stacks(struct sl_profile *profile, const struct sl_input *input,
				 const struct cli_tables *tables,
				 const struct cli_stack_tables *wanted, struct sl_error *err);

#endif
