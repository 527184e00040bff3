#include "capture/group_reads.h"

#include "capture/limits.h"

enum sl_status sl_group_walk_next(struct sl_group_walk *walk, const struct sl_capture *capture,
				  struct sl_sample *sample, struct sl_error *err)
{
	const unsigned int format = sample->read_format;
	const size_t head = 1U + !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
			    !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	const size_t each = format & PERF_FORMAT_LOST ? 3 : 2;

	sample->repeated = walk->next != 0;
	for (size_t at; (at = head + each * walk->next++) + each <= sample->counts.count;) {
		const uint64_t value = sl_word_at(sample->counts, at),
			       id = sl_word_at(sample->counts, at + 1);
		const struct sl_map_entry *event = sl_map_find(&capture->event_of_id, id);
		struct sl_map_entry *previous;

		if (!event)
			continue;
		previous = sl_map_insert_key(
			&walk->previous, SL_KEY(id, sample->inherited ? (uint32_t)sample->tid : 0));
		if (!previous)
			return sl_fail_memory(err);
		SL_TRY(sl_check_limit(capture->path, walk->previous.count, SL_MAX_HELD_RECORDS,
				      "counters", err));
		sample->event = (uint32_t)event->value;
		/* A new thread with an old one's ID counts from 0 again. */
		sample->period = value < previous->value ? value : value - previous->value;
		previous->value = value;
		if (sample->period)
			return SL_OK;
	}
	walk->next = 0;
	return SL_OK;
}
