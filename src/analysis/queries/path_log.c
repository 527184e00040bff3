#include "analysis/queries/path_log.h"

#include "analysis/cursor/ranges.h"
#include "arch/a64.h"
#include "arch/run.h"

#define MAX_OPEN_CALLS 256 /* Deeper ones are not indented further. */

struct sl_logged_stream {
	SL_VEC(struct sl_path_entry) queue;
	size_t given;
	bool is_running;
	/* Then this is at its last instruction, and is queued once it is known where that led. */
	struct sl_path_entry last;
	uint64_t instructions; /* Since the last that was logged. */
};

struct sl_open_calls {
	SL_VEC(uint64_t) returns;
};

/* Where instructions differ in size, the place of all but the first is an estimate. */
static struct sl_path_place place_of(const struct sl_range *range, uint64_t instruction)
{
	const uint64_t into = sl_round_down(range->size * instruction / range->instructions, 2);

	return (struct sl_path_place){ range->start + into, (struct sl_image *)range->region->image,
				       sl_range_offset(range) + into };
}

static enum sl_path_entry_kind kind_of(const struct sl_range *range)
{
	if (!range->taken || range->ending & (SL_ENDS_ISB | SL_ENDS_WAIT | SL_ENDS_TSTART))
		return SL_PATH_NO_BRANCH;
	if (range->ending & SL_ENDS_ERET)
		return SL_PATH_EXCEPTION_RETURN;
	if (range->ending & (SL_ENDS_CALL | SL_ENDS_RETURN))
		return range->ending & SL_ENDS_CALL ? SL_PATH_CALL : SL_PATH_RETURN;
	return range->ending & SL_ENDS_CONDITIONAL ? SL_PATH_CONDITIONAL : SL_PATH_JUMP;
}

/* A return also ends the calls that longjmp or an exception has left. */
static bool find_depth(struct sl_open_calls *open, struct sl_path_entry *entry)
{
	for (size_t i = open->returns.count; entry->kind == SL_PATH_RETURN && i-- > 0;) {
		if (open->returns.items[i] == entry->to.address) {
			open->returns.count = i;
			break;
		}
	}
	entry->depth = (uint32_t)open->returns.count;
	return entry->kind != SL_PATH_CALL || entry->depth == MAX_OPEN_CALLS ||
	       sl_vec_push(&open->returns, entry->from.address + SL_A64_SIZE);
}

static bool add_branch(struct sl_path_log *log, struct sl_logged_stream *stream,
		       struct sl_path_entry entry)
{
	if (!log->with_branches || (!entry.kind && !entry.starts && !entry.ends))
		return true;
	return sl_vec_extend(&log->threads, (size_t)entry.who.thread + 1) &&
	       find_depth(&log->threads.items[entry.who.thread], &entry) &&
	       sl_vec_push(&stream->queue, entry);
}

static bool stop(struct sl_path_log *log, struct sl_logged_stream *stream)
{
	const bool was_running = stream->is_running;

	stream->is_running = false;
	stream->last.ends = true;
	return !was_running || add_branch(log, stream, stream->last);
}

static bool add_instructions(const struct sl_path_log *log, struct sl_logged_stream *stream,
			     const struct sl_range *range, struct sl_path_entry entry)
{
	entry.kind = SL_PATH_INSTRUCTION;
	for (stream->instructions += range->instructions; stream->instructions >= log->period;) {
		stream->instructions -= log->period;
		entry.from = place_of(range, range->instructions - stream->instructions - 1);
		if (!sl_vec_push(&stream->queue, entry))
			return false;
	}
	return true;
}

/* @entry has who ran the range, and the time at which it ended. */
static bool add_range(struct sl_path_log *log, struct sl_logged_stream *stream,
		      const struct sl_range *range, struct sl_path_entry entry)
{
	stream->last.to = place_of(range, 0);
	log->saw_kernel |= sl_is_kernel_image(stream->last.to.image);
	if (!add_branch(log, stream, stream->last) ||
	    (log->period && !add_instructions(log, stream, range, entry)))
		return false;
	stream->last = entry;
	stream->last.kind = kind_of(range);
	stream->last.from = place_of(range, range->instructions - 1);
	return true;
}

static bool add_ranges(struct sl_path_log *log, struct sl_logged_stream *stream,
		       const struct sl_item *item)
{
	const double pace = (double)(item->end - item->time) / (double)SL_MAX(item->weight, 1);
	struct sl_path_entry entry = { .time = item->time, .thread = item->thread, item->who };
	uint64_t weight = 0;

	if (!stream->is_running) {
		stream->last = entry;
		stream->last.starts = stream->is_running = true;
	}
	for (size_t i = 0; i < item->range_count; i++) {
		weight += sl_item_range_weight(item, i);
		entry.time = SL_MIN(item->time + (uint64_t)(pace * (double)weight), item->end);
		if (item->ranges[i].instructions &&
		    !add_range(log, stream, &item->ranges[i], entry))
			return false;
	}
	return true;
}

/* Its return address is where the branch before it was going. */
static bool add_exception(struct sl_path_log *log, struct sl_logged_stream *stream,
			  const struct sl_trace_event *event)
{
	struct sl_path_entry *last = &stream->last;

	if (last->kind != SL_PATH_NO_BRANCH) {
		struct sl_mapping mapping = { 0 };

		if (last->thread)
			sl_system_find(log->system,
				       sl_process_version(last->thread->process, last->time, NULL),
				       event->value, &mapping);
		last->to = (struct sl_path_place){ event->value, mapping.image,
						   event->value - mapping.start + mapping.offset };
		if (!add_branch(log, stream, *last))
			return false;
		last->from = last->to;
		last->to = (struct sl_path_place){ 0 };
	}
	last->kind = event->number == SL_EXCEPTION_CALL ? SL_PATH_SYSTEM_CALL : SL_PATH_INTERRUPT;
	return true;
}

bool sl_path_log_add(struct sl_path_log *log, const struct sl_item *item)
{
	struct sl_logged_stream *stream;

	if (!sl_vec_extend(&log->streams, (size_t)item->stream + 1))
		return false;
	stream = &log->streams.items[item->stream];
	if (item->kind == SL_ITEM_RANGES && item->selected)
		return (item->who.thread == stream->last.who.thread || stop(log, stream)) &&
		       add_ranges(log, stream, item);
	if (item->kind == SL_ITEM_TRACE_EVENT && item->event.kind == SL_TRACE_EXCEPTION)
		return !stream->is_running || add_exception(log, stream, &item->event);
	return (item->kind == SL_ITEM_TRACE_EVENT && item->event.kind == SL_TRACE_TRANSACTION) ||
	       stop(log, stream);
}

/* Trace of user code says that it stopped at an exception only when it starts again. */
static bool has_stopped(const struct sl_path_log *log, const struct sl_logged_stream *stream,
			uint64_t time)
{
	const enum sl_path_entry_kind kind = stream->last.kind;

	return time == SL_END_OF_TIME ||
	       (!log->saw_kernel && stream->last.time < time &&
		(kind == SL_PATH_SYSTEM_CALL || kind == SL_PATH_INTERRUPT));
}

/* What has been given out is dropped once it is most of the queue. */
static void drop_given(struct sl_logged_stream *stream)
{
	if (stream->given <= stream->queue.count / 2)
		return;
	stream->queue.count -= stream->given;
	memmove(stream->queue.items, stream->queue.items + stream->given,
		stream->queue.count * sizeof(*stream->queue.items));
	stream->given = 0;
}

enum sl_status sl_path_log_next(struct sl_path_log *log, uint64_t time,
				const struct sl_path_entry **entry, struct sl_error *err)
{
	struct sl_logged_stream *earliest = NULL;
	struct sl_path_entry *next = NULL;

	SL_VEC_EACH(stream, &log->streams) {
		drop_given(stream);
		if (has_stopped(log, stream, time) && !stop(log, stream))
			return sl_fail_memory(err);
		if (stream->given < stream->queue.count &&
		    (next ? stream->queue.items[stream->given].time < next->time
			  : stream->queue.items[stream->given].time <= time)) {
			earliest = stream;
			next = &stream->queue.items[stream->given];
		}
	}
	if (next) {
		earliest->given++;
		log->now = next->time = SL_MAX(next->time, log->now);
	}
	*entry = next;
	return SL_OK;
}

void sl_path_log_free(struct sl_path_log *log)
{
	SL_VEC_EACH(stream, &log->streams)
		sl_vec_free(&stream->queue);
	SL_VEC_EACH(open, &log->threads)
		sl_vec_free(&open->returns);
	sl_vec_free(&log->streams);
	sl_vec_free(&log->threads);
}
