#include "cli/render/report.h"

#include <strings.h>

#include "base/json.h"
#include "cli/browser/browser.h"
#include "cli/commands.h"
#include "cli/question.h"
#include "cli/render/outline.h"

struct settings {
	struct cli_tables tables;
	bool totals, lines, branches;
	const char *callers, *callees;	 /* Of the function so named. */
	bool caller_first, callee_first; /* The order of the trees, as perf calls it. */
	bool json, tui;
};

/* Only those of the last three are used that the tables need. */
struct report {
	struct sl_analysis analysis;
	struct sl_profile profile;
	struct sl_stacks stacks;
	struct sl_branches branches;
};

static bool is_word(const char *word, size_t length, const char *name)
{
	return strlen(name) == length && strncasecmp(word, name, length) == 0;
}

/* perf's names for them are taken too. */
static enum sl_status add_grouping(unsigned int *groupings, const char *word, size_t length,
				   struct sl_error *err)
{
	static const struct {
		const char *name;
		enum sl_grouping by;
	} names[] = {
		{ "function", SL_BY_FUNCTION }, { "symbol", SL_BY_FUNCTION },
		{ "sym", SL_BY_FUNCTION },	{ "image", SL_BY_IMAGE },
		{ "dso", SL_BY_IMAGE },		{ "thread", SL_BY_THREAD },
		{ "comm", SL_BY_THREAD },	{ "pid", SL_BY_THREAD },
		{ "tid", SL_BY_THREAD },	{ "cpu", SL_BY_CPU },
	};

	for (size_t i = 0; i < SL_COUNT(names); i++) {
		if (is_word(word, length, names[i].name)) {
			*groupings |= SL_BIT(names[i].by);
			return SL_OK;
		}
	}
	return sl_fail(err, SL_E_INVALID,
		       "cannot group by '%.*s'; use function, image, thread, cpu or line",
		       (int)length, word);
}

static enum sl_status set_groupings(void *field, const char *value, struct sl_error *err)
{
	struct settings *settings = field;

	do {
		size_t length = strcspn(value, ", ");

		if (is_word(value, length, "line") || is_word(value, length, "srcline"))
			settings->lines = true;
		else
			SL_TRY(add_grouping(&settings->tables.groupings, value, length, err));
		value += length + strspn(value + length, ", ");
	} while (*value);
	return SL_OK;
}

static bool take_graph_word(struct settings *settings, const char *word, size_t length)
{
	char *end;
	const double least = strtod(word, &end);

	if (length && end == word + length && least >= 0)
		settings->tables.trees.least = least;
	else if (is_word(word, length, "caller") || is_word(word, length, "callee"))
		settings->callee_first =
			!(settings->caller_first = is_word(word, length, "caller"));
	else if (is_word(word, length, "none"))
		settings->tables.trees.wanted = false;
	else
		return is_word(word, length, "graph") || is_word(word, length, "function") ||
		       is_word(word, length, "percent");
	return true;
}

/* perf's -g graph,0.5,caller */
static enum sl_status set_call_graph(void *field, const char *value, struct sl_error *err)
{
	struct settings *settings = field;

	settings->tables.trees.wanted = true;
	while (value && *value) {
		const size_t length = strcspn(value, ",");

		if (!take_graph_word(settings, value, length))
			return sl_fail(
				err, SL_E_INVALID,
				"'%.*s' is not taken; use graph, none, caller, callee or a percentage, or 'sightline export --format folded'",
				(int)length, value);
		value += length + strspn(value + length, ",");
	}
	return SL_OK;
}

static enum sl_status set_inverted(void *field, const char *value, struct sl_error *err)
{
	(void)value;
	return set_call_graph(field, "caller", err);
}

#define AT(field) offsetof(struct settings, field)

static const struct cli_option options[] = {
	{ 's', "by", "KEYS", set_groupings, 0,
	  "a table for each of: function, image, thread, cpu, line" },
	{ 0, "sort", "KEYS", set_groupings, 0, NULL },
	{ 0, "total", NULL, cli_set_flag, AT(totals),
	  "count each function with its callees, and its calls" },
	{ 0, "children", NULL, cli_set_flag, AT(totals), NULL },
	{ 0, "callers", "FUNCTION", cli_set_text, AT(callers), "who called it" },
	{ 0, "callees", "FUNCTION", cli_set_text, AT(callees), "what it called" },
	{ 'g', "call-graph", "[HOW]", set_call_graph, 0,
	  "under each function, the tree of its callers, or with --total of its callees; HOW is like graph,0.5,caller" },
	{ 'G', "inverted", NULL, set_inverted, 0, "the same, with the outermost caller first" },
	{ 'd', "dsos", "IMAGES", cli_add_names, AT(tables.filter.images),
	  "only the rows of these images" },
	{ 'S', "symbols", "FUNCTIONS", cli_add_names, AT(tables.filter.functions),
	  "only the rows of these functions" },
	{ 0, "percent-limit", "PERCENT", cli_set_percent, AT(tables.filter.least),
	  "only the rows that have this share or more" },
	{ 'b', "branch-stack", NULL, cli_set_flag, AT(branches),
	  "hot and mispredicted branches, from the branch stacks of samples" },
	CLI_EVENT_OPTION(AT(tables.event)),
	CLI_TOP_OPTION(AT(tables.rows)),
	CLI_JSON_OPTION(AT(json)),
	{ 0, "tui", NULL, cli_set_flag, AT(tui), "the same as 'sightline browse'" },
	CLI_PERF_READ_OPTIONS,
	{ 'n', "show-nr-samples", NULL, cli_ignore, 0, NULL },
	{ 0, "no-children", NULL, cli_ignore, 0, NULL },
	{ 0 },
};

static bool names_tables(const struct settings *settings)
{
	return settings->totals || settings->callers || settings->callees || settings->lines ||
	       settings->branches || settings->tables.groupings || settings->tables.trees.wanted;
}

/* --event by itself stands for --total. */
static bool shows_totals(const struct settings *settings)
{
	return settings->totals || settings->tables.trees.wanted ||
	       (settings->tables.event && !names_tables(settings));
}

static bool needs_stacks(const struct settings *settings)
{
	return shows_totals(settings) || settings->callers || settings->callees;
}

static bool shows_flat_tables(const struct settings *settings)
{
	return settings->tables.groupings ||
	       (!needs_stacks(settings) && !settings->lines && !settings->branches);
}

static enum sl_status explain_no_branches(const struct report *report, struct sl_error *err)
{
	SL_TRY(sl_profile_check(&report->profile, err));
	return sl_fail(
		err, SL_E_NOT_FOUND, "no sample that was read from %s has a branch stack; %s",
		report->analysis.account.path,
		report->profile.traced.sum.weight
			? "'sightline annotate' shows a trace's branches, and 'export --format perf-brstack' makes stacks of them"
			: "record with -b, or with -e arm_spe/branch_filter=1/");
}

/* With --event the stacks leave the trace alone, but the head of the report describes it. */
static enum sl_status read_captures(struct report *report, const struct settings *settings,
				    struct sl_error *err)
{
	struct sl_analysis *analysis = &report->analysis;

	analysis->weighting.wanted = settings->tables.event;
	analysis->one_weight = settings->tables.event;
	if (needs_stacks(settings))
		SL_TRY(sl_stacks_init(&report->stacks, analysis, err));
	if (shows_flat_tables(settings) || settings->lines || settings->json ||
	    settings->branches || settings->tables.event)
		sl_profile_init(&report->profile, analysis);
	if (settings->lines)
		sl_profile_want_hits(&report->profile);
	if (settings->branches)
		sl_branches_init(&report->branches, analysis);
	report->profile.with_columns = true;
	SL_TRY(sl_analysis_read(analysis, err));
	if (report->profile.analysis && analysis->one_weight &&
	    !sl_profile_weighed(&report->profile)->sum.weight)
		return sl_analysis_explain_nothing(analysis, err);
	return settings->branches && !report->branches.count ? explain_no_branches(report, err)
							     : SL_OK;
}

static enum sl_status show_more_tables(const struct report *report, const struct settings *settings,
				       json_t **json, struct sl_error *err)
{
	const struct sl_stacks *stacks = &report->stacks;
	const struct cli_tables *tables = &settings->tables;

	if (shows_totals(settings))
		SL_TRY(cli_show_tallies(stacks, SL_ALL_FUNCTIONS, NULL, tables, json, err));
	if (settings->callers)
		SL_TRY(cli_show_tallies(stacks, SL_CALLERS, settings->callers, tables, json, err));
	if (settings->callees)
		SL_TRY(cli_show_tallies(stacks, SL_CALLEES, settings->callees, tables, json, err));
	if (settings->branches)
		SL_TRY(cli_show_branches(&report->branches, tables->rows, json, err));
	return settings->lines ? cli_show_lines(&report->profile, tables, json, err) : SL_OK;
}

static enum sl_status print_json(const struct report *report, const struct settings *settings,
				 struct sl_error *err)
{
	json_t *json = cli_report_json(&report->profile, &settings->tables.filter);
	enum sl_status status = show_more_tables(report, settings, &json, err);

	if (status == SL_OK)
		return sl_json_print(stdout, json, err);
	json_decref(json);
	return status;
}

static enum sl_status print_text(const struct report *report, const struct settings *settings,
				 struct sl_error *err)
{
	cli_print_account(&report->analysis.account);
	if (shows_flat_tables(settings) ||
	    (report->analysis.weighting.by_cycles && !names_tables(settings)))
		SL_TRY(cli_print_tables(&report->profile, &settings->tables, err));
	return show_more_tables(report, settings, NULL, err);
}

/* An empty flat report still shows its account, which says why it is empty. */
static enum sl_status read_and_print(struct report *report, struct settings *settings,
				     struct sl_error *err)
{
	SL_TRY(read_captures(report, settings, err));
	SL_TRY(cli_row_filter_prepare(&settings->tables.filter, &report->analysis, err));
	SL_TRY((settings->json ? print_json : print_text)(report, settings, err));
	return report->profile.analysis ? sl_profile_check(&report->profile, err) : SL_OK;
}

static int make_report(struct cli_read *read, struct settings *settings)
{
	struct report report = { .analysis.input = &read->input };
	const struct sl_account *account = &report.analysis.account;
	struct sl_error err;
	enum sl_status status = read_and_print(&report, settings, &err);
	int exit_status;

	fflush(stdout);
	/* If no code at all was found, the failure says why. */
	if (status == SL_OK || account->total.instructions)
		cli_read_warn_of_rebuild(read);
	exit_status = status == SL_OK ? cli_read_status(read, sl_account_has_loss(account))
				      : cli_read_fail(read, &err);
	sl_branches_free(&report.branches);
	sl_stacks_free(&report.stacks);
	sl_profile_free(&report.profile);
	sl_analysis_free(&report.analysis);
	return exit_status;
}

static enum sl_function_tree_kind kind_of_trees(const struct settings *settings)
{
	if (settings->totals)
		return settings->callee_first ? SL_CALLERS_OF_TOTAL : SL_ALL_CALLEES;
	return settings->caller_first ? SL_WAYS_TO_SELF : SL_CALLERS_OF_SELF;
}

/* A table whose rows have no function, or no image, cannot be filtered by those. */
static enum sl_status check_filter(const struct settings *settings, struct sl_error *err)
{
	const struct cli_tables *tables = &settings->tables;
	unsigned int fitting = 0;

	for (enum sl_grouping by = 0; by < SL_GROUPINGS; by++)
		fitting |= cli_row_filter_fits(&tables->filter, by) ? SL_BIT(by) : 0;
	if (settings->branches && (tables->filter.images.count || tables->filter.functions.count ||
				   tables->filter.least > 0))
		return sl_fail(err, SL_E_INVALID,
			       "the rows of -b cannot be chosen; use --top, or filter --json");
	if (tables->groupings && !(tables->groupings & fitting))
		return sl_fail(
			err, SL_E_INVALID,
			"--dsos and --symbols choose rows, and that table has no such rows; use --by function");
	return SL_OK;
}

static int browse(struct cli_read *read, const struct settings *settings)
{
	const struct cli_tables *tables = &settings->tables;
	const struct cli_browser_options wanted = { tables->event, .by_total = settings->totals,
						    .least = tables->filter.least };

	if (!settings->json && !settings->lines && !settings->branches && !settings->callers &&
	    !settings->callees && !tables->filter.images.count && !tables->filter.functions.count)
		return cli_browse_captures(read, &wanted);
	cli_say("with --tui, keys choose the tables and their rows; leave out those options, and press ?");
	return CLI_USAGE;
}

static int answer(struct cli_read *read, struct settings *settings)
{
	struct sl_error err;

	if (settings->tui)
		return browse(read, settings);
	if (check_filter(settings, &err) != SL_OK)
		return cli_read_fail(read, &err);
	settings->tables.trees.kind = kind_of_trees(settings);
	return make_report(read, settings);
}

static int run(int argc, char **argv)
{
	struct settings settings = { .tables = { .rows = CLI_DEFAULT_TOP,
						 .trees.least = CLI_LEAST_IN_OUTLINE } };
	struct cli_read read = { 0 };
	const struct cli_group groups[] = { { "Output", options, &settings },
					    CLI_READ_GROUPS(&read),
					    { 0 } };
	const struct cli_syntax syntax = {
		.usage = "[OPTIONS] [CAPTURE...]",
		.description =
			"Shows where the instructions or samples of captures went, and what was lost.\n"
			"CAPTURE defaults to perf.data, and - is standard input.",
		.groups = groups,
	};
	int status;

	if (cli_read_parse(&syntax, &read, argc, argv, &status))
		status = answer(&read, &settings);
	cli_row_filter_free(&settings.tables.filter);
	cli_read_free(&read);
	return status;
}

const struct cli_command cli_report = { "report", "show where the instructions or samples went",
					run };
