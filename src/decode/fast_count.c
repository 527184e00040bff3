/* The counting loop: a step for each atom packet, and a target for each address. */
#include "decode/fast_loop.h"

/* A step's hits cannot overflow in this many bytes. */
#define BYTES_BETWEEN_SPREADS SL_BIT(SL_TUNED(26, 9))
#define CACHE_LINE	      64U
#define LINES_AHEAD	      6U
#define ADDRESSES_AHEAD	      24U

struct loop {
	struct sl_fast_reading in;
	struct sl_cached_target *target; /* Of the last address. */
	struct sl_step *step;		 /* The last since then, or NULL. */
	uint64_t cost;
	struct sl_etm4_atoms atoms; /* What is left of a packet that is taken singly. */
	const uint8_t *prefetched;
};

static uint32_t current_node(const struct sl_worker *worker, const struct loop *loop)
{
	return loop->step ? worker->steps.ends[loop->step - worker->steps.table].to
			  : sl_target_code(&worker->graph, loop->target).node;
}

static uint32_t *current_row(const struct loop *loop)
{
	return loop->step ? &loop->step->next : &loop->target->row;
}

SL_HOT void count_edge(struct sl_worker *worker, const struct sl_step *step,
		       const struct sl_cached_target *target)
{
	uint64_t from = worker->steps.ends[step - worker->steps.table].to;

	sl_worker_count(worker, &worker->node_edges,
			from << 32 | sl_target_code(&worker->graph, target).node, 1);
}

SL_HOT bool take_step(struct loop *loop, size_t *row, struct sl_step *table, size_t header,
		      int32_t multiplier)
{
	struct sl_step *step = &table[header] + *row;

	if (SL_UNLIKELY(SL_GET(SL_COST_HEADER, step->cost) != header))
		return false;
	*row = step->next;
	step->hits += multiplier;
	loop->cost += step->cost;
	loop->step = step;
	return true;
}

/* The header of the packet that would hold only the oldest of @atoms. */
SL_HOT uint8_t first_alone(struct sl_etm4_atoms atoms)
{
	return (uint8_t)(SL_ETM4_ATOM_1 + (atoms.bits & 1));
}

SL_HOT bool take_singly(struct loop *loop, size_t *row, struct sl_step *table, int32_t multiplier)
{
	for (; loop->atoms.count; loop->atoms.count--, loop->atoms.bits >>= 1)
		if (!take_step(loop, row, table, first_alone(loop->atoms), multiplier))
			return false;
	return true;
}

/* The steps of the blocks that come next were laid out just after @step. */
SL_HOT void prefetch_ahead(const struct sl_step *step)
{
	for (size_t line = 0; line <= LINES_AHEAD; line++)
		__builtin_prefetch((const char *)step + line * CACHE_LINE);
}

/* It calls nothing, unless it counts edges, so that all it needs stays in registers. */
SL_HOT void count_known(struct sl_trace_stream *stream, struct loop *shared, bool with_edges,
			bool singly)
{
	struct sl_worker *worker = stream->worker;
	struct sl_step *table = worker->steps.table;
	const int32_t multiplier = (int32_t)worker->multiplier;
	const uint32_t view = stream->view->number;
	struct loop loop = *shared;
	size_t row = *current_row(&loop);

	while ((!singly || take_singly(&loop, &row, table, multiplier)) &&
	       loop.in.at < loop.in.limit) {
		size_t header = *loop.in.at, size;
		struct sl_cached_target *target;
		uint64_t address;

		if (header >= SL_ETM4_ATOM_6) {
			if (singly)
				loop.atoms = worker->setup->atoms[header - SL_ETM4_ATOM_6];
			else if (!take_step(&loop, &row, table, header, multiplier))
				break;
			loop.in.at++;
		} else if (SL_LIKELY(size = sl_peek_address(&loop.in, &address))) {
			target = sl_target_slot(worker->graph.targets, worker->graph.target_mask,
						view, address);
			if (SL_UNLIKELY(!target->row))
				break;
			if (with_edges && row == SL_ROW_BRANCHED)
				count_edge(worker, loop.step, target);
			row = target->row;
			loop.target = target;
			loop.step = NULL;
			sl_pass_address(&loop.in, address, size);
		} else if ((size = sl_peek_short_cycles(&loop.in))) {
			loop.in.at += size;
		} else {
			break;
		}
	}
	*shared = loop;
}

__attribute__((noinline)) static void count_packets(struct sl_trace_stream *stream,
						    struct loop *loop)
{
	if (sl_counts_edges(stream->worker))
		count_known(stream, loop, true, false);
	else
		count_known(stream, loop, false, false);
}

/*
 * Where atoms are taken singly the tables are too large for the caches, and each address would wait
 * for memory twice: for its target, then for its steps. Addresses can be read without following
 * the path, so this fetches both for the next few, side by side. Returns how far it looked.
 */
static const uint8_t *prefetch_targets(const struct sl_trace_stream *stream,
				       struct sl_fast_reading in)
{
	const struct sl_graph *graph = &stream->worker->graph;
	const uint32_t view = stream->view->number;
	uint64_t addresses[ADDRESSES_AHEAD], address;
	size_t count = 0, size;

	while (count < ADDRESSES_AHEAD && in.at < in.limit) {
		if (*in.at >= SL_ETM4_ATOM_6) {
			in.at++;
		} else if ((size = sl_peek_address(&in, &address))) {
			__builtin_prefetch(
				&graph->targets[sl_target_hash(graph->target_mask, view, address)]);
			addresses[count++] = address;
			sl_pass_address(&in, address, size);
		} else {
			in.at++;
			break;
		}
	}
	for (size_t i = 0; i < count; i++) {
		size_t row =
			sl_target_slot(graph->targets, graph->target_mask, view, addresses[i])->row;

		prefetch_ahead(&stream->worker->steps.table[row + SL_ETM4_ATOM_1]);
	}
	return SL_MIN(in.at, in.limit);
}

__attribute__((noinline)) static void count_atoms(struct sl_trace_stream *stream, struct loop *loop)
{
	const uint8_t *limit = loop->in.limit;

	do {
		if (loop->in.at >= loop->prefetched)
			loop->prefetched = prefetch_targets(stream, loop->in);
		loop->in.limit = loop->prefetched;
		count_known(stream, loop, sl_counts_edges(stream->worker), true);
		loop->in.limit = limit;
	} while (!loop->atoms.count && loop->in.at >= loop->prefetched && loop->in.at < limit);
}

/* Makes the last step or target point to a row that has a step for @header. */
static bool learn(struct sl_worker *worker, struct loop *loop, uint8_t header)
{
	uint32_t row;

	if (*current_row(loop) == SL_ROW_BRANCHED)
		return false;
	row = sl_steps_learn(&worker->steps, &worker->graph, current_node(worker, loop), header);
	if (row)
		*current_row(loop) = row;
	return row;
}

/* Returns whether the loop can go on from the packet at which it stopped. */
static bool get_past(struct sl_trace_stream *stream, struct loop *loop)
{
	size_t size;

	if (loop->atoms.count)
		return learn(stream->worker, loop, first_alone(loop->atoms));
	if (loop->in.at >= loop->in.limit)
		return false;
	if (*loop->in.at >= SL_ETM4_ATOM_6)
		return learn(stream->worker, loop, *loop->in.at);
	size = sl_pass_timing(stream, loop->in.at);
	loop->in.at += size;
	return size;
}

static void add_bytes(struct sl_worker *worker, uint64_t bytes)
{
	if (worker->steps.bytes % BYTES_BETWEEN_SPREADS + bytes >= BYTES_BETWEEN_SPREADS)
		sl_steps_spread(&worker->steps, &worker->graph);
	worker->steps.bytes += bytes;
}

void sl_count_fast(struct sl_trace_stream *stream, struct sl_fast_reading *reading)
{
	struct sl_worker *worker = stream->worker;
	struct loop loop = { .in = *reading,
			     .prefetched = reading->at,
			     .target = sl_find_target(stream, stream->state.pc) };

	if (!loop.target || !current_node(worker, &loop))
		return;
	sl_steps_trim(&worker->steps, &worker->graph);
	do
		(worker->steps.singly ? count_atoms : count_packets)(stream, &loop);
	while (get_past(stream, &loop));

	add_bytes(worker, (uint64_t)(loop.in.at - reading->at));
	*reading = loop.in;
	stream->stats.account.instructions += SL_GET(SL_COST_INSTRUCTIONS, loop.cost);
	stream->stats.account.taken_branches += SL_GET(SL_COST_TAKEN, loop.cost);
	sl_stop_at(stream, sl_target_code(&worker->graph, loop.target).region,
		   current_node(worker, &loop), *current_row(&loop) == SL_ROW_BRANCHED);
	if (loop.atoms.count)
		sl_flow_apply(stream,
			      &(struct sl_packet){ .kind = SL_PACKET_ATOMS, .atoms = loop.atoms });
}
