#include <strings.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/question.h"
#include "cli/render/diff_output.h"
#include "export/flamegraph.h"
#include "session/recorder/recorder.h"

typedef SL_VEC(char *) event_names;

struct settings {
	sl_limits limits;
	event_names events;
	bool totals, lines;
	uint64_t rows;
	bool json, markdown;
	const char *flamegraph;
};

/* A comma between an event's slashes belongs to its terms. */
static enum sl_status add_events(void *field, const char *value, struct sl_error *err)
{
	event_names *names = field;

	while (*(value += strspn(value, ", "))) {
		bool in_terms = false;
		size_t length = 0;

		for (; value[length] && (in_terms || !strchr(", ", value[length])); length++)
			in_terms ^= value[length] == '/';
		if (!sl_vec_push(names, strndup(value, length)) || !*sl_vec_last(names))
			return sl_fail_memory(err);
		value += length;
	}
	return SL_OK;
}

static enum sl_status add_limit(void *field, const char *value, struct sl_error *err)
{
	return sl_limits_add(field, value, err);
}

static enum sl_status set_by(void *field, const char *value, struct sl_error *err)
{
	bool *lines = field;

	*lines = strcasecmp(value, "line") == 0 || strcasecmp(value, "srcline") == 0;
	if (*lines || strcasecmp(value, "function") == 0 || strcasecmp(value, "symbol") == 0)
		return SL_OK;
	return sl_fail(err, SL_E_INVALID, "cannot compare by '%s'; use function or line", value);
}

#define AT(field) offsetof(struct settings, field)

static const struct cli_option options[] = {
	{ 'e', "event", "EVENTS", add_events, AT(events),
	  "what to compare (default: the trace, else the first event; all of stat's)" },
	{ 0, "fail-above", "LIMIT", add_limit, AT(limits),
	  "exit with status 1 if a count grew by more: PERCENT, or [EVENT][@FUNCTION]=PERCENT" },
	{ 0, "total", NULL, cli_set_flag, AT(totals), "count each function with its callees" },
	{ 's', "by", "function|line", set_by, AT(lines), "what gets a row" },
	CLI_TOP_OPTION(AT(rows)),
	CLI_JSON_OPTION(AT(json)),
	{ 0, "markdown", NULL, cli_set_flag, AT(markdown), "print Markdown, for a pull request" },
	{ 0, "flamegraph", "FILE", cli_set_text, AT(flamegraph),
	  "also write a flame graph of the first event, coloured by what changed" },
	CLI_PERF_READ_OPTIONS,
	{ 0 },
};

static enum sl_status check_settings(const struct settings *settings, struct sl_error *err)
{
	if (settings->json && settings->markdown)
		return sl_fail(err, SL_E_INVALID,
			       "--json and --markdown are different formats; choose one");
	if (settings->totals && settings->lines)
		return sl_fail(err, SL_E_INVALID,
			       "--total and --by line are different views; choose one");
	if (settings->flamegraph && strcmp(settings->flamegraph, "-") == 0)
		return sl_fail(err, SL_E_INVALID,
			       "the table goes to standard output; give --flamegraph a file");
	return SL_OK;
}

static enum sl_status open_sides(const struct sl_input *both, struct sl_baseline *sides,
				 struct sl_error *err)
{
	static const char *const usual = SL_DEFAULT_CAPTURE ".old";
	struct sl_input one = *both;

	if (both->count > SL_BOTH_SIDES || (both->count == 1 && access(usual, F_OK) != 0))
		return sl_fail(err, SL_E_INVALID,
			       "diff needs two captures: the earlier, then the later");
	one.count = 1;
	one.paths = both->count > 1 ? both->paths : &usual;
	SL_TRY(sl_baseline_open(&sides[SL_BEFORE], &one, err));
	one.paths = both->paths + both->count - 1;
	return sl_baseline_open(&sides[SL_AFTER], &one, err);
}

/* Without --event, the limits say which events matter, unless one of them is for any event. */
static enum sl_status add_all_events(struct sl_diff *diff, const struct settings *settings,
				     struct sl_error *err)
{
	bool usual = !settings->limits.count;

	SL_VEC_EACH(limit, &settings->limits)
		usual |= !limit->event;
	if (usual && !settings->events.count)
		SL_TRY(sl_diff_add(diff, NULL, err));
	SL_VEC_EACH(name, &settings->events)
		SL_TRY(sl_diff_add(diff, *name, err));
	SL_VEC_EACH(limit, &settings->limits)
		if (limit->event)
			SL_TRY(sl_diff_add(diff, limit->event, err));
	return SL_OK;
}

static enum sl_status print(const struct cli_comparison *comparison,
			    const struct settings *settings, struct sl_error *err)
{
	const struct sl_baseline *sides = comparison->diff.sides;

	if (settings->json)
		return sl_json_print(stdout, cli_diff_json(comparison), err);
	if (settings->markdown) {
		cli_diff_print_markdown(comparison);
		return SL_OK;
	}
	cli_print_statement(sides[SL_BEFORE].file ? "The earlier run" : "The earlier capture",
			    sides[SL_BEFORE].account);
	cli_print_statement(sides[SL_AFTER].file ? "The later run" : "The later capture",
			    sides[SL_AFTER].account);
	cli_diff_print(comparison);
	return SL_OK;
}

static enum sl_status compare(struct cli_read *read, const struct settings *settings,
			      struct cli_comparison *comparison, struct sl_error *err)
{
	struct sl_export picture = { .input = &read->input, .output = settings->flamegraph };
	struct sl_diff *diff = &comparison->diff;

	SL_TRY(check_settings(settings, err));
	SL_TRY(sl_capture_spare(settings->flamegraph, "--flamegraph", NULL, err));
	read->images.exporting = settings->flamegraph;
	SL_TRY(open_sides(&read->input, diff->sides, err));
	SL_TRY(add_all_events(diff, settings, err));
	if (settings->flamegraph)
		SL_TRY(sl_export_flamegraph_of_diff(&picture, diff->events.items, err));
	if (sl_limits_judge(&settings->limits, diff, &comparison->verdicts, &comparison->refusal))
		SL_TRY(sl_pass_shortage(&comparison->refusal, err));
	return print(comparison, settings, err);
}

static void add_plainly(struct sl_buffer *text, const char *name)
{
	sl_buffer_printf(text, "%s", name);
}

static void say_excess(const struct sl_limit_verdict *verdict)
{
	struct sl_buffer text = { 0 };

	cli_diff_describe_excess(verdict, &text, add_plainly);
	cli_say("%s", text.failed ? "out of memory" : text.data);
	cli_buffer_free(&text);
}

static int conclude(struct cli_read *read, const struct cli_comparison *comparison)
{
	fflush(stdout);
	if (comparison->refusal.status != SL_OK)
		return cli_read_fail(read, &comparison->refusal);
	SL_VEC_EACH(verdict, &comparison->verdicts)
		if (!verdict->passed)
			say_excess(verdict);
	if (!cli_diff_passed(comparison))
		return CLI_FAILED;
	for (int side = SL_AFTER; side >= SL_BEFORE; side--)
		if (sl_account_has_loss(comparison->diff.sides[side].account))
			return cli_read_conclude(read, comparison->diff.sides[side].account);
	return cli_read_status(read, false);
}

static int run_diff(struct cli_read *read, const struct settings *settings)
{
	struct sl_baseline sides[SL_BOTH_SIDES] = { 0 };
	struct cli_comparison comparison = {
		.diff = { .sides = sides,
			  .view = settings->totals  ? SL_DIFF_TOTAL
				  : settings->lines ? SL_DIFF_LINES
						    : SL_DIFF_SELF,
			  .with_stacks = settings->flamegraph || settings->limits.count,
			  .no_inline = read->input.no_inline },
		.rows = settings->rows,
		.has_limits = settings->limits.count,
	};
	struct sl_error err;
	const int status = compare(read, settings, &comparison, &err) == SL_OK
				   ? conclude(read, &comparison)
				   : cli_read_fail(read, &err);

	sl_vec_free(&comparison.verdicts);
	sl_diff_free(&comparison.diff);
	for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++)
		sl_baseline_free(&sides[side]);
	return status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { .rows = CLI_DEFAULT_TOP };
	struct cli_read read = { 0 };
	const struct cli_group groups[] = { { "Output", options, &settings },
					    CLI_READ_GROUPS(&read),
					    { 0 } };
	const struct cli_syntax syntax = {
		.usage = "[OPTIONS] [[BEFORE] AFTER]",
		.description =
			"Shows what changed from one run to another. Each is a capture, a profile,\n"
			"a baseline, or the JSON of stat.\n"
			"BEFORE defaults to perf.data.old, and AFTER to perf.data.",
		.groups = groups,
	};
	int status;

	if (cli_read_parse(&syntax, &read, argc, argv, &status))
		status = run_diff(&read, &settings);
	SL_VEC_EACH(name, &settings.events)
		free(*name);
	sl_vec_free(&settings.events);
	sl_limits_free(&settings.limits);
	cli_read_free(&read);
	return status;
}

const struct cli_command cli_diff = { "diff", "show what changed between two runs", run };
