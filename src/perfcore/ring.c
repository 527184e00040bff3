/* The writer's side of the data ring. */
#include "perfcore/core.h"

#include <sys/mman.h>

#define MAX_RING_SIZE (2048 * SL_MIB)

enum sl_status sl_ring_allocate(size_t size, void **memory, struct sl_error *err)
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
	const struct sl_event *event = &family->original->base;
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
	SL_TRY(sl_ring_allocate(SL_PERF_PAGE + size, &memory, err));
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

enum sl_status sl_perf_map(struct sl_perf *perf, int handle, uint64_t offset, size_t size,
			   bool writable, void **memory, struct sl_error *err)
{
	struct event *event;

	SL_TRY(sl_perf_lookup(perf, handle, &event, err));
	if (offset) {
		SL_TRY(sl_family_map_aux(event->family, offset, size, !writable, err));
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
	const bool traces = family->original->base.pmu->ops->setup_aux;

	if (traces)
		sl_family_take_off(family);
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
	if (target && !can_share(family->original, target))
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
	SL_VEC_EACH(other, &sl_event_perf(family->original)->handles)
		if (*other && (*other)->family->ring == ring)
			change_ring((*other)->family, NULL);
	sl_aux_free(&ring->aux);
	munmap(ring->control, SL_PERF_PAGE + ring->size);
	free(ring);
}

/* Writing */

struct sample_id {
	uint64_t words[6];
	size_t size; /* In bytes. */
};

static struct sample_id identify(const struct event *event, int cpu)
{
	const struct sl_perf *perf = sl_event_perf(event);
	const uint64_t fields = event->base.attr.sample_id_all ? event->base.attr.sample_type : 0;
	struct sample_id id;
	uint64_t *word = id.words;

	if (fields & PERF_SAMPLE_TID)
		*word++ = sl_task_word(perf->cpus[cpu].task);
	if (fields & PERF_SAMPLE_TIME)
		*word++ = sl_perf_now(perf, cpu);
	if (fields & PERF_SAMPLE_ID)
		*word++ = event->base.id;
	if (fields & PERF_SAMPLE_STREAM_ID)
		*word++ = event->serial;
	if (fields & PERF_SAMPLE_CPU)
		*word++ = (uint64_t)cpu;
	if (fields & PERF_SAMPLE_IDENTIFIER)
		*word++ = event->base.id;
	id.size = (size_t)(word - id.words) * sizeof(*word);
	return id;
}

static void put_bytes(struct ring *ring, const void *bytes, size_t size)
{
	uint8_t *data = (uint8_t *)ring->control + SL_PERF_PAGE;
	const size_t at = ring->head & (ring->size - 1), first = SL_MIN(size, ring->size - at);

	memcpy(data + at, bytes, first);
	memcpy(data, (const uint8_t *)bytes + first, size - first);
	ring->head += size;
}

static void put_record(struct ring *ring, const struct perf_event_header *record,
		       const struct sample_id *id)
{
	struct perf_event_header header = *record;

	header.size = (uint16_t)(header.size + id->size);
	put_bytes(ring, &header, sizeof(header));
	put_bytes(ring, record + 1, record->size - sizeof(header));
	put_bytes(ring, id->words, id->size);
}

/* Earlier losses must be owned up to first, so their record has to fit too. */
bool sl_event_has_room(const struct event *event, size_t size)
{
	const struct ring *ring = event->family->ring;
	const uint64_t fields = event->base.attr.sample_type & SL_PERF_ID_FIELDS;

	if (ring->lost)
		size += sizeof(struct sl_perf_lost) +
			(size_t)__builtin_popcountll(fields) * sizeof(uint64_t);
	return sl_fits(ring->head - ring->control->data_tail, size, ring->size - 1);
}

static void put_losses(struct ring *ring, const struct event *event, int cpu)
{
	const struct sl_perf_lost record = { { PERF_RECORD_LOST, 0, sizeof(record) },
					     event->base.id,
					     ring->lost };
	const struct sample_id id = identify(event, cpu);

	put_record(ring, &record.header, &id);
	ring->lost = 0;
}

static bool wakeup_is_due(struct ring *ring, const struct sl_perf_attr *attr, bool is_sample)
{
	if (ring->head - ring->woken_at > ring->watermark) {
		ring->woken_at = ring->head - ring->head % ring->watermark;
		return true;
	}
	if (!is_sample || attr->watermark || !attr->wakeup_events ||
	    ++ring->samples < attr->wakeup_events)
		return false;
	ring->samples = 0;
	return true;
}

void sl_event_write(struct event *event, int cpu, const struct perf_event_header *record)
{
	const bool is_sample = record->type == PERF_RECORD_SAMPLE;
	struct ring *ring = event->family->ring;
	struct sample_id id = { 0 };

	if (!ring)
		return;
	if (!is_sample)
		id = identify(event, cpu);
	if (!sl_event_has_room(event, record->size + id.size)) {
		ring->lost++;
		event->family->lost++;
		sl_perf_wake(sl_event_perf(event));
		return;
	}
	if (ring->lost)
		put_losses(ring, event, cpu);
	put_record(ring, record, &id);
	__atomic_store_n(&ring->control->data_head, ring->head, __ATOMIC_RELEASE);
	if (wakeup_is_due(ring, &event->base.attr, is_sample))
		sl_perf_wake(sl_event_perf(event));
}
