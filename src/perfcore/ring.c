/* The writer's side of the data ring. */
#include "perfcore/core.h"

struct sample_id {
	uint64_t words[6];
	size_t size; /* In bytes. */
};

static struct sample_id identify(const struct event *event, int cpu, uint64_t time)
{
	const struct sl_perf *perf = sl_event_perf(event);
	const uint64_t fields = event->base.attr.sample_id_all ? event->base.attr.sample_type : 0;
	struct sample_id id;
	uint64_t *word = id.words;

	if (fields & PERF_SAMPLE_TID)
		*word++ = sl_task_word(perf->cpus[cpu].task);
	if (fields & PERF_SAMPLE_TIME)
		*word++ = time;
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

/* A pending LOST record is written first, so it has to fit too. */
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
	const struct sample_id id = identify(event, cpu, sl_perf_now(sl_event_perf(event), cpu));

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

void sl_event_write_at(struct event *event, int cpu, uint64_t time,
		       const struct perf_event_header *record)
{
	const bool is_sample = record->type == PERF_RECORD_SAMPLE;
	struct ring *ring = event->family->ring;
	struct sample_id id = { 0 };

	if (!ring)
		return;
	if (!is_sample)
		id = identify(event, cpu, time);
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

void sl_event_write(struct event *event, int cpu, const struct perf_event_header *record)
{
	sl_event_write_at(event, cpu, sl_perf_now(sl_event_perf(event), cpu), record);
}

struct sl_aux_area *sl_event_aux(const struct sl_event *event)
{
	struct ring *ring = sl_event_inner(event)->family->ring;

	return ring && ring->aux.pmu == event->pmu ? &ring->aux.area : NULL;
}
