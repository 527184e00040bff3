/*
 * The sightline command. main.c finds a command in the table in commands.h, and runs it. Each
 * command is one file in commands/: it parses its options from a table (options.h), calls the
 * library, and prints the result with the files in render/. Commands that run a program share
 * run.h, and those that read captures share read.h.
 *
 * Results go to stdout, and messages to stderr. The library never prints or exits, so every message
 * and exit status is chosen here.
 */
#ifndef SL_CLI_CLI_H
#define SL_CLI_CLI_H

#include "cli/render/terminal.h"

enum cli_exit {
	CLI_OK = 0,
	CLI_FAILED = 1,
	CLI_USAGE = 2,
	CLI_LOSS = 3,	      /* With --strict. */
	CLI_RUN_FAILED = 125, /* From commands that otherwise pass on a program's status. */
};

/* Each command is one file, which defines one of these, and one row in commands.h. */
struct cli_command {
	const char *name;
	const char *summary;
	int (*run)(int argc, char **argv); /* argv[0] is the command's name. */
};

#endif
