/* The sample records of a perf.data file. */
#include "capture/perf/reader.h"

/* perf sees to it that the ID is in the same place for every event. */
uint32_t sl_perf_sample_event(const struct sl_perf_reader *reader, struct sl_scanner body)
{
	const int id_word = reader->layouts.items[0].codec.id_word;

	if (reader->layouts.count == 1 || id_word < 0)
		return 0;
	sl_take(&body, (size_t)id_word * sizeof(uint64_t));
	return sl_perf_event_of_id(reader, sl_take64(&body));
}

void sl_perf_read_sample(const struct sl_perf_reader *reader, const struct sl_perf_record *record,
			 struct sl_sample *sample, uint64_t *frames)
{
	const uint32_t event = sl_perf_sample_event(reader, record->body);

	sl_sample_decode(&reader->layouts.items[event].codec, record->misc, record->body.at,
			 record->body.left, sample, frames);
	sample->event = event;
	if (!reader->capture->timed)
		sample->time = record->span.end;
}
