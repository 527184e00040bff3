#include "analysis/cursor/merger.h"

#include "analysis/cursor/attribution.h"
#include "analysis/cursor/migrations.h"
#include "analysis/cursor/read_ahead.h"
#include "analysis/cursor/stream_queue.h"
#include "capture/registers.h"

#define MAX_WAITING (1U << 20) /* Ranges and events, in all queues. */

#define LEAST_READ_AHEAD SL_TUNED(128 * SL_KIB, SL_KIB) /* Less trace is not worth a thread. */

#define UNUSED_EVENTS \
	(SL_BIT(SL_TRACE_HANDLER) | SL_BIT(SL_TRACE_SIGNAL) | SL_BIT(SL_TRACE_INSTRUMENTATION))

/* One sink's fragments, and how far they have been decoded. */
struct sink {
	const sl_piece_list *pieces;
	struct sl_decoder *decoder;
	bool outdated;	      /* The decoder was made before a tracer's ID became known. */
	size_t piece, offset; /* What is to be fed next. */
	uint64_t reached;     /* Nothing still to come from it is earlier. */
};

struct stream {
	struct sl_item origin; /* Has the thread, CPU and stream of what comes next. */
	bool has_origin;
	struct sink *sink; /* That it has come from in the current fragment; else NULL. */
	bool has_run;	   /* In that fragment, and since the last gap. */
	/* A break comes before the context that says whose it is, so it waits for the next ranges.
	 */
	bool has_held_event;
	struct sl_trace_event held_event;
};

struct sl_merger {
	struct sl_attribution attribution;
	struct sl_input unselective; /* The attribution's. */
	const struct sl_input *input;
	struct sl_capture *capture;
	struct sl_threads *threads;
	struct sl_decoder_options options;
	enum sl_path_form form;
	sl_decoders decoders;	     /* All that have been made. */
	struct sl_read_ahead *ahead; /* If it has one, the sinks have no decoders. */
	bool has_sought;

	struct sl_sink_sorter sorter;
	struct sink by_list[SL_MAX_PIECE_LISTS];
	SL_VEC(struct sink *) sinks; /* Those that have pieces. */
	struct sink *feeding;	     /* NULL until the first is. */
	size_t fragment;	     /* The index of the one that is being fed. */
	SL_VEC(struct stream) streams;
	SL_VEC(struct sl_stream_queue) queues; /* By stream too. */

	struct sl_migrations migrations; /* Only if some tracer gives no timestamps. */
	bool has_timestamps;		 /* One has been seen. */
	bool skipped;			 /* A seek has left pieces out. */
	uint64_t horizon;		 /* Items up to here are due. */
	uint64_t clock;			 /* The end of the latest ranges that were given out. */
	struct sl_map ring_ends; /* By thread ID: when the latest fragment of its own ring ended. */
	uint64_t fed_bytes, total_bytes;
};

static struct sl_merger *merger_of(void *user)
{
	return SL_CONTAINER_OF(user, struct sl_merger, attribution);
}

/* From the decoders to the queues */

static bool expects_timestamps(const struct sl_merger *merger, size_t stream)
{
	return sl_traces_time(&merger->capture->tracers.items[stream].source);
}

/* An unknown time passes. A gap that is being held says more than a break, so it stays. */
static void break_stream(struct sl_merger *merger, size_t index, enum sl_trace_event_kind kind,
			 uint32_t number)
{
	struct stream *stream = &merger->streams.items[index];

	if (!stream->has_held_event || stream->held_event.kind == SL_TRACE_BREAK)
		stream->held_event = (struct sl_trace_event){ .kind = kind, .number = number };
	stream->has_held_event = true;
	sl_queue_break(&merger->queues.items[index]);
}

/* Before more of a stream's path goes to its queue. */
static enum sl_status resume_stream(struct sl_merger *merger, uint32_t index)
{
	struct stream *stream = &merger->streams.items[index];

	if (!merger->feeding)
		return SL_E_STOPPED;
	if (stream->has_held_event &&
	    !sl_queue_add_event(&merger->queues.items[index], &stream->origin, stream->held_event))
		return SL_E_MEMORY;
	stream->has_held_event = false;
	stream->has_run = true;
	return SL_OK;
}

static enum sl_status on_ranges(void *user, uint32_t index, const struct sl_range *ranges,
				size_t count)
{
	struct sl_merger *merger = merger_of(user);
	struct sl_stream_queue *queue = &merger->queues.items[index];

	SL_TRY(resume_stream(merger, index));
	if (!sl_queue_add_ranges(queue, &merger->streams.items[index].origin, ranges, count) ||
	    (merger->form == SL_PATH_IN_CYCLES &&
	     !sl_vec_extend(&queue->cycles, queue->ranges.count)))
		return SL_E_MEMORY;
	return SL_OK;
}

static enum sl_status on_strides(void *user, uint32_t index, const struct sl_stride_batch *batch)
{
	struct sl_merger *merger = merger_of(user);
	struct sl_stream_queue *queue = &merger->queues.items[index];

	SL_TRY(resume_stream(merger, index));
	if (!sl_queue_add_strides(queue, &merger->streams.items[index].origin, batch))
		return SL_E_MEMORY;
	/* A tape lasts longer than a decoder's batch, and is slow to copy from another CPU. */
	if (!merger->ahead)
		sl_queue_keep_strides(queue);
	return SL_OK;
}

/* The threads on both sides of a gap must hear of it, but only one of them as a gap. */
static bool add_gap(struct sl_merger *merger, size_t index, const struct sl_trace_event *gap)
{
	struct stream *stream = &merger->streams.items[index];

	if (stream->has_run &&
	    !sl_queue_add_event(&merger->queues.items[index], &stream->origin, *gap))
		return false;
	break_stream(merger, index, stream->has_run ? SL_TRACE_UNKNOWN_PATH : SL_TRACE_GAP,
		     gap->number);
	stream->has_run = false;
	return true;
}

static void add_timestamp(struct sl_merger *merger, size_t index, uint64_t timestamp)
{
	const struct sl_trace_clock *clock = &merger->capture->clock;
	uint64_t time = clock->known ? sl_trace_clock_time(clock, timestamp) : timestamp;

	if (!timestamp) /* The timestamp source is not running. */
		return;
	merger->has_timestamps = true;
	merger->feeding->reached = SL_MAX(merger->feeding->reached, time);
	sl_queue_timestamp(&merger->queues.items[index], SL_MIN(time, INT64_MAX));
}

/* A ring that follows one thread has its trace in order, whatever the times seem to be. */
static void follow_ring(struct sl_merger *merger, struct sl_stream_queue *queue)
{
	const struct sl_fragment *fragment = &merger->capture->fragments.items[merger->fragment];
	const struct sl_map_entry *end =
		fragment->cpu == SL_NO_CPU
			? sl_map_find(&merger->ring_ends, (uint32_t)fragment->tid)
			: NULL;

	if (end && end->value > queue->clock)
		queue->clock = end->value + 1;
}

static bool note_ring_end(struct sl_merger *merger, const struct sl_stream_queue *queue)
{
	const struct sl_fragment *fragment = &merger->capture->fragments.items[merger->fragment];
	struct sl_map_entry *end;

	if (fragment->cpu != SL_NO_CPU || merger->capture->bare)
		return true;
	end = sl_map_insert(&merger->ring_ends, (uint32_t)fragment->tid);
	if (end)
		end->value = SL_MAX(end->value, queue->clock);
	return end;
}

static enum sl_status find_origin(struct sl_merger *merger, const struct sl_trace_context *context)
{
	struct stream *stream = &merger->streams.items[context->stream];
	struct sl_thread *thread = sl_attribution_thread(&merger->attribution, context);
	int32_t cpu = merger->capture->tracers.items[context->stream].cpu;

	if (!stream->sink)
		follow_ring(merger, &merger->queues.items[context->stream]);
	stream->sink = merger->feeding;
	if (stream->has_origin && stream->origin.thread == thread)
		return SL_OK;
	stream->has_origin = merger->queues.items[context->stream].sealed = true;
	stream->origin =
		(struct sl_item){ .thread = thread, .who.cpu = cpu, .stream = context->stream };
	return sl_threads_number(merger->threads, thread, cpu, &stream->origin.who.thread, NULL);
}

static enum sl_status on_event(void *user, const struct sl_trace_event *event)
{
	struct sl_merger *merger = merger_of(user);
	size_t index = event->context->stream;
	bool added = true;

	if (!merger->feeding)
		return SL_E_STOPPED;
	SL_TRY(find_origin(merger, event->context));
	if (event->kind == SL_TRACE_TIMESTAMP)
		add_timestamp(merger, index, event->value);
	else if (event->kind == SL_TRACE_CYCLES)
		sl_queue_cycles(&merger->queues.items[index], event->value, event->number);
	else if (event->kind == SL_TRACE_BREAK)
		break_stream(merger, index, SL_TRACE_BREAK, 0);
	else if (event->kind == SL_TRACE_GAP && event->number != SL_GAP_NO_IMAGE)
		added = add_gap(merger, index, event);
	else if (event->kind != SL_TRACE_CONTEXT)
		added = sl_queue_add_event(&merger->queues.items[index],
					   &merger->streams.items[index].origin, *event);
	return added ? SL_OK : SL_E_MEMORY;
}

/* Which items are due */

static bool is_between_fragments(const struct sink *sink)
{
	return sl_is_between_fragments(sink->pieces, sink->piece, sink->offset);
}

/* It has no more trace, or none before the end of the selection. */
static bool is_done(const struct sl_merger *merger, const struct sink *sink)
{
	uint64_t until = merger->input->selection.until;

	return sink->piece == sink->pieces->count ||
	       (until && sink->reached >= until && is_between_fragments(sink));
}

/* With no timestamps at all, the queues share one clock, and so keep their order of arrival. */
static void estimate_times(struct sl_merger *merger, size_t stream, uint64_t latest)
{
	struct sink *sink = merger->streams.items[stream].sink;
	struct sl_stream_queue *queue = &merger->queues.items[stream];

	if (!sink || !sl_queue_has_undated(queue))
		return;
	sl_queue_estimate(queue, queue->running ? 0 : sink->reached, latest);
	if (!merger->has_timestamps)
		sink->reached = SL_MAX(sink->reached, queue->clock);
}

/* When too much is waiting, a wrong order is better than unbounded memory. */
static uint64_t find_horizon(struct sl_merger *merger)
{
	uint64_t horizon = UINT64_MAX;
	size_t waiting = 0;

	SL_VEC_EACH(queue, &merger->queues)
		waiting += sl_queue_length(queue);
	for (size_t i = 0; i < merger->queues.count; i++) {
		if (waiting > MAX_WAITING || !expects_timestamps(merger, i))
			estimate_times(merger, i, SL_END_OF_TIME);
		if (sl_queue_has_undated(&merger->queues.items[i]))
			horizon = SL_MIN(horizon, merger->queues.items[i].clock);
	}
	if (merger->sinks.count > 1 && waiting <= MAX_WAITING)
		SL_VEC_EACH(sink, &merger->sinks)
			if (!is_done(merger, *sink))
				horizon = SL_MIN(horizon, (*sink)->reached);
	return horizon;
}

/* Feeding the decoders */

static const struct sl_fragment *fragment_at(const struct sl_merger *merger,
					     const struct sink *sink, size_t piece)
{
	return &merger->capture->fragments.items[sink->pieces->items[piece].tag];
}

static bool fits_in_32_bits(const struct sl_system *system, sl_address_space space)
{
	return space && !sl_address_space_from(&system->spaces, space, SL_BIT64(32));
}

/* A 64-bit process has its vDSO, at least, above 4 GB. Virtual boards run nothing else. */
static bool may_have_32_bit_code(const struct sl_capture *capture)
{
	if (capture->origin.board || capture->bare)
		return capture->bare;
	SL_VEC_EACH(process, &capture->system.processes)
		SL_VEC_EACH(version, &(*process)->versions)
			if (fits_in_32_bits(&capture->system, version->space))
				return true;
	return false;
}

/*
 * A decoder that is fed knows of 32-bit code only from an earlier run. The first thing that a run
 * gives out comes after it has looked, so the callbacks stop it there.
 */
static enum sl_status look_for_32_bit_code(struct sl_merger *merger, const struct sink *sink,
					   struct sl_error *err)
{
	enum sl_status status;

	merger->feeding = NULL;
	status = sl_decoder_run(sink->decoder, sink->pieces->items, sink->pieces->count,
				sizeof(*sink->pieces->items), err);
	sl_decoder_reset(sink->decoder);
	return status == SL_E_STOPPED ? SL_OK : status;
}

static enum sl_status make_decoder(struct sl_merger *merger, struct sink *sink,
				   struct sl_error *err)
{
	if (!sl_vec_push(&merger->decoders, NULL))
		return sl_fail_memory(err);
	SL_TRY(sl_decoder_new(&merger->options, sl_vec_last(&merger->decoders), err));
	sink->decoder = *sl_vec_last(&merger->decoders);
	sink->outdated = false;
	if (merger->form == SL_PATH_IN_STRIDES)
		sl_decoder_give_strides(sink->decoder, on_strides);
	return may_have_32_bit_code(merger->capture) ? look_for_32_bit_code(merger, sink, err)
						     : SL_OK;
}

static bool may_need_opencsd(const struct sl_capture *capture)
{
	SL_VEC_EACH(tracer, &capture->tracers)
		if (tracer->source.protocol == SL_PROTOCOL_ETM3 ||
		    tracer->source.protocol == SL_PROTOCOL_PTM)
			return true;
	return may_have_32_bit_code(capture);
}

/* It is for one walk over all of a finished capture. OpenCSD can have only one thread. */
static bool should_read_ahead(const struct sl_merger *merger)
{
	const struct sl_input *input = merger->input;

	return merger->form == SL_PATH_IN_STRIDES && input->threads > 1 && !merger->has_sought &&
	       !input->selection.until && !input->read.growing &&
	       merger->total_bytes >= LEAST_READ_AHEAD && !may_need_opencsd(merger->capture);
}

static enum sl_status have_decoder(struct sl_merger *merger, struct sink *sink,
				   struct sl_error *err)
{
	if (merger->ahead || (sink->decoder && !sink->outdated))
		return SL_OK;
	if (!should_read_ahead(merger))
		return make_decoder(merger, sink, err);
	return sl_read_ahead_start(
		&(struct sl_read_ahead_options){ &merger->attribution, &merger->options, on_strides,
						 &merger->sorter, &merger->decoders,
						 merger->input->threads },
		&merger->ahead, err);
}

static void stop_reading_ahead(struct sl_merger *merger)
{
	SL_VEC_EACH(queue, &merger->queues)
		sl_queue_keep_strides(queue);
	sl_read_ahead_stop(merger->ahead);
	merger->ahead = NULL;
}

static enum sl_status open_fragment(struct sl_merger *merger, struct sink *sink,
				    struct sl_error *err)
{
	const struct sl_capture *capture = merger->capture;
	uint64_t after = SL_MIN(fragment_at(merger, sink, sink->piece)->after, INT64_MAX);

	if (!merger->has_timestamps) {
		sink->reached = SL_MAX(sink->reached, merger->clock);
		if (capture->timed && capture->clock.known)
			sink->reached = SL_MAX(sink->reached, after);
	}
	return have_decoder(merger, sink, err);
}

/* What follows a fragment's last timestamp cannot have run after its sink was drained. */
static uint64_t end_of_fragment(const struct sl_merger *merger)
{
	const struct sl_capture *capture = merger->capture;

	return merger->has_timestamps && capture->timed && capture->clock.known
		       ? capture->fragments.items[merger->fragment].time
		       : SL_END_OF_TIME;
}

/* The pace is forgotten, so that a fragment's times are the same wherever decoding began. */
static enum sl_status close_fragment(struct sl_merger *merger, const struct sink *sink,
				     struct sl_error *err)
{
	for (size_t i = 0; i < merger->streams.count; i++) {
		struct stream *stream = &merger->streams.items[i];

		if (stream->sink != sink)
			continue;
		estimate_times(merger, i, end_of_fragment(merger));
		if (!note_ring_end(merger, &merger->queues.items[i]))
			return sl_fail_memory(err);
		break_stream(merger, i, SL_TRACE_BREAK, 0);
		merger->queues.items[i].pace = 0;
		stream->sink = NULL;
		stream->has_run = false;
	}
	return SL_OK;
}

static void count_progress(struct sl_merger *merger, size_t bytes)
{
	if (merger->fed_bytes / SL_MIB != (merger->fed_bytes + bytes) / SL_MIB)
		sl_progress_show(&merger->input->progress, merger->fed_bytes, merger->total_bytes);
	merger->fed_bytes += bytes;
}

static enum sl_status play_chunk(struct sl_merger *merger, size_t list, struct sl_error *err)
{
	if (sl_read_ahead_needs_tape(merger->ahead, list))
		SL_VEC_EACH(queue, &merger->queues)
			sl_queue_keep_strides(queue);
	return sl_read_ahead_play(merger->ahead, list, err);
}

static enum sl_status decode_chunk(struct sl_merger *merger, const struct sink *sink,
				   const struct sl_trace_piece *chunk, struct sl_error *err)
{
	if (merger->ahead)
		return play_chunk(merger, (size_t)(sink - merger->by_list), err);
	SL_TRY(sl_decoder_feed(sink->decoder, chunk, 1, sizeof(*chunk), err));
	if (is_between_fragments(sink))
		SL_TRY(sl_decoder_finish(sink->decoder, err));
	return sl_attribution_check(&merger->attribution, err);
}

static enum sl_status feed_chunk(struct sl_merger *merger, struct sink *sink, struct sl_error *err)
{
	struct sl_trace_piece chunk;

	if (is_between_fragments(sink))
		SL_TRY(open_fragment(merger, sink, err));
	chunk = sl_take_chunk(sink->pieces, &sink->piece, &sink->offset);
	merger->feeding = sink;
	merger->fragment = chunk.tag;
	SL_TRY(decode_chunk(merger, sink, &chunk, err));
	count_progress(merger, chunk.size);
	return is_between_fragments(sink) ? close_fragment(merger, sink, err) : SL_OK;
}

/* With no timestamps to go by, fragments go in the order of their ends. */
static uint64_t position_of(const struct sl_merger *merger, const struct sink *sink)
{
	return merger->has_timestamps ? sink->reached
				      : fragment_at(merger, sink, sink->piece)->time;
}

static struct sink *furthest_behind(struct sl_merger *merger)
{
	struct sink *chosen = NULL;

	SL_VEC_EACH(sink, &merger->sinks)
		if (!is_done(merger, *sink) &&
		    (!chosen || position_of(merger, *sink) < position_of(merger, chosen)))
			chosen = *sink;
	return chosen;
}

static enum sl_clock clock_of(const struct sl_merger *merger)
{
	if (merger->capture->origin.untimed)
		return SL_CLOCK_NONE;
	if (!merger->has_timestamps)
		return SL_CLOCK_ESTIMATED;
	return merger->capture->clock.known ? sl_capture_clock(merger->capture) : SL_CLOCK_TICKS;
}

/* Trace with no timestamps is given out before more is fed, so it is of the current fragment. */
static bool is_in_doubt(struct sl_merger *merger, const struct sl_item *item)
{
	return !expects_timestamps(merger, item->stream) &&
	       sl_migrations_step(&merger->migrations, item,
				  &merger->capture->fragments.items[merger->fragment]);
}

enum sl_status sl_merger_next(struct sl_merger *merger, struct sl_item **item, struct sl_error *err)
{
	while (!(*item = sl_queues_take(merger->queues.items, merger->queues.count,
					merger->horizon))) {
		struct sink *sink = furthest_behind(merger);

		if (!sink)
			return SL_OK;
		SL_VEC_EACH(queue, &merger->queues)
			sl_queue_compact(queue);
		SL_TRY(feed_chunk(merger, sink, err));
		merger->horizon = find_horizon(merger);
	}
	(*item)->clock = clock_of(merger);
	(*item)->in_doubt = is_in_doubt(merger, *item);
	if ((*item)->kind == SL_ITEM_RANGES)
		merger->clock = SL_MAX(merger->clock, (*item)->end);
	return SL_OK;
}

/* Seeking */

/* One fragment early, since timestamps and the records' times never agree exactly. */
static size_t first_piece_for(const struct sl_merger *merger, const struct sink *sink,
			      uint64_t time)
{
	size_t first = 0;

	for (size_t i = 0; i < sink->pieces->count && fragment_at(merger, sink, i)->time < time;
	     i++)
		if (!sink->pieces->items[i].continues)
			first = i;
	return first;
}

static void restart(struct sl_merger *merger, uint64_t time)
{
	stop_reading_ahead(merger);
	merger->has_sought = true;
	merger->skipped = merger->has_timestamps = false;
	merger->horizon = merger->clock = merger->fed_bytes = 0;
	sl_map_free(&merger->ring_ends);
	SL_VEC_EACH(decoder, &merger->decoders)
		sl_decoder_reset(*decoder);
	SL_VEC_EACH(sink, &merger->sinks) {
		(*sink)->piece = first_piece_for(merger, *sink, time);
		(*sink)->offset = (*sink)->reached = 0;
		merger->skipped |= (*sink)->piece != 0;
	}
	SL_VEC_EACH(stream, &merger->streams)
		*stream = (struct stream){ 0 };
	SL_VEC_EACH(queue, &merger->queues)
		sl_queue_free(queue);
	sl_migrations_rewind(&merger->migrations);
}

/* Estimated times depend on all that came before, so only trace with timestamps can be skipped. */
enum sl_status sl_merger_seek(struct sl_merger *merger, uint64_t time, struct sl_error *err)
{
	struct sl_item *item;

	restart(merger, 0);
	if (!merger->capture->timed || !merger->capture->clock.known)
		return SL_OK;
	do
		SL_TRY(sl_merger_next(merger, &item, err));
	while (item && item->kind != SL_ITEM_RANGES);
	restart(merger, merger->has_timestamps ? time : 0);
	return SL_OK;
}

void sl_merger_skip_to(struct sl_merger *merger, struct sl_checkpoint checkpoint)
{
	restart(merger, 0);
	SL_VEC_EACH(each, &merger->sinks) {
		struct sink *sink = *each;

		while (sink->piece < sink->pieces->count &&
		       fragment_at(merger, sink, sink->piece)->time < checkpoint.earliest)
			sink->piece++;
		merger->skipped |= sink->piece != 0;
	}
}

/* Starting and ending */

static bool tracers_have_changed(const struct sl_merger *merger)
{
	const struct sl_trace_source *known = merger->attribution.sources.items;

	if (merger->attribution.sources.count != merger->capture->tracers.count)
		return true;
	SL_VEC_EACH(tracer, &merger->capture->tracers)
		if (memcmp(&tracer->source, known++, sizeof(*known)) != 0)
			return true;
	return false;
}

static enum sl_status find_migrations(struct sl_merger *merger, struct sl_error *err)
{
	for (size_t i = 0; i < merger->capture->tracers.count; i++)
		if (!expects_timestamps(merger, i))
			return sl_migrations_find(&merger->migrations, merger->capture, err);
	return SL_OK;
}

enum sl_status sl_merger_update(struct sl_merger *merger, struct sl_error *err)
{
	const struct sl_capture *capture = merger->capture;
	const uint64_t flags = merger->options.flags;
	bool outdated = tracers_have_changed(merger);

	SL_TRY(sl_attribution_start(&merger->attribution, &merger->options, err));
	outdated |= merger->options.flags != flags;
	SL_TRY(find_migrations(merger, err));
	for (size_t i = merger->sorter.sorted; i < capture->pieces.count; i++)
		merger->total_bytes += capture->pieces.items[i].size;
	SL_TRY(sl_sort_by_sink(&merger->sorter, capture, err));
	if (!sl_vec_extend(&merger->streams, capture->tracers.count) ||
	    !sl_vec_extend(&merger->queues, capture->tracers.count))
		return sl_fail_memory(err);
	merger->sinks.count = 0;
	for (size_t i = 0; i < SL_MAX_PIECE_LISTS; i++) {
		struct sink *sink = &merger->by_list[i];

		sink->pieces = &merger->sorter.lists[i];
		sink->outdated |= outdated;
		if (sink->pieces->count && !sl_vec_push(&merger->sinks, sink))
			return sl_fail_memory(err);
	}
	return SL_OK;
}

enum sl_status sl_merger_new(struct sl_capture *capture, const struct sl_input *input,
			     struct sl_threads *threads, enum sl_path_form form,
			     struct sl_merger **merger, struct sl_error *err)
{
	struct sl_merger *made = calloc(1, sizeof(*made));
	enum sl_status status;

	if (!made)
		return sl_fail_memory(err);
	made->attribution.capture = made->capture = capture;
	made->attribution.input = &made->unselective;
	made->input = input;
	made->threads = threads;
	made->form = form;
	made->options = (struct sl_decoder_options){
		.on_ranges = on_ranges,
		.on_event = on_event,
		.ignored_events =
			UNUSED_EVENTS | (form == SL_PATH_IN_CYCLES ? 0 : SL_BIT(SL_TRACE_CYCLES))
	};
	status = sl_merger_update(made, err);
	if (status == SL_OK)
		*merger = made;
	else
		sl_merger_free(made);
	return status;
}

bool sl_merger_saw_all(const struct sl_merger *merger)
{
	SL_VEC_EACH(sink, &merger->sinks)
		if ((*sink)->piece != (*sink)->pieces->count)
			return false;
	return !merger->skipped;
}

bool sl_merger_saw_gaps(struct sl_merger *merger)
{
	stop_reading_ahead(merger);
	SL_VEC_EACH(decoder, &merger->decoders)
		for (size_t cause = 0; cause < SL_GAP_CAUSES; cause++)
			if (sl_decoder_account(*decoder)->total->gaps[cause])
				return true;
	return false;
}

enum sl_status sl_merger_account(struct sl_merger *merger, struct sl_account *account,
				 struct sl_error *err)
{
	stop_reading_ahead(merger);
	return sl_account_add_decoders(account, merger->capture, merger->decoders.items,
				       merger->decoders.count, err);
}

void sl_merger_free(struct sl_merger *merger)
{
	if (!merger)
		return;
	stop_reading_ahead(merger);
	SL_VEC_EACH(decoder, &merger->decoders)
		sl_decoder_free(*decoder);
	SL_VEC_EACH(queue, &merger->queues)
		sl_queue_free(queue);
	sl_vec_free(&merger->decoders);
	sl_vec_free(&merger->sinks);
	sl_vec_free(&merger->streams);
	sl_vec_free(&merger->queues);
	sl_map_free(&merger->ring_ends);
	sl_sink_sorter_free(&merger->sorter);
	sl_migrations_free(&merger->migrations);
	sl_attribution_free(&merger->attribution);
	free(merger);
}
