/* A progress bar on stderr, for work that turns out to be long. */
#ifndef SL_CLI_RENDER_PROGRESS_H
#define SL_CLI_RENDER_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct cli_progress {
	const char *label;
	uint64_t next_draw; /* In nanoseconds of the monotonic clock. */
	bool visible;
};

/* False if stderr is no terminal, so there is to be no bar. */
bool cli_progress_start(struct cli_progress *progress, const char *label);
/* @context is the bar. It goes away when @done reaches @total. */
void cli_progress_show(void *context, uint64_t done, uint64_t total);
void cli_progress_erase(struct cli_progress *progress);

#endif
