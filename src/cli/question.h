/* What the commands that answer from call stacks share. */
#ifndef SL_CLI_QUESTION_H
#define SL_CLI_QUESTION_H

#include "analysis/stacks/stacks.h"
#include "cli/read.h"
#include "cli/render/rows.h"

#define CLI_DEFAULT_TOP 20

struct cli_question {
	struct cli_read read;
	bool among_several; /* Other captures get answers of their own. */
	/* Both are ready for more consumers and observers, and then for cli_question_read(). */
	struct sl_analysis analysis;
	struct sl_stacks stacks;
};

struct cli_asker {
	const char *usage, *description;
	const struct cli_option *options;
	void *settings;
	bool one_by_one; /* Each operand is a capture, and gets an answer of its own. */
	/* Prints the answer. @operands end with NULL. */
	enum sl_status (*answer)(struct cli_question *question, const void *settings,
				 char **operands, struct sl_error *err);
};

/* Rows for a command's options. */
#define CLI_TOP_OPTION(offset)                                                                    \
	{                                                                                         \
		0, "top", "N", cli_set_number, offset, "rows in a table (default: 20; 0 for all)" \
	}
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

/* The line that heads an answer in text. @subject is like "The capture". */
void cli_print_statement(const char *subject, const struct sl_account *account);

#endif
