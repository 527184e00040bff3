/* Starting each CPU's events, and following CPUs that come and go. */
#include "session/recorder/internal.h"

static enum sl_status announce(struct sl_recorder *recorder, const struct sl_recorder_ring *ring,
			       bool online, struct sl_error *err)
{
	struct sl_writer *writer = recorder->writer;

	if (!writer->ops->cpu || !ring->map.control || ring->cpu < 0)
		return SL_OK;
	return writer->ops->cpu(writer, ring->cpu, online, sl_kernel_time(recorder->kernel), err);
}

/* A thread's events wait for their CPU to come back. Those of the CPU itself do not. */
static enum sl_status lose_cpu(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
			       struct sl_error *err)
{
	SL_TRY(sl_recorder_collect_cpu(recorder, ring, err));
	SL_TRY(announce(recorder, ring, false, err));
	if (recorder->target->cpu_wide)
		sl_recorder_ring_close(recorder, ring);
	return SL_OK;
}

static enum sl_status start_ring(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
				 struct sl_error *err)
{
	return recorder->options->reads_deltas ? sl_deltas_start(recorder, ring, err)
					       : sl_recorder_ring_start(recorder, ring, err);
}

enum sl_status sl_recorder_start_rings(struct sl_recorder *recorder, struct sl_error *err)
{
	SL_VEC_EACH(ring, &recorder->rings) {
		if (!recorder->target->starts_at_exec)
			SL_TRY(start_ring(recorder, ring, err));
		sl_wakeups_open(recorder, ring);
		SL_TRY(announce(recorder, ring, true, err));
	}
	return SL_OK;
}

static enum sl_status gain_cpu(struct sl_recorder *recorder, struct sl_recorder_ring *ring,
			       struct sl_error *err)
{
	struct sl_cpuset cpu = { 0 };
	struct sl_error failure;

	sl_cpuset_add(&cpu, ring->cpu);
	if (!ring->descriptors.count && (sl_recorder_ring_open(recorder, ring, &failure) != SL_OK ||
					 start_ring(recorder, ring, &failure) != SL_OK)) {
		sl_recorder_ring_close(recorder, ring);
		sl_warn(recorder->target->log, "CPU %d came online, but is not recorded: %s",
			ring->cpu, failure.message);
		if (sl_cpuset_has(&recorder->target->cpus, ring->cpu))
			SL_TRY(sl_recorder_state_drop(recorder, &cpu, err));
	} else if (ring->dropped) {
		SL_TRY(sl_recorder_state_cpus(recorder, SL_FACT_UNTRACED_CPUS, &cpu, err));
	}
	sl_wakeups_open(recorder, ring);
	return announce(recorder, ring, true, err);
}

enum sl_status sl_recorder_follow_hotplug(struct sl_recorder *recorder, const struct sl_news *news,
					  struct sl_error *err)
{
	SL_VEC_EACH(ring, &recorder->rings)
		if (ring->cpu == news->cpu)
			return news->kind == SL_NEWS_CPU_ONLINE ? gain_cpu(recorder, ring, err)
								: lose_cpu(recorder, ring, err);
	return SL_OK;
}
