/* Indexes the sample records of a perf.data file, and finds them again from the index. */
#include "capture/perf/reader.h"
#include "capture/spe_samples.h"

/* No sample is at the end of time, so that a finished capture shows them all. */
#define LATEST_TIME (SL_END_OF_TIME - 1)

/* Much cheaper than reading the whole sample. */
static inline uint64_t time_of(const struct sl_perf_reader *reader,
			       const struct sl_perf_record *record, uint32_t event)
{
	const int words_before = reader->layouts.items[event].codec.time_word;
	struct sl_scanner body = record->body;
	uint64_t time;

	if (!reader->capture->timed)
		return record->span.end;
	sl_take(&body, (size_t)words_before * sizeof(uint64_t));
	time = sl_take64(&body);
	return SL_MIN(time, LATEST_TIME);
}

static uint32_t event_of(const struct sl_perf_reader *reader, const struct sl_perf_record *record)
{
	return reader->layouts.count == 1 ? 0 : sl_perf_sample_event(reader, record->body);
}

static enum sl_status count_sample(struct sl_perf_reader *reader,
				   const struct sl_perf_record *record, uint32_t event,
				   struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;
	struct sl_sample sample;

	capture->samples++;
	if (SL_UNLIKELY(reader->layouts.items[event].codec.read_format & PERF_FORMAT_GROUP)) {
		sl_perf_read_sample(reader, record, &sample, NULL);
		capture->has_group_reads = true;
		while (sl_sample_reads_group(&sample)) {
			SL_TRY(sl_group_walk_next(&reader->groups, capture, &sample, err));
			if (!reader->groups.next)
				return SL_OK;
			capture->events.items[sample.event].samples++;
		}
	}
	capture->events.items[event].samples++;
	return SL_OK;
}

enum sl_status sl_perf_note_sample(struct sl_perf_reader *reader,
				   const struct sl_perf_record *record, struct sl_error *err)
{
	struct sl_capture *capture = reader->capture;
	struct sl_sample_index *index = &capture->sample_index;
	uint32_t event;
	uint64_t time;

	if (!reader->layouts.count) {
		capture->losses.damaged += record->size;
		return SL_OK;
	}
	event = event_of(reader, record);
	time = time_of(reader, record, event);
	/* The recorder broke the order of its rounds, and readers have already passed this time. */
	if (SL_UNLIKELY(time < capture->complete_until)) {
		capture->losses.samples++;
		sl_sample_index_break(index);
		return SL_OK;
	}
	sl_perf_note_time(reader, time);
	SL_TRY(count_sample(reader, record, event, err));
	if (index->room &&
	    (sl_vec_last(&index->batches)->span.start ^ record->span.start) & SL_POSITION_SEGMENT)
		sl_sample_index_break(index);
	return sl_sample_index_add(index, record->span, time) ? SL_OK : sl_fail_memory(err);
}

bool sl_perf_next_sample(const struct sl_capture *capture, struct sl_record_span *span,
			 struct sl_sample *sample, uint64_t *frames)
{
	struct sl_perf_record record;

	if (SL_UNLIKELY(span->start & SL_SPE_POSITION))
		return sl_spe_read_sample(capture, span, sample, frames);
	if (!sl_perf_find_record(capture->reader, span, PERF_RECORD_SAMPLE, &record))
		return false;
	sl_perf_read_sample(capture->reader, &record, sample, frames);
	sample->time = SL_MIN(sample->time, LATEST_TIME);
	return true;
}

bool sl_perf_skip_sample(const struct sl_capture *capture, struct sl_record_span *span,
			 uint64_t *time)
{
	struct sl_perf_record record;

	if (SL_UNLIKELY(span->start & SL_SPE_POSITION))
		return sl_spe_skip_sample(capture, span, time);
	if (!sl_perf_find_record(capture->reader, span, PERF_RECORD_SAMPLE, &record))
		return false;
	*time = time_of(capture->reader, &record, event_of(capture->reader, &record));
	return true;
}
