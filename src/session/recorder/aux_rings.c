/* The recorder's part in moving trace: from sinks to AUX rings, and from there to the capture. */
#include "session/recorder/internal.h"

static enum sl_status write_record(struct sl_recorder *recorder,
				   const struct sl_recorder_ring *ring, struct sl_aux_record record,
				   struct sl_error *err)
{
	const struct sl_aux_kind_recorder *kind = recorder->aux_kind;

	record.aux.offset += ring->aux_base;
	if (ring->cpu < 0 && kind->omits_cpu &&
	    kind->omits_cpu(&recorder->target->pmus, record.aux.flags))
		record.trailer.cpu = UINT32_MAX;
	return recorder->writer->ops->record(recorder->writer, ring->cpu, &record.aux.header, err);
}

/* In a snapshot's ring, a record's offset is where its trace ends. */
static enum sl_status hold(struct sl_recorder_ring *ring, const struct sl_aux_record *record,
			   struct sl_error *err)
{
	while (ring->held.count &&
	       ring->held.items[0].aux.offset + ring->map.aux_size <= record->aux.offset)
		sl_vec_remove(&ring->held, 0);
	return sl_vec_push(&ring->held, *record) ? SL_OK : sl_fail_memory(err);
}

/* The program ran on while its tracer was off, so an empty record says that there is a gap. */
static enum sl_status mark_cut(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
			       struct sl_aux_record record, struct sl_error *err)
{
	if (!record.aux.size || record.aux.offset + record.aux.size != ring->cut_at)
		return SL_OK;
	record.aux.offset = ring->cut_at;
	record.aux.size = 0;
	record.aux.flags |= PERF_AUX_FLAG_PARTIAL;
	ring->cut_at = 0;
	return write_record(recorder, ring, record, err);
}

enum sl_status sl_aux_take_record(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				  const struct perf_event_header *record, struct sl_error *err)
{
	struct sl_aux_record copy;

	if (record->size != sizeof(copy))
		return sl_fail(err, SL_E_FORMAT, "the kernel sent an AUX record of %u bytes",
			       record->size);
	memcpy(&copy, record, sizeof(copy));
	ring->may_have_stopped |= (copy.aux.flags & PERF_AUX_FLAG_TRUNCATED) != 0;
	/* A TRBE that has filled stops until its interrupt is taken. */
	recorder->totals.losses +=
		(copy.aux.flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_COLLISION)) != 0;
	if (recorder->options->snapshot && copy.aux.size)
		return hold(ring, &copy, err);
	SL_TRY(write_record(recorder, ring, copy, err));
	return mark_cut(recorder, ring, copy, err);
}

void sl_aux_note_start(struct sl_recorder *recorder, const struct sl_record_trailer *who)
{
	if (who->cpu < SL_MAX_CPUS)
		sl_cpuset_add(&recorder->totals.started, (int)who->cpu);
	recorder->totals.several_threads |=
		recorder->last_thread && who->tid != recorder->last_thread;
	recorder->last_thread = who->tid;
}

/* perf decodes only what lies wholly inside a snapshot, so the oldest record is cut to fit. */
static enum sl_status release_held(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				   uint64_t start, struct sl_error *err)
{
	SL_VEC_EACH(record, &ring->held) {
		if (record->aux.offset <= start)
			continue;
		record->aux.size = SL_MIN(record->aux.size, record->aux.offset - start);
		SL_TRY(write_record(recorder, ring, *record, err));
	}
	ring->held.count = 0;
	return SL_OK;
}

static void control_tracers(struct sl_recorder *recorder, const struct sl_recorder_ring *ring,
			    unsigned long request, uintptr_t argument)
{
	/* This fails only for an event whose thread or CPU has gone, which then needs nothing. */
	SL_VEC_EACH(descriptor, &ring->descriptors)
		if (descriptor->evsel->role == SL_ROLE_AUX)
			sl_kernel_ioctl(recorder->kernel, descriptor->handle, request, argument,
					NULL);
}

static enum sl_status write_span(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				 const struct sl_ring_span *span, struct sl_error *err)
{
	struct sl_aux_chunk chunk = {
		.position = ring->aux_base + span->position,
		.ring = ring->index,
		.cpu = ring->cpu,
		.thread = ring->cpu < 0 ? ring->thread : recorder->target->threads.items[0],
	};

	for (size_t i = 0; i < SL_COUNT(chunk.parts); i++)
		chunk.parts[i] =
			(struct iovec){ (void *)span->parts[i].bytes, span->parts[i].size };
	SL_TRY(release_held(recorder, ring, span->position, err));
	SL_TRY(recorder->writer->ops->aux(recorder->writer, &chunk, err));
	ring->aux_read = span->position + span->size;
	recorder->totals.aux_bytes += span->size;
	return SL_OK;
}

enum sl_status sl_aux_save(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
			   const struct sl_ring_span *span, struct sl_error *err)
{
	bool streams = span->size && !recorder->options->snapshot;

	if (span->size)
		SL_TRY(write_span(recorder, ring, span, err));
	if (streams)
		sl_ring_consume_aux(&ring->map, span);
	/*
	 * The kernel disables an event that lost trace; if its ring was full, with no record. It
	 * does so in a later interrupt, which can undo our answer, so that is given again in every
	 * round.
	 */
	ring->may_have_stopped |= streams;
	if (recorder->running && ring->may_have_stopped && !recorder->snapshot_due)
		control_tracers(recorder, ring, PERF_EVENT_IOC_ENABLE, 0);
	return SL_OK;
}

void sl_aux_switch_all(struct sl_recorder *recorder, bool on)
{
	SL_VEC_EACH(ring, &recorder->rings)
		control_tracers(recorder, ring, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
				0);
}

static uint64_t aux_head(const struct sl_recorder_ring *ring)
{
	struct sl_ring_span span = { 0 };

	if (ring->map.aux)
		span = sl_ring_peek_aux(&ring->map, ring->aux_read);
	return span.position + span.size;
}

/* Trace that arrives as a tracer is switched off shows that it was running. */
static void interrupt_tracers(struct sl_recorder *recorder)
{
	SL_VEC_EACH(ring, &recorder->rings) {
		uint64_t before = aux_head(ring), after;

		control_tracers(recorder, ring, PERF_EVENT_IOC_DISABLE, 0);
		after = aux_head(ring);
		ring->cut_at = after != before ? after : 0;
	}
	sl_aux_switch_all(recorder, true);
}

/*
 * Setting an event's period stops and starts it in one interrupt, which drains its sink while no
 * user code runs. But that reaches neither inherited events nor a sink that others are using.
 */
void sl_aux_drain_sinks(struct sl_recorder *recorder)
{
	const uint64_t period = 1;

	if (recorder->options->drain_all) {
		interrupt_tracers(recorder);
		return;
	}
	SL_VEC_EACH(ring, &recorder->rings)
		control_tracers(recorder, ring, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period);
}
