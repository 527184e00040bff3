/*
 * The hot loops. Nearly all trace is atoms, plain addresses and timing, in code that has been seen
 * before. At anything else a loop stops, with that packet untouched, for the careful path.
 */
#include "decode/stream.h"

#define INLINE static inline __attribute__((always_inline))

/* The loops read a packet without checking its size, so they stop this far from the end. */
#define MARGIN 16
/* A step's hits cannot overflow in this many bytes. */
#define BYTES_BETWEEN_SPREADS SL_BIT(30)

/* What a loop keeps in registers. */
struct loop {
	const uint8_t *at, *limit;
	uint64_t history[SL_ETM4_HISTORY];
	uint32_t state; /* As in steps.h. */
	const struct sl_code_region *region;
	uint64_t instructions, taken;
};

/* Returns the size of the plain A64 address packet at loop->at, or 0 if it is something else. */
INLINE size_t peek_address(const struct loop *loop, uint64_t *address)
{
	unsigned int header = loop->at[0];
	uint64_t payload = sl_load64(loop->at + 1), newest = loop->history[0];

	if (header == SL_ETM4_ADDRESS_SHORT_IS0) {
		uint64_t low = (payload & 0x7f) << 2 | (payload & 0xff00) << 1;

		if (payload & SL_ETM4_VAR_MORE) {
			*address = sl_replace_low_bits(newest, low, 17);
			return 3;
		}
		*address = sl_replace_low_bits(newest, low, 9);
		return 2;
	}
	if (header == SL_ETM4_ADDRESS_32_IS0) {
		*address = sl_replace_low_bits(newest, sl_unpack_address(payload), 32);
		return 5;
	}
	if (header - SL_ETM4_ADDRESS_MATCH < SL_ETM4_HISTORY) {
		*address = header & 2 ? loop->history[2] : header & 1 ? loop->history[1] : newest;
		return 1;
	}
	*address = sl_unpack_address(payload);
	return header == SL_ETM4_ADDRESS_64_IS0 ? 9 : 0;
}

INLINE void pass_address(struct loop *loop, uint64_t address, size_t size)
{
	loop->history[2] = loop->history[1];
	loop->history[1] = loop->history[0];
	loop->history[0] = address;
	loop->at += size;
}

/* The size of the timing packet at @at if nobody needs more than its value, or else 0. */
static size_t pass_timing(struct sl_trace_stream *stream, const uint8_t *at)
{
	struct sl_stream_state *state = &stream->state;
	struct sl_parser parser = state->parser;
	struct sl_packet packet;

	sl_packet_parse(&stream->setup->dialect, &parser, at, MARGIN, &packet);
	if (packet.kind == SL_PACKET_CYCLES)
		return sl_is_wanted(stream, SL_TRACE_CYCLES) ? 0 : packet.size;
	if (packet.kind != SL_PACKET_TIMESTAMP || sl_is_wanted(stream, SL_TRACE_TIMESTAMP) ||
	    packet.value < state->space.from || packet.value > state->space.until)
		return 0;
	state->parser.time = state->context.time = packet.value;
	return packet.size;
}

/* Takes a packet that is not atoms. Returns false, and does nothing, if it is not a common one. */
INLINE bool take_other(struct sl_trace_stream *stream, struct loop *loop, bool count_edges)
{
	struct sl_worker *worker = stream->worker;
	const struct sl_graph *graph = &worker->graph;
	uint64_t address;
	size_t size = peek_address(loop, &address), slot;
	uint32_t node;

	if (SL_UNLIKELY(!size)) {
		size = loop->at[0] < SL_ETM4_DATA_SYNC ? pass_timing(stream, loop->at) : 0;
		loop->at += size;
		return size;
	}
	slot = sl_landing_slot(graph->landings, graph->landing_mask, stream->view->number, address);
	node = graph->landings[slot].node;
	if (SL_UNLIKELY(!node))
		return false;
	if (count_edges && loop->state & SL_STATE_BRANCHED)
		sl_tally(worker, &worker->node_edges,
			 (uint64_t)sl_state_node(loop->state) << 32 | node, 1);
	loop->state = sl_state_of(node);
	loop->region = graph->landing_regions[slot];
	pass_address(loop, address, size);
	return true;
}

INLINE void count_known(struct sl_trace_stream *stream, struct loop *shared, bool count_edges)
{
	struct sl_step *table = stream->worker->steps.table;
	size_t mask = stream->worker->steps.mask;
	int32_t weight = (int32_t)stream->worker->weight;
	struct loop loop = *shared;

	while (loop.at < loop.limit) {
		struct sl_step *step;

		if (*loop.at < SL_ETM4_ATOM_6) {
			if (!take_other(stream, &loop, count_edges))
				break;
			continue;
		}
		step = sl_step_slot(table, mask, loop.state + *loop.at);
		if (SL_UNLIKELY(!step->key))
			break;
		step->hits += weight;
		loop.instructions += step->instructions;
		loop.taken += step->taken;
		loop.state = step->next;
		loop.at++;
	}
	*shared = loop;
}

static void count(struct sl_trace_stream *stream, struct loop *loop)
{
	struct sl_worker *worker = stream->worker;
	const uint8_t *start = loop->at;

	if (worker->steps.bytes > BYTES_BETWEEN_SPREADS)
		sl_steps_spread(&worker->steps, &worker->graph);
	do {
		if (worker->setup->options.count_edges)
			count_known(stream, loop, true);
		else
			count_known(stream, loop, false);
	} while (loop->at < loop->limit && *loop->at >= SL_ETM4_ATOM_6 &&
		 sl_steps_learn(&worker->steps, &worker->graph, loop->state, *loop->at));
	worker->steps.bytes += (uint64_t)(loop->at - start);
}

/* Adds a range for each atom. Returns false, and adds none, if the graph lacks a link. */
INLINE bool walk_atoms(struct sl_worker *worker, struct loop *loop)
{
	struct sl_etm4_atoms atoms = sl_etm4_atoms(*loop->at);
	struct sl_range *range = worker->ranges + worker->range_count;
	uint32_t at = sl_state_node(loop->state), state = 0;
	uint64_t instructions = 0, taken = 0;

	for (unsigned int left = atoms.count; left; left--, atoms.bits >>= 1) {
		const struct sl_node *node = &worker->graph.nodes.items[at];
		bool takes = atoms.bits & !!(node->ending & SL_A64_BRANCH);
		uint32_t next = node->next[atoms.bits & 1];

		*range++ = (struct sl_range){ loop->region->address + node->start,
					      loop->region,
					      node->length * SL_A64_SIZE,
					      node->length,
					      node->ending,
					      takes };
		instructions += node->length;
		taken += takes;
		if (!next && left == 1 && takes && node->ending & SL_A64_INDIRECT) {
			state = sl_state_of(at) | SL_STATE_BRANCHED;
			break;
		}
		at = next ? next : sl_graph_follow(&worker->graph, at, atoms.bits & 1);
		if (!at)
			return false;
		state = sl_state_of(at);
	}
	worker->range_count += atoms.count;
	loop->instructions += instructions;
	loop->taken += taken;
	loop->state = state;
	loop->at++;
	return true;
}

static void walk(struct sl_trace_stream *stream, struct loop *shared)
{
	struct sl_worker *worker = stream->worker;
	struct loop loop = *shared;

	while (loop.at < loop.limit) {
		if (*loop.at < SL_ETM4_ATOM_6) {
			if (!take_other(stream, &loop, false))
				break;
			continue;
		}
		if (worker->range_count + SL_ETM4_ATOM_6_MOST >= SL_RANGE_BATCH)
			sl_flush_ranges(stream);
		if (loop.state & SL_STATE_BRANCHED || !walk_atoms(worker, &loop))
			break;
	}
	*shared = loop;
}

/* Passes over trace that stays in the same image that cannot be read, as all of a kernel's may. */
static void pass_missing(struct sl_trace_stream *stream, struct loop *loop)
{
	while (loop->at < loop->limit) {
		uint64_t address;
		struct sl_spot spot;
		size_t size;

		if (*loop->at >= SL_ETM4_ATOM_6) {
			loop->at++;
			continue;
		}
		size = peek_address(loop, &address);
		if (!size || loop->at[size] < SL_ETM4_ATOM_6)
			return;
		spot = sl_find_spot(stream, address);
		if (spot.node ||
		    (spot.region ? spot.region->image : NULL) != stream->state.missing_image)
			return;
		pass_address(loop, address, size);
	}
}

static bool is_plain(const struct sl_trace_stream *stream)
{
	const struct sl_stream_state *state = &stream->state;
	const struct sl_dialect *dialect = &stream->setup->dialect;

	return state->has_context && !state->narrow && !state->waiting.kind &&
	       !state->handler_due && !dialect->speculation && !dialect->return_stack;
}

static void leave(struct sl_trace_stream *stream, const struct loop *loop)
{
	const struct sl_worker *worker = stream->worker;
	const struct sl_node *node = &worker->graph.nodes.items[sl_state_node(loop->state)];
	struct sl_stream_state *state = &stream->state;

	stream->ledger.account.instructions += loop->instructions;
	stream->ledger.account.taken_branches += loop->taken;
	state->pc = loop->region->address + node->start;
	if (!(loop->state & SL_STATE_BRANCHED))
		return;
	state->position = SL_AFTER_INDIRECT;
	state->pc = 0;
	if (worker->setup->options.count_edges && worker->setup->mode == SL_DECODE_COUNTS)
		state->branch = sl_node_branch(node);
}

static void follow_code(struct sl_trace_stream *stream, struct loop *loop)
{
	struct sl_spot spot = sl_find_spot(stream, stream->state.pc);

	if (!spot.node)
		return;
	loop->state = sl_state_of(spot.node);
	loop->region = spot.region;
	if (stream->worker->setup->mode == SL_DECODE_COUNTS)
		count(stream, loop);
	else
		walk(stream, loop);
	leave(stream, loop);
}

size_t sl_decode_fast(struct sl_trace_stream *stream, const uint8_t *bytes, size_t size)
{
	struct sl_stream_state *state = &stream->state;
	struct loop loop = { .at = bytes };

	if (size <= MARGIN || !is_plain(stream))
		return 0;
	loop.limit = bytes + size - MARGIN;
	memcpy(loop.history, state->parser.history, sizeof(loop.history));
	if (state->position == SL_AT_PC && !state->in_missing_code)
		follow_code(stream, &loop);
	else if (state->position == SL_NOWHERE && state->in_missing_code)
		pass_missing(stream, &loop);
	memcpy(state->parser.history, loop.history, sizeof(loop.history));
	return (size_t)(loop.at - bytes);
}
