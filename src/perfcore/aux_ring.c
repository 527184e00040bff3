/* The writer's side of the AUX ring: the handles through which drivers fill it. */
#include "perfcore/core.h"

#include <sys/mman.h>

static enum sl_status check_layout(const struct family *family, uint64_t offset, size_t size,
				   struct sl_error *err)
{
	const struct ring *ring = family->ring;

	if (!family->owns_ring || ring->aux.pmu || offset != ring->control->aux_offset ||
	    size != ring->control->aux_size || offset < SL_PERF_PAGE + ring->size ||
	    size < SL_PERF_PAGE || !sl_is_power_of_two(size))
		return sl_refuse(
			err, EINVAL,
			"an AUX ring is mapped once, after the data ring, where the control page says");
	if (!family->original->base.pmu->ops->setup_aux)
		return sl_refuse(err, EOPNOTSUPP, "%s writes no AUX data",
				 family->original->base.pmu->name);
	return SL_OK;
}

enum sl_status sl_family_map_aux(struct family *family, uint64_t offset, size_t size,
				 bool overwrite, struct sl_error *err)
{
	struct sl_event *event = &family->original->base;
	const uint64_t watermark = event->attr.aux_watermark;
	enum sl_status status;
	struct aux_ring *aux;
	void *memory;

	SL_TRY(check_layout(family, offset, size, err));
	SL_TRY(sl_ring_allocate(size, &memory, err));
	sl_family_take_off(family);
	aux = &family->ring->aux;
	aux->area = (struct sl_aux_area){ .memory = memory, .size = size, .overwrite = overwrite };
	aux->watermark = watermark ? SL_MIN(watermark, size) : size / 2;
	status = event->pmu->ops->setup_aux(event, &aux->area, err);
	if (status == SL_OK)
		aux->pmu = event->pmu;
	else
		munmap(memory, size);
	sl_family_schedule(family);
	return status;
}

void sl_aux_free(struct aux_ring *aux)
{
	if (!aux->pmu)
		return;
	if (aux->pmu->ops->free_aux)
		aux->pmu->ops->free_aux(aux->pmu, &aux->area);
	munmap(aux->area.memory, aux->area.size);
}

struct sl_aux_area *sl_event_aux(const struct sl_event *event)
{
	struct ring *ring = sl_event_inner(event)->family->ring;

	return ring && ring->aux.pmu == event->pmu ? &ring->aux.area : NULL;
}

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

static void write_here(struct sl_event *event, const struct perf_event_header *record)
{
	sl_event_write(sl_event_inner(event),
		       event->oncpu >= 0 ? event->oncpu : SL_MAX(event->cpu, 0), record);
}

void sl_aux_end(struct sl_aux_handle *handle, uint64_t size)
{
	const uint64_t dull = PERF_AUX_FLAG_OVERWRITE | PERF_AUX_FLAG_PMU_FORMAT_TYPE_MASK;
	struct sl_perf_aux record = { { PERF_RECORD_AUX, 0, sizeof(record) },
				      .size = size,
				      .flags = handle->flags };
	const bool overwrite = handle->area->overwrite;

	/* In a snapshot the offset is where the data ends. */
	record.offset = overwrite ? handle->head : ring_of(handle)->aux.head;
	if (overwrite)
		record.flags |= PERF_AUX_FLAG_OVERWRITE;
	if (size || record.flags & ~dull)
		write_here(handle->event, &record.header);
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

	write_here(event, &record.header);
}
