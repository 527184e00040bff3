/* What the recorder does with a sample: it completes it for the capture, or acts on it. */
#include "session/recorder/internal.h"

/* Asked for the period of an event that it counts in software, Linux samples every occurrence. */
bool sl_must_add_period(const struct sl_evsel *evsel)
{
	const struct sl_perf_attr *attr = &evsel->attr;

	return attr->sample_type & PERF_SAMPLE_PERIOD && !attr->freq && attr->sample_period > 1 &&
	       ((attr->type == PERF_TYPE_SOFTWARE && !sl_is_clock(attr)) ||
		attr->type == PERF_TYPE_TRACEPOINT || evsel->event->probe_path);
}

static enum sl_status keep_sample(struct sl_recorder *recorder, const struct sl_recorder_ring *ring,
				  const struct sl_evsel *evsel,
				  const struct perf_event_header *record, struct sl_sample *sample,
				  struct sl_error *err)
{
	if (sl_deltas_apply(recorder, sample) || evsel->adds_period) {
		if (!sl_sample_set_period(&evsel->codec, record, sample->period,
					  &recorder->copy.header)) {
			recorder->totals.lost_records++;
			return SL_OK;
		}
		record = &recorder->copy.header;
	}
	/* A kernel whose stacks are exact leaves one out only if there is no room for it. */
	if (sample->fields & PERF_SAMPLE_CALLCHAIN && !sample->chain.count &&
	    sl_kernel_can(recorder->kernel, SL_CAN_EXACT_STACKS))
		recorder->totals.lost_stacks++;
	recorder->totals.samples++;
	return recorder->writer->ops->record(recorder->writer, ring->cpu, record, err);
}

enum sl_status sl_take_sample(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
			      const struct perf_event_header *record, struct sl_error *err)
{
	const struct sl_evsel *evsel =
		sl_map_pointer(&recorder->evsel_of_id, sl_record_sample_id(record));
	struct sl_sample sample;

	if (!evsel)
		return SL_OK;
	sl_sample_decode_record(&evsel->codec, record, &sample, NULL);
	if (evsel->role == SL_ROLE_SAMPLES || evsel->role == SL_ROLE_AUX)
		return keep_sample(recorder, ring, evsel, record, &sample, err);
	if (evsel->role == SL_ROLE_CRASHES) {
		sl_witness_take_sample(recorder, record, &sample);
	} else if (evsel->role == SL_ROLE_SNAPSHOT) {
		recorder->snapshot_due = recorder->triggered = true;
		sl_aux_switch_all(recorder,
				  false); /* Newer trace would overwrite what is wanted. */
	} else if (evsel->attr.aux_action & SL_AUX_PAUSE) {
		recorder->totals.empty_windows += ring->resumed_at == sample.time;
		ring->resumed_at = 0;
	} else if (!ring->resumed_at) {
		recorder->totals.windows++;
		ring->resumed_at = sample.time;
	}
	return SL_OK;
}

enum sl_status sl_take_last_loss(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				 struct sl_error *err)
{
	struct {
		struct sl_perf_lost lost;
		struct sl_record_trailer trailer;
	} record = { .lost.header = { PERF_RECORD_LOST, 0, sizeof(record) } };
	uint64_t total = 0;

	SL_VEC_EACH(descriptor, &ring->descriptors)
		total += sl_descriptor_read(recorder, descriptor).lost;
	if (total <= ring->lost)
		return SL_OK;
	record.trailer = sl_recorder_ring_trailer(recorder, ring, ring->descriptors.items);
	record.lost.id = record.trailer.id;
	record.lost.count = total - ring->lost;
	recorder->totals.lost_records += record.lost.count;
	ring->lost = total;
	return recorder->writer->ops->record(recorder->writer, ring->cpu, &record.lost.header, err);
}
