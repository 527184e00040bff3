/* sightline trace */
#include "session/trace/trace.h"
#include "analysis/profile/profile.h"
#include "arch/rules.h"
#include "cli/commands.h"
#include "cli/run.h"

#define FIELD(member) offsetof(struct sl_trace_options, member)

static enum sl_status set_duty(void *field, const char *value, struct sl_error *err)
{
	const double *percent = field;

	if (cli_set_percent(field, value, NULL) != SL_OK || *percent == 0 || *percent > 100)
		return sl_fail(err, SL_E_INVALID,
			       "'%s' is not a percentage above 0, such as 5 or 0.5%%", value);
	return SL_OK;
}

static const struct cli_option how_options[] = {
	{ 'e', "event", "EVENTS", cli_add_text, FIELD(events),
	  "tracer options and more events, as cs_etm/cycacc/u" },
	{ 0, "sink", "NAME", cli_set_text, FIELD(sink), "in place of each CPU's default sink" },
	{ 0, "drain", "auto|switch|TIME", cli_set_text, FIELD(drain),
	  "when sinks are emptied (default: auto, which loses nothing on a virtual board)" },
	{ 'm', "mmap-pages", "DATA[,AUX]", cli_set_ring_sizes, FIELD(sizes),
	  "each CPU's buffers for records and for trace, in pages or as sizes (default: 512K,4M)" },
	{ 0 },
};

static const struct cli_option when_options[] = {
	{ 0, "filter", "FILTER", cli_add_text, FIELD(filters),
	  "some addresses: 'filter main', 'start a, stop b'" },
	{ 0, "only", "FUNCTION", cli_add_text, FIELD(only),
	  "only its calls, and all that they call" },
	{ 0, "resume-on", "WHEN", cli_add_text, FIELD(resume_on),
	  "start paused, and trace from then" },
	{ 0, "pause-on", "WHEN", cli_add_text, FIELD(pause_on), "stop tracing then" },
	{ 0, "duty", "PERCENT", set_duty, FIELD(duty), "only this share, in short windows" },
	{ 'S', "snapshot", NULL, cli_set_flag, FIELD(snapshot),
	  "only the newest trace, at the end and on SIGUSR2" },
	{ 0, "snapshot-on", "WHEN", cli_add_text, FIELD(snapshot_on), "only what led up to that" },
	{ 0 },
};

static const struct cli_option fault_options[] = {
	{ 0, "fault", "FAULT[:DEVICE],...", cli_set_text, offsetof(struct cli_run, target.fault),
	  "on a virtual board: inject " SL_INJECTED_FAULT_NAMES },
	{ 0 },
};

static void warn_of_loss(const struct sl_recorder_totals *totals)
{
	if (totals->losses)
		cli_say("warning: trace was lost %s time%s; drain more often (--drain), or enlarge the "
			"buffer (-m ,SIZE)",
			cli_count(totals->losses).text, cli_plural(totals->losses));
	else if (!totals->aux_bytes)
		cli_say("warning: nothing was traced; the program never ran where and when tracing was on");
	if (totals->lost_records)
		cli_say("warning: %s records were lost, so some code may not be found; enlarge the buffer "
			"(-m SIZE)",
			cli_count(totals->lost_records).text);
	if (totals->throttles)
		cli_say("warning: the kernel throttled the events %s time%s; use longer periods",
			cli_count(totals->throttles).text, cli_plural(totals->throttles));
}

/* Only the trace itself can say how much was in the windows. */
static bool count_traced(const char *path, uint64_t *instructions)
{
	struct sl_images images = { 0 };
	const struct sl_input input = {
		.paths = &path, .count = 1, .read.images = &images, .threads = 1
	};
	struct sl_analysis analysis = { .input = &input };
	struct sl_profile profile;
	bool counted;

	sl_profile_init(&profile, &analysis);
	counted = sl_analysis_read(&analysis, NULL) == SL_OK;
	*instructions = profile.traced.sum.weight;
	sl_profile_free(&profile);
	sl_analysis_free(&analysis);
	sl_images_free(&images);
	return counted;
}

static void describe_windows(const char *path, const struct sl_trace_result *result)
{
	const struct sl_recorder_totals *totals = &result->totals;
	char share[64] = "";
	uint64_t traced;

	if (result->instructions && count_traced(path, &traced))
		snprintf(share, sizeof(share), "; %.2f%% of the instructions were traced",
			 cli_percent(traced, result->instructions));
	cli_say("%s window%s opened, %s of them empty%s", cli_count(totals->windows).text,
		cli_plural(totals->windows), cli_count(totals->empty_windows).text, share);
}

static void sum_up(const struct cli_run *run, const struct sl_target *target,
		   const struct sl_trace_result *result)
{
	const struct sl_recorder_totals *totals = &result->totals;
	char snapshots[64] = "";

	warn_of_loss(totals);
	cli_run_describe(run, target, totals, result->instructions);
	if (run->quiet)
		return;
	if (result->paced)
		describe_windows(run->output, result);
	if (totals->snapshots)
		snprintf(snapshots, sizeof(snapshots), " in %s snapshot%s",
			 cli_count(totals->snapshots).text, cli_plural(totals->snapshots));
	cli_say("wrote %s, with %s of trace%s", run->output, cli_bytes(totals->aux_bytes).text,
		snapshots);
}

static enum sl_status trace(const struct cli_run *run, struct sl_target *target, void *context,
			    int *wait_status, struct sl_error *err)
{
	struct sl_trace_options *options = context;
	struct sl_trace_result result;

	options->output = run->output;
	SL_TRY(sl_trace(target, options, &result, err));
	sum_up(run, target, &result);
	*wait_status = result.totals.wait_status;
	return SL_OK;
}

static int run_trace(int argc, char **argv)
{
	struct sl_trace_options options = { 0 };
	struct cli_run run = { .output = SL_DEFAULT_CAPTURE };
	const struct cli_group groups[] = {
		{ "Which part to trace", when_options, &options },
		{ "How", how_options, &options },
		{ "Recording", cli_capture_options, &run },
		{ "Testing the drivers", fault_options, &run },
		CLI_RUN_GROUPS(&run),
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.usage = CLI_RUN_USAGE,
		.description =
			"Records every instruction that a program runs, into perf.data.\n"
			"The exit status is the program's, or 125 if Sightline failed.\n\n"
			"WHEN is FUNCTION[@FILE][:return], syscall:NAME[:return], signal:NAME\n"
			"or EVENT/period=N/. TIME is a number with ns, us, ms or s.",
		.groups = groups,
		.runs_program = true,
	};
	sl_texts *lists[] = { &options.events,	 &options.filters, &options.resume_on,
			      &options.pause_on, &options.only,	   &options.snapshot_on };
	int status;

	if (cli_run_parse(&syntax, &run, argc, argv, &status))
		status = cli_run_capture(&run, trace, &options);
	for (size_t i = 0; i < SL_COUNT(lists); i++)
		sl_vec_free(lists[i]);
	return status;
}

const struct cli_command cli_trace = { "trace", "record every instruction, with CoreSight",
				       run_trace };
