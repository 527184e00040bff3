/* All that the model of a core remembers, and what its files share. See pipeline.h. */
#ifndef SL_TIMING_PIPELINE_STATE_H
#define SL_TIMING_PIPELINE_STATE_H

#include "timing/cost.h"
#include "timing/pipeline.h"
#include "timing/predictor.h"

/* For the parts of a loop that runs for every block. They leave its state in the host's registers.
 */
#define SL_IN_LOOP static inline __attribute__((always_inline))

#define SL_RECENT_STORE_BITS 8

/* What changes with every instruction. */
struct sl_pipeline_times {
	sl_ticks dispatched, retired;
	sl_ticks useful; /* The sum of the steps. The rest of the time until .retired was lost. */
	size_t slot;	 /* In the window. */
};

struct sl_front_end {
	sl_ticks time;	   /* When it began to fetch after the latest taken branch or miss. */
	uint64_t straight; /* The instructions since then. */
	sl_ticks lead;	   /* How far it can get ahead of dispatch. */
	sl_ticks near_time, far_time;
	uint64_t near_mask;
	bool runs_ahead;
	unsigned int width_shift; /* Of the instructions that it fetches in a cycle. */
	uint32_t near[SL_CORE_MOST_NEAR_BRANCHES]; /* The latest taken branches, by address. */
};

/* The operations that wait for a port: a ring of the times at which they start, in order. */
struct sl_issue_queue {
	uint8_t first, size; /* A size of 0 is no limit. */
	sl_ticks starts[UINT8_MAX + 1];
};

/* Time that was lost, and the delays that were noted: see stalls.h. */
struct sl_losses {
	sl_ticks lost, front_end, wrong_path;
};

/* What a block took in detail, apart from the penalty of any misprediction just before it. */
struct sl_average {
	uint64_t tag;
	int32_t useful;
	int32_t lost, front_end, wrong_path; /* In fractions of a tick. */
	uint32_t code_version;		     /* As of which its lines are known to be in L1I. */
	uint16_t observations;
	uint16_t more_lines; /* Than its first. */
};

struct sl_block_part {
	sl_ticks useful, lost;
};

/* Turns are measured in useful time, which is to say in operations. */
struct sl_averages {
	bool in_detail;
	bool suspended; /* No turn in detail ends. */
	sl_ticks turn_ends, next_turn;
	sl_ticks learns_from; /* Until then the pipeline is filling, or catching up after a miss. */
	uint64_t seed;

	/* Time to be lost in the next block, besides its average. Below 0, it is taken off that. */
	sl_ticks due;
	uint32_t code_version; /* Changes whenever a line may have left L1I, or a page its TLB. */

	/* The block that is under way, which the end of a run may divide. */
	uint64_t tag;
	struct sl_losses before;		/* In detail: the totals when it began... */
	sl_ticks retired[SL_LONGEST_BLOCK + 1]; /* ...and the clock before each instruction. */
	sl_ticks start, lost; /* Otherwise: when it began, and what it is to lose. */
	struct sl_block_part parts[SL_LONGEST_BLOCK + 1]; /* Room to divide that. */

	struct sl_average blocks[1 << 15]; /* By the low bits of their ids. */
	uint16_t shares[1 << 16]; /* By address: each instruction's part in its block's loss. */
};

struct sl_pipeline {
	sl_ticks ready[SL_OP_REGISTERS];
	sl_ticks ports[SL_CORE_PORTS + 1]; /* When each is free. The last is for what needs none. */
	sl_ticks fence;			   /* No access starts before this. */
	sl_ticks stop;			   /* When to look whether the run must end. */
	struct sl_pipeline_times times;
	struct sl_stalls stalls;
	struct sl_predictor predictor;
	struct sl_core_memory *memory;

	struct sl_core_pipeline shape;
	sl_ticks step;		 /* Of one operation. */
	struct sl_losses refill; /* After a misprediction. */
	uint64_t long_wait;	 /* In cycles. Any longer is a wait for what lies beyond L2. */
	struct sl_op_cost costs[SL_OP_FORMS];

	struct sl_front_end front;
	struct sl_recent_store {
		uint64_t address;
		sl_ticks ready;
	} stores[1 << SL_RECENT_STORE_BITS];
	sl_ticks window[SL_CORE_LARGEST_WINDOW]; /* A ring of the times at which they retire. */
	struct sl_issue_queue queues[SL_CORE_PORTS + 1];
	struct sl_averages averages;
};

/* A run on its way through. Next is instruction .at of the block at .index of its path. */
struct sl_passage {
	const struct sl_run *run;
	size_t index;
	unsigned int at;
	const struct sl_access *access, *last_access; /* Those still to come. */
	struct sl_signal_tally *tally;
	uint64_t first_cycle;
	sl_ticks end; /* Of the time that it is given. */
	uint32_t *elapsed;
	struct sl_run_timeline *timeline; /* Which has those. */
	const uint64_t *stalls_before;	  /* Their totals, by signal; NULL if nobody counts them. */
	struct sl_picked *picked;	  /* Set if all that is left of the run is picked. */
};

/* Each takes at least an instruction, and then more for as long as the passage goes on. */
void sl_pipeline_pass(struct sl_pipeline *pipeline, struct sl_passage *passage);
void sl_picks_pass(struct sl_pipeline *pipeline, struct sl_passage *passage,
		   struct sl_picker *picker);

/* Each takes at least an instruction, or else gives the other its turn. */
void sl_detail_advance(struct sl_pipeline *pipeline, struct sl_passage *passage);
void sl_averages_advance(struct sl_pipeline *pipeline, struct sl_passage *passage);
/* Takes the one instruction that is left, and fills in its latencies and its access. */
void sl_detail_follow(struct sl_pipeline *pipeline, struct sl_passage *passage);

void sl_pipeline_total_stalls(struct sl_pipeline *pipeline, uint64_t totals[SL_SIGNALS]);

void sl_averages_init(struct sl_pipeline *pipeline);
/* While they are @suspended, everything is timed in detail. */
void sl_averages_suspend(struct sl_pipeline *pipeline, bool suspended);
/* For blocks in detail, with .times up to date. The first is false if the turn is over instead. */
bool sl_averages_begin(struct sl_pipeline *pipeline, const struct sl_block *block);
void sl_averages_learn(struct sl_pipeline *pipeline, const struct sl_block *block, uint32_t id,
		       const struct sl_op *ops);

SL_IN_LOOP sl_ticks sl_later(sl_ticks a, sl_ticks b)
{
	return a > b ? a : b;
}

SL_IN_LOOP uint64_t sl_cycle_at(sl_ticks time)
{
	return (uint64_t)time / SL_TICKS_PER_CYCLE;
}

SL_IN_LOOP sl_ticks sl_time_of(uint64_t cycle)
{
	return (sl_ticks)(cycle * SL_TICKS_PER_CYCLE);
}

SL_IN_LOOP uint32_t sl_passage_cycles(const struct sl_pipeline *pipeline,
				      const struct sl_passage *passage)
{
	return (uint32_t)(sl_cycle_at(pipeline->times.retired) - passage->first_cycle);
}

SL_IN_LOOP bool sl_passage_must_stop(const struct sl_pipeline *pipeline,
				     const struct sl_passage *passage)
{
	return pipeline->times.retired >= pipeline->stop || passage->tally->full;
}

SL_IN_LOOP bool sl_passage_goes_on(const struct sl_pipeline *pipeline,
				   const struct sl_passage *passage)
{
	return passage->index < passage->run->count && !passage->tally->full &&
	       pipeline->times.retired < passage->end;
}

/* Notes how long the block has taken so far, and goes on to the next if that was all of it. */
SL_IN_LOOP void sl_passage_move_on(const struct sl_pipeline *pipeline, struct sl_passage *passage)
{
	passage->elapsed[passage->index + 1] = sl_passage_cycles(pipeline, passage);
	if (passage->at == sl_run_to(passage->run, passage->index)) {
		passage->index++;
		passage->at = 0;
	}
}

/* What follows a long wait is timed in detail, for as long as it can overlap, and is not typical.
 */
SL_IN_LOOP void sl_pipeline_disturb(struct sl_pipeline *pipeline, sl_ticks useful)
{
	struct sl_averages *averages = &pipeline->averages;

	averages->learns_from = useful + pipeline->step * pipeline->shape.window;
	averages->turn_ends = sl_later(averages->turn_ends, averages->learns_from);
}

/* Notes the part of a misprediction's cost that is always the same. Call it just after settling. */
SL_IN_LOOP void sl_pipeline_mispredict(struct sl_pipeline *pipeline,
				       const struct sl_passage *passage)
{
	struct sl_run_timeline *timeline = passage->timeline;

	timeline->mispredictions[timeline->misprediction_count++] = (uint16_t)passage->index;
	pipeline->stalls.front_end += pipeline->refill.front_end;
	pipeline->stalls.wrong_path += pipeline->refill.wrong_path;
	pipeline->averages.due += pipeline->refill.lost;
	sl_signal_tally_raise(passage->tally, SL_SIGNAL_MISPREDICT);
}

/* The cycle at which an access of any kind of instruction is served. */
static inline uint64_t sl_pipeline_serve(struct sl_pipeline *pipeline, enum sl_op_kind kind,
					 const struct sl_access *access, uint64_t pc,
					 uint64_t cycle)
{
	switch (kind) {
	case SL_OP_ATOMIC:
		return sl_core_memory_update(pipeline->memory, access, pc, cycle).cycle;
	case SL_OP_ZERO_LINE:
		return sl_core_memory_zero(pipeline->memory, access, cycle).cycle;
	case SL_OP_PREFETCH:
		return sl_core_memory_prefetch(pipeline->memory, access, cycle).cycle;
	default:
		if (access->is_store)
			return sl_core_memory_store(pipeline->memory, access, pc, cycle).cycle;
		return sl_core_memory_load(pipeline->memory, access, pc, cycle).cycle;
	}
}

#endif
