/* sightline browse */
#include "cli/browser/browser.h"
#include "cli/commands.h"
#include "cli/question.h"

#define AT(field) offsetof(struct cli_browser_options, field)

static const struct cli_option options[] = {
	{ 0, "total", NULL, cli_set_flag, AT(by_total),
	  "sort functions with their callees at first" },
	{ 0, "children", NULL, cli_set_flag, AT(by_total), NULL },
	{ 0, "percent-limit", "PERCENT", cli_set_percent, AT(least),
	  "only the functions that have this share or more" },
	CLI_EVENT_OPTION(AT(event)),
	CLI_SOURCE_OPTION(AT(source_folder)),
	{ 0 },
};

static int run(int argc, char **argv)
{
	struct cli_browser_options settings = { 0 };
	struct cli_read read = { 0 };
	const struct cli_group groups[] = { { "Output", options, &settings },
					    CLI_READ_GROUPS(&read),
					    { 0 } };
	const struct cli_syntax syntax = {
		.usage = "[OPTIONS] [CAPTURE...]",
		.description =
			"Browses functions, their callers and callees, and their annotated code in the\n"
			"terminal. The keys are those of perf report, and ? lists them.",
		.groups = groups,
	};
	int status;

	if (cli_read_parse(&syntax, &read, argc, argv, &status))
		status = cli_browse_captures(&read, &settings);
	cli_read_free(&read);
	return status;
}

const struct cli_command cli_browse = { "browse",
					"explore functions and their code in the terminal", run };
