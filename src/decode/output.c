/* Where a stream's findings go: to the counts, or to the caller in order. */
#include "decode/stream.h"

static const struct sl_space_view *find_view(struct sl_trace_stream *stream)
{
	struct sl_stream_state *state = &stream->state;
	struct sl_decode_setup *setup = stream->worker->setup;

	if (!state->has_space) {
		state->has_space = true;
		state->space = (struct sl_code_space){ .until = UINT64_MAX };
		if (setup->options.find_space) {
			pthread_mutex_lock(&setup->lock);
			setup->options.find_space(setup->options.user, &state->context,
						  &state->space);
			pthread_mutex_unlock(&setup->lock);
		}
	}
	stream->view = sl_graph_view(&stream->worker->graph, state->space.id,
				     stream->setup->dialect.waypoints);
	return stream->view;
}

struct sl_cached_target *sl_find_target(struct sl_trace_stream *stream, uint64_t address)
{
	const struct sl_space_view *view = stream->view ? stream->view : find_view(stream);

	return view ? sl_graph_look_up(&stream->worker->graph, view, address) : NULL;
}

struct sl_code_ref sl_find_code(struct sl_trace_stream *stream, uint64_t address)
{
	const struct sl_cached_target *target = sl_find_target(stream, address);

	return target ? sl_target_code(&stream->worker->graph, target) : (struct sl_code_ref){ 0 };
}

static void leave_view(struct sl_trace_stream *stream)
{
	uint64_t instructions = stream->stats.account.instructions;

	if (instructions != stream->instructions_before_space)
		sl_worker_count(stream->worker, &stream->worker->spaces, stream->state.space.id,
				instructions - stream->instructions_before_space);
	stream->instructions_before_space = instructions;
	stream->view = NULL;
	stream->view_is_empty = false;
}

/* The next is asked for only when code is needed, as a timestamp may come before that. */
static void leave_space(struct sl_trace_stream *stream)
{
	leave_view(stream);
	stream->state.has_space = false;
	stream->state.space = (struct sl_code_space){ 0 };
}

static void flush_strides(struct sl_trace_stream *stream)
{
	struct sl_worker *worker = stream->worker;
	const struct sl_decode_setup *setup = worker->setup;
	struct sl_stride_batch *batch = &worker->strides.batch;

	batch->strides = worker->strides.pending;
	if (sl_worker_ok(worker))
		sl_worker_note(worker, setup->on_strides(setup->options.user,
							 stream->state.context.stream, batch));
	*batch = (struct sl_stride_batch){ 0 };
}

void sl_flush_ranges(struct sl_trace_stream *stream)
{
	struct sl_worker *worker = stream->worker;
	const struct sl_decoder_options *options = &worker->setup->options;

	if (worker->range_count && sl_worker_ok(worker))
		sl_worker_note(worker,
			       options->on_ranges(options->user, stream->state.context.stream,
						  worker->ranges, worker->range_count));
	worker->range_count = 0;
	if (worker->strides.batch.count)
		flush_strides(stream);
}

void sl_flush_stream(struct sl_trace_stream *stream)
{
	sl_flush_ranges(stream);
	leave_view(stream);
}

bool sl_is_wanted(const struct sl_trace_stream *stream, enum sl_trace_event_kind kind)
{
	const struct sl_decode_setup *setup = stream->worker->setup;

	return setup->mode == SL_DECODE_PATH && !(setup->options.ignored_events & SL_BIT(kind));
}

void sl_put_event(struct sl_trace_stream *stream, enum sl_trace_event_kind kind, uint32_t number,
		  uint64_t value)
{
	struct sl_worker *worker = stream->worker;
	const struct sl_decoder_options *options = &worker->setup->options;
	struct sl_trace_event event = { kind, number, value, NULL, &stream->state.context };

	if (!sl_is_wanted(stream, kind))
		return;
	if (kind == SL_TRACE_GAP && number == SL_GAP_NO_IMAGE)
		event.image = stream->state.missing_image;
	sl_flush_ranges(stream);
	if (sl_worker_ok(worker))
		sl_worker_note(worker, options->on_event(options->user, &event));
}

static void put_stride(struct sl_trace_stream *stream, const struct sl_range *range, uint32_t node)
{
	struct sl_worker *worker = stream->worker;
	struct sl_stride_table *strides = &worker->strides;
	const uint32_t number = node ? sl_strides_of_packet(strides, &worker->graph, node,
							    SL_ETM4_ATOM_1 + range->taken)
				     : sl_stride_of_part(strides, range);

	if (!number) {
		sl_worker_note(worker, SL_E_MEMORY);
		return;
	}
	if (strides->batch.count == SL_STRIDE_BATCH)
		flush_strides(stream);
	strides->pending[strides->batch.count++] =
		(struct sl_placed_stride){ sl_stride_numbered(strides->slabs.items, number),
					   range->region };
	strides->batch.ranges++;
	strides->batch.instructions += range->instructions;
}

void sl_put_range(struct sl_trace_stream *stream, const struct sl_range *range, uint32_t node)
{
	struct sl_worker *worker = stream->worker;

	stream->state.in_missing_code = false;
	stream->state.missing_image = NULL;
	stream->stats.account.instructions += range->instructions;
	stream->stats.account.taken_branches += range->taken;
	if (worker->setup->mode == SL_DECODE_PATH && worker->setup->on_strides) {
		put_stride(stream, range, node);
	} else if (worker->setup->mode == SL_DECODE_PATH) {
		if (worker->range_count == SL_RANGE_BATCH)
			sl_flush_ranges(stream);
		worker->ranges[worker->range_count++] = *range;
	} else if (node) {
		worker->graph.nodes.items[node].runs += sl_multiplied(worker, 1);
		worker->graph.nodes.items[node].taken += sl_multiplied(worker, range->taken);
	} else {
		sl_tally_part(worker, range);
	}
}

void sl_put_edge(struct sl_trace_stream *stream, uint64_t target)
{
	struct sl_code_ref code;

	if (!stream->state.branch.ending)
		return;
	code = sl_find_code(stream, target);
	if (code.region && code.region->bytes)
		sl_tally_edge(stream->worker, &stream->state.branch,
			      sl_region_place(code.region, target));
	stream->state.branch = (struct sl_branch){ 0 };
}

void sl_put_gap(struct sl_trace_stream *stream, enum sl_gap_cause cause)
{
	stream->stats.account.gaps[cause]++;
	sl_put_event(stream, SL_TRACE_GAP, cause, 0);
}

void sl_put_missing(struct sl_trace_stream *stream, const struct sl_code_region *region,
		    uint64_t address)
{
	struct sl_stream_state *state = &stream->state;
	const void *image = region ? region->image : NULL;

	stream->view_is_empty = region && !region->bytes && region->size == UINT64_MAX;
	if (state->in_missing_code && state->missing_image == image)
		return;
	state->in_missing_code = true;
	state->missing_image = image;
	stream->stats.account.gaps[SL_GAP_NO_IMAGE]++;
	sl_worker_count(stream->worker, &stream->worker->missing, (uintptr_t)image, 1);
	sl_put_event(stream, SL_TRACE_GAP, SL_GAP_NO_IMAGE, address);
}

void sl_put_context(struct sl_trace_stream *stream, const struct sl_trace_context *context)
{
	struct sl_stream_state *state = &stream->state;

	if (state->has_context && memcmp(context, &state->context, sizeof(*context)) == 0)
		return;
	leave_space(stream);
	sl_flush_ranges(stream);
	state->context = *context;
	state->has_context = true;
	sl_put_event(stream, SL_TRACE_CONTEXT, 0, 0);
}

void sl_put_stretch(struct sl_trace_stream *stream)
{
	leave_space(stream);
	stream->state.context.stretch++;
}

void sl_put_time(struct sl_trace_stream *stream, uint64_t time)
{
	struct sl_stream_state *state = &stream->state;

	if (state->has_space && (time < state->space.from || time > state->space.until))
		leave_space(stream);
	state->context.time = time;
	sl_put_event(stream, SL_TRACE_TIMESTAMP, 0, time);
}

void sl_put_packet(struct sl_trace_stream *stream, struct sl_trace_packet packet, const char *text)
{
	struct sl_worker *worker = stream->worker;
	const struct sl_decoder_options *options = &worker->setup->options;

	packet.stream = stream->state.context.stream;
	if (options->on_packet && sl_worker_ok(worker))
		sl_worker_note(worker,
			       options->on_packet(options->user, packet.stream, packet.offset,
						  packet.bytes, packet.size, text));
	if (options->on_packet_fields && sl_worker_ok(worker))
		sl_worker_note(worker, options->on_packet_fields(options->user, &packet));
}
