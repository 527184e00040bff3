/* Options as tables: one row gives the parser and --help all that they need. */
#ifndef SL_CLI_OPTIONS_H
#define SL_CLI_OPTIONS_H

#include <stddef.h>

#include "base/names.h"
#include "cli/cli.h"

/* Stores an option's @value, NULL if it has none, in its @field. */
typedef enum sl_status cli_setter(void *field, const char *value, struct sl_error *err);

typedef SL_VEC(const char *) cli_strings;

cli_setter cli_set_flag;    /* bool */
cli_setter cli_set_text;    /* const char * */
cli_setter cli_add_text;    /* cli_strings, for an option that may be repeated */
cli_setter cli_add_names;   /* sl_names, from a list with commas */
cli_setter cli_set_number;  /* uint64_t */
cli_setter cli_set_time;    /* uint64_t, in nanoseconds */
cli_setter cli_set_cpus;    /* struct sl_cpuset */
cli_setter cli_set_percent; /* double, from "2.5" or "2.5%" */
cli_setter cli_ignore;	    /* For one of perf's options that asks for what is done anyway. */

struct cli_option {
	char letter;	  /* 0 if it has only a long form. */
	const char *name; /* NULL ends a table. */
	/* What --help calls its value; NULL if it takes none. In brackets, it can be left out. */
	const char *value;
	cli_setter *set;
	size_t offset;	  /* Of its field in the group's settings. */
	const char *help; /* NULL for an alias, which --help leaves out. */
};

#define CLI_JSON_OPTION(offset)                                     \
	{                                                           \
		0, "json", NULL, cli_set_flag, offset, "print JSON" \
	}

#define CLI_CORE_OPTION(offset)                                                                                           \
	{                                                                                                                 \
		0, "core", "CORE", cli_set_text, offset,                                                                  \
			"replace a virtual board's cores: a name from 'sightline list', or a file (implies --board quad)" \
	}
#define CLI_TIMING_OPTION(offset)                                                                     \
	{                                                                                             \
		0, "timing", "on|off", cli_set_text, offset,                                          \
			"on a virtual board: off is faster, and gives only the path and exact counts" \
	}

struct cli_group {
	const char *title;
	const struct cli_option *options; /* NULL ends a list. */
	void *settings;
};

struct cli_syntax {
	const char *usage; /* What follows "sightline COMMAND". */
	const char *description;
	const struct cli_group *groups;
	bool runs_program; /* Options end at the first operand; what follows is the program's. */
};

/*
 * Applies the options and returns the operands, which end with NULL. Returns NULL if the command
 * should end now with *@exit_status: after --help, or a mistake that has been explained.
 */
char **cli_parse(const struct cli_syntax *syntax, int argc, char **argv, int *exit_status);

#endif
