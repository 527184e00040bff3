/* The parts of a report, as text and as JSON. */
#ifndef SL_CLI_RENDER_REPORT_H
#define SL_CLI_RENDER_REPORT_H

#include <jansson.h>

#include "analysis/profile/branches.h"
#include "analysis/profile/ranking.h"
#include "analysis/queries/function_tree.h"
#include "analysis/stacks/stacks.h"
#include "cli/render/row_filter.h"
#include "cli/render/terminal.h"

/* The tree under each function. */
struct cli_trees {
	bool wanted;
	enum sl_function_tree_kind kind;
	double least; /* Per cent of all. */
};

struct cli_tables {
	/* A bit for each enum sl_grouping. 0 picks those that say anything. */
	unsigned int groupings;
	uint64_t rows;	   /* 0 for all. */
	const char *event; /* Only this event's samples, or NULL for everything. */
	struct cli_row_filter filter;
	struct cli_trees trees;
};

/* Where the data came from, and the loss account. */
void cli_print_account(const struct sl_account *account);
enum sl_status cli_print_tables(const struct sl_profile *profile, const struct cli_tables *tables,
				struct sl_error *err);
/* NULL when memory runs out. */
json_t *cli_report_json(const struct sl_profile *profile, const struct cli_row_filter *filter);
void cli_sort_by_self(const struct sl_calltree *tree, sl_tallies *tallies);

/* These three print a table; or, if @json is not NULL, add all of it to *@json. */

/* The functions that stand in @relation to those called @name, which is NULL for all. */
enum sl_status cli_show_tallies(const struct sl_stacks *stacks, enum sl_relation relation,
				const char *name, const struct cli_tables *tables, json_t **json,
				struct sl_error *err);
/* @profile must have hits. */
enum sl_status cli_show_lines(const struct sl_profile *profile, const struct cli_tables *tables,
			      json_t **json, struct sl_error *err);
/* The hottest branches, and those that were mispredicted most. */
enum sl_status cli_show_branches(const struct sl_branches *branches, uint64_t rows, json_t **json,
				 struct sl_error *err);

#endif
