/* What the commands that answer from call stacks share. */
#ifndef SL_CLI_QUESTION_H
#define SL_CLI_QUESTION_H

#include <jansson.h>

#include "analysis/stacks.h"
#include "cli/read.h"

struct cli_question {
	struct cli_read read;
	const char *event, *source_folder;
	struct sl_stacks stacks; /* Ready for observers, and then for cli_question_read(). */
};

struct cli_asker {
	const char *usage, *description;
	const struct cli_option *options;
	void *settings;
	/* Prints the answer. @operands end with NULL. */
	enum sl_status (*answer)(struct cli_question *question, const void *settings,
				 char **operands, struct sl_error *err);
};

/* Rows for a command's options. */
#define CLI_EVENT_OPTION(offset)                                                              \
	{                                                                                     \
		'e', "event", "NAME", cli_set_text, offset,                                   \
			"use this event's samples (default: the trace, else the first event)" \
	}
#define CLI_SOURCE_OPTION(offset)                                        \
	{                                                                \
		0, "source-dir", "DIR", cli_set_text, offset,            \
			"where the source files are, if they have moved" \
	}

/* Runs a whole command, and returns its exit status. */
int cli_ask(const struct cli_asker *asker, int argc, char **argv);
/* Reads @captures, which end with NULL, into the stacks. */
enum sl_status cli_question_read(struct cli_question *question, char **captures,
				 struct sl_error *err);
/* Fails unless the stacks come from a trace. */
enum sl_status cli_need_trace(const struct cli_question *question, const char *command,
			      struct sl_error *err);

/* A double, from "2.5" or "2.5%". */
cli_setter cli_set_percent;
/* Writes the function's name, and its image's if it has one. */
void cli_put_function(const struct sl_function *function);
/* Writes a line of text in bold, on a terminal. */
SL_PRINTF(1, 2) void cli_heading(const char *format, ...);

/* Objects for --json, to which more keys can be added. NULL when memory runs out. */
json_t *cli_describe_stacks(const struct sl_stacks *stacks);
json_t *cli_describe_function(const struct sl_function *function);
json_t *cli_describe_tally(const struct sl_stacks *stacks, const struct sl_function_tally *tally);

static inline double cli_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

#endif
