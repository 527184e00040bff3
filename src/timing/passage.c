/* Takes a passage forward, in detail and by averages in turn, and keeps the count of its stalls. */
#include "timing/pipeline_state.h"

void sl_pipeline_total_stalls(struct sl_pipeline *pipeline, uint64_t totals[SL_SIGNALS])
{
	const struct sl_pipeline_times *now = &pipeline->times;

	sl_stalls_settle(&pipeline->stalls, now->retired - now->useful);
	sl_stalls_total(&pipeline->stalls, now->useful, (uint64_t)(now->useful / pipeline->step),
			pipeline->shape.slots, totals);
}

static void count_stalls(struct sl_pipeline *pipeline, const struct sl_passage *passage)
{
	struct sl_signal_tally *tally = passage->tally;

	sl_pipeline_total_stalls(pipeline, tally->counts);
	SL_BITS_EACH(signal, SL_SIGNALS_OF_STALLS)
		tally->counts[signal] -= passage->stalls_before[signal];
	tally->full |= sl_stalls_time_left(tally, pipeline->shape.slots) < 0;
}

/* Stalls are not counted as they happen. The passage pauses when one may have reached its limit. */
void sl_pipeline_pass(struct sl_pipeline *pipeline, struct sl_passage *passage)
{
	do {
		const sl_ticks left = sl_stalls_time_left(passage->tally, pipeline->shape.slots);

		pipeline->stop = SL_MIN(passage->end, pipeline->times.retired + left);
		if (!pipeline->averages.in_detail)
			sl_averages_advance(pipeline, passage);
		else if (!passage->picked)
			sl_detail_advance(pipeline, passage);
		else
			sl_detail_follow(pipeline, passage);
		if (passage->stalls_before)
			count_stalls(pipeline, passage);
	} while (sl_passage_goes_on(pipeline, passage));
}
