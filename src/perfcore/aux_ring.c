/* The writer's side of the AUX ring: the handles through which drivers fill it. */
#include "perfcore/core.h"

static struct ring *ring_of(const struct sl_aux_handle *handle)
{
	return SL_CONTAINER_OF(handle->area, struct ring, aux.area);
}

/* One byte stays free, so that a full ring and an empty one differ. */
uint64_t sl_aux_room(const struct sl_aux_area *area)
{
	const struct ring *ring = SL_CONTAINER_OF(area, struct ring, aux.area);
	const uint64_t used = ring->aux.head - ring->control->aux_tail;

	if (area->overwrite)
		return area->size;
	return used < area->size ? area->size - used - 1 : 0;
}

bool sl_aux_begin(struct sl_aux_handle *handle, struct sl_event *event)
{
	struct sl_aux_handle new = { .event = event, .area = sl_event_aux(event) };
	struct aux_ring *aux;

	if (!new.area || ring_of(&new)->aux.open)
		return false;
	aux = &ring_of(&new)->aux;
	new.head = aux->head;
	new.wakeup = aux->woken_at + aux->watermark;
	new.size = sl_aux_room(new.area);
	if (!new.size) {
		sl_event_disable_soon(event);
		return false;
	}
	aux->open = true;
	*handle = new;
	return true;
}

static void publish_head(struct sl_aux_handle *handle, uint64_t head)
{
	struct ring *ring = ring_of(handle);
	struct aux_ring *aux = &ring->aux;

	aux->head = head;
	__atomic_store_n(&ring->control->aux_head, head, __ATOMIC_RELEASE);
	if (!aux->area.overwrite && head - aux->woken_at >= aux->watermark) {
		aux->woken_at = head - head % aux->watermark;
		sl_perf_wake(aux->pmu->perf);
	}
	handle->head = head;
	handle->wakeup = aux->woken_at + aux->watermark;
}

bool sl_aux_skip(struct sl_aux_handle *handle, uint64_t size)
{
	if (!handle->area->overwrite) {
		if (size > handle->size)
			return false;
		handle->size -= size;
	}
	publish_head(handle, handle->head + size);
	return true;
}

static int cpu_of(const struct sl_event *event)
{
	return event->oncpu >= 0 ? event->oncpu : SL_MAX(event->cpu, 0);
}

/* CPUs' clocks run apart for a while, but readers order a shared buffer's fragments by time. */
static void announce(const struct sl_aux_handle *handle, const struct sl_perf_aux *record)
{
	struct event *event = sl_event_inner(handle->event);
	const int cpu = cpu_of(handle->event);
	uint64_t time = sl_perf_now(sl_event_perf(event), cpu);

	if (handle->last_announced)
		*handle->last_announced = time = SL_MAX(time, *handle->last_announced + 1);
	sl_event_write_at(event, cpu, time, &record->header);
}

void sl_aux_end(struct sl_aux_handle *handle, uint64_t size)
{
	const uint64_t unremarkable = PERF_AUX_FLAG_OVERWRITE | PERF_AUX_FLAG_PMU_FORMAT_TYPE_MASK;
	struct sl_perf_aux record = { { PERF_RECORD_AUX, 0, sizeof(record) },
				      .size = size,
				      .flags = handle->flags };
	const bool overwrite = handle->area->overwrite;

	/* In a snapshot the offset is where the data ends. */
	record.offset = overwrite ? handle->head : ring_of(handle)->aux.head;
	if (overwrite)
		record.flags |= PERF_AUX_FLAG_OVERWRITE;
	if (size || record.flags & ~unremarkable)
		announce(handle, &record);
	publish_head(handle, overwrite ? record.offset : record.offset + size);
	if (record.flags & PERF_AUX_FLAG_TRUNCATED)
		sl_event_disable_soon(handle->event);
	ring_of(handle)->aux.open = false;
	*handle = (struct sl_aux_handle){ 0 };
}

void sl_aux_report_id(struct sl_event *event, uint64_t hw_id)
{
	const struct sl_perf_hw_id record = { { PERF_RECORD_AUX_OUTPUT_HW_ID, 0, sizeof(record) },
					      hw_id };

	sl_event_write(sl_event_inner(event), cpu_of(event), &record.header);
}
