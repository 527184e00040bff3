/* mmap() on an event: creating its data and AUX rings, sharing them, and freeing them. */
#include "perfcore/core.h"

#include <sys/mman.h>

#define MAX_RING_SIZE (2048 * SL_MIB)

static enum sl_status allocate_pages(size_t size, void **memory, struct sl_error *err)
{
	void *pages = MAP_FAILED;

	if (size <= MAX_RING_SIZE)
		pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			     0);
	if (pages == MAP_FAILED) {
		/* Its status tells it from a CPU with no sink, which has the same errno. */
		sl_error_set(err, SL_E_MEMORY, ENOMEM,
			     "there is no memory for a ring of %zu KiB; use less", size / SL_KIB);
		return SL_E_MEMORY;
	}
	*memory = pages;
	return SL_OK;
}

/* Trace timestamps are board time, so the conversion is the identity. */
static void describe_ring(struct perf_event_mmap_page *control, size_t size)
{
	control->size = offsetof(struct perf_event_mmap_page, __reserved);
	control->cap_bit0_is_deprecated = 1;
	control->cap_user_time = control->cap_user_time_zero = 1;
	control->time_mult = 1;
	control->data_offset = SL_PERF_PAGE;
	control->data_size = size;
}

static enum sl_status map_data(struct family *family, size_t size, struct sl_error *err)
{
	const struct sl_event *event = &family->parent->base;
	const uint64_t watermark = event->attr.watermark ? event->attr.wakeup_watermark : 0;
	struct ring *ring;
	void *memory;

	if (family->ring || size < SL_PERF_PAGE || !sl_is_power_of_two(size))
		return sl_refuse(
			err, EINVAL,
			"an event has one ring, of a page and then a power of two of pages");
	if (event->attr.inherit && event->cpu < 0)
		return sl_refuse(
			err, EINVAL,
			"an inherited event cannot have a ring unless it is bound to a CPU; open one per CPU");
	SL_TRY(allocate_pages(SL_PERF_PAGE + size, &memory, err));
	ring = calloc(1, sizeof(*ring));
	if (!ring) {
		munmap(memory, SL_PERF_PAGE + size);
		return sl_fail_memory(err);
	}
	describe_ring(memory, size);
	ring->control = memory;
	ring->size = size;
	ring->watermark = watermark ? SL_MIN(watermark, size) : size / 2;
	family->ring = ring;
	family->owns_ring = true;
	return SL_OK;
}

static enum sl_status check_aux_layout(const struct family *family, uint64_t offset, size_t size,
				       struct sl_error *err)
{
	const struct ring *ring = family->ring;

	if (!family->owns_ring || ring->aux.pmu || offset != ring->control->aux_offset ||
	    size != ring->control->aux_size || offset < SL_PERF_PAGE + ring->size ||
	    size < SL_PERF_PAGE || !sl_is_power_of_two(size))
		return sl_refuse(
			err, EINVAL,
			"an AUX ring is mapped once, after the data ring, where the control page says");
	if (!family->parent->base.pmu->ops->setup_aux)
		return sl_refuse(err, EOPNOTSUPP, "%s writes no AUX data",
				 family->parent->base.pmu->name);
	return SL_OK;
}

static enum sl_status map_aux(struct family *family, uint64_t offset, size_t size, bool overwrite,
			      struct sl_error *err)
{
	struct sl_event *event = &family->parent->base;
	const uint64_t watermark = event->attr.aux_watermark;
	enum sl_status status;
	struct aux_ring *aux;
	void *memory;

	SL_TRY(check_aux_layout(family, offset, size, err));
	SL_TRY(allocate_pages(size, &memory, err));
	sl_family_sched_out(family);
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

static void unmap_aux(struct aux_ring *aux)
{
	if (!aux->pmu)
		return;
	if (aux->pmu->ops->free_aux)
		aux->pmu->ops->free_aux(aux->pmu, &aux->area);
	munmap(aux->area.memory, aux->area.size);
}

enum sl_status sl_perf_map(struct sl_perf *perf, int handle, uint64_t offset, size_t size,
			   bool writable, void **memory, struct sl_error *err)
{
	struct event *event;

	SL_TRY(sl_perf_lookup(perf, handle, &event, err));
	if (offset) {
		SL_TRY(map_aux(event->family, offset, size, !writable, err));
		*memory = event->family->ring->aux.area.memory;
		return SL_OK;
	}
	if (!writable)
		return sl_refuse(err, EOPNOTSUPP, "the board cannot overwrite a data ring");
	SL_TRY(map_data(event->family, size - SL_PERF_PAGE, err));
	*memory = event->family->ring->control;
	return SL_OK;
}

/* A tracer must let go of the old AUX area first. */
static void change_ring(struct family *family, struct ring *ring)
{
	const bool traces = family->parent->base.pmu->ops->setup_aux;

	if (traces)
		sl_family_sched_out(family);
	family->ring = ring;
	if (traces)
		sl_family_schedule(family);
}

static bool can_share(const struct event *a, const struct event *b)
{
	const struct sl_pmu *ours = a->base.pmu, *theirs = b->base.pmu;

	return a->base.cpu == b->base.cpu &&
	       (a->base.cpu >= 0 || a->family->task_serial == b->family->task_serial) &&
	       (ours == theirs || !ours->ops->setup_aux || !theirs->ops->setup_aux);
}

enum sl_status sl_family_redirect(struct family *family, const struct event *target,
				  struct sl_error *err)
{
	if (family->owns_ring)
		return sl_refuse(err, EINVAL, "the event has a ring of its own");
	if (target && !can_share(family->parent, target))
		return sl_refuse(
			err, EINVAL,
			"events can share a ring only on one CPU or, if they have none, one thread");
	if (target && !target->family->ring)
		return sl_refuse(err, EINVAL, "the other event has no ring; map it first");
	change_ring(family, target ? target->family->ring : NULL);
	return SL_OK;
}

void sl_family_unmap(struct family *family)
{
	struct ring *ring = family->ring;

	if (!family->owns_ring)
		return;
	SL_VEC_EACH(other, &sl_event_perf(family->parent)->handles)
		if (*other && (*other)->family->ring == ring)
			change_ring((*other)->family, NULL);
	unmap_aux(&ring->aux);
	munmap(ring->control, SL_PERF_PAGE + ring->size);
	free(ring);
}
