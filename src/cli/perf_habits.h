/* What perf's users type that Sightline does another way. docs/perf.md lists the same. */
#ifndef SL_CLI_PERF_HABITS_H
#define SL_CLI_PERF_HABITS_H

/* Each gives advice, or NULL if it knows of none. @option is like "-b" or "--branch-any". */
const char *cli_perf_command_advice(const char *command);
const char *cli_perf_option_advice(const char *command, const char *option);

#endif
