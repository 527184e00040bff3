/* The ordered loop: a range for each atom, along the links of the graph. */
#include "decode/fast_loop.h"

struct loop {
	struct sl_fast_reading in;
	struct sl_code_ref code; /* The block that runs next... */
	bool branched;		 /* ...or that has just taken its indirect branch. */
	uint64_t instructions, taken;
};

/* Adds a range for each atom. Returns false, and adds none, if the graph does not lead on. */
SL_HOT bool walk_atoms(struct sl_worker *worker, struct loop *loop)
{
	struct sl_etm4_atoms atoms = worker->graph.atoms[*loop->in.at - SL_ETM4_ATOM_6];
	struct sl_range *range = worker->ranges + worker->range_count, *end = range + atoms.count;
	const struct sl_code_region *region = loop->code.region;
	uint64_t instructions = 0, taken = 0, base = region->address;
	uint32_t at = loop->code.node;

	for (; range < end; atoms.bits >>= 1) {
		const struct sl_node *node = &worker->graph.nodes.items[at];
		bool takes = atoms.bits & !!(node->ending & SL_A64_BRANCH);
		uint32_t next = node->next[atoms.bits & 1];

		*range++ = (struct sl_range){
			base + node->start, region,	  node->length * SL_A64_SIZE,
			node->length,	    node->ending, takes,
			SL_SET_A64
		};
		instructions += node->length;
		taken += takes;
		if (next) {
			at = next;
		} else if (range == end && takes && node->ending & SL_A64_INDIRECT) {
			loop->branched = true;
		} else {
			at = sl_graph_follow(&worker->graph, at, atoms.bits & 1);
			if (!at)
				return false;
		}
	}
	worker->range_count += atoms.count;
	loop->instructions += instructions;
	loop->taken += taken;
	loop->code.node = at;
	loop->in.at++;
	return true;
}

SL_HOT bool take_other(struct sl_trace_stream *stream, struct loop *loop, bool wants_cycles)
{
	const struct sl_graph *graph = &stream->worker->graph;
	const struct sl_cached_target *target;
	uint64_t address;
	size_t size = sl_peek_address(&loop->in, &address);

	if (SL_UNLIKELY(!size)) {
		size = wants_cycles ? 0 : sl_peek_short_cycles(&loop->in);
		size = size ? size : sl_pass_timing(stream, loop->in.at);
		loop->in.at += size;
		return size;
	}
	target = sl_target_slot(graph->targets, graph->target_mask, stream->view->number, address);
	if (SL_UNLIKELY(!target->view || !sl_target_code(graph, target).node))
		return false;
	loop->code = sl_target_code(graph, target);
	loop->branched = false;
	sl_pass_address(&loop->in, address, size);
	return true;
}

void sl_walk_fast(struct sl_trace_stream *stream, struct sl_fast_reading *reading)
{
	struct sl_worker *worker = stream->worker;
	struct loop loop = { .in = *reading, .code = sl_find_code(stream, stream->state.pc) };
	bool wants_cycles = sl_is_wanted(stream, SL_TRACE_CYCLES);

	if (!loop.code.node)
		return;
	while (loop.in.at < loop.in.limit) {
		if (*loop.in.at < SL_ETM4_ATOM_6) {
			if (!take_other(stream, &loop, wants_cycles))
				break;
			continue;
		}
		if (worker->range_count + SL_ETM4_ATOM_6_MOST >= SL_RANGE_BATCH)
			sl_flush_ranges(stream);
		if (loop.branched || !walk_atoms(worker, &loop))
			break;
	}
	*reading = loop.in;
	stream->stats.account.instructions += loop.instructions;
	stream->stats.account.taken_branches += loop.taken;
	sl_stop_at(stream, loop.code.region, loop.code.node, loop.branched);
}
