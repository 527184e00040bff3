/* What the recorder does with a sample: it completes it for the capture, or acts on it. */
#include "session/recorder_parts.h"

/* Asked for the period of an event that it counts in software, Linux samples every occurrence. */
bool sl_must_add_period(const struct sl_channel *channel)
{
	const struct sl_perf_attr *attr = &channel->attr;

	return attr->sample_type & PERF_SAMPLE_PERIOD && !attr->freq && attr->sample_period > 1 &&
	       ((attr->type == PERF_TYPE_SOFTWARE && !sl_is_clock(attr)) ||
		attr->type == PERF_TYPE_TRACEPOINT || channel->event->probe_path);
}

static const struct sl_recorded_sample *
add_period(struct sl_recorder *recorder, const struct sl_recorded_sample *sample, uint64_t period)
{
	const size_t before = offsetof(struct sl_recorded_sample, period);
	struct sl_recorded_sample *copy = (void *)&recorder->copy;

	memmove(copy->rest, (const char *)sample + before, sample->header.size - before);
	memmove(copy, sample, before);
	copy->header.size += sizeof(period);
	copy->period = period;
	return copy;
}

static enum sl_status keep_sample(struct sl_recorder *recorder, const struct sl_station *station,
				  const struct sl_channel *channel,
				  const struct sl_recorded_sample *sample, struct sl_error *err)
{
	const uint64_t *chain;

	if (channel->adds_period && sample->header.size > SL_PERF_RECORD_MAX - sizeof(uint64_t)) {
		recorder->totals.lost_records++;
		return SL_OK;
	}
	if (channel->adds_period)
		sample = add_period(recorder, sample, channel->attr.sample_period);
	sample = sl_changes_apply(recorder, sample);
	/* A kernel whose stacks are exact leaves one out only if there is no room for it. */
	chain = sl_recorded_chain(sample, &channel->attr);
	if (chain && sl_kernel_can(recorder->kernel, SL_CAN_EXACT_STACKS) && !chain[0])
		recorder->totals.lost_stacks++;
	recorder->totals.samples++;
	return recorder->writer->ops->record(recorder->writer, station->cpu, &sample->header, err);
}

enum sl_status sl_take_sample(struct sl_recorder *recorder, struct sl_station *station,
			      const struct sl_recorded_sample *sample, struct sl_error *err)
{
	const struct sl_channel *channel = sl_map_pointer(&recorder->channel_of_id, sample->id);

	if (!channel)
		return SL_OK;
	if (channel->role != SL_ROLE_SNAPSHOT && channel->role != SL_ROLE_PACER)
		return keep_sample(recorder, station, channel, sample, err);
	if (channel->role == SL_ROLE_SNAPSHOT) {
		recorder->snapshot_due = recorder->triggered = true;
		sl_aux_switch_all(recorder,
				  false); /* Newer trace would overwrite what is wanted. */
	} else if (channel->attr.aux_action & SL_AUX_PAUSE) {
		recorder->totals.empty_windows += station->resumed_at == sample->time;
		station->resumed_at = 0;
	} else if (!station->resumed_at) {
		recorder->totals.windows++;
		station->resumed_at = sample->time;
	}
	return SL_OK;
}

struct sl_record_trailer sl_station_trailer(struct sl_recorder *recorder,
					    const struct sl_station *station,
					    const struct sl_opening *opening)
{
	return (struct sl_record_trailer){ UINT32_MAX, UINT32_MAX, sl_kernel_time(recorder->kernel),
					   (uint32_t)station->cpu, .id = opening->id };
}

enum sl_status sl_take_last_loss(struct sl_recorder *recorder, struct sl_station *station,
				 struct sl_error *err)
{
	struct {
		struct sl_perf_lost lost;
		struct sl_record_trailer trailer;
	} record = { .lost.header = { PERF_RECORD_LOST, 0, sizeof(record) } };
	uint64_t total = 0;

	SL_VEC_EACH(opening, &station->openings)
		total += sl_opening_read(recorder, opening).lost;
	if (total <= station->lost)
		return SL_OK;
	record.trailer = sl_station_trailer(recorder, station, station->openings.items);
	record.lost.id = record.trailer.id;
	record.lost.count = total - station->lost;
	recorder->totals.lost_records += record.lost.count;
	station->lost = total;
	return recorder->writer->ops->record(recorder->writer, station->cpu, &record.lost.header,
					     err);
}
