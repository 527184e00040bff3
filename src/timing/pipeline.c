#include <stdlib.h>

#include "timing/pipeline_state.h"

#define LONG_WAIT 3 /* In hits in L2. One of those after a walk that hits there too takes less. */

/* Cores differ in how their PMUs count these cycles. What is left here is the back end's. */
static struct sl_losses refill_of(const struct sl_core_pipeline *shape)
{
	return (struct sl_losses){
		.lost = sl_time_of(shape->mispredict_penalty),
		.front_end = sl_time_of(shape->refill_front_end),
		.wrong_path = sl_time_of(shape->mispredict_penalty - shape->refill_front_end -
					 shape->refill_back_end),
	};
}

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
	pipeline->refill = refill_of(&core->pipeline);
	pipeline->long_wait = LONG_WAIT * (uint64_t)core->l2.latency;
	for (size_t port = 0; port < SL_CORE_PORTS; port++)
		pipeline->queues[port].size = (uint8_t)SL_MIN(
			core->pipeline.queue * core->ports[port].pipes, SL_CORE_LONGEST_QUEUE);
	sl_averages_init(pipeline);
	sl_costs_init(pipeline->costs, core);
	front->lead = core->fetch.queue * pipeline->step;
	front->near_time = (sl_ticks)core->fetch.near_cycles * SL_TICKS_PER_CYCLE;
	front->far_time = (sl_ticks)core->fetch.far_cycles * SL_TICKS_PER_CYCLE;
	front->runs_ahead = core->fetch.runs_ahead;
	front->near_mask = core->fetch.near_branches - 1;
	front->width_shift = (unsigned int)__builtin_ctz(core->fetch.width);
	return sl_predictor_init(&pipeline->predictor, &core->predictor, err);
}

void sl_pipeline_free(struct sl_pipeline *pipeline)
{
	if (pipeline)
		sl_predictor_release(&pipeline->predictor);
	free(pipeline);
}

static void total_stalls(struct sl_pipeline *pipeline, uint64_t totals[SL_SIGNALS])
{
	const struct sl_pipeline_times *now = &pipeline->times;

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

/* Stalls are not counted as they happen. The passage pauses when one may have reached its limit. */
void sl_pipeline_run(struct sl_pipeline *pipeline, struct sl_run *run, uint32_t cycles,
		     struct sl_signal_tally *tally, uint32_t *elapsed)
{
	struct sl_passage passage = {
		.run = run,
		.at = run->from,
		.access = run->accesses,
		.last_access =
			run->access_count ? run->accesses + run->access_count : run->accesses,
		.tally = tally,
		.first_cycle = sl_cycle_at(pipeline->times.retired),
		.elapsed = elapsed,
	};
	const sl_ticks end = sl_time_of(passage.first_cycle + cycles);
	const bool counts_stalls = tally->wanted & SL_SIGNALS_OF_STALLS;
	uint64_t before[SL_SIGNALS];

	if (counts_stalls)
		total_stalls(pipeline, before);
	elapsed[0] = 0;
	do {
		const sl_ticks left = sl_stalls_time_left(tally, pipeline->shape.slots);

		pipeline->stop = SL_MIN(end, pipeline->times.retired + left);
		if (pipeline->averages.in_detail)
			sl_detail_advance(pipeline, &passage);
		else
			sl_averages_advance(pipeline, &passage);
		if (counts_stalls)
			count_stalls(pipeline, before, tally);
		if (passage.index == run->count)
			return;
	} while (!tally->full && pipeline->times.retired < end);

	if (passage.at)
		sl_run_cut(run, passage.index + 1, passage.at);
	else
		sl_run_cut(run, passage.index, sl_run_to(run, passage.index - 1));
}
