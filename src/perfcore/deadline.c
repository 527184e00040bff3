/* When each CPU next needs sl_perf_tick(). */
#include "perfcore/core.h"

void sl_cpu_set_deadline(struct sl_perf *perf, int cpu)
{
	struct cpu *state = &perf->cpus[cpu];
	uint64_t deadline = state->needs_rotation ? state->rotate_at : SL_NEVER;

	SL_PRESENT_EACH(event, state) {
		if (event->base.state != SL_EVENT_ACTIVE)
			continue;
		if (event->disable_soon)
			deadline = 0;
		if (event->sampling.throttled || (event->base.attr.freq && state->task))
			deadline = SL_MIN(deadline, state->adjust_at);
		if (state->task && event->base.pmu->ops->deadline)
			deadline = SL_MIN(deadline, event->base.pmu->ops->deadline(&event->base));
	}
	state->deadline = deadline;
}

uint64_t sl_perf_deadline(const struct sl_perf *perf, int cpu)
{
	return perf->cpus[cpu].deadline;
}
