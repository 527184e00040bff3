/*
 * Taking a run through for a picker.
 *
 * An average has no latencies, so a picked instruction is timed in detail. So are those that lead
 * up to it, because what it waits for is what they have left in the pipeline. Which are picked
 * depends only on their number, never on how they would have been priced.
 */
#include "timing/pipeline_state.h"

/* In instructions. The largest window fills twice in that time. */
#define LEAD (2 * SL_CORE_LARGEST_WINDOW)

/* Ends @part at most @most instructions after where @passage is. Returns after how many. */
static uint64_t shorten(struct sl_run *part, const struct sl_passage *passage, uint64_t most)
{
	uint64_t to = passage->at + most;

	for (size_t index = passage->index; index < part->count; index++) {
		const struct sl_block *block = &part->blocks[part->path[index]];
		const unsigned int end = sl_run_to(part, index);

		if (to <= end) {
			part->next = to < end ? sl_block_address(block, (unsigned int)to)
					      : sl_run_after(part, index);
			part->count = index + 1;
			part->to = (unsigned int)to;
			return most;
		}
		to -= end;
	}
	return most - to;
}

/* The instructions from the block at @index, and @at in it, to where @passage is. */
static uint64_t taken_since(const struct sl_passage *passage, size_t index, unsigned int at)
{
	uint64_t count = passage->at;

	for (; index < passage->index; index++)
		count += sl_run_to(passage->run, index);
	return count - at;
}

/* Takes up to @most instructions, and returns how many. */
static uint64_t take_some(struct sl_pipeline *pipeline, struct sl_passage *passage, uint64_t most)
{
	const struct sl_run *const run = passage->run;
	const size_t index = passage->index;
	const unsigned int at = passage->at;
	struct sl_run part = *run;
	const uint64_t planned = shorten(&part, passage, most);

	passage->run = &part;
	sl_pipeline_pass(pipeline, passage);
	passage->run = run;
	if (passage->index < part.count)
		return taken_since(passage, index, at);
	if (part.to < sl_run_to(run, part.count - 1)) {
		passage->index--;
		passage->at = part.to;
	}
	return planned;
}

/* Returns whether the picker lets the run go on. */
static bool follow(struct sl_pipeline *pipeline, struct sl_passage *passage,
		   struct sl_picker *picker)
{
	const struct sl_run *run = passage->run;
	const uint32_t id = run->path[passage->index];
	const struct sl_block *block = &run->blocks[id];
	const uint64_t mispredictions = passage->tally->counts[SL_SIGNAL_MISPREDICT];
	struct sl_picked picked = {
		.address = sl_block_address(block, passage->at),
		.next = passage->at + 1 < block->length ? sl_block_address(block, passage->at + 1)
							: sl_run_after(run, passage->index),
		.opcode = block->code[passage->at],
		.kind = sl_op_kind(&run->ops[id][passage->at]),
	};

	passage->picked = &picked;
	take_some(pipeline, passage, 1);
	passage->picked = NULL;
	picked.mispredicted = passage->tally->counts[SL_SIGNAL_MISPREDICT] != mispredictions;
	picked.time = sl_run_timeline_time(passage->timeline, sl_passage_cycles(pipeline, passage));
	return picker->picked(picker, &picked);
}

void sl_picks_pass(struct sl_pipeline *pipeline, struct sl_passage *passage,
		   struct sl_picker *picker)
{
	bool goes_on = true;

	do {
		const uint64_t before = picker->left - 1;

		sl_averages_suspend(pipeline, before <= LEAD);
		if (before)
			picker->left -= take_some(pipeline, passage,
						  before > LEAD ? before - LEAD : before);
		else
			goes_on = follow(pipeline, passage, picker);
	} while (goes_on && sl_passage_goes_on(pipeline, passage));
	sl_averages_suspend(pipeline, false);
}
