/*
 * Timing each instruction in detail.
 *
 * Nothing here steps from cycle to cycle. Instructions pass through once, in program order, and
 * each is given three times. It is dispatched when the front end has delivered it, and the window
 * and its port's queue have room. It starts when its sources are ready and its port has served
 * those dispatched before it. It retires when it is done and all before it have retired. An
 * in-order core differs only in that nothing is dispatched until all before it have started.
 */
#include "timing/pipeline_state.h"

/* What only a picker asks about an instruction. */
struct progress {
	sl_ticks dispatched, issued, done;
	struct sl_access_marks marks; /* As of its dispatch. */
	uint64_t wait;		      /* For the memory system, in cycles. */
};

/* A block on its way through. */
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
	/* NULL but for a picked instruction, which has a copy of this code to itself. */
	struct progress *progress;
};

SL_IN_LOOP sl_ticks settle(struct walk *walk)
{
	return sl_stalls_settle(&walk->pipeline->stalls, walk->now.retired - walk->now.useful);
}

SL_IN_LOOP void stop_if_full(struct walk *walk)
{
	if (SL_UNLIKELY(walk->tally->full))
		walk->pipeline->stop = 0;
}

/* The front end */

/* Nothing more can be dispatched before @time. */
SL_IN_LOOP void starve(struct walk *walk, sl_ticks time)
{
	if (time <= walk->now.dispatched)
		return;
	/* While the window is full, the front end is not to blame. */
	walk->now.dispatched =
		sl_later(walk->now.dispatched, walk->pipeline->window[walk->now.slot]);
	settle(walk);
	walk->pipeline->stalls.front_end += sl_later(time - walk->now.dispatched, 0);
	walk->now.dispatched = sl_later(walk->now.dispatched, time);
}

SL_IN_LOOP void fetch(struct walk *walk, uint64_t address)
{
	struct sl_front_end *front = &walk->pipeline->front;
	const uint64_t cycle =
		sl_cycle_at(sl_later(front->time, walk->now.dispatched - front->lead));
	const uint64_t served = sl_core_memory_fetch(walk->pipeline->memory, address, cycle).cycle;

	stop_if_full(walk);
	if (SL_LIKELY(served == cycle))
		return;
	if (served - cycle > walk->pipeline->long_wait)
		sl_pipeline_disturb(walk->pipeline, walk->now.useful);
	front->time = sl_time_of(served);
	front->straight = 0;
	starve(walk, front->time);
}

/*
 * A fetch ends at a taken branch, and the next must wait until its target is known. A predictor
 * that does not run ahead looks only at what has been fetched, which comes in aligned groups.
 */
SL_IN_LOOP void jump(struct walk *walk, uint64_t end, uint64_t target)
{
	struct sl_front_end *front = &walk->pipeline->front;
	uint32_t *near = &front->near[end / SL_A64_SIZE & front->near_mask];
	const sl_ticks finding = *near == (uint32_t)end ? front->near_time : front->far_time;
	const sl_ticks earlier = sl_time_of((front->straight - 1) >> front->width_shift);
	const sl_ticks taken = front->runs_ahead ? sl_later(earlier + SL_TICKS_PER_CYCLE, finding)
						 : earlier + finding;

	*near = (uint32_t)end;
	front->time = sl_later(front->time + taken, walk->now.dispatched - front->lead);
	front->straight = front->runs_ahead ? 0 : target / SL_A64_SIZE % SL_BIT(front->width_shift);
	starve(walk, front->time);
}

/* Until the branch is done, the wrong path fills the window. Then the pipeline refills. */
SL_IN_LOOP void recover(struct walk *walk, const struct sl_passage *passage)
{
	struct sl_pipeline *pipeline = walk->pipeline;
	const sl_ticks found = sl_later(walk->done, walk->now.dispatched);

	settle(walk);
	sl_pipeline_mispredict(pipeline, passage);
	pipeline->stalls.wrong_path +=
		SL_MIN(found - walk->now.dispatched, pipeline->step * pipeline->shape.window);
	walk->now.dispatched = pipeline->front.time = found + pipeline->refill.lost;
	pipeline->front.straight = 0;
}

SL_IN_LOOP void branch(struct walk *walk, const struct sl_passage *passage)
{
	const uint64_t next = sl_run_after(passage->run, passage->index);
	struct sl_predictor *predictor = &walk->pipeline->predictor;

	if (SL_UNLIKELY(sl_predictor_misses(predictor, walk->block, next)))
		recover(walk, passage);
	else if (sl_block_taken(walk->block, next))
		jump(walk, sl_block_end(walk->block), next);
	sl_predictor_follow(predictor, walk->block, next);
}

/* The back end */

/* A port serves in the order of dispatch, so one that waits for its sources holds up no other. */
SL_IN_LOOP sl_ticks take_port(struct walk *walk, uint8_t port, sl_ticks busy, sl_ticks ready)
{
	sl_ticks *free = &walk->pipeline->ports[port];
	const sl_ticks turn = sl_later(*free, walk->in_order ? ready : walk->now.dispatched);

	*free = turn + busy;
	return sl_later(turn, ready);
}

SL_IN_LOOP sl_ticks sources_ready(const struct walk *walk, const struct sl_op *op,
				  const struct sl_op_cost *cost)
{
	const sl_ticks *ready = walk->pipeline->ready;
	const sl_ticks time = sl_later(sl_later(ready[op->sources[0]], ready[op->sources[1]]),
				       ready[op->sources[SL_OP_ACCUMULATOR]] - cost->grace);

	return walk->in_order ? sl_later(time, walk->now.dispatched) : time;
}

/* Gives the place of the operation that starts first to one that starts at @start. */
SL_IN_LOOP void enqueue(struct sl_issue_queue *queue, sl_ticks start)
{
	uint8_t at = (uint8_t)(queue->first++ + queue->size);

	for (; at != queue->first && queue->starts[(uint8_t)(at - 1)] > start; at--)
		queue->starts[at] = queue->starts[(uint8_t)(at - 1)];
	queue->starts[at] = start;
}

SL_IN_LOOP sl_ticks queue_has_room(const struct sl_issue_queue *queue)
{
	return queue->starts[queue->first];
}

/* Out of order, an operation waits in its port's queue. In order, it holds up all that follow. */
SL_IN_LOOP sl_ticks issue(struct walk *walk, const struct sl_op_cost *cost, sl_ticks start)
{
	struct sl_issue_queue *queue = &walk->pipeline->queues[cost->ports[0]];

	if (walk->progress)
		walk->progress->issued = start;
	if (walk->in_order) {
		walk->now.dispatched = start;
		return start & -SL_TICKS_PER_CYCLE; /* What issues in one cycle starts together. */
	}
	if (start > walk->now.dispatched && queue->size)
		enqueue(queue, start);
	return start;
}

SL_IN_LOOP void write_results(struct walk *walk, const struct sl_op *op, sl_ticks done)
{
	walk->pipeline->ready[op->results[0]] = walk->pipeline->ready[op->results[1]] = done;
}

SL_IN_LOOP void retire(struct walk *walk, const struct sl_op_cost *cost, sl_ticks done)
{
	struct sl_pipeline_times *now = &walk->now;

	walk->done = done;
	if (walk->progress)
		walk->progress->done = done;
	now->dispatched += cost->step;
	now->useful += cost->step;
	now->retired = sl_later(now->retired + cost->step, done);
	walk->pipeline->window[now->slot] = now->retired;
	now->slot = (now->slot ? now->slot : walk->pipeline->shape.window) - 1;
}

/* The start of an instruction that may have two ports, and may work through a list of vectors. */
SL_IN_LOOP sl_ticks start_compound(struct walk *walk, const struct sl_op *op,
				   const struct sl_op_cost *cost, sl_ticks ready)
{
	if (SL_UNLIKELY(op->traits & SL_OP_READS_LIST))
		for (unsigned int i = 1; i < op->count; i++)
			ready = sl_later(ready,
					 walk->pipeline->ready[sl_op_listed(op->sources[1], i)]);
	if (cost->busy[1])
		ready = take_port(walk, cost->ports[1], (sl_ticks)cost->busy[1] * op->count, ready);
	ready = take_port(walk, cost->ports[0], (sl_ticks)cost->busy[0] * op->count, ready);
	return issue(walk, cost, ready) + (sl_ticks)cost->busy[0] * (op->count - 1);
}

/* Loads and stores */

/* The next access of @op, or NULL. One that no instruction before it took is taken here. */
SL_IN_LOOP const struct sl_access *next_access(struct walk *walk, const struct sl_op *op)
{
	const struct sl_access *access = walk->access;

	if (access == walk->last_access ||
	    (int64_t)(int32_t)(access->position - walk->position) * (UINT16_MAX + 1) +
			    access->index >
		    op - walk->ops)
		return NULL;
	return walk->access++;
}

SL_IN_LOOP uint64_t address_of(const struct walk *walk, const struct sl_op *op)
{
	return sl_block_address(walk->block, (unsigned int)(op - walk->ops));
}

SL_IN_LOOP struct sl_recent_store *recent_store(const struct walk *walk, uint64_t address)
{
	return &walk->pipeline
			->stores[(uint32_t)address * 0x9e3779b1U >> (32 - SL_RECENT_STORE_BITS)];
}

SL_IN_LOOP sl_ticks start_access(struct walk *walk, const struct sl_op *op,
				 const struct sl_op_cost *cost, sl_ticks ready)
{
	struct sl_pipeline *pipeline = walk->pipeline;
	const sl_ticks address =
		pipeline->ready[op->sources[0]] + sl_time_of(pipeline->shape.address_lead);
	const sl_ticks index =
		cost->path == SL_COST_LOAD
			? pipeline->ready[op->sources[1]] + sl_time_of(pipeline->shape.address_lead)
			: 0;
	const sl_ticks start = start_compound(
		walk, op, cost,
		sl_later(sl_later(address, index), sl_later(ready, pipeline->fence)));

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
SL_IN_LOOP void retire_access(struct walk *walk, const struct sl_op_cost *cost, sl_ticks done,
			      uint64_t wait)
{
	stop_if_full(walk);
	if (walk->progress)
		walk->progress->wait = wait;
	if (SL_LIKELY(wait <= walk->pipeline->long_wait)) {
		retire(walk, cost, done);
		return;
	}
	sl_pipeline_disturb(walk->pipeline, walk->now.useful);
	settle(walk);
	retire(walk, cost, done);
	walk->pipeline->stalls.memory += settle(walk);
}

/* A load of what was just stored waits for the store's data, and not for its line. */
SL_IN_LOOP void load(struct walk *walk, const struct sl_op *op, const struct sl_op_cost *cost,
		     sl_ticks start)
{
	const uint64_t cycle = sl_cycle_at(start);
	uint64_t last = cycle;

	for (const struct sl_access *access; (access = next_access(walk, op));) {
		const struct sl_recent_store *store = recent_store(walk, access->address);
		const bool forwards = store->address == access->address;
		const struct sl_served served = sl_core_memory_load(walk->pipeline->memory, access,
								    address_of(walk, op), cycle);

		start = sl_later(start, forwards ? store->ready : 0);
		if (SL_UNLIKELY(served.cycle > last) && !(forwards && served.level == SL_MEMORY_L1))
			last = served.cycle;
	}
	if (walk->progress) /* A store's data is waited for like any other source. */
		walk->progress->issued = start;
	start = sl_later(start, sl_time_of(last)) + cost->latency;
	write_results(walk, op, start);
	if (SL_UNLIKELY(op->traits & SL_OP_WRITES_LIST))
		for (unsigned int i = 1; i < op->count; i++)
			walk->pipeline->ready[sl_op_listed(op->results[0], i)] = start;
	retire_access(walk, cost, start, last - cycle);
}

/* A store goes to the cache as it retires, and holds up the rest only if it finds no buffer. */
SL_IN_LOOP void store(struct walk *walk, const struct sl_op *op, const struct sl_op_cost *cost,
		      sl_ticks start)
{
	const uint64_t cycle = sl_cycle_at(sl_later(start, walk->now.retired));
	uint64_t last = cycle;

	for (const struct sl_access *access; (access = next_access(walk, op));) {
		for (uint64_t at = access->address; at - access->address < access->size; at += 8)
			*recent_store(walk, at) =
				(struct sl_recent_store){ at, start + cost->latency };
		last = sl_core_memory_store(walk->pipeline->memory, access, address_of(walk, op),
					    last)
			       .cycle;
	}
	retire_access(walk, cost, sl_later(start, sl_time_of(last)), last - cycle);
	/* Its own latency leaves out the wait for those before it to retire. */
	if (walk->progress)
		walk->progress->done = start + cost->latency + sl_time_of(last - cycle);
}

/* No later access passes an atomic. */
SL_IN_LOOP void access_otherwise(struct walk *walk, const struct sl_op *op,
				 const struct sl_op_cost *cost, sl_ticks start)
{
	uint64_t wait = 0;

	if (cost->kind == SL_OP_ZERO_LINE || cost->kind == SL_OP_BULK)
		start = sl_later(start, walk->now.retired);
	for (const struct sl_access *access; (access = next_access(walk, op));) {
		const uint64_t cycle = sl_cycle_at(start);
		const uint64_t served = sl_pipeline_serve(walk->pipeline, cost->kind, access,
							  address_of(walk, op), cycle);

		wait += served - cycle;
		start = sl_later(start, sl_time_of(served));
	}
	write_results(walk, op, start + cost->latency);
	if (cost->kind == SL_OP_ATOMIC)
		walk->pipeline->fence = start + cost->latency;
	retire_access(walk, cost, start + cost->latency, wait);
}

/* Instructions, blocks and runs */

SL_IN_LOOP void execute(struct walk *walk, const struct sl_op *op)
{
	struct sl_pipeline *pipeline = walk->pipeline;
	const struct sl_op_cost *cost = &pipeline->costs[op->form];
	sl_ticks time;

	walk->now.dispatched = sl_later(walk->now.dispatched, pipeline->window[walk->now.slot]);
	if (!walk->in_order)
		walk->now.dispatched = sl_later(walk->now.dispatched,
						queue_has_room(&pipeline->queues[cost->ports[0]]));
	if (walk->progress)
		*walk->progress =
			(struct progress){ walk->now.dispatched,
					   .marks = sl_core_memory_mark(pipeline->memory) };
	time = sources_ready(walk, op, cost);
	if (SL_LIKELY(cost->path == SL_COST_PLAIN)) {
		time = issue(walk, cost, take_port(walk, cost->ports[0], cost->busy[0], time)) +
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
			sl_later(walk->now.dispatched, walk->now.retired) + cost->latency;
		if (cost->path == SL_COST_SERIALIZE)
			walk->now.dispatched = time;
	}
	write_results(walk, op, time);
	retire(walk, cost, time);
}

/* Takes the block's instructions from @at up to @to, or until it is time to stop. Returns where. */
SL_IN_LOOP unsigned int execute_block(struct walk *walk, unsigned int at, unsigned int to)
{
	const uint64_t line_mask = walk->pipeline->memory->l1i.line_mask;
	const struct sl_op *op = walk->ops + at, *const end = walk->ops + to;

	do {
		const uint64_t address = address_of(walk, op);
		const struct sl_op *const first = op, *const last =
							      op +
							      SL_MIN((size_t)(end - op),
								     (~address & line_mask) /
										     SL_A64_SIZE +
									     1);

		fetch(walk, address);
		do {
			execute(walk, op++);
			walk->pipeline->averages.retired[op - walk->ops] = walk->now.retired;
		} while (op < last && SL_LIKELY(walk->now.retired < walk->pipeline->stop));
		walk->pipeline->front.straight += (size_t)(op - first);
	} while (op < end && walk->now.retired < walk->pipeline->stop);
	return (unsigned int)(op - walk->ops);
}

/* This is compiled once for each order of issue, and once for picked instructions. */
SL_IN_LOOP void take_block(struct sl_pipeline *pipeline, struct sl_passage *passage, bool in_order,
			   struct progress *progress)
{
	const struct sl_run *run = passage->run;
	const uint32_t id = run->path[passage->index];
	struct walk walk = {
		.pipeline = pipeline,
		.now = pipeline->times,
		.tally = passage->tally,
		.access = passage->access,
		.last_access = passage->last_access,
		.block = &run->blocks[id],
		.ops = run->ops[id],
		.position = run->position + (uint32_t)passage->index,
		.in_order = in_order,
		.progress = progress,
	};

	passage->at = execute_block(&walk, passage->at, sl_run_to(run, passage->index));
	passage->access = walk.access;
	if (passage->at == walk.block->length)
		branch(&walk, passage);
	pipeline->times = walk.now;
	if (passage->at == walk.block->length)
		sl_averages_learn(pipeline, walk.block, id, walk.ops);
}

void sl_detail_advance(struct sl_pipeline *pipeline, struct sl_passage *passage)
{
	const struct sl_run *run = passage->run;

	do {
		if (!passage->at &&
		    !sl_averages_begin(pipeline, &run->blocks[run->path[passage->index]]))
			return;
		if (pipeline->shape.in_order)
			take_block(pipeline, passage, true, NULL);
		else
			take_block(pipeline, passage, false, NULL);
		sl_passage_move_on(pipeline, passage);
	} while (passage->index < run->count && !sl_passage_must_stop(pipeline, passage));
}

static uint64_t cycles_between(sl_ticks from, sl_ticks to)
{
	return sl_cycle_at(sl_later(from, to)) - sl_cycle_at(from);
}

void sl_detail_follow(struct sl_pipeline *pipeline, struct sl_passage *passage)
{
	const struct sl_block *block = &passage->run->blocks[passage->run->path[passage->index]];
	const struct sl_access *const first = passage->access;
	struct sl_picked *picked = passage->picked;
	struct progress progress = { 0 };

	if (!passage->at)
		sl_averages_begin(pipeline, block);
	take_block(pipeline, passage, pipeline->shape.in_order, &progress);
	sl_passage_move_on(pipeline, passage);
	picked->issue_latency = cycles_between(progress.dispatched, progress.issued);
	picked->total_latency = SL_MAX(cycles_between(progress.dispatched, progress.done),
				       picked->issue_latency + 1);
	picked->has_access = passage->access != first;
	if (picked->has_access)
		picked->access = sl_core_memory_outcome(
			pipeline->memory, progress.marks, first, (size_t)(passage->access - first),
			(struct sl_access_wait){ sl_cycle_at(progress.issued), progress.wait });
}
