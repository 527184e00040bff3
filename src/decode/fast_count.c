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

/* What a loop reads and never changes. The flags are constants, so each loop is compiled apart. */
struct tables {
	struct sl_worker *worker;
	struct sl_step *steps;
	struct sl_cached_target *targets;
	size_t target_mask;
	uint32_t view;
	int32_t multiplier;
	bool with_edges, singly;
};

SL_HOT bool take_address(struct loop *loop, size_t *row, const struct tables *tables,
			 unsigned int header)
{
	uint64_t address;
	const size_t size = sl_peek_address_of(&loop->in, header, &address);
	struct sl_cached_target *target;

	if (!size)
		return false;
	target = sl_target_slot(tables->targets, tables->target_mask, tables->view, address);
	if (SL_UNLIKELY(!target->row))
		return false;
	if (tables->with_edges && *row == SL_ROW_BRANCHED)
		count_edge(tables->worker, loop->step, target);
	*row = target->row;
	loop->target = target;
	loop->step = NULL;
	sl_pass_address(&loop->in, address, size);
	return true;
}

/* The common addresses each get a copy of the look-up, as a jump to a shared one costs as much. */
SL_HOT bool take_packet(struct loop *loop, size_t *row, const struct tables *tables)
{
	const size_t header = *loop->in.at;
	size_t size;

	if (SL_LIKELY(header >= SL_ETM4_ATOM_6)) {
		if (tables->singly)
			loop->atoms = tables->worker->graph.atoms[header - SL_ETM4_ATOM_6];
		else if (!take_step(loop, row, tables->steps, header, tables->multiplier))
			return false;
		loop->in.at++;
		return true;
	}
	if (header == SL_ETM4_ADDRESS_SHORT_IS0)
		return take_address(loop, row, tables, SL_ETM4_ADDRESS_SHORT_IS0);
	if (header == SL_ETM4_ADDRESS_32_IS0)
		return take_address(loop, row, tables, SL_ETM4_ADDRESS_32_IS0);
	size = sl_peek_short_cycles(&loop->in);
	loop->in.at += size;
	return size || take_address(loop, row, tables, (unsigned int)header);
}

/* It calls nothing, unless it counts edges, so that all it needs stays in registers. */
SL_HOT void count_known(struct sl_trace_stream *stream, struct loop *shared, int64_t multiplier,
			bool with_edges, bool singly)
{
	struct sl_worker *worker = stream->worker;
	const struct tables tables = { worker,
				       worker->steps.table,
				       worker->graph.targets,
				       worker->graph.target_mask,
				       stream->view->number,
				       (int32_t)multiplier,
				       with_edges,
				       singly };
	struct loop loop = *shared;
	size_t row = *current_row(&loop);

	while ((!singly || take_singly(&loop, &row, tables.steps, tables.multiplier)) &&
	       loop.in.at < loop.in.limit && take_packet(&loop, &row, &tables))
		;
	*shared = loop;
}

__attribute__((noinline)) static void count_plainly(struct sl_trace_stream *stream,
						    struct loop *loop)
{
	count_known(stream, loop, 1, false, false);
}

static bool is_at_newest_address(const struct loop *loop)
{
	return !loop->step && loop->target->address == loop->in.newest;
}

/* Returns whether it got through all of the next @size bytes. */
static bool count_bytes(struct sl_trace_stream *stream, struct loop *loop, size_t size)
{
	const uint8_t *limit = loop->in.limit, *end = loop->in.at + size;

	loop->in.limit = end;
	count_plainly(stream, loop);
	loop->in.limit = limit;
	return loop->in.at == end;
}

/* Counts the known passages that come next, and learns one more. Returns whether it can go on. */
static bool count_passages(struct sl_trace_stream *stream, struct loop *loop)
{
	struct sl_worker *worker = stream->worker;
	const bool is_between = is_at_newest_address(loop);
	struct loop start;
	size_t size;

	if (is_between)
		loop->cost += sl_passages_count(&worker->passages, stream->view->number, &loop->in);
	if (is_between && !is_at_newest_address(loop))
		loop->target = sl_target_slot(worker->graph.targets, worker->graph.target_mask,
					      stream->view->number, loop->in.newest);
	start = *loop;
	size = sl_passage_size(loop->in);
	if (!size) {
		worker->passages.credit--;
		return loop->in.at < loop->in.limit && count_bytes(stream, loop, 1);
	}
	if (!count_bytes(stream, loop, size))
		return false;
	if (is_between)
		sl_passages_learn(&worker->passages, &worker->graph, stream->view->number, start.in,
				  &loop->in, loop->cost - start.cost);
	return true;
}

__attribute__((noinline)) static void count_packets(struct sl_trace_stream *stream,
						    struct loop *loop)
{
	const struct sl_worker *worker = stream->worker;

	if (worker->multiplier != 1 || sl_counts_edges(worker)) {
		count_known(stream, loop, worker->multiplier, sl_counts_edges(worker), false);
		return;
	}
	while (worker->passages.in_use && worker->passages.credit > 0 &&
	       count_passages(stream, loop))
		;
	count_plainly(stream, loop);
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
		count_known(stream, loop, stream->worker->multiplier,
			    sl_counts_edges(stream->worker), true);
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
	if (!sl_passages_review(&worker->passages, bytes))
		sl_worker_note(worker, SL_E_MEMORY);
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
	sl_passages_trim(&worker->passages, &worker->graph);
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
