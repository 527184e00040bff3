/* What the commands that run a program share: options, signals and the exit status. */
#ifndef SL_CLI_RUN_H
#define SL_CLI_RUN_H

#include "cli/options.h"
#include "session/recorder/recorder.h"

struct cli_run {
	struct sl_target_options target;
	const char *output;
	bool quiet;
};

/* For a struct cli_run. The last is for commands that write a capture. */
extern const struct cli_option cli_scope_options[], cli_board_options[], cli_capture_options[];

/* The rows for a command's list of groups. */
#define CLI_RUN_GROUPS(run)                             \
	{ "What to watch", cli_scope_options, run },    \
	{                                               \
		"Where it runs", cli_board_options, run \
	}

#define CLI_RUN_USAGE "[OPTIONS] -- PROGRAM [ARGUMENT...]"

/* A struct sl_ring_sizes, from perf's -m DATA[,AUX]: each a number of pages, or a size. */
cli_setter cli_set_ring_sizes;

/*
 * cli_parse(), which also fills in the rest of @run->target, and from then on turns signals
 * into its requests. False if the command should end with *@exit_status.
 */
bool cli_run_parse(const struct cli_syntax *syntax, struct cli_run *run, int argc, char **argv,
		   int *exit_status);

/* Records @target into a capture, says how that went, and sets *@wait_status. */
typedef enum sl_status cli_capturer(const struct cli_run *run, struct sl_target *target,
				    void *options, int *wait_status, struct sl_error *err);

/* Makes the target for @capture, and returns the command's exit status. */
int cli_run_capture(const struct cli_run *run, cli_capturer *capture, void *options);
/* Says if the program was killed and, unless @run is quiet, if it ran on a virtual board. */
void cli_run_describe(const struct cli_run *run, const struct sl_target *target,
		      const struct sl_recorder_totals *totals, uint64_t instructions);
/* For a program that ran on a virtual board: says what to do if its loader may have given up. */
void cli_run_suggest_sysroot(const struct cli_run *run, int wait_status);
/* The program's own, or 128 + the signal that killed it. */
int cli_run_status(int wait_status);

/* As SIGHUP is under nohup. */
bool cli_is_ignored(int signal);
/* Makes a write fail where it would have raised @signal. */
void cli_survive_write_signal(int signal);

#endif
