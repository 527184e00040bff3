/* What the commands that read captures share: their options, progress bar and exit status. */
#ifndef SL_CLI_READ_H
#define SL_CLI_READ_H

#include "analysis/input/statement.h"
#include "cli/options.h"
#include "cli/render/progress.h"

/* All zeroes, before the options are parsed. */
struct cli_read {
	struct sl_input input;
	const char *vmlinux, *kallsyms;
	struct sl_images images;
	const char *named[2]; /* The capture of -i, and NULL. */
	uint64_t threads;
	struct cli_progress progress;
};

extern const struct cli_option cli_read_options[], cli_select_options[], cli_raw_options[];

/* The rows for a command's list of groups. */
#define CLI_READ_GROUPS(read)                                                             \
	{ "Reading", cli_read_options, read }, { "Selecting", cli_select_options, read }, \
	{                                                                                 \
		"Bare dumps of a trace sink", cli_raw_options, read                       \
	}

/* Rows for the options of a command that perf has too. */
#define CLI_PERF_READ_OPTIONS                           \
	{ 0, "stdio", NULL, cli_ignore, 0, NULL },      \
	{                                               \
		'f', "force", NULL, cli_ignore, 0, NULL \
	}

/* Whether an operand that could be a function's name is a capture's. */
bool cli_names_capture(const struct cli_read *read, const char *operand);
/* Completes .input with @captures, which end with NULL, or that of -i, or else perf.data. */
enum sl_status cli_read_start(struct cli_read *read, char **captures, struct sl_error *err);
/* Parses a command line whose operands are captures, and starts. If false, see @exit_status. */
bool cli_read_parse(const struct cli_syntax *syntax, struct cli_read *read, int argc, char **argv,
		    int *exit_status);
/* A rebuilt program is a mistake rather than a fact of life, so it is not left to the account. */
void cli_read_warn_of_rebuild(const struct cli_read *read);
/* The exit status of a command that has otherwise succeeded. */
int cli_read_status(const struct cli_read *read, bool lost);
/* The exit status after @err: a failure, or a mistake in the options. */
int cli_read_fail(struct cli_read *read, const struct sl_error *err);
/* For commands that have shown the account, and their answer. */
int cli_read_end_report(struct cli_read *read, const struct sl_account *account);
/* For commands that do not show the account: explains an empty result, and warns of a loss. */
int cli_read_conclude(struct cli_read *read, const struct sl_account *account);
void cli_read_free(struct cli_read *read);

#endif
