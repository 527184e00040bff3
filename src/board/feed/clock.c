#include "board/feed/clock.h"

#include "arch/feed.h"

static uint64_t host_now(void *context)
{
	(void)context;
	return sl_feed_timestamp();
}

static bool host_wait(void *context, _Atomic uint32_t *word, uint32_t value, long nanoseconds)
{
	(void)context;
	return sl_futex_wait(word, value, nanoseconds);
}

const struct sl_board_clock sl_host_clock = { host_now, host_wait, NULL };
