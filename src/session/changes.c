/*
 * Sampling whole CPUs so that nothing is miscounted. Each sample carries its counter's value, and
 * its period becomes the change since the last sample that arrived: a sample that is lost hands its
 * share on. READ records give the baseline and the end, so the changes add up to the total.
 */
#include "session/recorder_parts.h"

struct read_record {
	struct sl_perf_read read;
	uint64_t lost; /* In case the format has it; the trailer is found from the end. */
	struct sl_record_trailer trailer;
};

void sl_changes_prepare(struct sl_channel *channel)
{
	if (!sl_is_sampled(channel))
		return;
	channel->attr.pinned = channel->leads;
	channel->attr.read_format |= PERF_FORMAT_ID;
	/* A clock runs on where it may take no sample, and the next must not be blamed for that. */
	if (!sl_is_clock(&channel->attr))
		channel->attr.sample_type |= PERF_SAMPLE_READ;
}

static enum sl_status write_value(struct sl_recorder *recorder, const struct sl_station *station,
				  const struct sl_opening *opening, uint64_t value,
				  struct sl_error *err)
{
	const struct read_record record = {
		{ { PERF_RECORD_READ, 0, sizeof(record) },
		  UINT32_MAX,
		  UINT32_MAX,
		  value,
		  opening->id },
		.trailer = sl_station_trailer(recorder, station, opening),
	};

	return recorder->writer->ops->record(recorder->writer, station->cpu, &record.read.header,
					     err);
}

static enum sl_status take_baseline(struct sl_recorder *recorder, struct sl_opening *opening,
				    struct sl_error *err)
{
	struct sl_map_entry *previous;

	opening->baseline = sl_opening_read(recorder, opening).count;
	if (!(opening->channel->attr.sample_type & PERF_SAMPLE_READ))
		return SL_OK;
	previous = sl_map_insert(&recorder->previous_values, opening->id);
	if (!previous)
		return sl_fail_memory(err);
	previous->value = opening->baseline;
	return SL_OK;
}

static void release_group(struct sl_recorder *recorder, struct sl_station *station, size_t leader)
{
	size_t end = leader + 1;

	sl_warn(recorder->target->log,
		"CPU %d has no counter free for %s, so it is not sampled there; ask for fewer events",
		station->cpu, station->openings.items[leader].channel->event->name);
	while (end < station->openings.count && !station->openings.items[end].channel->leads)
		end++;
	while (end-- > leader) {
		sl_kernel_close(recorder->kernel, station->openings.items[end].handle);
		sl_vec_remove(&station->openings, end);
	}
}

enum sl_status sl_changes_start(struct sl_recorder *recorder, struct sl_station *station,
				struct sl_error *err)
{
	SL_VEC_EACH(opening, &station->openings)
		SL_TRY(take_baseline(recorder, opening, err));
	SL_TRY(sl_station_start(recorder, station, err));
	for (size_t i = station->openings.count; i-- > 0;)
		if (station->openings.items[i].channel->attr.pinned &&
		    !sl_opening_read(recorder, &station->openings.items[i]).active)
			release_group(recorder, station, i);
	SL_VEC_EACH(opening, &station->openings)
		if (sl_is_sampled(opening->channel))
			SL_TRY(write_value(recorder, station, opening, opening->baseline, err));
	return SL_OK;
}

const struct sl_recorded_sample *sl_changes_apply(struct sl_recorder *recorder,
						  const struct sl_recorded_sample *sample)
{
	struct sl_map_entry *previous = sl_map_find(&recorder->previous_values, sample->id);
	struct sl_recorded_sample *copy = (void *)&recorder->copy;

	if (!previous)
		return sample;
	memmove(copy, sample, sample->header.size);
	copy->period = copy->rest[0] - previous->value;
	previous->value = copy->rest[0];
	return copy;
}

void sl_changes_stop(struct sl_recorder *recorder)
{
	SL_VEC_EACH(station, &recorder->stations)
		SL_VEC_EACH(opening, &station->openings)
			if (sl_is_sampled(opening->channel))
				sl_kernel_ioctl(recorder->kernel, opening->handle,
						PERF_EVENT_IOC_DISABLE, 0, NULL);
}

enum sl_status sl_changes_finish(struct sl_recorder *recorder, const struct sl_station *station,
				 struct sl_error *err)
{
	SL_VEC_EACH(opening, &station->openings) {
		const struct sl_map_entry *previous =
			sl_map_find(&recorder->previous_values, opening->id);

		if (previous)
			SL_TRY(write_value(
				recorder, station, opening,
				SL_MAX(sl_opening_read(recorder, opening).count, previous->value),
				err));
		sl_map_remove(&recorder->previous_values, opening->id);
	}
	return SL_OK;
}
