#include "timing/pipeline.h"

#include <stdlib.h>

/* The loop is compiled once for each order of issue, with all of these inside it. */
#define HOT static inline __attribute__((always_inline))

#define LINE 64 /* Of code, in bytes. */

enum sl_status sl_pipeline_new(const struct sl_core *core, struct sl_core_memory *memory,
			       struct sl_pipeline **made, struct sl_error *err)
{
	struct sl_pipeline *pipeline = *made = calloc(1, sizeof(*pipeline));
	struct sl_front_end *front;

	if (!pipeline)
		return sl_fail_memory(err);
	front = &pipeline->front;
	pipeline->memory = memory;
	pipeline->shape = core->pipeline;
	pipeline->step = sl_cost_step(core);
	pipeline->l2_latency = core->l2.latency;
	sl_costs_init(pipeline->costs, core);
	front->lead = core->fetch.queue * pipeline->step;
	front->near_time = (sl_ticks)core->fetch.near_cycles * SL_TICKS_PER_CYCLE;
	front->far_time = (sl_ticks)core->fetch.far_cycles * SL_TICKS_PER_CYCLE;
	front->near_mask = core->fetch.near_branches - 1;
	front->width_shift = (unsigned int)__builtin_ctz(core->fetch.width * SL_A64_SIZE);
	return sl_predictor_init(&pipeline->predictor, &core->predictor, err);
}

void sl_pipeline_free(struct sl_pipeline *pipeline)
{
	if (pipeline)
		sl_predictor_release(&pipeline->predictor);
	free(pipeline);
}

HOT sl_ticks later(sl_ticks a, sl_ticks b)
{
	return a > b ? a : b;
}

HOT uint64_t cycle_at(sl_ticks time)
{
	return (uint64_t)time / SL_TICKS_PER_CYCLE;
}

HOT sl_ticks time_of(uint64_t cycle)
{
	return (sl_ticks)(cycle * SL_TICKS_PER_CYCLE);
}

/* A run on its way through. */
struct walk {
	struct sl_pipeline *pipeline;
	struct sl_pipeline_times now;
	struct sl_signal_tally *tally;
	const struct sl_access *access, *last_access; /* Those still to come. */

	const struct sl_block *block;
	const struct sl_op *ops;
	uint32_t position; /* Of that block, as its accesses have it. */
	sl_ticks done;	   /* When the latest instruction was. */
	bool in_order;
};

HOT sl_ticks settle(struct walk *walk)
{
	return sl_stalls_settle(&walk->pipeline->stalls, walk->now.retired - walk->now.useful);
}

HOT void stop_if_full(struct walk *walk)
{
	if (SL_UNLIKELY(walk->tally->full))
		walk->pipeline->stop = 0;
}

/* The front end */

/* Nothing more can be dispatched before @time. */
HOT void starve(struct walk *walk, sl_ticks time)
{
	if (time <= walk->now.dispatched)
		return;
	/* While the window is full, the front end is not to blame. */
	walk->now.dispatched = later(walk->now.dispatched, walk->pipeline->window[walk->now.slot]);
	settle(walk);
	walk->pipeline->stalls.front_end += later(time - walk->now.dispatched, 0);
	walk->now.dispatched = later(walk->now.dispatched, time);
}

HOT void fetch(struct walk *walk, uint64_t address)
{
	struct sl_front_end *front = &walk->pipeline->front;
	const uint64_t cycle = cycle_at(later(front->time, walk->now.dispatched - front->lead));
	const uint64_t served = sl_core_memory_fetch(walk->pipeline->memory, address, cycle).cycle;

	stop_if_full(walk);
	if (SL_LIKELY(served == cycle))
		return;
	front->time = time_of(served);
	front->address = address;
	starve(walk, front->time);
}

/* A fetch ends at a taken branch, and the next must wait until its target is known. */
HOT void jump(struct walk *walk, uint64_t end, uint64_t target)
{
	struct sl_front_end *front = &walk->pipeline->front;
	uint32_t *near = &front->near[end / SL_A64_SIZE & front->near_mask];
	const uint64_t bytes = SL_MIN(end - front->address - 1, UINT16_MAX);
	const sl_ticks taken = later(time_of((bytes >> front->width_shift) + 1),
				     *near == (uint32_t)end ? front->near_time : front->far_time);

	*near = (uint32_t)end;
	front->time = later(front->time + taken, walk->now.dispatched - front->lead);
	front->address = target;
	starve(walk, front->time);
}

/*
 * Until the branch is done, the wrong path fills the window. Then the pipeline refills, and cores
 * differ in how their PMUs count those cycles.
 */
HOT void recover(struct walk *walk, uint64_t next)
{
	struct sl_pipeline *pipeline = walk->pipeline;
	const struct sl_core_pipeline *shape = &pipeline->shape;
	const sl_ticks found = later(walk->done, walk->now.dispatched);

	settle(walk);
	pipeline->stalls.front_end += time_of(shape->refill_front_end);
	pipeline->stalls.wrong_path +=
		SL_MIN(found - walk->now.dispatched, pipeline->step * shape->window) +
		time_of(shape->mispredict_penalty - shape->refill_front_end -
			shape->refill_back_end);
	walk->now.dispatched = pipeline->front.time = found + time_of(shape->mispredict_penalty);
	pipeline->front.address = next;
	sl_signal_tally_raise(walk->tally, SL_SIGNAL_MISPREDICT);
	stop_if_full(walk);
}

HOT void branch(struct walk *walk, uint64_t next)
{
	struct sl_predictor *predictor = &walk->pipeline->predictor;
	const uint64_t end = sl_block_end(walk->block);
	const bool missed = sl_predictor_misses(predictor, walk->block, next);

	if (sl_block_taken(walk->block, next)) {
		sl_predictor_follow(predictor, end, next);
		if (SL_LIKELY(!missed))
			jump(walk, end, next);
	}
	if (SL_UNLIKELY(missed))
		recover(walk, next);
}

/* The back end */

/* A port serves in the order of dispatch, so one that waits for its sources holds up no other. */
HOT sl_ticks take_port(struct walk *walk, uint8_t port, sl_ticks busy, sl_ticks ready)
{
	sl_ticks *free = &walk->pipeline->ports[port];
	const sl_ticks turn = later(*free, walk->in_order ? ready : walk->now.dispatched);

	*free = turn + busy;
	return later(turn, ready);
}

HOT sl_ticks sources_ready(const struct walk *walk, const struct sl_op *op,
			   const struct sl_op_cost *cost)
{
	const sl_ticks *ready = walk->pipeline->ready;
	const sl_ticks time = later(later(ready[op->sources[0]], ready[op->sources[1]]),
				    ready[op->sources[SL_OP_ACCUMULATOR]] - cost->grace);

	return walk->in_order ? later(time, walk->now.dispatched) : time;
}

/* What issues together in order starts together, at the beginning of the cycle. */
HOT sl_ticks issue(struct walk *walk, sl_ticks start)
{
	if (!walk->in_order)
		return start;
	walk->now.dispatched = start;
	return start & -SL_TICKS_PER_CYCLE;
}

HOT void write_results(struct walk *walk, const struct sl_op *op, sl_ticks done)
{
	walk->pipeline->ready[op->results[0]] = walk->pipeline->ready[op->results[1]] = done;
}

HOT void retire(struct walk *walk, const struct sl_op_cost *cost, sl_ticks done)
{
	struct sl_pipeline_times *now = &walk->now;

	walk->done = done;
	now->dispatched += cost->step;
	now->useful += cost->step;
	now->retired = later(now->retired + cost->step, done);
	walk->pipeline->window[now->slot] = now->retired;
	now->slot = (now->slot ? now->slot : walk->pipeline->shape.window) - 1;
}

/* The start of an instruction that may have two ports, and may work through a list of vectors. */
HOT sl_ticks start_compound(struct walk *walk, const struct sl_op *op,
			    const struct sl_op_cost *cost, sl_ticks ready)
{
	if (SL_UNLIKELY(op->traits & SL_OP_READS_LIST))
		for (unsigned int i = 1; i < op->count; i++)
			ready = later(ready,
				      walk->pipeline->ready[sl_op_listed(op->sources[1], i)]);
	if (cost->busy[1])
		ready = take_port(walk, cost->ports[1], (sl_ticks)cost->busy[1] * op->count, ready);
	ready = take_port(walk, cost->ports[0], (sl_ticks)cost->busy[0] * op->count, ready);
	return issue(walk, ready) + (sl_ticks)cost->busy[0] * (op->count - 1);
}

/* Loads and stores */

/* The next access of @op, or NULL. One that no instruction before it took is taken here. */
HOT const struct sl_access *next_access(struct walk *walk, const struct sl_op *op)
{
	const struct sl_access *access = walk->access;

	if (access == walk->last_access ||
	    (int64_t)(int32_t)(access->position - walk->position) * (UINT16_MAX + 1) +
			    access->index >
		    op - walk->ops)
		return NULL;
	return walk->access++;
}

HOT uint64_t address_of(const struct walk *walk, const struct sl_op *op)
{
	return sl_block_address(walk->block, (unsigned int)(op - walk->ops));
}

HOT struct sl_recent_store *recent_store(const struct walk *walk, uint64_t address)
{
	return &walk->pipeline
			->stores[(uint32_t)address * 0x9e3779b1U >> (32 - SL_RECENT_STORE_BITS)];
}

HOT sl_ticks start_access(struct walk *walk, const struct sl_op *op, const struct sl_op_cost *cost,
			  sl_ticks ready)
{
	struct sl_pipeline *pipeline = walk->pipeline;
	const sl_ticks start = start_compound(walk, op, cost, later(ready, pipeline->fence));

	if (op->traits & SL_OP_UPDATES_BASE) {
		const struct sl_op_cost *update = &pipeline->costs[SL_OP_WRITEBACK];
		sl_ticks *base = &pipeline->ready[op->sources[0]];

		*base = take_port(walk, update->ports[0], update->busy[0],
				  walk->in_order ? start : *base) +
			update->latency;
	}
	return start;
}

/* Retires an access that the memory system held up for @wait cycles. */
HOT void retire_access(struct walk *walk, const struct sl_op_cost *cost, sl_ticks done,
		       uint64_t wait)
{
	stop_if_full(walk);
	if (SL_LIKELY(wait <= walk->pipeline->l2_latency)) {
		retire(walk, cost, done);
		return;
	}
	settle(walk);
	retire(walk, cost, done);
	walk->pipeline->stalls.memory += settle(walk);
}

/* A load of what was just stored waits for the store's data, and not for its line. */
HOT void load(struct walk *walk, const struct sl_op *op, const struct sl_op_cost *cost,
	      sl_ticks start)
{
	const uint64_t cycle = cycle_at(start);
	uint64_t last = cycle;

	for (const struct sl_access *access; (access = next_access(walk, op));) {
		const struct sl_recent_store *store = recent_store(walk, access->address);
		const bool forwards = store->address == access->address;
		const struct sl_served served = sl_core_memory_load(walk->pipeline->memory, access,
								    address_of(walk, op), cycle);

		start = later(start, forwards ? store->ready : 0);
		if (SL_UNLIKELY(served.cycle > last) && !(forwards && served.level == SL_MEMORY_L1))
			last = served.cycle;
	}
	start = later(start, time_of(last)) + cost->latency;
	write_results(walk, op, start);
	if (SL_UNLIKELY(op->traits & SL_OP_WRITES_LIST))
		for (unsigned int i = 1; i < op->count; i++)
			walk->pipeline->ready[sl_op_listed(op->results[0], i)] = start;
	retire_access(walk, cost, start, last - cycle);
}

/* A store goes to the cache as it retires, and holds up the rest only if it finds no buffer. */
HOT void store(struct walk *walk, const struct sl_op *op, const struct sl_op_cost *cost,
	       sl_ticks start)
{
	const uint64_t cycle = cycle_at(later(start, walk->now.retired));
	uint64_t last = cycle;

	for (const struct sl_access *access; (access = next_access(walk, op));) {
		for (uint64_t at = access->address; at - access->address < access->size; at += 8)
			*recent_store(walk, at) =
				(struct sl_recent_store){ at, start + cost->latency };
		last = sl_core_memory_store(walk->pipeline->memory, access, address_of(walk, op),
					    last)
			       .cycle;
	}
	retire_access(walk, cost, later(start, time_of(last)), last - cycle);
}

static uint64_t serve(struct sl_core_memory *memory, enum sl_op_kind kind,
		      const struct sl_access *access, uint64_t pc, uint64_t cycle)
{
	switch (kind) {
	case SL_OP_ATOMIC:
		return sl_core_memory_update(memory, access, pc, cycle).cycle;
	case SL_OP_ZERO_LINE:
		return sl_core_memory_zero(memory, access, cycle).cycle;
	case SL_OP_PREFETCH:
		return sl_core_memory_prefetch(memory, access, cycle).cycle;
	default:
		if (access->is_store)
			return sl_core_memory_store(memory, access, pc, cycle).cycle;
		return sl_core_memory_load(memory, access, pc, cycle).cycle;
	}
}

/* A bulk copy holds its port anew for each 16 bytes. No later access passes an atomic. */
HOT void access_otherwise(struct walk *walk, const struct sl_op *op, const struct sl_op_cost *cost,
			  sl_ticks start)
{
	uint64_t wait = 0;

	if (cost->kind == SL_OP_ZERO_LINE || cost->kind == SL_OP_BULK)
		start = later(start, walk->now.retired);
	for (const struct sl_access *access; (access = next_access(walk, op));) {
		const uint64_t cycle = cycle_at(start);
		const uint64_t served = serve(walk->pipeline->memory, cost->kind, access,
					      address_of(walk, op), cycle);

		wait += served - cycle;
		start = later(start, time_of(served));
		if (cost->kind == SL_OP_BULK)
			start += cost->busy[0] * access->size / 16;
	}
	write_results(walk, op, start + cost->latency);
	if (cost->kind == SL_OP_ATOMIC)
		walk->pipeline->fence = start + cost->latency;
	retire_access(walk, cost, start + cost->latency, wait);
}

/* Instructions, blocks and runs */

HOT void execute(struct walk *walk, const struct sl_op *op)
{
	struct sl_pipeline *pipeline = walk->pipeline;
	const struct sl_op_cost *cost = &pipeline->costs[op->form];
	sl_ticks time;

	walk->now.dispatched = later(walk->now.dispatched, pipeline->window[walk->now.slot]);
	time = sources_ready(walk, op, cost);
	if (SL_LIKELY(cost->path == SL_COST_PLAIN)) {
		time = issue(walk, take_port(walk, cost->ports[0], cost->busy[0], time)) +
		       cost->latency;
	} else if (cost->path <= SL_COST_OTHER_ACCESS) {
		time = start_access(walk, op, cost, time);
		if (cost->path == SL_COST_LOAD)
			load(walk, op, cost, time);
		else if (SL_LIKELY(cost->path == SL_COST_STORE))
			store(walk, op, cost, time);
		else
			access_otherwise(walk, op, cost, time);
		return;
	} else if (SL_LIKELY(cost->path == SL_COST_COMPOUND)) {
		time = start_compound(walk, op, cost, time) + cost->latency;
	} else {
		time = pipeline->fence =
			later(walk->now.dispatched, walk->now.retired) + cost->latency;
		if (cost->path == SL_COST_SERIALIZE)
			walk->now.dispatched = time;
	}
	write_results(walk, op, time);
	retire(walk, cost, time);
}

/* Takes the block's instructions from @at up to @to, or until it is time to stop. Returns where. */
HOT unsigned int execute_block(struct walk *walk, unsigned int at, unsigned int to, uint64_t next)
{
	const struct sl_op *op = walk->ops + at, *const end = walk->ops + to;

	do {
		const uint64_t address = address_of(walk, op);
		const struct sl_op *const last =
			op + SL_MIN((size_t)(end - op), (LINE - address % LINE) / SL_A64_SIZE);

		fetch(walk, address);
		do
			execute(walk, op++);
		while (op < last && SL_LIKELY(walk->now.retired < walk->pipeline->stop));
	} while (op < end && walk->now.retired < walk->pipeline->stop);

	at = (unsigned int)(op - walk->ops);
	if (at == walk->block->length && walk->block->class & SL_A64_BRANCH)
		branch(walk, next);
	return at;
}

/* A place in a run: before instruction .at of the block at .index of its path. */
struct place {
	size_t index;
	unsigned int at;
	const struct sl_access *access;
};

/* Goes on to the end of the run or the time to stop, and leaves @place in the last block it took.
 */
HOT void advance(struct sl_pipeline *pipeline, const struct sl_run *run, struct place *place,
		 struct sl_signal_tally *tally, uint64_t first_cycle, uint32_t *elapsed,
		 bool in_order)
{
	struct walk walk = {
		.pipeline = pipeline,
		.now = pipeline->progress,
		.tally = tally,
		.access = place->access,
		.last_access =
			run->access_count ? run->accesses + run->access_count : run->accesses,
		.in_order = in_order,
	};
	size_t index = place->index;
	unsigned int at = place->at;

	for (;; index++, at = 0) {
		walk.block = &run->blocks[run->path[index]];
		walk.ops = run->ops[run->path[index]];
		walk.position = run->position + (uint32_t)index;
		at = execute_block(&walk, at, sl_run_to(run, index), sl_run_after(run, index));
		elapsed[index + 1] = (uint32_t)(cycle_at(walk.now.retired) - first_cycle);
		if (index + 1 == run->count || walk.now.retired >= pipeline->stop)
			break;
	}
	pipeline->progress = walk.now;
	*place = (struct place){ index, at, walk.access };
}

static void total_stalls(struct sl_pipeline *pipeline, uint64_t totals[SL_SIGNALS])
{
	const struct sl_pipeline_times *now = &pipeline->progress;

	sl_stalls_settle(&pipeline->stalls, now->retired - now->useful);
	sl_stalls_total(&pipeline->stalls, now->useful, (uint64_t)(now->useful / pipeline->step),
			pipeline->shape.slots, totals);
}

/* Brings the tally up to date, given the totals @before the run. */
static void count_stalls(struct sl_pipeline *pipeline, const uint64_t before[SL_SIGNALS],
			 struct sl_signal_tally *tally)
{
	total_stalls(pipeline, tally->counts);
	SL_BITS_EACH(signal, SL_SIGNALS_OF_STALLS)
		tally->counts[signal] -= before[signal];
	tally->full |= sl_stalls_time_left(tally, pipeline->shape.slots) < 0;
}

/* Stalls are not counted as they happen. The walk pauses whenever one may have reached its limit.
 */
void sl_pipeline_run(struct sl_pipeline *pipeline, struct sl_run *run, uint32_t cycles,
		     struct sl_signal_tally *tally, uint32_t *elapsed)
{
	const uint64_t first_cycle = sl_pipeline_cycle(pipeline);
	const sl_ticks end = time_of(first_cycle + cycles);
	const bool counts_stalls = (tally->wanted | tally->limited) & SL_SIGNALS_OF_STALLS;
	struct place place = { 0, run->from, run->accesses };
	uint64_t before[SL_SIGNALS];

	if (counts_stalls)
		total_stalls(pipeline, before);
	elapsed[0] = 0;
	for (;;) {
		const sl_ticks pause = pipeline->progress.retired +
				       sl_stalls_time_left(tally, pipeline->shape.slots);

		pipeline->stop = SL_MIN(end, pause);
		if (pipeline->shape.in_order)
			advance(pipeline, run, &place, tally, first_cycle, elapsed, true);
		else
			advance(pipeline, run, &place, tally, first_cycle, elapsed, false);
		if (counts_stalls)
			count_stalls(pipeline, before, tally);
		if (place.index + 1 == run->count && place.at == run->to)
			return;
		if (tally->full || pipeline->progress.retired >= end)
			break;
		if (place.at == sl_run_to(run, place.index))
			place = (struct place){ place.index + 1, 0, place.access };
	}
	sl_run_cut(run, place.index + 1, place.at);
}
