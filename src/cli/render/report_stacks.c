/* The tables of a report that need stacks: totals, callers, callees, and each function's tree. */
#include "cli/render/json_objects.h"
#include "cli/render/outline.h"
#include "cli/render/report.h"
#include "cli/render/rows.h"

static const struct {
	const char *key, *title;
} kinds[] = {
	[SL_ALL_FUNCTIONS] = { "totals", "Function" },
	[SL_CALLERS] = { "callers", "Callers of " },
	[SL_CALLEES] = { "callees", "Callees of " },
};

struct table {
	const struct sl_stacks *stacks;
	const struct cli_trees *trees; /* NULL unless each row has one. */
	uint64_t all;
	sl_tallies tallies;
	json_t *nodes; /* Of the tree that is being described. */
};

static bool goes_by_self(const struct table *table)
{
	return table->trees &&
	       (table->trees->kind == SL_CALLERS_OF_SELF || table->trees->kind == SL_WAYS_TO_SELF);
}

static int by_self(const void *left, const void *right, void *tree)
{
	const struct sl_function_tally *a = left, *b = right;

	if (a->tally.self.weight != b->tally.self.weight)
		return SL_COMPARE(b->tally.self.weight, a->tally.self.weight);
	return sl_function_compare(sl_calltree_function(tree, a->function),
				   sl_calltree_function(tree, b->function));
}

void cli_sort_by_self(const struct sl_calltree *tree, sl_tallies *tallies)
{
	if (tallies->count)
		qsort_r(tallies->items, tallies->count, sizeof(*tallies->items), by_self,
			(void *)tree);
}

static void choose_rows(struct table *table, const struct cli_row_filter *filter)
{
	const struct sl_calltree *tree = &table->stacks->tree;
	size_t kept = 0;

	SL_VEC_EACH(row, &table->tallies) {
		const uint64_t weight =
			goes_by_self(table) ? row->tally.self.weight : row->tally.total.weight;

		if (weight && cli_keeps_function(filter, tree->functions, row->function,
						 cli_percent(weight, table->all)))
			table->tallies.items[kept++] = *row;
	}
	table->tallies.count = kept;
	if (goes_by_self(table))
		cli_sort_by_self(tree, &table->tallies);
}

static enum sl_status walk_tree(struct table *table, uint32_t function, cli_outline_visitor *visit,
				struct sl_error *err)
{
	struct sl_calltree tree;
	enum sl_status status = sl_function_tree_make(&table->stacks->tree, function,
						      table->trees->kind, &tree, err);

	if (status == SL_OK)
		status = cli_outline(&tree, table->trees->least, table->all, visit, table, err);
	sl_calltree_free(&tree);
	return status;
}

static void print_titles(const struct table *table, const char *title, const char *name)
{
	static const char *const trees[] = {
		[SL_CALLERS_OF_SELF] = ", and its callers",
		[SL_CALLERS_OF_TOTAL] = ", and its callers",
		[SL_WAYS_TO_SELF] = ", and the ways to it",
		[SL_ALL_CALLEES] = ", and its callees",
	};
	const struct sl_stacks *stacks = table->stacks;
	const char *counted = sl_weighting_counted(&stacks->analysis->weighting, false);

	cli_start_table(sl_weighting_name(&stacks->analysis->weighting));
	cli_heading("%7s %14s %7s %14s %s %s%s%s", "Total", counted, "Self", counted,
		    sl_stacks_event(stacks) ? "" : "       Calls ", title, name ? name : "",
		    table->trees ? trees[table->trees->kind] : "");
}

static void print_cost(const struct table *table, struct sl_cost cost)
{
	printf("%6.2f%% %14s ", cli_percent(cost.weight, table->all),
	       cli_count(sl_cost_count(cost)).text);
}

/* A node's figures stand under those of its function that they are a part of. */
static void print_node(void *context, const struct sl_call_node *node, const char *indent)
{
	const struct table *table = context;
	const int cost_width = 23, calls_width = sl_stacks_event(table->stacks) ? 0 : 13;

	printf("%*s%s", goes_by_self(table) ? cost_width : 0, "", cli_paint(CLI_DIM));
	print_cost(table, node->tally.total);
	printf("%*s   %s%s", calls_width + (goes_by_self(table) ? 0 : cost_width), "", indent,
	       cli_paint(CLI_PLAIN));
	cli_put_frame(sl_calltree_function(&table->stacks->tree, node->function));
	putchar('\n');
}

static enum sl_status print_rows(struct table *table, uint64_t rows, struct sl_error *err)
{
	for (size_t i = 0; i < cli_top_rows(rows, table->tallies.count); i++) {
		const struct sl_function_tally *row = &table->tallies.items[i];

		if (i && table->trees)
			putchar('\n');
		print_cost(table, row->tally.total);
		print_cost(table, row->tally.self);
		if (!sl_stacks_event(table->stacks))
			printf("%12s ", row->tally.calls ? cli_count(row->tally.calls).text : "");
		putchar(' ');
		cli_put_function(sl_calltree_function(&table->stacks->tree, row->function));
		putchar('\n');
		if (table->trees)
			SL_TRY(walk_tree(table, row->function, print_node, err));
	}
	cli_put_rest(rows, table->tallies.count);
	return SL_OK;
}

static void describe_node(void *context, const struct sl_call_node *node, const char *indent)
{
	struct table *table = context;
	json_t *entry =
		cli_describe_function(sl_calltree_function(&table->stacks->tree, node->function));

	(void)indent;
	sl_json_set(&entry, "depth", json_integer(node->depth - 1));
	cli_set_total(&entry, table->stacks->analysis, node->tally.total);
	sl_json_append(&table->nodes, entry);
}

/* NULL when memory runs out. */
static json_t *describe_tree(struct table *table, const struct sl_function_tally *row)
{
	table->nodes = json_array();
	if (cli_percent(row->tally.total.weight, table->all) < table->trees->least ||
	    walk_tree(table, row->function, describe_node, NULL) == SL_OK)
		return table->nodes;
	json_decref(table->nodes);
	return NULL;
}

static json_t *describe_rows(struct table *table)
{
	json_t *list = json_array();

	SL_VEC_EACH(row, &table->tallies) {
		json_t *entry = cli_describe_tally(table->stacks, row->function, &row->tally);

		if (table->trees)
			sl_json_set(&entry, "tree", describe_tree(table, row));
		sl_json_append(&list, entry);
	}
	return list;
}

enum sl_status cli_show_tallies(const struct sl_stacks *stacks, enum sl_relation relation,
				const char *name, const struct cli_tables *tables, json_t **json,
				struct sl_error *err)
{
	const struct sl_calltree *tree = &stacks->tree;
	struct sl_function_match match = { name, tree->functions, { 0 } };
	struct table table = { stacks, !name && tables->trees.wanted ? &tables->trees : NULL,
			       .all = sl_calltree_total(tree) };
	enum sl_status status = name ? sl_calltree_check_match(tree, &match, err) : SL_OK;

	if (status == SL_OK)
		status = sl_calltree_tally(tree, relation, &match, &table.tallies, err);
	if (status == SL_OK)
		choose_rows(&table, &tables->filter);
	if (status == SL_OK && json) {
		sl_json_set(json, kinds[relation].key, describe_rows(&table));
	} else if (status == SL_OK) {
		print_titles(&table, kinds[relation].title, name);
		status = print_rows(&table, tables->rows, err);
	}
	sl_vec_free(&table.tallies);
	sl_function_match_free(&match);
	return status;
}
