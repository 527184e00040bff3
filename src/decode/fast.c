#include "decode/fast.h"

size_t sl_pass_timing(struct sl_trace_stream *stream, const uint8_t *at)
{
	struct sl_stream_state *state = &stream->state;
	struct sl_parser parser = state->parser;
	struct sl_packet packet;

	if (*at >= SL_ETM4_DATA_SYNC)
		return 0;
	sl_packet_parse(&stream->setup->dialect, &parser, at, SL_FAST_MARGIN, &packet);
	if (packet.kind == SL_PACKET_CYCLES)
		return sl_is_wanted(stream, SL_TRACE_CYCLES) ? 0 : packet.size;
	if (packet.kind != SL_PACKET_TIMESTAMP || sl_is_wanted(stream, SL_TRACE_TIMESTAMP) ||
	    packet.value < state->space.from || packet.value > state->space.until)
		return 0;
	state->parser.time = state->context.time = packet.value;
	return packet.size;
}

void sl_stop_at(struct sl_trace_stream *stream, const struct sl_code_region *region, uint32_t node,
		bool branched)
{
	const struct sl_node *block = &stream->worker->graph.nodes.items[node];
	struct sl_stream_state *state = &stream->state;

	state->position = branched ? SL_AFTER_INDIRECT : SL_AT_PC;
	state->pc = branched ? 0 : region->address + block->start;
	if (branched && sl_counts_edges(stream->worker))
		state->branch = sl_node_branch(block);
}

/* Passes over trace that stays in one image that cannot be read, as all of a kernel's may. */
static void pass_missing(struct sl_trace_stream *stream, struct sl_fast_reading *in)
{
	while (in->at < in->limit) {
		uint64_t address;
		struct sl_spot spot;
		size_t size;

		if (*in->at >= SL_ETM4_ATOM_6) {
			in->at++;
			continue;
		}
		size = sl_peek_address(in, &address);
		if (!size || in->at[size] < SL_ETM4_ATOM_6)
			return;
		spot = sl_find_spot(stream, address);
		if (spot.node ||
		    (spot.region ? spot.region->image : NULL) != stream->state.missing_image)
			return;
		sl_pass_address(in, address, size);
	}
}

static bool is_plain(const struct sl_trace_stream *stream)
{
	const struct sl_stream_state *state = &stream->state;
	const struct sl_dialect *dialect = &stream->setup->dialect;

	return state->has_context && !state->narrow && !state->waiting.kind &&
	       !state->handler_due && !dialect->speculation && !dialect->return_stack;
}

size_t sl_decode_fast(struct sl_trace_stream *stream, const uint8_t *bytes, size_t size)
{
	struct sl_stream_state *state = &stream->state;
	uint64_t *history = state->parser.history;
	struct sl_fast_reading in = { bytes, bytes, history[0], history[1], history[2] };

	if (size <= SL_FAST_MARGIN || !is_plain(stream))
		return 0;
	in.limit += SL_MIN(size - SL_FAST_MARGIN, SL_MOST_SUMMED);
	if (state->in_missing_code) {
		if (state->position == SL_NOWHERE)
			pass_missing(stream, &in);
	} else if (state->position == SL_AT_PC) {
		if (stream->worker->setup->mode == SL_DECODE_COUNTS)
			sl_count_fast(stream, &in);
		else
			sl_walk_fast(stream, &in);
	}
	history[0] = in.newest;
	history[1] = in.second;
	history[2] = in.third;
	return (size_t)(in.at - bytes);
}
