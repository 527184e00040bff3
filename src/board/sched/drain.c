#include "board/sched/drain.h"

#include "board/sched/scheduler.h"

static void drain_buffer(struct sl_scheduler *sched, struct sl_aux_driver *driver, int cpu)
{
	SL_CPU_EACH(other, sched)
		if (sl_aux_shares_buffer(driver, cpu, other->number))
			sl_cpu_interrupt(sched, other, SL_EXCEPTION_IRQ);
	driver->ops->drain(driver, cpu);
}

static bool is_first_on_buffer(struct sl_aux_driver *driver, int cpu)
{
	for (int other = 0; other < cpu; other++)
		if (sl_aux_shares_buffer(driver, cpu, other))
			return false;
	return true;
}

void sl_drain_all(struct sl_scheduler *sched)
{
	SL_AUX_DRIVER_EACH(driver, sched->aux)
		for (int cpu = 0; cpu < sched->cpu_count; cpu++)
			if (sl_aux_shares_buffer(driver, cpu, cpu) &&
			    is_first_on_buffer(driver, cpu))
				drain_buffer(sched, driver, cpu);
}

void sl_drain_for_new_code(struct sl_scheduler *sched, struct sl_cpu *cpu)
{
	uint64_t latest = sched->now;

	if (!sched->options->may_lose)
		sl_drain_all(sched);
	SL_CPU_EACH(other, sched)
		latest = SL_MAX(latest, other->time);
	cpu->time = latest + 1;
}

size_t sl_drain_make_room(struct sl_scheduler *sched, const struct sl_cpu *cpu)
{
	size_t fewest = SIZE_MAX;

	if (sched->options->may_lose)
		return SIZE_MAX;
	SL_AUX_DRIVER_EACH(driver, sched->aux) {
		size_t blocks = driver->ops->blocks_that_fit(driver, cpu->number);

		if (!blocks) {
			drain_buffer(sched, driver, cpu->number);
			blocks = driver->ops->blocks_that_fit(driver, cpu->number);
		}
		fewest = SL_MIN(fewest, blocks);
	}
	return fewest;
}
