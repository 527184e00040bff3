#include "cli/render/progress.h"

#include "base/clock.h"
#include "cli/render/terminal.h"

#define PATIENCE  (300 * SL_MILLISECOND)
#define INTERVAL  (100 * SL_MILLISECOND)
#define BAR_WIDTH 32

bool cli_progress_start(struct cli_progress *progress, const char *label)
{
	*progress = (struct cli_progress){ label, sl_clock_now(CLOCK_MONOTONIC) + PATIENCE, false };
	return cli_is_terminal(stderr);
}

void cli_progress_erase(struct cli_progress *progress)
{
	if (progress->visible)
		fputs("\r\033[K", stderr);
	progress->visible = false;
}

void cli_progress_show(void *context, uint64_t done, uint64_t total)
{
	struct cli_progress *progress = context;

	if (done >= total) {
		cli_progress_erase(progress);
	} else if (sl_clock_now(CLOCK_MONOTONIC) >= progress->next_draw) {
		double share = (double)done / (double)total;

		fprintf(stderr, "\r%s [", progress->label);
		cli_put_bar(stderr, share, BAR_WIDTH);
		fprintf(stderr, "] %3.0f%%", 100 * share);
		progress->next_draw = sl_clock_now(CLOCK_MONOTONIC) + INTERVAL;
		progress->visible = true;
	}
}
