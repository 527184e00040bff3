/* The loop that gives strides: the counting loop's steps, each with the strides of its packet. */
#include "decode/fast_loop.h"

struct loop {
	struct sl_fast_reading in;
	struct sl_cached_target *target; /* Of the last address. */
	struct sl_step *step;		 /* The last since then, or NULL. */
	uint64_t cost;
	struct sl_etm4_atoms atoms; /* What is left of a packet that is taken singly. */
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

/* The header of the packet that would hold only the oldest of @atoms. */
SL_HOT uint8_t first_alone(struct sl_etm4_atoms atoms)
{
	return (uint8_t)(SL_ETM4_ATOM_1 + (atoms.bits & 1));
}

/* Where the strides go. */
struct output {
	struct sl_placed_stride *next;
	uint64_t *const *slabs;
	const struct sl_code_region *region;
	uint64_t ranges;
};

SL_HOT bool take_step(struct loop *loop, size_t *row, struct sl_step *table, size_t header,
		      struct output *out)
{
	struct sl_step *step = &table[header] + *row;

	if (SL_UNLIKELY(SL_GET(SL_COST_HEADER, step->cost) != header || !step->stride))
		return false;
	out->next->stride = sl_stride_numbered(out->slabs, step->stride);
	out->next++->region = out->region;
	*row = step->next;
	loop->cost += step->cost;
	loop->step = step;
	return true;
}

SL_HOT bool take_singly(struct loop *loop, size_t *row, struct sl_step *table, struct output *out)
{
	for (; loop->atoms.count; loop->atoms.count--, loop->atoms.bits >>= 1, out->ranges++)
		if (!take_step(loop, row, table, first_alone(loop->atoms), out))
			return false;
	return true;
}

/* Reads up to @limit, or to something new. It calls nothing, so its state stays in registers. */
SL_HOT void give_known(struct sl_trace_stream *stream, struct loop *shared, const uint8_t *limit,
		       bool singly)
{
	struct sl_worker *worker = stream->worker;
	struct sl_stride_table *strides = &worker->strides;
	const struct sl_etm4_atoms *atoms = worker->graph.atoms;
	struct sl_step *table = worker->steps.table;
	const uint32_t view = stream->view->number;
	struct loop loop = *shared;
	struct output out = { strides->pending + strides->batch.count, strides->slabs.items,
			      sl_target_code(&worker->graph, loop.target).region, 0 };
	size_t row = *current_row(&loop);

	while ((!singly || take_singly(&loop, &row, table, &out)) && loop.in.at < limit) {
		size_t header = *loop.in.at, size;
		struct sl_cached_target *target;
		uint64_t address;

		if (header >= SL_ETM4_ATOM_6) {
			if (singly)
				loop.atoms = atoms[header - SL_ETM4_ATOM_6];
			else if (take_step(&loop, &row, table, header, &out))
				out.ranges += atoms[header - SL_ETM4_ATOM_6].count;
			else
				break;
			loop.in.at++;
		} else if (SL_LIKELY(size = sl_peek_address(&loop.in, &address))) {
			target = sl_target_slot(worker->graph.targets, worker->graph.target_mask,
						view, address);
			if (SL_UNLIKELY(!target->row))
				break;
			row = target->row;
			out.region = sl_target_code(&worker->graph, target).region;
			loop.target = target;
			loop.step = NULL;
			sl_pass_address(&loop.in, address, size);
		} else if ((size = sl_peek_short_cycles(&loop.in))) {
			loop.in.at += size;
		} else {
			break;
		}
	}
	strides->batch.count = (size_t)(out.next - strides->pending);
	strides->batch.ranges += out.ranges;
	strides->batch.instructions += SL_GET(SL_COST_INSTRUCTIONS, loop.cost - shared->cost);
	*shared = loop;
}

/* Goes on for as long as the trace has only what is known. */
__attribute__((noinline)) static void give_all_known(struct sl_trace_stream *stream,
						     struct loop *loop)
{
	const struct sl_worker *worker = stream->worker;
	const size_t most_a_byte = worker->steps.singly ? SL_STRIDE_MOST_RANGES : 1;
	const uint8_t *limit;

	do {
		size_t room;

		if (worker->strides.batch.count > SL_STRIDE_BATCH / 2)
			sl_flush_ranges(stream);
		room = SL_STRIDE_BATCH - worker->strides.batch.count - loop->atoms.count;
		limit = loop->in.at +
			SL_MIN((ptrdiff_t)(room / most_a_byte), loop->in.limit - loop->in.at);
		if (worker->steps.singly)
			give_known(stream, loop, limit, true);
		else
			give_known(stream, loop, limit, false);
	} while (!loop->atoms.count && loop->in.at >= limit && loop->in.at < loop->in.limit);
}

/* Makes the last step or target point to a row that has a step for @header, with its strides. */
static bool learn(struct sl_worker *worker, struct loop *loop, uint8_t header)
{
	const uint32_t node = current_node(worker, loop);
	struct sl_step *step;
	uint32_t row;

	if (*current_row(loop) == SL_ROW_BRANCHED)
		return false;
	row = sl_steps_learn(&worker->steps, &worker->graph, node, header);
	if (!row)
		return false;
	*current_row(loop) = row;
	step = &worker->steps.table[row + header];
	if (!step->stride)
		step->stride = sl_strides_of_packet(&worker->strides, &worker->graph, node, header);
	return step->stride;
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

void sl_stride_fast(struct sl_trace_stream *stream, struct sl_fast_reading *reading)
{
	struct sl_worker *worker = stream->worker;
	struct loop loop = { .in = *reading, .target = sl_find_target(stream, stream->state.pc) };

	if (!loop.target || !current_node(worker, &loop))
		return;
	worker->steps.holds_strides = true;
	sl_steps_trim(&worker->steps, &worker->graph);
	do
		give_all_known(stream, &loop);
	while (get_past(stream, &loop));

	worker->steps.bytes += (uint64_t)(loop.in.at - reading->at);
	*reading = loop.in;
	stream->stats.account.instructions += SL_GET(SL_COST_INSTRUCTIONS, loop.cost);
	stream->stats.account.taken_branches += SL_GET(SL_COST_TAKEN, loop.cost);
	sl_stop_at(stream, sl_target_code(&worker->graph, loop.target).region,
		   current_node(worker, &loop), *current_row(&loop) == SL_ROW_BRANCHED);
	if (loop.atoms.count)
		sl_flow_apply(stream,
			      &(struct sl_packet){ .kind = SL_PACKET_ATOMS, .atoms = loop.atoms });
}
