/* What "mem record" and "c2c record" share with "record". */
#ifndef SL_CLI_COMMANDS_RECORD_H
#define SL_CLI_COMMANDS_RECORD_H

#include "cli/options.h"

/* An enum sl_a64_memory, from perf's "load", "store" or both. */
cli_setter cli_set_access_types;

/* Runs "record -d", with options that choose among loads and stores. */
int cli_record_accesses(const char *description, int argc, char **argv);

#endif
