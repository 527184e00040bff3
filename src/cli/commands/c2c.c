/* sightline c2c */
#include "cli/commands.h"
#include "cli/commands/record.h"
#include "cli/question.h"
#include "cli/render/memory.h"
#include "cli/render/report.h"
#include "cli/verbs.h"

struct settings {
	uint64_t rows;
	bool json;
};

static const struct cli_option options[] = {
	CLI_TOP_OPTION(offsetof(struct settings, rows)),
	CLI_JSON_OPTION(offsetof(struct settings, json)),
	{ 'd', "display", "TYPE", cli_ignore, 0, NULL },
	CLI_PERF_READ_OPTIONS,
	{ 0 },
};

static enum sl_status answer(struct sl_analysis *analysis, const struct sl_sharing *sharing,
			     const struct settings *settings, struct sl_error *err)
{
	SL_TRY(sl_analysis_read(analysis, err));
	SL_TRY(sl_sharing_check(sharing, err));
	if (settings->json)
		return sl_json_print(stdout, cli_describe_sharing(sharing), err);
	cli_print_account(&analysis->account);
	cli_print_sharing(sharing, settings->rows);
	return SL_OK;
}

static int make_report(struct cli_read *read, const struct settings *settings)
{
	struct sl_analysis analysis = { .input = &read->input };
	struct sl_sharing sharing;
	struct sl_error err;
	int status;

	sl_sharing_init(&sharing, &analysis);
	status = answer(&analysis, &sharing, settings, &err) == SL_OK
			 ? cli_read_end_report(read, &analysis.account)
			 : cli_read_fail(read, &err);
	sl_sharing_free(&sharing);
	sl_analysis_free(&analysis);
	return status;
}

static int report(int argc, char **argv)
{
	struct settings settings = { .rows = CLI_DEFAULT_TOP };
	struct cli_read read = { 0 };
	const struct cli_group groups[] = { { "Output", options, &settings },
					    CLI_READ_GROUPS(&read),
					    { 0 } };
	const struct cli_syntax syntax = {
		.usage = "[OPTIONS] [CAPTURE...]",
		.description =
			"Shows the cache lines that threads fight over, and whether the sharing is true\n"
			"or false. CAPTURE defaults to perf.data, and may be perf's own.",
		.groups = groups,
	};
	int status;

	if (cli_read_parse(&syntax, &read, argc, argv, &status))
		status = make_report(&read, &settings);
	cli_read_free(&read);
	return status;
}

static int record(int argc, char **argv)
{
	return cli_record_accesses(
		"Samples a program's loads and stores with SPE, for 'sightline c2c report'.\n"
		"The exit status is the program's, or 125 if Sightline failed.",
		argc, argv);
}

static int run(int argc, char **argv)
{
	return cli_run_verb(record, report, argc, argv);
}

const struct cli_command cli_c2c = { "c2c", "record loads and stores, and find false sharing",
				     run };
