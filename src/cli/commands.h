/* Every command, in the order of --help. X(name) stands for "const struct cli_command cli_name". */
#ifndef SL_CLI_COMMANDS_H
#define SL_CLI_COMMANDS_H

#include "cli/cli.h"

/* clang-format off */
#define CLI_COMMANDS(X) \
	/* Recording */ \
	X(trace) \
	X(stat) \
	X(record) \
	X(mem) \
	X(c2c) \
	X(top) \
	/* Reading */ \
	X(report) \
	X(browse) \
	X(view) \
	X(calls) \
	X(last) \
	X(annotate) \
	X(diff) \
	X(script) \
	X(dump) \
	X(export) \
	X(store) \
	/* Boards */ \
	X(topology) \
	X(list) \
	X(doctor) \
	X(vm)
/* clang-format on */

#define CLI_DECLARE(name) extern const struct cli_command cli_##name;
CLI_COMMANDS(CLI_DECLARE)

#endif
