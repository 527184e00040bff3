/*
 * Charging a block what it has taken on average.
 *
 * An average leaves out what is rare and costly, as that is charged where it really happens: the
 * refill after a misprediction, and any long wait for memory. So it varies little, and a few
 * observations are enough.
 */
#include "timing/pipeline_state.h"

/* In operations. */
#define TURN	    2048
#define SHORT_TURN  128	  /* For a block that is not known well enough. */
#define TURNS_APART 65536 /* On average. They vary, so as not to fall in step with a loop. */

#define ENOUGH_OBSERVATIONS 8
#define MOST_OBSERVATIONS   128 /* Older ones fade. */
#define FRACTIONS	    128
#define LONGEST_AVERAGE	    (INT32_MAX / FRACTIONS / 2)
#define SHARE_UNIT	    (SL_TICKS_PER_CYCLE / 64)

void sl_averages_init(struct sl_pipeline *pipeline)
{
	struct sl_averages *averages = &pipeline->averages;

	averages->in_detail = true;
	averages->turn_ends = pipeline->step * pipeline->shape.thousands_in_detail * 1000;
}

SL_IN_LOOP uint64_t tag_of(const struct sl_pipeline *pipeline, const struct sl_block *block)
{
	return pipeline->memory->space ^ block->address ^ (uint64_t)block->length << 38;
}

SL_IN_LOOP struct sl_average *average_of(struct sl_averages *averages, uint32_t id)
{
	return &averages->blocks[id % SL_COUNT(averages->blocks)];
}

static uint16_t *share_of(struct sl_averages *averages, const struct sl_block *block,
			  unsigned int at)
{
	const uint64_t number = sl_block_address(block, at) / SL_A64_SIZE;

	return &averages->shares[(number + (number >> 16) * 40503) % SL_COUNT(averages->shares)];
}

/* Learning */

static struct sl_losses losses_so_far(const struct sl_pipeline *pipeline)
{
	return (struct sl_losses){ pipeline->times.retired - pipeline->times.useful,
				   pipeline->stalls.front_end, pipeline->stalls.wrong_path };
}

bool sl_averages_begin(struct sl_pipeline *pipeline, const struct sl_block *block)
{
	struct sl_averages *averages = &pipeline->averages;

	if (pipeline->times.useful >= averages->turn_ends && !averages->suspended) {
		averages->in_detail = false;
		averages->code_version++;
		return false;
	}
	averages->tag = tag_of(pipeline, block);
	averages->retired[0] = pipeline->times.retired;
	averages->before = losses_so_far(pipeline);
	averages->before.lost += averages->due;
	averages->due = 0;
	return true;
}

/* The newest of @count observations weighs about 1 in @count. */
static int32_t blend(int32_t mean, sl_ticks observed, unsigned int count)
{
	return mean + (int32_t)((observed - mean) >> (31 - __builtin_clz(count + count / 2)));
}

void sl_averages_learn(struct sl_pipeline *pipeline, const struct sl_block *block, uint32_t id,
		       const struct sl_op *ops)
{
	struct sl_averages *averages = &pipeline->averages;
	struct sl_average *average = average_of(averages, id);
	const struct sl_losses now = losses_so_far(pipeline), *before = &averages->before;
	const sl_ticks missed = averages->due != 0, *retired = averages->retired;
	const uint64_t tag = tag_of(pipeline, block);
	unsigned int count;

	if (tag != averages->tag || retired[0] - before->lost < averages->learns_from ||
	    now.lost - before->lost > LONGEST_AVERAGE)
		return;
	if (average->tag != tag)
		*average = (struct sl_average){ .tag = tag };
	if (average->observations < MOST_OBSERVATIONS)
		average->observations++;
	count = average->observations;
	average->lost = blend(average->lost, FRACTIONS * (now.lost - before->lost), count);
	average->front_end = blend(average->front_end,
				   FRACTIONS * (now.front_end - before->front_end -
						missed * pipeline->refill.front_end),
				   count);
	average->wrong_path = blend(average->wrong_path,
				    FRACTIONS * (now.wrong_path - before->wrong_path -
						 missed * pipeline->refill.wrong_path),
				    count);
	average->useful = 0;
	for (unsigned int at = 0; at < block->length; at++) {
		const int32_t step = pipeline->costs[ops[at].form].step;
		const sl_ticks lost = (retired[at + 1] - retired[at] - step) / SHARE_UNIT;
		uint16_t *share = share_of(averages, block, at);

		average->useful += step;
		*share = (uint16_t)blend(*share, SL_MAX(SL_MIN(lost, UINT16_MAX), 0),
					 SL_MIN(count, 8));
	}
}

/* Turns in detail */

/* The pipeline starts empty, as nothing is known of what was in it. */
static void begin_turn(struct sl_pipeline *pipeline, sl_ticks operations)
{
	struct sl_averages *averages = &pipeline->averages;
	struct sl_pipeline_times *times = &pipeline->times;

	averages->in_detail = true;
	averages->turn_ends = times->useful + operations * pipeline->step;
	averages->due = sl_later(averages->due, 0);
	averages->tag = 0;
	times->dispatched = pipeline->front.time = times->retired + averages->due;
	pipeline->front.straight = 0;
}

static void take_turn(struct sl_pipeline *pipeline)
{
	struct sl_averages *averages = &pipeline->averages;

	if (pipeline->times.useful < averages->next_turn) {
		begin_turn(pipeline, SHORT_TURN);
		return;
	}
	begin_turn(pipeline, TURN);
	sl_pipeline_disturb(pipeline, pipeline->times.useful);
	averages->seed = averages->seed * UINT64_C(6364136223846793005) + 1;
	averages->next_turn =
		averages->turn_ends +
		(sl_ticks)(TURNS_APART / 2 + (averages->seed >> 32) % TURNS_APART) * pipeline->step;
}

void sl_averages_suspend(struct sl_pipeline *pipeline, bool suspended)
{
	pipeline->averages.suspended = suspended;
	if (suspended && !pipeline->averages.in_detail) {
		begin_turn(pipeline, 0);
		sl_pipeline_disturb(pipeline, pipeline->times.useful);
	}
}

/* Ends a stretch of averages with an access that is served only at @cycle. */
static void wait_for(struct sl_pipeline *pipeline, const struct sl_op *op, uint64_t cycle)
{
	const struct sl_op_cost *cost = &pipeline->costs[op->form];
	const sl_ticks done = sl_time_of(cycle) + cost->latency;
	struct sl_pipeline_times *times = &pipeline->times;

	begin_turn(pipeline, 0);
	sl_pipeline_disturb(pipeline, times->useful);
	pipeline->ready[op->results[0]] = pipeline->ready[op->results[1]] = done;
	if (cost->kind == SL_OP_ATOMIC)
		pipeline->fence = done;
	sl_stalls_settle(&pipeline->stalls, times->retired - times->useful);
	times->useful += cost->step;
	times->retired = sl_later(times->retired + cost->step, done);
	pipeline->stalls.memory +=
		sl_stalls_settle(&pipeline->stalls, times->retired - times->useful);
}

/* Parts of a block */

/* Fills in the time that the block under way takes @before each instruction, and before its end. */
static void divide(struct sl_pipeline *pipeline, const struct sl_block *block,
		   const struct sl_op *ops, struct sl_block_part *before)
{
	before[0] = (struct sl_block_part){ 0 };
	for (unsigned int at = 0; at < block->length; at++)
		before[at + 1] = (struct sl_block_part){
			before[at].useful + pipeline->costs[ops[at].form].step,
			before[at].lost + *share_of(&pipeline->averages, block, at) + 1,
		};
	for (unsigned int at = 1; at <= block->length; at++)
		before[at].lost =
			pipeline->averages.lost * before[at].lost / before[block->length].lost;
}

/* Fetches, accesses and branches */

static uint64_t code_refills(const struct sl_signal_tally *tally)
{
	return tally->counts[SL_SIGNAL_L1I_REFILL] + tally->counts[SL_SIGNAL_ITLB_REFILL];
}

static void fetch_lines(struct sl_pipeline *pipeline, const struct sl_block *block,
			struct sl_average *average, const struct sl_signal_tally *tally)
{
	struct sl_averages *averages = &pipeline->averages;
	const uint64_t refills = code_refills(tally), line_mask = pipeline->memory->l1i.line_mask;
	const uint64_t first_cycle = sl_cycle_at(averages->start);
	uint64_t cycle = first_cycle, lines = 0;

	for (uint64_t at = block->address; at < sl_block_end(block);
	     at = (at | line_mask) + 1, lines++)
		cycle = sl_core_memory_fetch(pipeline->memory, at, cycle).cycle;
	if (cycle - first_cycle > pipeline->long_wait) {
		averages->due += sl_time_of(cycle - first_cycle);
		pipeline->stalls.front_end += sl_time_of(cycle - first_cycle);
	}
	average->more_lines = (uint16_t)(lines - 1);
	average->code_version = averages->code_version;
	averages->code_version += code_refills(tally) != refills;
}

/* Lines are looked up only on a block's first run since any was replaced, which keeps them fresh.
 */
SL_IN_LOOP void fetch(struct sl_pipeline *pipeline, const struct sl_block *block,
		      struct sl_average *average, struct sl_signal_tally *tally)
{
	struct sl_core_memory *memory = pipeline->memory;
	const uint64_t line_mask = memory->l1i.line_mask;

	if (SL_UNLIKELY(average->code_version != pipeline->averages.code_version)) {
		fetch_lines(pipeline, block, average, tally);
		return;
	}
	sl_signal_tally_add(tally, SL_SIGNAL_FETCH,
			    average->more_lines +
				    (uint64_t)((block->address | line_mask) != memory->fetched));
	memory->fetched = (sl_block_end(block) - 1) | line_mask;
}

SL_IN_LOOP bool hits(struct sl_core_memory *memory, const struct sl_access *access, uint64_t cycle)
{
	const struct sl_level1_entry *line = sl_core_memory_try_data(memory, access);

	if (SL_UNLIKELY(!line || line->dirty < access->is_store || line->ready > cycle))
		return false;
	memory->stored += access->is_store ? access->size : 0;
	return true;
}

/* An instruction whose accesses took long, or took a signal to its limit. All zeroes is none. */
struct halt {
	unsigned int at;
	uint64_t served;
};

/* Serves the next access, and the rest of its instruction's. */
static struct halt serve_instruction(struct sl_pipeline *pipeline, struct sl_passage *passage)
{
	const struct sl_access *first = passage->access;
	const uint32_t id = passage->run->path[passage->index];
	const struct sl_block *block = &passage->run->blocks[id];
	const unsigned int at = SL_MIN(first->index, block->length - 1U);
	const enum sl_op_kind kind = pipeline->costs[passage->run->ops[id][at].form].kind;
	const uint64_t cycle = sl_cycle_at(pipeline->averages.start);
	uint64_t last = cycle;

	do {
		const uint64_t served = sl_pipeline_serve(pipeline, kind, passage->access++,
							  sl_block_address(block, at), cycle);

		last = SL_MAX(last, served);
	} while (passage->access < passage->last_access &&
		 passage->access->position == first->position &&
		 passage->access->index == first->index);
	return (struct halt){ at, last };
}

SL_IN_LOOP bool is_long(const struct sl_pipeline *pipeline, uint64_t served)
{
	return served > sl_cycle_at(pipeline->averages.start) + pipeline->long_wait;
}

/* Takes the accesses of the block under way that come before its instruction @to. */
SL_IN_LOOP struct halt take_accesses(struct sl_pipeline *pipeline, struct sl_passage *passage,
				     unsigned int to)
{
	const uint32_t position = passage->run->position + (uint32_t)passage->index;
	const uint64_t cycle = sl_cycle_at(pipeline->averages.start);
	const struct sl_access *access = passage->access, *const end = passage->last_access;

	while (access < end && (int32_t)(access->position - position) <= 0 && access->index < to) {
		struct halt halt;

		if (SL_LIKELY(hits(pipeline->memory, access, cycle))) {
			access++;
			continue;
		}
		passage->access = access;
		halt = serve_instruction(pipeline, passage);
		if (is_long(pipeline, halt.served) || passage->tally->full)
			return halt;
		access = passage->access;
	}
	passage->access = access;
	return (struct halt){ 0 };
}

SL_IN_LOOP void branch(struct sl_pipeline *pipeline, const struct sl_block *block, uint64_t next,
		       const struct sl_passage *passage)
{
	if (SL_UNLIKELY(sl_predictor_misses(&pipeline->predictor, block, next))) {
		sl_stalls_settle(&pipeline->stalls,
				 pipeline->times.retired - pipeline->times.useful);
		sl_pipeline_mispredict(pipeline, passage);
	}
	sl_predictor_follow(&pipeline->predictor, block, next);
}

/* Blocks */

SL_IN_LOOP void begin_block(struct sl_pipeline *pipeline, const struct sl_block *block,
			    struct sl_average *average, struct sl_signal_tally *tally)
{
	struct sl_averages *averages = &pipeline->averages;
	sl_ticks due;

	/* The split of lost time is all that depends on this, so it is left out unless it shows. */
	if (tally->wanted & SL_SIGNALS_OF_STALLS)
		sl_stalls_settle(&pipeline->stalls,
				 pipeline->times.retired - pipeline->times.useful);
	pipeline->stalls.front_end += (uint32_t)average->front_end / FRACTIONS;
	pipeline->stalls.wrong_path += (uint32_t)average->wrong_path / FRACTIONS;
	averages->start = pipeline->times.retired;
	fetch(pipeline, block, average, tally);
	due = averages->due + average->lost / FRACTIONS;
	averages->lost = sl_later(due, 0);
	averages->due = due - averages->lost;
}

/* Charges the instructions of a block that has begun, from the next up to @to. */
static void charge(struct sl_pipeline *pipeline, struct sl_passage *passage,
		   const struct sl_block_part *before, unsigned int to)
{
	const sl_ticks useful = before[to].useful - before[passage->at].useful;

	pipeline->times.useful += useful;
	pipeline->times.retired += useful + before[to].lost - before[passage->at].lost;
	passage->at = to;
}

/*
 * Takes a block that has begun one instruction at a time, as it may not get to its end. Its
 * accesses may have come to a @halt already.
 */
static void take_slowly(struct sl_pipeline *pipeline, struct sl_passage *passage, struct halt halt)
{
	const struct sl_run *run = passage->run;
	const uint32_t id = run->path[passage->index];
	const struct sl_block *block = &run->blocks[id];
	struct sl_block_part *const before = pipeline->averages.parts;

	divide(pipeline, block, run->ops[id], before);
	if (halt.served)
		charge(pipeline, passage, before, halt.at);
	do {
		const unsigned int at = passage->at;

		if (!halt.served)
			halt = take_accesses(pipeline, passage, at + 1);
		if (is_long(pipeline, halt.served)) {
			wait_for(pipeline, &run->ops[id][at], halt.served);
			passage->at++;
			return;
		}
		charge(pipeline, passage, before, at + 1);
	} while (passage->at < sl_run_to(run, passage->index) &&
		 !sl_passage_must_stop(pipeline, passage));
	if (passage->at == block->length)
		branch(pipeline, block, sl_run_after(run, passage->index), passage);
}

/* Begins a block, and takes all of it if nothing is in the way. Returns whether it did. */
SL_IN_LOOP bool take_whole(struct sl_pipeline *pipeline, struct sl_passage *passage,
			   const struct sl_block *block, struct sl_average *average)
{
	const struct sl_run *run = passage->run;
	struct halt halt = { 0 };
	sl_ticks end;

	begin_block(pipeline, block, average, passage->tally);
	end = pipeline->times.retired + average->useful + pipeline->averages.lost;
	if (SL_LIKELY(end < pipeline->stop && !passage->tally->full &&
		      passage->index + 1 < run->count)) {
		halt = take_accesses(pipeline, passage, SL_LONGEST_BLOCK);
		if (SL_LIKELY(!halt.served)) {
			pipeline->times.retired = end;
			pipeline->times.useful += average->useful;
			branch(pipeline, block, run->blocks[run->path[passage->index + 1]].address,
			       passage);
			return true;
		}
	}
	take_slowly(pipeline, passage, halt);
	return false;
}

void sl_averages_advance(struct sl_pipeline *pipeline, struct sl_passage *passage)
{
	struct sl_averages *averages = &pipeline->averages;
	const struct sl_block *blocks = passage->run->blocks;
	const uint32_t *path = passage->run->path;

	averages->code_version += !pipeline->memory->fetched; /* Its TLB was emptied. */
	if (passage->at) {
		take_slowly(pipeline, passage, (struct halt){ 0 });
		sl_passage_move_on(pipeline, passage);
		return;
	}
	for (;;) {
		const struct sl_block *block = &blocks[path[passage->index]];
		struct sl_average *average = average_of(averages, path[passage->index]);

		if (SL_UNLIKELY(average->tag != tag_of(pipeline, block) ||
				average->observations < ENOUGH_OBSERVATIONS ||
				pipeline->times.useful >= averages->next_turn)) {
			take_turn(pipeline);
			return;
		}
		if (!take_whole(pipeline, passage, block, average))
			break;
		passage->elapsed[++passage->index] = sl_passage_cycles(pipeline, passage);
		if (SL_UNLIKELY(passage->tally->full))
			return;
	}
	sl_passage_move_on(pipeline, passage);
}
