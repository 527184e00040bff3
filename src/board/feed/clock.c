#include "board/feed/clock.h"

#include "arch/feed.h"
#include "base/child.h"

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

static bool host_is_runnable(void *context, pid_t tid)
{
	(void)context;
	return sl_process_status(tid).state == 'R';
}

const struct sl_board_clock sl_host_clock = { host_now, host_wait, host_is_runnable, NULL };
