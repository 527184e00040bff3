/*
 * Waking the recorder for each mapping, whose file can be had only while its process holds it.
 * Linux wakes a reader by a ring's watermark, so this takes a second ring, whose records are not
 * read. It is only a help: without one, the recorder looks every so often.
 */
#include "session/recorder/internal.h"

/* Each takes a descriptor for each CPU. */
#define MAX_THREADS 32

static struct sl_perf_attr wakeup_attr(const struct sl_recorder *recorder)
{
	const struct sl_perf_attr *tracking = &sl_vec_last(&recorder->evsels)->attr;

	return (struct sl_perf_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = tracking->size,
		.config = PERF_COUNT_SW_DUMMY,
		.inherit = tracking->inherit,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.watermark = 1,
		.wakeup_watermark = 1,
	};
}

static bool open_for(struct sl_recorder *recorder, struct sl_recorder_ring *ring, pid_t thread)
{
	const struct sl_perf_attr attr = wakeup_attr(recorder);
	struct sl_wakeups *wakeups = &ring->wakeups;
	struct sl_kernel *kernel = recorder->kernel;
	int event;

	if (sl_kernel_open(kernel, &attr, thread, ring->cpu, SL_NO_EVENT, &event, NULL) != SL_OK)
		return true; /* The thread may have ended. */
	if (!sl_vec_push(&wakeups->events, event)) {
		sl_kernel_close(kernel, event);
		return false;
	}
	if (wakeups->map.control)
		return sl_kernel_ioctl(kernel, event, PERF_EVENT_IOC_SET_OUTPUT,
				       (uintptr_t)wakeups->events.items[0], NULL) == SL_OK;
	return sl_kernel_map(kernel, event, sl_kernel_info(kernel)->page_size, &wakeups->map,
			     NULL) == SL_OK;
}

void sl_wakeups_open(struct sl_recorder *recorder, struct sl_recorder_ring *ring)
{
	const struct sl_target *target = recorder->target;

	if (!sl_kernel_can(recorder->kernel, SL_CAN_ATTACH) || !ring->map.control ||
	    ring->wakeups.events.count || target->threads.count > MAX_THREADS)
		return;
	SL_VEC_EACH(thread, &target->threads) {
		if ((target->unbound && *thread != ring->thread) ||
		    open_for(recorder, ring, *thread))
			continue;
		sl_wakeups_close(recorder, ring);
		return;
	}
}

void sl_wakeups_clear(struct sl_recorder_ring *ring)
{
	struct sl_ring_span records;

	if (!ring->wakeups.map.control)
		return;
	records = sl_ring_peek(&ring->wakeups.map);
	sl_ring_consume(&ring->wakeups.map, &records);
}

void sl_wakeups_close(struct sl_recorder *recorder, struct sl_recorder_ring *ring)
{
	SL_VEC_EACH(event, &ring->wakeups.events)
		sl_kernel_close(recorder->kernel, *event);
	sl_vec_free(&ring->wakeups.events);
	ring->wakeups = (struct sl_wakeups){ 0 };
}
