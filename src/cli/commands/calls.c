#include "cli/commands/calls.h"

#include "cli/commands.h"
#include "cli/render/json_objects.h"

#define DEFAULT_LEAST 1.0

#define AT(field) offsetof(struct cli_calls_settings, field)

static const struct cli_option options[] = {
	{ 0, "min", "PERCENT", cli_set_percent, AT(least),
	  "leave out smaller parts of the tree (default: 1)" },
	{ 0, "depth", "N", cli_set_number, AT(depth), "leave out calls more than N deep" },
	{ 0, "by-time", NULL, cli_set_flag, AT(by_time),
	  "measure FUNCTION's calls in time, not instructions" },
	CLI_EVENT_OPTION(AT(event)),
	CLI_JSON_OPTION(AT(json)),
	{ 0 },
};

static bool is_shown(const struct sl_calltree *tree, const struct sl_call_node *node,
		     const struct cli_calls_settings *settings)
{
	return node->depth && (!settings->depth || node->depth - 1 <= settings->depth) &&
	       cli_percent(node->tally.total.weight, sl_calltree_total(tree)) >= settings->least;
}

static void print_figures(const struct sl_stacks *stacks, const struct sl_call_node *node)
{
	printf("%6.2f%% %14s %14s ",
	       cli_percent(node->tally.total.weight, sl_calltree_total(&stacks->tree)),
	       cli_count(sl_cost_count(node->tally.total)).text,
	       cli_count(sl_cost_count(node->tally.self)).text);
	if (!sl_stacks_event(stacks))
		printf("%11s ", node->tally.calls ? cli_count(node->tally.calls).text : "");
	if (!sl_stacks_event(stacks) && sl_stacks_have_time(stacks))
		printf("%10s ", cli_duration(sl_whole_nanoseconds(node->tally.total_time)).text);
	putchar(' ');
}

static void print_titles(const struct sl_stacks *stacks)
{
	const struct sl_account *account = &stacks->analysis->account;
	const struct sl_weighting *weighting = &stacks->analysis->weighting;

	cli_print_statement("The capture", account);
	if (sl_stacks_event(stacks)) {
		cli_heading("%7s %14s %14s  Stacks of %s%s", "Share", "Samples", "Self",
			    sl_stacks_event(stacks),
			    sl_analysis_weight_note(stacks->analysis).text);
		return;
	}
	if (weighting->by_cycles)
		printf("Cycles are the trace's own%s. Calls",
		       sl_analysis_weight_note(stacks->analysis).text);
	else
		fputs("Instructions and calls", stdout);
	printf(" are %s.", sl_account_reasons(account) ? "those of that part" : "exact");
	if (sl_stacks_have_time(stacks))
		printf(" Time is %s, and counts only while on a CPU.",
		       sl_stacks_clock(stacks).text);
	puts("\n");
	cli_heading("%7s %14s %14s %11s%s  Function", "Share",
		    sl_weighting_counted(weighting, true), "Self", "Calls",
		    sl_stacks_have_time(stacks) ? "       Time" : "");
}

static enum sl_status print_tree(const struct sl_stacks *stacks,
				 const struct cli_calls_settings *settings, struct sl_error *err)
{
	const struct sl_calltree *tree = &stacks->tree;
	size_t *last_child = calloc(tree->nodes.count, sizeof(*last_child)), shown = 0;
	bool more[SL_CALLTREE_MAX_DEPTH + 1] = { false };

	if (!last_child)
		return sl_fail_memory(err);
	for (size_t i = 0; i < tree->nodes.count; i++)
		if (is_shown(tree, &tree->nodes.items[i], settings))
			last_child[tree->nodes.items[i].parent] = i;
	print_titles(stacks);
	SL_VEC_EACH(node, &tree->nodes) {
		if (!is_shown(tree, node, settings))
			continue;
		shown++;
		more[node->depth] = node != tree->nodes.items + last_child[node->parent];
		print_figures(stacks, node);
		for (uint32_t depth = 2; depth < node->depth; depth++)
			fputs(more[depth] ? "│ " : "  ", stdout);
		fputs(node->depth == 1 ? "" : more[node->depth] ? "├ " : "└ ", stdout);
		cli_put_frame(sl_calltree_function(tree, node->function));
		putchar('\n');
	}
	if (shown + 1 < tree->nodes.count)
		printf("\n%s smaller%s parts are left out; --min 0 shows all.\n",
		       cli_count(tree->nodes.count - shown - 1).text,
		       settings->depth ? " or deeper" : "");
	free(last_child);
	return SL_OK;
}

static json_t *describe_tree(const struct sl_stacks *stacks,
			     const struct cli_calls_settings *settings)
{
	json_t *answer = cli_describe_stacks(stacks), *list = json_array();

	SL_VEC_EACH(node, &stacks->tree.nodes) {
		json_t *entry;

		if (!is_shown(&stacks->tree, node, settings))
			continue;
		entry = cli_describe_tally(stacks, node->function, &node->tally);
		sl_json_set(&entry, "depth", json_integer(node->depth - 1));
		sl_json_append(&list, entry);
	}
	sl_json_set(&answer, "tree", list);
	return answer;
}

static enum sl_status answer(struct cli_question *question, const void *context, char **operands,
			     struct sl_error *err)
{
	const struct cli_calls_settings *settings = context;
	bool of_function = operands[0] && !cli_names_capture(&question->read, operands[0]);

	if (of_function && (settings->depth || settings->least != DEFAULT_LEAST))
		return sl_fail(
			err, SL_E_INVALID,
			"--min and --depth are for the tree; leave out them or the function");
	if (!of_function && settings->by_time)
		return sl_fail(err, SL_E_INVALID,
			       "--by-time measures one function's calls; name it");
	question->analysis.weighting.wanted = settings->event;
	if (of_function)
		return cli_call_lengths(question, settings, operands[0], operands + 1, err);
	SL_TRY(cli_question_read(question, operands, err));
	if (settings->json)
		return sl_json_print(stdout, describe_tree(&question->stacks, settings), err);
	return print_tree(&question->stacks, settings, err);
}

static int run(int argc, char **argv)
{
	struct cli_calls_settings settings = { .least = DEFAULT_LEAST };
	const struct cli_asker asker = {
		.usage = "[OPTIONS] [FUNCTION] [CAPTURE...]",
		.description =
			"Shows the call tree. With a FUNCTION, shows how long its calls were,\n"
			"and what the slowest one did that the median one did not.",
		.options = options,
		.settings = &settings,
		.answer = answer,
	};

	return cli_ask(&asker, argc, argv);
}

const struct cli_command cli_calls = { "calls", "show the call tree, or one function's slow calls",
				       run };
