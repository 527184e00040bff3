/* The tables of a report that need stacks: totals, callers and callees. */
#include "cli/render/json_objects.h"
#include "cli/render/report.h"
#include "cli/render/rows.h"

static const struct {
	const char *key, *title;
} tables[] = {
	[SL_ALL_FUNCTIONS] = { "totals", "Function" },
	[SL_CALLERS] = { "callers", "Callers of " },
	[SL_CALLEES] = { "callees", "Callees of " },
};

static void print_titles(const struct sl_stacks *stacks, const char *title, const char *name)
{
	const char *counted = sl_weighting_counted(&stacks->analysis->weighting, false);

	cli_start_table(sl_weighting_name(&stacks->analysis->weighting));
	cli_heading("%7s %14s %7s %14s %s %s%s", "Total", counted, "Self", counted,
		    sl_stacks_event(stacks) ? "" : "       Calls ", title, name ? name : "");
}

static void print_tallies(const struct sl_stacks *stacks, const sl_tallies *tallies, uint64_t rows)
{
	uint64_t all = sl_calltree_total(&stacks->tree);

	for (size_t i = 0; i < cli_top_rows(rows, tallies->count); i++) {
		const struct sl_tally *tally = &tallies->items[i].tally;
		const struct sl_function *function =
			sl_calltree_function(&stacks->tree, tallies->items[i].function);

		printf("%6.2f%% %14s %6.2f%% %14s ", cli_percent(tally->total.weight, all),
		       cli_count(sl_cost_count(tally->total)).text,
		       cli_percent(tally->self.weight, all),
		       cli_count(sl_cost_count(tally->self)).text);
		if (!sl_stacks_event(stacks))
			printf("%12s ", tally->calls ? cli_count(tally->calls).text : "");
		putchar(' ');
		cli_put_function(function);
		putchar('\n');
	}
	cli_put_rest(rows, tallies->count);
}

static json_t *describe_tallies(const struct sl_stacks *stacks, const sl_tallies *tallies)
{
	json_t *list = json_array();

	SL_VEC_EACH(row, tallies)
		sl_json_append(&list, cli_describe_tally(stacks, row->function, &row->tally));
	return list;
}

enum sl_status cli_show_tallies(const struct sl_stacks *stacks, enum sl_relation relation,
				const char *name, uint64_t rows, json_t **json,
				struct sl_error *err)
{
	const struct sl_calltree *tree = &stacks->tree;
	struct sl_function_match match = { name, tree->functions, { 0 } };
	enum sl_status status = name ? sl_calltree_check_match(tree, &match, err) : SL_OK;
	sl_tallies tallies = { 0 };

	if (status == SL_OK)
		status = sl_calltree_tally(tree, relation, &match, &tallies, err);
	if (status == SL_OK && json) {
		sl_json_set(json, tables[relation].key, describe_tallies(stacks, &tallies));
	} else if (status == SL_OK) {
		print_titles(stacks, tables[relation].title, name);
		print_tallies(stacks, &tallies, rows);
	}
	sl_vec_free(&tallies);
	sl_function_match_free(&match);
	return status;
}
