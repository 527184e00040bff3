#include "base/json.h"
#include "base/output.h"
#include "base/parse.h"
#include "capture/capture.h"
#include "cli/commands.h"
#include "cli/render/stat_output.h"
#include "cli/run.h"

#define MIN_INTERVAL SL_MICROSECOND
#define MAX_INTERVAL (86400 * SL_SECOND)
#define MAX_REPEATS  10000

struct command {
	struct cli_run run;
	struct sl_stat_options stat;
	cli_strings events, metrics, only;
	bool topdown, json, per_cpu, per_cluster;
	struct cli_stat_style style;
	json_t *intervals;
};

/* As in perf, a bare number is milliseconds. */
static enum sl_status set_interval(void *field, const char *value, struct sl_error *err)
{
	uint64_t *interval = field;

	if (sl_parse_number(value, interval, NULL) == SL_OK)
		*interval = SL_MIN(*interval, MAX_INTERVAL) * SL_MILLISECOND;
	else
		SL_TRY(sl_parse_time(value, interval, err));
	if (*interval < MIN_INTERVAL || *interval > MAX_INTERVAL)
		return sl_fail(err, SL_E_INVALID, "'%s' is not between 1us and a day", value);
	return SL_OK;
}

static enum sl_status set_repeats(void *field, const char *value, struct sl_error *err)
{
	uint64_t *repeats = field;

	SL_TRY(sl_parse_number(value, repeats, err));
	if (*repeats < 1 || *repeats > MAX_REPEATS)
		return sl_fail(err, SL_E_INVALID, "'%s' is not between 1 and %d", value,
			       MAX_REPEATS);
	return SL_OK;
}

static enum sl_status set_level(void *field, const char *value, struct sl_error *err)
{
	if (strcmp(value, "1") != 0 && strcmp(value, "2") != 0)
		return sl_fail(err, SL_E_INVALID, "'%s' is not 1 or 2", value);
	*(unsigned int *)field = value[0] == '1' ? 1 : 2;
	return SL_OK;
}

static enum sl_status set_on_conflict(void *field, const char *value, struct sl_error *err)
{
	static const char *const names[] = { [SL_CONFLICT_OFF] = "off",
					     [SL_CONFLICT_MULTIPLEX] = "multiplex",
					     [SL_CONFLICT_RERUN] = "rerun" };

	for (unsigned int i = 0; i < SL_COUNT(names); i++)
		if (strcmp(value, names[i]) == 0) {
			*(enum sl_on_conflict *)field = i;
			return SL_OK;
		}
	return sl_fail(err, SL_E_INVALID, "'%s' is not off, multiplex or rerun", value);
}

static enum sl_status set_separator(void *field, const char *value, struct sl_error *err)
{
	if (!*value)
		return sl_fail(err, SL_E_INVALID, "it is empty; for CSV, write -x,");
	*(const char **)field = strcmp(value, "\\t") == 0 ? "\t" : value;
	return SL_OK;
}

#define FIELD(member) offsetof(struct command, member)

static const struct cli_option count_options[] = {
	{ 'e', "event", "EVENTS", cli_add_text, FIELD(events),
	  "what to count; see 'sightline list'" },
	{ 'd', "detailed", NULL, cli_set_flag, FIELD(stat.detailed), "also count cache misses" },
	{ 0, "topdown", NULL, cli_set_flag, FIELD(topdown),
	  "where the cycles went and why, by Arm's method" },
	{ 0, "td-level", "1|2", set_level, FIELD(stat.metrics.stages),
	  "--topdown, up to this stage (default: 2)" },
	{ 'M', "metrics", "METRICS", cli_add_text, FIELD(metrics),
	  "some of Arm's metrics, or groups of them; see 'sightline list metric'" },
	{ 0, "only", "FUNCTION", cli_add_text, FIELD(only),
	  "only its calls, and all that they call; on a virtual board" },
	{ 'r', "repeat", "N", set_repeats, FIELD(stat.repeats),
	  "run N times, and show the mean and its spread" },
	{ 0, "on-conflict", "off|multiplex|rerun", set_on_conflict, FIELD(stat.on_conflict),
	  "when two events clash: switch the later off (the default), take turns, or run the program again" },
	{ 0 },
};

static const struct cli_option output_options[] = {
	{ 'o', "output", "FILE", cli_set_text, FIELD(run.output),
	  "write there (default: stderr, and stdout for JSON)" },
	{ 'I', "interval-print", "MS", set_interval, FIELD(stat.interval),
	  "show the counts this often; or a time, such as 100us" },
	{ 'A', "per-cpu", NULL, cli_set_flag, FIELD(per_cpu), "show each CPU's counts too" },
	{ 0, "no-aggr", NULL, cli_set_flag, FIELD(per_cpu), NULL },
	{ 0, "per-cluster", NULL, cli_set_flag, FIELD(per_cluster),
	  "show each cluster's counts too" },
	{ 'x', "field-separator", "SEP", set_separator, FIELD(style.separator),
	  "print fields for scripts, with this between them" },
	{ 'j', "json", NULL, cli_set_flag, FIELD(json), "print JSON" },
	{ 'B', "big-num", NULL, cli_ignore, 0, NULL },
	{ 0 },
};

static enum sl_status on_interval(void *context, const struct sl_stat *stat,
				  const struct sl_stat_table *table, uint64_t time,
				  struct sl_error *err)
{
	struct command *command = context;

	if (!command->json) {
		cli_stat_print_interval(&command->style, stat, table, time);
		return SL_OK;
	}
	if (!command->intervals)
		command->intervals = json_array();
	sl_json_append(&command->intervals, cli_stat_interval_json(stat, table, time));
	return command->intervals ? SL_OK : sl_fail_memory(err);
}

static enum sl_status count(struct command *command, int *wait_status, struct sl_error *err)
{
	struct sl_stat stat;
	/* As in perf: totals among the intervals would have one field fewer. */
	bool with_totals = !command->style.separator || !command->stat.interval;
	enum sl_status status = sl_stat_run(&command->run.target, &command->stat, &stat, err);

	if (status == SL_OK && command->json)
		status = sl_json_print(command->style.stream,
				       cli_stat_json(&stat, command->intervals), err);
	else if (status == SL_OK && with_totals)
		cli_stat_print(&command->style, &stat, &command->run.target);
	if (status == SL_OK && stat.modelled)
		cli_run_suggest_sysroot(&command->run, stat.wait_status);
	*wait_status = stat.wait_status;
	sl_stat_free(&stat);
	return status == SL_OK ? cli_check_buffers(err) : status;
}

static enum sl_status count_to_output(struct command *command, int *wait_status,
				      struct sl_error *err)
{
	struct sl_output output;
	enum sl_status status;

	/* As in perf, the table leaves stdout to the program. */
	command->style.stream = stderr;
	if (!command->run.output && !command->json)
		return count(command, wait_status, err);
	SL_TRY(sl_capture_spare(command->run.output, "-o", NULL, err));
	SL_TRY(sl_output_open(&output, command->run.output ? command->run.output : "-", 0666, err));
	command->style.stream = output.stream;
	status = count(command, wait_status, err);
	if (status == SL_OK)
		status = sl_output_commit(&output, err);
	sl_output_discard(&output);
	return status;
}

static int run_parsed(struct command *command)
{
	struct sl_error err;
	int wait_status;

	if (command->per_cpu && command->per_cluster) {
		cli_say("--per-cpu and --per-cluster are different views; choose one");
		return CLI_RUN_FAILED;
	}
	if (command->json && command->style.separator) {
		cli_say("-x and --json are different formats; choose one");
		return CLI_RUN_FAILED;
	}
	if (command->per_cpu || command->per_cluster)
		command->stat.view = command->per_cpu ? SL_VIEW_CPUS : SL_VIEW_CLUSTERS;
	command->stat.events = command->events.items;
	command->stat.event_count = command->events.count;
	command->stat.only = command->only.items;
	command->stat.only_count = command->only.count;
	command->stat.metrics.names = command->metrics.items;
	command->stat.metrics.name_count = command->metrics.count;
	if (command->topdown && !command->stat.metrics.stages)
		command->stat.metrics.stages = 2;
	command->style.only_named_events = command->stat.metrics.stages;
	if (count_to_output(command, &wait_status, &err) != SL_OK)
		return cli_fail(&err, CLI_RUN_FAILED);
	return cli_run_status(wait_status);
}

static int run(int argc, char **argv)
{
	struct command command = { .stat = { .on_interval = on_interval, .context = &command } };
	const struct cli_group groups[] = {
		{ "What to count", count_options, &command },
		{ "Output", output_options, &command },
		CLI_RUN_GROUPS(&command.run),
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.usage = CLI_RUN_USAGE,
		.description = "Counts events while a program runs.\n"
			       "The exit status is the program's, or 125 if Sightline failed.",
		.groups = groups,
		.runs_program = true,
	};
	int status;

	if (cli_run_parse(&syntax, &command.run, argc, argv, &status))
		status = run_parsed(&command);
	sl_vec_free(&command.events);
	sl_vec_free(&command.metrics);
	sl_vec_free(&command.only);
	json_decref(command.intervals);
	return status;
}

const struct cli_command cli_stat = { "stat", "count events while a program runs", run };
