/* The two answers of "sightline calls". */
#ifndef SL_CLI_COMMANDS_CALLS_H
#define SL_CLI_COMMANDS_CALLS_H

#include "cli/question.h"

struct cli_calls_settings {
	double least; /* Per cent. */
	uint64_t depth;
	const char *event;
	bool by_time, json;
};

/* Reads @captures, and prints how long the calls of @function were. */
enum sl_status cli_call_lengths(struct cli_question *question,
				const struct cli_calls_settings *settings, const char *function,
				char **captures, struct sl_error *err);

#endif
