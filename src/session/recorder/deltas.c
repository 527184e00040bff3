/*
 * Sampling whole CPUs so that nothing is miscounted. Each sample carries its counter's value, and
 * its period becomes the delta from the last sample that arrived: a sample that is lost hands its
 * share on. READ records give the baseline and the end, so the deltas add up to the total.
 */
#include "session/recorder/internal.h"

struct read_record {
	struct sl_perf_read read;
	uint64_t lost; /* In case the format has it; the trailer is found from the end. */
	struct sl_record_trailer trailer;
};

void sl_deltas_prepare(struct sl_evsel *evsel)
{
	if (!sl_is_sampled(evsel))
		return;
	evsel->attr.pinned = evsel->leads;
	evsel->attr.read_format |= PERF_FORMAT_ID;
	/* A clock runs on where it may take no sample, and the next must not be blamed for that. */
	if (!sl_is_clock(&evsel->attr))
		evsel->attr.sample_type |= PERF_SAMPLE_READ;
}

static enum sl_status write_value(struct sl_recorder *recorder, const struct sl_recorder_ring *ring,
				  const struct sl_descriptor *descriptor, uint64_t value,
				  struct sl_error *err)
{
	const struct read_record record = {
		{ { PERF_RECORD_READ, 0, sizeof(record) },
		  UINT32_MAX,
		  UINT32_MAX,
		  value,
		  descriptor->id },
		.trailer = sl_recorder_ring_trailer(recorder, ring, descriptor),
	};

	return recorder->writer->ops->record(recorder->writer, ring->cpu, &record.read.header, err);
}

static enum sl_status take_baseline(struct sl_recorder *recorder, struct sl_descriptor *descriptor,
				    struct sl_error *err)
{
	struct sl_map_entry *previous;

	descriptor->baseline = sl_descriptor_read(recorder, descriptor).count;
	if (!(descriptor->evsel->attr.sample_type & PERF_SAMPLE_READ))
		return SL_OK;
	previous = sl_map_insert(&recorder->previous_values, descriptor->id);
	if (!previous)
		return sl_fail_memory(err);
	previous->value = descriptor->baseline;
	return SL_OK;
}

static void release_group(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
			  size_t leader)
{
	size_t end = leader + 1;

	sl_warn(recorder->target->log,
		"CPU %d has no counter free for %s, so it is not sampled there; ask for fewer events",
		ring->cpu, ring->descriptors.items[leader].evsel->event->name);
	while (end < ring->descriptors.count && !ring->descriptors.items[end].evsel->leads)
		end++;
	while (end-- > leader) {
		sl_kernel_close(recorder->kernel, ring->descriptors.items[end].handle);
		sl_vec_remove(&ring->descriptors, end);
	}
}

enum sl_status sl_deltas_start(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
			       struct sl_error *err)
{
	SL_VEC_EACH(descriptor, &ring->descriptors)
		SL_TRY(take_baseline(recorder, descriptor, err));
	SL_TRY(sl_recorder_ring_start(recorder, ring, err));
	for (size_t i = ring->descriptors.count; i-- > 0;)
		if (ring->descriptors.items[i].evsel->attr.pinned &&
		    !sl_descriptor_read(recorder, &ring->descriptors.items[i]).active)
			release_group(recorder, ring, i);
	SL_VEC_EACH(descriptor, &ring->descriptors)
		if (sl_is_sampled(descriptor->evsel))
			SL_TRY(write_value(recorder, ring, descriptor, descriptor->baseline, err));
	return SL_OK;
}

bool sl_deltas_apply(struct sl_recorder *recorder, struct sl_sample *sample)
{
	struct sl_map_entry *previous = sl_map_find(&recorder->previous_values, sample->id);

	if (!previous || !sample->counts.count)
		return false;
	sample->period = sl_word_at(sample->counts, 0) - previous->value;
	previous->value += sample->period;
	return true;
}

void sl_deltas_stop(struct sl_recorder *recorder)
{
	SL_VEC_EACH(ring, &recorder->rings)
		SL_VEC_EACH(descriptor, &ring->descriptors)
			if (sl_is_sampled(descriptor->evsel))
				sl_kernel_ioctl(recorder->kernel, descriptor->handle,
						PERF_EVENT_IOC_DISABLE, 0, NULL);
}

enum sl_status sl_deltas_finish(struct sl_recorder *recorder, const struct sl_recorder_ring *ring,
				struct sl_error *err)
{
	SL_VEC_EACH(descriptor, &ring->descriptors) {
		const struct sl_map_entry *previous =
			sl_map_find(&recorder->previous_values, descriptor->id);

		if (previous)
			SL_TRY(write_value(recorder, ring, descriptor,
					   SL_MAX(sl_descriptor_read(recorder, descriptor).count,
						  previous->value),
					   err));
		sl_map_remove(&recorder->previous_values, descriptor->id);
	}
	return SL_OK;
}
