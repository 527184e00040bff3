#include "decode/fast_loop.h"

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
