#include "board/sched/cpu.h"

#include "board/sched/scheduler.h"

void sl_cpu_enter(struct sl_scheduler *sched, struct sl_cpu *cpu)
{
	const struct sl_guest_thread *thread = cpu->thread;
	struct sl_context context = { .id = (uint32_t)thread->tid,
				      .space = thread->process->asid,
				      .regions = &thread->process->regions };

	if (!cpu->in_user)
		sl_soc_enter(sched->soc, cpu->number, &context, thread->pc, cpu->time);
	cpu->in_user = true;
}

void sl_cpu_interrupt(struct sl_scheduler *sched, struct sl_cpu *cpu, enum sl_exception cause)
{
	if (cpu->in_user)
		sl_soc_exception(sched->soc, cpu->number, cause, cpu->thread->pc, cpu->time);
	cpu->in_user = false;
	/* A drain here may hold other CPUs' trace, and must not seem older than their mappings. */
	cpu->time = SL_MAX(cpu->time, SL_MAX(sched->now, sched->side_band_time));
	sl_soc_advance(sched->soc, cpu->time);
}

static void serve_irqs(struct sl_scheduler *sched, struct sl_cpu *cpu)
{
	if (!sl_soc_irq_pending(sched->soc, cpu->number))
		return;
	sl_cpu_interrupt(sched, cpu, SL_EXCEPTION_IRQ);
	sl_soc_deliver_irqs(sched->soc, cpu->number);
}

void sl_cpu_serve(struct sl_scheduler *sched, struct sl_cpu *cpu)
{
	serve_irqs(sched, cpu);
	if (sl_perf_deadline(sched->perf, cpu->number) > SL_MAX(cpu->time, sched->now))
		return;
	sl_cpu_interrupt(sched, cpu, SL_EXCEPTION_IRQ);
	sl_perf_tick(sched->perf, cpu->number);
}
