/*
 * For top: a child process that records, so that no ring fills while the parent reads or draws. It
 * keeps replacing a capture in a temporary folder. It removes that when the parent has finished or
 * died, and in either case it first ends the program.
 */
#ifndef SL_CLI_SAMPLER_H
#define SL_CLI_SAMPLER_H

#include <limits.h>

#include "cli/run.h"
#include "session/recorder/record.h"

struct cli_sampler {
	pid_t pid;
	int socket; /* Brings the child's exit status. It exits when this closes. */
	int output; /* The child's and the program's, if that is held back; else -1. */
	struct sl_buffer held;
	char folder[PATH_MAX - 32];
	char newest[PATH_MAX], shown[PATH_MAX]; /* Only the second stays as it is. */
	bool has_ended;
	int exit_status;
};

/* With @holds_output, the terminal is the caller's, and the last output is printed at the end. */
enum sl_status cli_sampler_start(struct cli_sampler *sampler, const struct cli_run *run,
				 struct sl_record_options *options, bool holds_output,
				 struct sl_error *err);
/* Waits up to @milliseconds for output or the end. Returns whether there is a newer capture. */
bool cli_sampler_poll(struct cli_sampler *sampler, int milliseconds);
/* Moves that capture to .shown. */
enum sl_status cli_sampler_advance(struct cli_sampler *sampler, struct sl_error *err);
/* Ends the recording, with @signal unless that is 0, and cleans up. .exit_status is then known. */
void cli_sampler_finish(struct cli_sampler *sampler, int signal);

#endif
