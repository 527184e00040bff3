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

void sl_pipeline_run(struct sl_pipeline *pipeline, struct sl_run *run, uint32_t cycles,
		     struct sl_signal_tally *tally, struct sl_picker *picker,
		     struct sl_run_timeline *timeline)
{
	const uint64_t first_cycle = sl_cycle_at(pipeline->times.retired);
	struct sl_passage passage = {
		.run = run,
		.at = run->from,
		.access = run->accesses,
		.last_access =
			run->access_count ? run->accesses + run->access_count : run->accesses,
		.tally = tally,
		.first_cycle = first_cycle,
		.end = sl_time_of(first_cycle + cycles),
		.elapsed = timeline->elapsed,
		.timeline = timeline,
	};
	uint64_t before[SL_SIGNALS];

	if (tally->wanted & SL_SIGNALS_OF_STALLS) {
		sl_pipeline_total_stalls(pipeline, before);
		passage.stalls_before = before;
	}
	timeline->elapsed[0] = 0;
	if (picker)
		sl_picks_pass(pipeline, &passage, picker);
	else
		sl_pipeline_pass(pipeline, &passage);
	if (passage.index == run->count)
		return;
	if (passage.at)
		sl_run_cut(run, passage.index + 1, passage.at);
	else
		sl_run_cut(run, passage.index, sl_run_to(run, passage.index - 1));
}
