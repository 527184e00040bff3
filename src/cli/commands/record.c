/* sightline record */
#include "cli/commands/record.h"

#include "arch/a64.h"
#include "cli/commands.h"
#include "cli/run.h"
#include "session/recorder/record.h"

#define FIELD(member) offsetof(struct sl_record_options, member)

static enum sl_status set_rate(void *field, const char *value, struct sl_error *err)
{
	SL_TRY(cli_set_number(field, value, err));
	if (*(uint64_t *)field - 1 >= INT64_MAX)
		return sl_fail(err, SL_E_INVALID, "'%s' is not from 1 to 2^63 - 1", value);
	return SL_OK;
}

static enum sl_status set_frequency(void *field, const char *value, struct sl_error *err)
{
	if (strcmp(value, "max") != 0)
		return set_rate(field, value, err);
	*(uint64_t *)field = SL_HIGHEST_FREQUENCY;
	return SL_OK;
}

static const struct cli_option sample_options[] = {
	{ 'e', "event", "EVENTS", cli_add_text, FIELD(events),
	  "what to sample on (default: cycles)" },
	{ 'c', "count", "PERIOD", set_rate, FIELD(period), "one sample for this many events" },
	{ 'F', "freq", "HZ|max", set_frequency, FIELD(frequency),
	  "this many samples a second (default: 4000)" },
	{ 'd', "data", NULL, cli_set_flag, FIELD(data),
	  "with addresses of data: on Arm, loads and stores from SPE" },
	{ 'b', "branch-any", NULL, cli_set_flag, FIELD(branches),
	  "with branch stacks: the last taken branches before each sample" },
	{ 'j', "branch-filter", "FILTER", cli_set_text, FIELD(branch_filter),
	  "only some kinds of them, such as any_call,u; implies -b" },
	{ 'g', "stacks", NULL, cli_set_flag, FIELD(stacks),
	  "with call stacks, which on a virtual board are exact" },
	{ 0, "call-graph", "fp|dwarf[,SIZE]", cli_set_text, FIELD(call_graph),
	  "how a real kernel finds them; implies -g" },
	{ 0 },
};

static const struct cli_option how_options[] = {
	{ 'm', "mmap-pages", "SIZE", cli_set_ring_sizes, FIELD(sizes),
	  "each CPU's buffer, in pages or as a size (default: 512K)" },
	{ 0, "apc-protocol", "950|780|8", set_rate, FIELD(apc_protocol),
	  "with -o NAME.apc: which version (default: 950)" },
	{ 0 },
};

enum sl_status cli_set_access_types(void *field, const char *value, struct sl_error *err)
{
	static const char *const names[] = {
		"store,load", [SL_A64_LOAD] = "load", [SL_A64_STORE] = "store", "load,store"
	};

	for (unsigned int types = 0; types < SL_COUNT(names); types++) {
		if (strcmp(value, names[types]) == 0) {
			*(unsigned int *)field = types ? types : SL_A64_LOAD | SL_A64_STORE;
			return SL_OK;
		}
	}
	return sl_fail(err, SL_E_INVALID, "'%s' is no type of access; use load or store", value);
}

static const struct cli_option access_options[] = {
	{ 'c', "count", "PERIOD", set_rate, FIELD(period),
	  "sample one in this many operations of any kind (default: 1024 on a virtual board, else 4096)" },
	{ 't', "type", "load|store", cli_set_access_types, FIELD(accesses),
	  "only loads, or only stores" },
	{ 'l', "ldlat", "CYCLES", cli_set_number, FIELD(min_latency),
	  "only those that took at least this long" },
	{ 'm', "mmap-pages", "SIZE", cli_set_ring_sizes, FIELD(sizes),
	  "each CPU's buffers, as DATA[,AUX]" },
	{ 0 },
};

static void warn_of_loss(const struct sl_recorder_totals *totals)
{
	if (!totals->samples && !totals->aux_bytes)
		cli_say("warning: no sample was taken; use a shorter period (-c) or a higher frequency (-F)");
	if (totals->lost_records)
		cli_say("warning: %s record%s did not fit in a buffer; enlarge it (-m SIZE), or sample less often",
			cli_count(totals->lost_records).text, cli_plural(totals->lost_records));
	if (totals->lost_stacks)
		cli_say("warning: %s stack%s did not fit in a buffer; enlarge it (-m SIZE)",
			cli_count(totals->lost_stacks).text, cli_plural(totals->lost_stacks));
	if (totals->losses)
		cli_say("warning: SPE lost records in %s fragment%s, to collisions or a full buffer; use a longer period (-c)",
			cli_count(totals->losses).text, cli_plural(totals->losses));
	if (totals->throttles)
		cli_say("warning: the kernel throttled sampling %s time%s, which leaves holes; sample less often",
			cli_count(totals->throttles).text, cli_plural(totals->throttles));
}

static void sum_up(const struct cli_run *run, const struct sl_target *target,
		   const struct sl_record_result *result)
{
	const struct sl_recorder_totals *totals = &result->totals;
	uint64_t instructions = 0;
	char protocol[32] = "";

	warn_of_loss(totals);
	if (target->user_only && !run->quiet)
		cli_say("only user code was sampled, which is all that perf_event_paranoid allows");
	sl_kernel_instructions(target->kernel, &instructions);
	cli_run_describe(run, target, totals, instructions);
	if (run->quiet)
		return;
	if (result->apc_protocol)
		snprintf(protocol, sizeof(protocol), ", APC protocol %u", result->apc_protocol);
	if (result->spe && !totals->samples)
		cli_say("wrote %s, with %s of SPE's records (%s)", run->output,
			cli_bytes(totals->aux_bytes).text, cli_bytes(totals->file_size).text);
	else if (result->spe)
		cli_say("wrote %s, with %s of SPE's records and %s other sample%s (%s)",
			run->output, cli_bytes(totals->aux_bytes).text,
			cli_count(totals->samples).text, cli_plural(totals->samples),
			cli_bytes(totals->file_size).text);
	else
		cli_say("wrote %s, with %s sample%s (%s%s)", run->output,
			cli_count(totals->samples).text, cli_plural(totals->samples),
			cli_bytes(totals->file_size).text, protocol);
}

static enum sl_status record(const struct cli_run *run, struct sl_target *target, void *context,
			     int *wait_status, struct sl_error *err)
{
	struct sl_record_options *options = context;
	struct sl_record_result result;

	options->output = run->output;
	SL_TRY(sl_record(target, options, &result, err));
	sum_up(run, target, &result);
	*wait_status = result.totals.wait_status;
	return SL_OK;
}

static int run_record(int argc, char **argv)
{
	struct sl_record_options options = { 0 };
	struct cli_run run = { .output = SL_DEFAULT_CAPTURE };
	const struct cli_group groups[] = {
		{ "What to sample", sample_options, &options },
		{ "How", how_options, &options },
		{ "Recording", cli_capture_options, &run },
		CLI_RUN_GROUPS(&run),
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.usage = CLI_RUN_USAGE,
		.description = "Samples a program on any event, into perf.data.\n"
			       "With -o NAME.apc, writes a capture in Streamline's APC format.\n"
			       "The exit status is the program's, or 125 if Sightline failed.",
		.groups = groups,
		.runs_program = true,
	};
	int status;

	if (cli_run_parse(&syntax, &run, argc, argv, &status))
		status = cli_run_capture(&run, record, &options);
	sl_vec_free(&options.events);
	return status;
}

int cli_record_accesses(const char *description, int argc, char **argv)
{
	struct sl_record_options options = { .data = true, .accesses = SL_A64_LOAD | SL_A64_STORE };
	struct cli_run run = { .output = SL_DEFAULT_CAPTURE };
	const struct cli_group groups[] = {
		{ "What to sample", access_options, &options },
		{ "Recording", cli_capture_options, &run },
		CLI_RUN_GROUPS(&run),
		{ 0 },
	};
	const struct cli_syntax syntax = { CLI_RUN_USAGE, description, groups, true };
	int status;

	if (cli_run_parse(&syntax, &run, argc, argv, &status))
		status = cli_run_capture(&run, record, &options);
	return status;
}

const struct cli_command cli_record = { "record", "sample on any event, with stacks", run_record };
