/* The parts of a report that need stacks or source lines: totals, callers, callees and lines. */
#include "analysis/lines.h"
#include "analysis/listing.h"
#include "cli/json_objects.h"
#include "cli/question.h"
#include "cli/report.h"

struct report {
	const struct cli_stack_tables *wanted;
	const struct cli_tables *tables;
	struct sl_stacks stacks;
	struct sl_hits hits;
	json_t *json; /* If it is wanted instead of text. */
};

static void print_tallies(const struct report *report, const sl_tallies *tallies, const char *title,
			  const char *name)
{
	const struct sl_stacks *stacks = &report->stacks;
	uint64_t all = sl_calltree_total(&stacks->tree);

	putchar('\n');
	cli_heading("%7s %14s %7s %14s %s %s%s", "Total", sl_stacks_unit(stacks), "Self",
		    sl_stacks_unit(stacks), stacks->event ? "" : "       Calls ", title, name);
	for (size_t i = 0; i < cli_top_rows(report->tables->rows, tallies->count); i++) {
		const struct sl_function_tally *tally = &tallies->items[i];

		printf("%6.2f%% %14s %6.2f%% %14s ", cli_percent(tally->total.count, all),
		       cli_count(tally->total.count).text, cli_percent(tally->self.count, all),
		       cli_count(tally->self.count).text);
		if (!stacks->event)
			printf("%12s ", cli_count(tally->calls).text);
		putchar(' ');
		cli_put_function(sl_calltree_function(&stacks->tree, tally->function));
		putchar('\n');
	}
	cli_put_rest(report->tables->rows, tallies->count);
}

static json_t *describe_tallies(const struct sl_stacks *stacks, const sl_tallies *tallies)
{
	json_t *list = json_array();

	SL_VEC_EACH(tally, tallies)
		cli_json_append(&list, cli_describe_tally(stacks, tally));
	return list;
}

static enum sl_status add_relation(struct report *report, enum sl_relation relation,
				   const char *name, struct sl_error *err)
{
	static const struct {
		const char *key, *title;
	} tables[] = {
		[SL_ALL_FUNCTIONS] = { "totals", "Function" },
		[SL_CALLERS] = { "callers", "Callers of " },
		[SL_CALLEES] = { "callees", "Callees of " },
	};
	const struct sl_calltree *tree = &report->stacks.tree;
	struct sl_sought sought = { name, &tree->functions, { 0 } };
	enum sl_status status = name ? sl_calltree_check_sought(tree, &sought, err) : SL_OK;
	sl_tallies tallies = { 0 };

	if (status == SL_OK)
		status = sl_calltree_tally(tree, relation, &sought, &tallies, err);
	if (status == SL_OK && report->wanted->json)
		cli_json_set(&report->json, tables[relation].key,
			     describe_tallies(&report->stacks, &tallies));
	else if (status == SL_OK)
		print_tallies(report, &tallies, tables[relation].title, name ? name : "");
	sl_vec_free(&tallies);
	sl_sought_free(&sought);
	return status;
}

static void print_line(struct report *report, const struct sl_line_count *line)
{
	const struct sl_function *function =
		sl_calltree_function(&report->stacks.tree, line->function);
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	size_t depth = sl_image_frames(function->image, line->offset, frames);
	struct sl_buffer text = { 0 };

	printf("%6.2f%% %14s  ", cli_percent(line->count, sl_calltree_total(&report->stacks.tree)),
	       cli_count(line->count).text);
	sl_describe_frames(&text, frames, depth);
	cli_put_text(stdout, depth ? sl_buffer_text(&text) : "no line information");
	fputs(" in ", stdout);
	cli_put_function(function);
	putchar('\n');
	cli_buffer_free(&text);
}

static json_t *describe_line(const struct report *report, const struct sl_line_count *line)
{
	const struct sl_function *function =
		sl_calltree_function(&report->stacks.tree, line->function);
	json_t *entry = cli_describe_function(function);

	cli_json_set(&entry, "self", cli_json_number(line->count));
	cli_json_set(&entry, "frames", cli_describe_frames(function->image, line->offset));
	return entry;
}

static void show_lines(struct report *report, const sl_line_counts *lines)
{
	json_t *list;

	if (report->wanted->json) {
		list = json_array();
		SL_VEC_EACH(line, lines)
			cli_json_append(&list, describe_line(report, line));
		cli_json_set(&report->json, "lines", list);
		return;
	}
	putchar('\n');
	cli_heading("%7s %14s  Line", "Self", sl_stacks_unit(&report->stacks));
	for (size_t i = 0; i < cli_top_rows(report->tables->rows, lines->count); i++)
		print_line(report, &lines->items[i]);
	cli_put_rest(report->tables->rows, lines->count);
}

static enum sl_status add_lines(struct report *report, struct sl_error *err)
{
	sl_line_counts lines = { 0 };
	enum sl_status status;

	SL_TRY(sl_hits_finish(&report->hits, err));
	status = sl_count_lines(&report->hits, &report->stacks.tree.functions, &lines, err);
	if (status == SL_OK)
		show_lines(report, &lines);
	sl_vec_free(&lines);
	return status;
}

/* The ordinary report comes from the same captures, since standard input can be read only once. */
static enum sl_status read_both(struct report *report, struct sl_profile *profile,
				const struct sl_input *input, struct sl_error *err)
{
	sl_hits_init(&report->hits);
	SL_TRY(sl_stacks_init(&report->stacks, err));
	report->stacks.wanted_event = report->tables->event;
	report->stacks.keeps_captures = true;
	report->stacks.counts_suffice = report->wanted->lines && !report->wanted->totals &&
					!report->wanted->callers && !report->wanted->callees;
	if (report->wanted->lines)
		sl_stacks_watch(&report->stacks, &report->hits.observer);
	SL_TRY(sl_stacks_read(&report->stacks, input, err));
	SL_VEC_EACH(capture, &report->stacks.captures)
		SL_TRY(sl_profile_add(profile, *capture, input, err));
	return sl_profile_finish(profile, err);
}

static enum sl_status add_tables(struct report *report, struct sl_error *err)
{
	const struct cli_stack_tables *wanted = report->wanted;
	bool has_others =
		wanted->callers || wanted->callees || wanted->lines || report->tables->groupings;

	if (wanted->totals || !has_others)
		SL_TRY(add_relation(report, SL_ALL_FUNCTIONS, NULL, err));
	if (wanted->callers)
		SL_TRY(add_relation(report, SL_CALLERS, wanted->callers, err));
	if (wanted->callees)
		SL_TRY(add_relation(report, SL_CALLEES, wanted->callees, err));
	return wanted->lines ? add_lines(report, err) : SL_OK;
}

static enum sl_status make_report(struct report *report, struct sl_profile *profile,
				  const struct sl_input *input, struct sl_error *err)
{
	SL_TRY(read_both(report, profile, input, err));
	if (report->wanted->json) {
		report->json = cli_report_json(profile);
		SL_TRY(add_tables(report, err));
		return cli_json_print(stdout, json_incref(report->json), err);
	}
	cli_print_account(&profile->account);
	if (report->tables->groupings)
		SL_TRY(cli_print_tables(profile, report->tables, err));
	return add_tables(report, err);
}

enum sl_status cli_report_stacks(struct sl_profile *profile, const struct sl_input *input,
				 const struct cli_tables *tables,
				 const struct cli_stack_tables *wanted, struct sl_error *err)
{
	struct report report = { .wanted = wanted, .tables = tables };
	enum sl_status status = make_report(&report, profile, input, err);

	json_decref(report.json);
	sl_hits_free(&report.hits);
	sl_stacks_free(&report.stacks);
	return status;
}
