#include "board/sched/runqueue.h"

#include "arch/linux.h"
#include "board/sched/scheduler.h"

/* Board time. A thread that has just been woken does not wait for a whole slice. */
#define TIME_SLICE   (3 * SL_MILLISECOND)
#define WAKEUP_SLICE (100 * SL_MICROSECOND)

/* The clock's time. */
#define STALL_AFTER	     (2 * SL_MILLISECOND)
#define RUNNABLE_STALL_AFTER (500 * SL_MILLISECOND)
#define RETRY_STALLED	     (20 * SL_MILLISECOND)

static void enqueue(struct sl_scheduler *sched, struct sl_guest_thread *thread, size_t at)
{
	struct sl_guest_thread **queue = sched->queue.items;

	for (size_t i = sched->queue.count++; i > at; i--)
		queue[i] = queue[i - 1];
	queue[at] = thread;
	thread->state = SL_THREAD_QUEUED;
}

static struct sl_guest_thread *switch_out(struct sl_scheduler *sched, struct sl_cpu *cpu,
					  bool preempted)
{
	struct sl_guest_thread *thread = cpu->thread;

	sl_cpu_interrupt(sched, cpu, SL_EXCEPTION_IRQ);
	sl_cpu_serve(sched, cpu);
	sl_perf_switch(sched->perf, cpu->number, NULL, preempted);
	thread->time = cpu->time + 1;
	cpu->thread = NULL;
	return thread;
}

/* As in Linux, a thread whose CPUs are all offline may use any. */
static bool may_use(const struct sl_scheduler *sched, const struct sl_guest_thread *thread,
		    const struct sl_cpu *cpu)
{
	if (!cpu->online || !sl_cpuset_has(&thread->barred, cpu->number))
		return cpu->online;
	SL_CPU_EACH(other, sched)
		if (other->online && !sl_cpuset_has(&thread->barred, other->number))
			return false;
	return true;
}

/* The first CPU for @thread from @from on, wrapping round. With @idle, it must have no thread. */
static struct sl_cpu *find_cpu(struct sl_scheduler *sched, const struct sl_guest_thread *thread,
			       int from, bool idle)
{
	for (int i = 0; i < sched->cpu_count; i++) {
		struct sl_cpu *cpu = &sched->cpus[(from + i) % sched->cpu_count];

		if (!(idle && cpu->thread) && may_use(sched, thread, cpu))
			return cpu;
	}
	return NULL;
}

static bool has_idle_cpu(const struct sl_scheduler *sched)
{
	SL_CPU_EACH(cpu, sched)
		if (cpu->online && !cpu->thread)
			return true;
	return false;
}

static void switch_in(struct sl_scheduler *sched, struct sl_cpu *cpu,
		      struct sl_guest_thread *thread)
{
	cpu->time = SL_MAX(cpu->time, thread->time);
	sl_cpu_interrupt(sched, cpu, SL_EXCEPTION_IRQ);
	cpu->thread = thread;
	cpu->slice_start = cpu->time;
	cpu->starved = false;
	thread->cpu = cpu->number;
	thread->state = SL_THREAD_RUNNING;
	sl_perf_switch(sched->perf, cpu->number, thread->task, false);
}

bool sl_runqueue_dispatch(struct sl_scheduler *sched)
{
	for (size_t i = 0; i < sched->queue.count && has_idle_cpu(sched); i++) {
		struct sl_guest_thread *thread = sched->queue.items[i];
		struct sl_cpu *cpu = find_cpu(sched, thread, thread->cpu, true);

		if (cpu) {
			sl_vec_remove(&sched->queue, i);
			switch_in(sched, cpu, thread);
			return true;
		}
	}
	return false;
}

void sl_runqueue_move(struct sl_scheduler *sched, struct sl_guest_thread *thread, int to)
{
	struct sl_cpu *cpu = &sched->cpus[thread->cpu],
		      *target = find_cpu(sched, thread, to, false);

	if (cpu->thread == thread) {
		if (may_use(sched, thread, cpu) && target->thread)
			return;
		enqueue(sched, switch_out(sched, cpu, true), 0);
	}
	thread->cpu = target->number;
}

/* The host's clean-up after a child, or after the last thread, adds no board time. */
bool sl_runqueue_is_idle(const struct sl_scheduler *sched)
{
	SL_VEC_EACH(thread, &sched->threads)
		if ((*thread)->state != SL_THREAD_BLOCKED || sl_thread_awaits_zombie(*thread))
			return false;
	return sched->threads.count;
}

/* The time that the host takes to wake such a thread is not added to board time. */
static bool was_woken_by_guest(const struct sl_guest_thread *thread)
{
	struct sl_feed_event event;

	if (!thread->in_syscall)
		return true; /* It has only let older events go first. */
	return sl_feed_reader_peek(thread->builder.reader, 0, &event) &&
	       event.kind == SL_FEED_RETURN && event.number == SL_LINUX_FUTEX && event.result >= 0;
}

/* Only one thread can be due: what it does next may be what the one after it waits for. */
void sl_runqueue_wake(struct sl_scheduler *sched)
{
	uint64_t timestamp;
	struct sl_guest_thread *thread = sl_thread_with_oldest_event(sched, &timestamp);

	if (!thread || thread->state != SL_THREAD_BLOCKED)
		return;
	/* If nothing else runs, board time must first pass as the clock's did. */
	if (timestamp > sched->clock_accounted && timestamp <= sl_scheduler_clock(sched) &&
	    sl_runqueue_is_idle(sched) && !was_woken_by_guest(thread))
		return;
	thread->woken = true;
	thread->time = SL_MAX(thread->time, sched->syscall_time);
	enqueue(sched, thread, 0);
}

void sl_runqueue_release(struct sl_scheduler *sched, struct sl_guest_thread *thread, uint64_t time)
{
	uint64_t *own =
		thread->state == SL_THREAD_RUNNING ? &sched->cpus[thread->cpu].time : &thread->time;

	*own = SL_MAX(*own, time);
	thread->woken = thread->released = true;
	if (thread->state == SL_THREAD_BLOCKED)
		enqueue(sched, thread, 0);
}

static uint64_t published(const struct sl_feed_reader *reader)
{
	return reader->block_head + reader->event_head + reader->writer_gone;
}

bool sl_runqueue_requeue_stalled(struct sl_scheduler *sched, uint64_t clock_now)
{
	bool requeued = false;

	SL_VEC_EACH(entry, &sched->threads) {
		struct sl_guest_thread *thread = *entry;

		if (thread->state != SL_THREAD_STALLED)
			continue;
		sl_feed_reader_refresh(thread->builder.reader);
		if (published(thread->builder.reader) != thread->stalled_heads ||
		    clock_now > thread->stalled_at + RETRY_STALLED) {
			enqueue(sched, thread, sched->queue.count);
			requeued = true;
		}
	}
	return requeued;
}

/* One that only lacks a core of the host's will go on, and what it shares with others must show. */
static bool is_held_up(const struct sl_scheduler *sched, const struct sl_guest_thread *thread,
		       uint64_t clock_now)
{
	const struct sl_board_clock *clock = sched->clock;

	return clock_now >= thread->starved_at + RUNNABLE_STALL_AFTER ||
	       (clock_now >= thread->starved_at + STALL_AFTER &&
		!clock->is_runnable(clock->context, thread->tid));
}

/*
 * Waiting for a starved thread keeps the host's load out of board time. But it may itself be
 * waiting for a thread whose ring is full, and then the board must go on without it.
 */
bool sl_runqueue_stall(struct sl_scheduler *sched, uint64_t clock_now)
{
	const bool is_logged = sched->feeds->log.is_used; /* Then some ring is known to be full. */
	bool stalled = false;

	if (!is_logged && !sl_feed_server_has_waiting_writer(sched->feeds))
		return false;
	SL_CPU_EACH(cpu, sched) {
		struct sl_guest_thread *thread = cpu->thread;

		if (!thread || !cpu->starved ||
		    !(is_logged || is_held_up(sched, thread, clock_now)))
			continue;
		if (sched->threads.count > 1) {
			switch_out(sched, cpu, true)->state = SL_THREAD_STALLED;
			thread->stalled_at = clock_now;
			thread->stalled_heads = published(thread->builder.reader);
			stalled = true;
		}
	}
	return stalled;
}

void sl_runqueue_block(struct sl_scheduler *sched, struct sl_cpu *cpu)
{
	switch_out(sched, cpu, false)->state = SL_THREAD_BLOCKED;
}

/* Of the CPUs for @thread, the one whose own has run for longest; or NULL if one is free. */
static struct sl_cpu *longest_running(struct sl_scheduler *sched,
				      const struct sl_guest_thread *thread)
{
	struct sl_cpu *longest = NULL;

	SL_CPU_EACH(cpu, sched) {
		if (!may_use(sched, thread, cpu))
			continue;
		if (!cpu->thread)
			return NULL;
		if (!longest || cpu->slice_start < longest->slice_start)
			longest = cpu;
	}
	return longest;
}

void sl_runqueue_preempt(struct sl_scheduler *sched)
{
	const struct sl_guest_thread *next = sched->queue.count ? sched->queue.items[0] : NULL;
	struct sl_cpu *cpu = next ? longest_running(sched, next) : NULL;

	if (cpu && cpu->slice_start + (next->in_syscall ? WAKEUP_SLICE : TIME_SLICE) <= sched->now)
		enqueue(sched, switch_out(sched, cpu, true), sched->queue.count);
}

void sl_runqueue_migrate(struct sl_scheduler *sched)
{
	SL_CPU_EACH(cpu, sched)
		if (cpu->thread)
			enqueue(sched, switch_out(sched, cpu, true), sched->queue.count);
	SL_VEC_EACH(thread, &sched->threads)
		(*thread)->cpu = find_cpu(sched, *thread, (*thread)->cpu + 1, false)->number;
}

void sl_runqueue_hotplug(struct sl_scheduler *sched, struct sl_cpu *cpu, bool online)
{
	if (cpu->thread)
		enqueue(sched, switch_out(sched, cpu, true), 0);
	cpu->online = online;
	sl_perf_set_online(sched->perf, cpu->number, online);
}
