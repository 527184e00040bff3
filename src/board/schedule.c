/* Places threads on CPUs, and takes them off again. */
#include "arch/linux.h"
#include "base/parse.h"
#include "board/machine.h"

/* Board time. A thread that has just been woken does not wait for a whole slice. */
#define TIME_SLICE   (3 * SL_MILLISECOND)
#define WAKEUP_SLICE (100 * SL_MICROSECOND)

/* The host's time. */
#define STALL_AFTER	 (2 * SL_MILLISECOND)
#define RETRY_STALLED	 (20 * SL_MILLISECOND)
#define HANDLER_PATIENCE (200 * SL_MILLISECOND)

static void enqueue(struct sl_board *board, struct sl_guest_thread *thread, size_t at)
{
	struct sl_guest_thread **queue = board->queue.items;

	for (size_t i = board->queue.count++; i > at; i--)
		queue[i] = queue[i - 1];
	queue[at] = thread;
	thread->state = SL_THREAD_QUEUED;
}

static struct sl_guest_thread *switch_out(struct sl_board *board, struct sl_cpu *cpu,
					  bool preempted)
{
	struct sl_guest_thread *thread = cpu->thread;

	sl_cpu_interrupt(board, cpu, SL_EXCEPTION_IRQ);
	sl_cpu_serve(board, cpu);
	sl_perf_switch(board->perf, cpu->number, NULL, preempted);
	thread->time = cpu->time + 1;
	cpu->thread = NULL;
	return thread;
}

/* The first that is online and @idle, or either, from CPU @from on and round again. */
static struct sl_cpu *find_cpu(struct sl_board *board, int from, bool idle)
{
	for (int i = 0; i < board->cpu_count; i++) {
		struct sl_cpu *cpu = &board->cpus[(from + i) % board->cpu_count];

		if (cpu->online && !(idle && cpu->thread))
			return cpu;
	}
	return NULL;
}

bool sl_schedule_dispatch(struct sl_board *board)
{
	struct sl_guest_thread *thread = board->queue.count ? board->queue.items[0] : NULL;
	struct sl_cpu *cpu = thread ? find_cpu(board, thread->cpu, true) : NULL;

	if (!cpu)
		return false;
	sl_vec_remove(&board->queue, 0);
	cpu->time = SL_MAX(cpu->time, thread->time);
	sl_cpu_interrupt(board, cpu, SL_EXCEPTION_IRQ);
	cpu->thread = thread;
	cpu->slice_start = cpu->time;
	cpu->starved = false;
	thread->cpu = cpu->number;
	thread->state = SL_THREAD_RUNNING;
	sl_perf_switch(board->perf, cpu->number, thread->task, false);
	return true;
}

/* Not once the last thread has ended: how long the host takes to clear it away means nothing. */
bool sl_schedule_is_idle(const struct sl_board *board)
{
	SL_VEC_EACH(thread, &board->threads)
		if ((*thread)->state != SL_THREAD_BLOCKED)
			return false;
	return board->threads.count;
}

/* Then how long the host took to wake it means nothing. */
static bool was_woken_by_guest(const struct sl_guest_thread *thread)
{
	struct sl_feed_event event;

	return sl_tap_peek(thread->trail.tap, 0, &event) && event.kind == SL_FEED_RETURN &&
	       event.number == SL_LINUX_FUTEX && event.result >= 0;
}

/* Only one thread can be due: what it does next may be what the one after it waits for. */
bool sl_schedule_wake(struct sl_board *board)
{
	uint64_t stamp;
	struct sl_guest_thread *thread = sl_board_oldest(board, &stamp);

	if (!thread || thread->state != SL_THREAD_BLOCKED)
		return false;
	/* If nothing else runs, board time must first pass as the host's did. */
	if (stamp > board->stamp && stamp <= sl_feed_stamp() && sl_schedule_is_idle(board) &&
	    !was_woken_by_guest(thread))
		return false;
	thread->woken = true;
	thread->time = SL_MAX(thread->time, board->call_time);
	enqueue(board, thread, 0);
	return true;
}

static uint64_t published(const struct sl_tap *tap)
{
	return tap->block_head + tap->event_head + tap->sealed;
}

bool sl_schedule_revive(struct sl_board *board, uint64_t stamp)
{
	bool revived = false;

	SL_VEC_EACH(entry, &board->threads) {
		struct sl_guest_thread *thread = *entry;

		if (thread->state != SL_THREAD_STALLED)
			continue;
		sl_tap_refresh(thread->trail.tap);
		if (published(thread->trail.tap) != thread->stalled_heads ||
		    stamp > thread->stalled_at + RETRY_STALLED) {
			enqueue(board, thread, board->queue.count);
			revived = true;
		}
	}
	return revived;
}

/*
 * Waiting for a starved thread keeps board time free of the host's whims. But it may itself be
 * waiting for a thread whose ring is full, and then the board must go on without it.
 */
bool sl_schedule_stall(struct sl_board *board, uint64_t stamp)
{
	bool stalled = false;

	if (!sl_reception_is_crowded(&board->reception))
		return false;
	SL_CPU_EACH(cpu, board) {
		struct sl_guest_thread *thread = cpu->thread;

		if (!thread || !cpu->starved || stamp < thread->starved_at + STALL_AFTER)
			continue;
		thread->trail.impatient = stamp > thread->starved_at + HANDLER_PATIENCE;
		if (board->threads.count > 1) {
			switch_out(board, cpu, true)->state = SL_THREAD_STALLED;
			thread->stalled_at = stamp;
			thread->stalled_heads = published(thread->trail.tap);
			stalled = true;
		}
	}
	return stalled;
}

void sl_schedule_block(struct sl_board *board, struct sl_cpu *cpu)
{
	switch_out(board, cpu, false)->state = SL_THREAD_BLOCKED;
}

/* The CPU whose thread has run for longest, or NULL if one is free. */
static struct sl_cpu *longest_running(struct sl_board *board)
{
	struct sl_cpu *longest = NULL;

	SL_CPU_EACH(cpu, board) {
		if (cpu->online && !cpu->thread)
			return NULL;
		if (cpu->online && (!longest || cpu->slice_start < longest->slice_start))
			longest = cpu;
	}
	return longest;
}

void sl_schedule_preempt(struct sl_board *board)
{
	struct sl_cpu *cpu = board->queue.count ? longest_running(board) : NULL;

	if (cpu &&
	    cpu->slice_start + (board->queue.items[0]->in_call ? WAKEUP_SLICE : TIME_SLICE) <=
		    board->now)
		enqueue(board, switch_out(board, cpu, true), board->queue.count);
}

void sl_schedule_migrate(struct sl_board *board)
{
	SL_CPU_EACH(cpu, board)
		if (cpu->thread)
			enqueue(board, switch_out(board, cpu, true), board->queue.count);
	SL_VEC_EACH(thread, &board->threads)
		(*thread)->cpu = find_cpu(board, (*thread)->cpu + 1, false)->number;
}

void sl_schedule_hotplug(struct sl_board *board, struct sl_cpu *cpu, bool online)
{
	if (cpu->thread)
		enqueue(board, switch_out(board, cpu, true), 0);
	cpu->online = online;
	sl_perf_set_online(board->perf, cpu->number, online);
}
