#include "board/sched/feed_events.h"

#include "arch/linux.h"
#include "board/sched/runqueue.h"
#include "board/sched/scheduler.h"
#include "board/sched/stack.h"

/* A call that can wait, and takes the host longer than this, has waited. */
#define LONGEST_BUSY_CALL (2 * SL_MILLISECOND)

/*
 * A waker publishes its call before making it, so by the time that the woken thread's return is
 * seen, the cause is too. Letting all older events go first therefore keeps cause before effect.
 */
static bool must_yield(struct sl_scheduler *sched, const struct sl_feed_event *event)
{
	uint64_t oldest;

	return sl_thread_with_oldest_event(sched, &oldest) && oldest < event->timestamp;
}

static bool has_waited(const struct sl_feed_event *syscall, uint64_t until)
{
	enum sl_linux_wait wait = sl_linux_waits(syscall->number);

	return wait == SL_LINUX_SLEEPS ||
	       (wait == SL_LINUX_MAY_WAIT && until > syscall->timestamp + LONGEST_BUSY_CALL);
}

enum sl_step_result sl_syscall_await(const struct sl_scheduler *sched,
				     const struct sl_guest_thread *thread)
{
	const struct sl_board_clock *clock = sched->clock;

	/* The turn log shows a call without its return only if it waits. */
	if (thread->woken || sched->feeds->log.is_used)
		return thread->woken ? SL_STEP_STARVED : SL_STEP_BLOCKED;
	return has_waited(&thread->syscall, sl_board_clock_now(clock)) &&
			       !clock->is_runnable(clock->context, thread->tid)
		       ? SL_STEP_BLOCKED
		       : SL_STEP_STARVED;
}

/* If the clone has failed, the child's feed is given up with no tid in it. */
static enum sl_status start_child(struct sl_scheduler *sched, struct sl_cpu *cpu,
				  const struct sl_feed_event *syscall, enum sl_step_result *step,
				  struct sl_error *err)
{
	struct sl_guest_thread *thread = cpu->thread;
	pid_t tid;

	if (!thread->child_feed)
		thread->child_feed = sl_feed_server_claim(sched->feeds, syscall->feed);
	if (!thread->child_feed)
		return SL_OK;
	sl_feed_reader_check_writer(thread->child_feed);
	tid = atomic_load(&thread->child_feed->feed->tid);
	if (tid)
		return sl_thread_clone(sched, cpu, tid,
				       sl_linux_makes_thread(syscall->first_argument), err);
	if (!thread->child_feed->writer_gone) {
		*step = SL_STEP_STARVED;
		return SL_OK;
	}
	sl_feed_server_drop(sched->feeds, thread->child_feed);
	thread->child_feed = NULL;
	return SL_OK;
}

static bool waits_for(const struct sl_guest_thread *thread, const struct sl_guest_thread *waker)
{
	return thread->in_syscall && !thread->released && thread->process == waker->process &&
	       thread->syscall.number == SL_LINUX_FUTEX &&
	       thread->syscall.first_argument == waker->syscall.first_argument &&
	       thread->syscall.timestamp < waker->syscall.timestamp;
}

/*
 * A waker and those that it wakes go on together, though a busy host runs them one after another.
 * If it woke only some of those that wait, it is not known which, so they return in the host's
 * order.
 */
static void release_waiters(struct sl_scheduler *sched, struct sl_guest_thread *waker)
{
	struct sl_feed_event done;
	int64_t waiters = 0;

	sl_runqueue_release(sched, waker, sched->syscall_time);
	SL_VEC_EACH(thread, &sched->threads)
		waiters += waits_for(*thread, waker);
	if (!sl_feed_reader_peek(waker->builder.reader, 1, &done) || done.kind != SL_FEED_RETURN ||
	    done.result < waiters)
		return;
	SL_VEC_EACH(thread, &sched->threads)
		if (waits_for(*thread, waker))
			sl_runqueue_release(sched, *thread, sched->syscall_time);
}

static bool lacks_result(struct sl_feed_reader *reader)
{
	struct sl_feed_event next;

	return !sl_feed_reader_peek(reader, 1, &next) && !reader->writer_gone;
}

static enum sl_status on_call(struct sl_scheduler *sched, struct sl_cpu *cpu,
			      const struct sl_feed_event *syscall, enum sl_step_result *step,
			      struct sl_error *err)
{
	struct sl_guest_thread *thread = cpu->thread;
	const bool wakes = sl_linux_is_wake(syscall->number, syscall->second_argument);

	/* These wake or end the other threads, whose earlier work must come first. */
	if ((wakes || syscall->number == SL_LINUX_EXIT_GROUP ||
	     sl_linux_is_exec(syscall->number)) &&
	    must_yield(sched, syscall))
		*step = SL_STEP_BLOCKED;
	else if (wakes && lacks_result(thread->builder.reader))
		*step = SL_STEP_STARVED;
	else if (syscall->number == SL_LINUX_CLONE)
		SL_TRY(start_child(sched, cpu, syscall, step, err));
	if (*step != SL_STEP_PROGRESS)
		return SL_OK;
	thread->syscall = *syscall;
	thread->in_syscall = true;
	thread->woken = thread->released = false;
	if (!thread->repeating)
		sl_perf_syscall_enter(sched->perf, cpu->number, syscall->number);
	if (syscall->number == SL_LINUX_EXIT_GROUP && (uint8_t)syscall->first_argument)
		sl_thread_report(sched, cpu, SL_INCIDENT_EXITED, (uint8_t)syscall->first_argument);
	thread->repeating = false;
	cpu->time += SL_TIMING_SYSCALL;
	sched->syscall_time = SL_MAX(sched->syscall_time, cpu->time);
	if (wakes)
		release_waiters(sched, thread);
	return SL_OK;
}

static bool must_wait_to_return(struct sl_scheduler *sched, const struct sl_guest_thread *thread,
				const struct sl_feed_event *event)
{
	if (!thread->woken && !event->never_slept &&
	    (sched->feeds->log.is_used || has_waited(&thread->syscall, event->timestamp)))
		return true;
	/* A child that was killed has written no END event. */
	if (event->number == SL_LINUX_WAIT4 || event->number == SL_LINUX_WAITID)
		sl_feed_server_check_writers(sched->feeds);
	return must_yield(sched, event);
}

static void on_return(struct sl_scheduler *sched, struct sl_cpu *cpu,
		      const struct sl_feed_event *event, enum sl_step_result *step)
{
	struct sl_guest_thread *thread = cpu->thread;
	const bool follows_others =
		sl_linux_waits(thread->syscall.number) != SL_LINUX_NEVER_WAITS &&
		!(thread->released && event->result >= 0);

	if (follows_others && must_wait_to_return(sched, thread, event)) {
		*step = SL_STEP_BLOCKED;
		return;
	}
	if (follows_others)
		cpu->time = SL_MAX(cpu->time, sched->syscall_time);
	thread->in_syscall = false;
	if (event->number == SL_LINUX_WAIT4)
		sl_thread_reap(thread, (pid_t)event->result);
	if (event->result == SL_QEMU_RESTART) {
		thread->restarts[thread->restart_count++ % SL_MAX_RESTARTS] =
			thread->pc - SL_A64_SIZE;
		return;
	}
	if (event->result == SL_QEMU_SIGRETURN)
		sl_guest_stack_sigreturn(thread);
	sl_perf_syscall_exit(sched->perf, cpu->number, event->number);
}

bool sl_syscall_skip_repeat(struct sl_guest_thread *thread, const struct sl_block *block)
{
	unsigned int latest = (thread->restart_count - 1) % SL_MAX_RESTARTS;

	if (!thread->restart_count || block->address != thread->restarts[latest] ||
	    !(block->class & SL_A64_SYSCALL))
		return false;
	thread->restart_count--;
	thread->repeating = true;
	thread->pc = sl_block_end(block);
	thread->builder.reader->blocks++;
	return true;
}

static void on_handler(struct sl_scheduler *sched, struct sl_cpu *cpu, uint32_t signal)
{
	sl_perf_signal(sched->perf, cpu->number, (int)signal);
	if (sl_linux_is_crash(signal))
		sl_thread_report(sched, cpu, SL_INCIDENT_HANDLED, signal);
	sl_guest_stack_signal(cpu->thread);
}

static void on_name(struct sl_scheduler *sched, const struct sl_cpu *cpu,
		    struct sl_feed_event event)
{
	event.name[sizeof(event.name) - 1] = '\0';
	sl_perf_comm(sched->perf, cpu->number, (uint32_t)event.tid, event.name);
}

static void on_affinity(struct sl_scheduler *sched, const struct sl_feed_event *event)
{
	SL_VEC_EACH(entry, &sched->threads) {
		struct sl_guest_thread *thread = *entry;

		if (thread->tid != event->tid || event->number >= SL_COUNT(thread->barred.words))
			continue;
		thread->barred.words[event->number] = ~event->cpus;
		if ((event->number + 1) * 64 >= sched->cpu_count)
			sl_runqueue_move(sched, thread, thread->cpu);
	}
}

static void on_cpu(struct sl_scheduler *sched, const struct sl_cpu *cpu, uint16_t number)
{
	if (number == SL_FEED_WHICH_CPU)
		sl_futex_set(&cpu->thread->builder.reader->feed->cpu, (uint32_t)cpu->number);
	else
		sl_runqueue_move(sched, cpu->thread, number);
}

static bool has_live_thread(const struct sl_scheduler *sched,
			    const struct sl_guest_process *process)
{
	SL_VEC_EACH(thread, &sched->threads)
		if ((*thread)->process == process && !(*thread)->builder.reader->writer_gone)
			return true;
	return false;
}

static enum sl_status on_exec(struct sl_scheduler *sched, struct sl_cpu *cpu,
			      const struct sl_feed_event *event, enum sl_step_result *step,
			      struct sl_error *err)
{
	if (cpu->thread->process->threads == 1)
		return sl_thread_exec(sched, cpu, event, err);
	/* The exec has killed the others. They must end here too. */
	sl_feed_server_check_writers(sched->feeds);
	*step = must_yield(sched, event) ? SL_STEP_BLOCKED : SL_STEP_STARVED;
	if (*step == SL_STEP_STARVED && !has_live_thread(sched, cpu->thread->process))
		return sl_fail_feed(err); /* No thread outlives an exec. */
	return SL_OK;
}

/* A real END event follows an exit(), or the death of the writer. Any other is damage. */
static bool can_end(const struct sl_guest_thread *thread)
{
	return thread->builder.reader->writer_gone ||
	       (thread->in_syscall && thread->syscall.number == SL_LINUX_EXIT);
}

enum sl_status sl_handle_feed_event(struct sl_scheduler *sched, struct sl_cpu *cpu,
				    const struct sl_feed_event *event, enum sl_step_result *step,
				    struct sl_error *err)
{
	struct sl_feed_reader *reader = cpu->thread->builder.reader;

	sl_cpu_interrupt(sched, cpu, SL_EXCEPTION_IRQ);
	switch (event->kind) {
	case SL_FEED_SYSCALL:
		SL_TRY(on_call(sched, cpu, event, step, err));
		break;
	case SL_FEED_RETURN:
		on_return(sched, cpu, event, step);
		break;
	case SL_FEED_HANDLER:
		on_handler(sched, cpu, event->stop.signal);
		break;
	case SL_FEED_NAME:
		on_name(sched, cpu, *event);
		break;
	case SL_FEED_REGION:
		if (!sl_regions_change(&cpu->thread->process->regions, event->number,
				       &event->region, cpu->thread->process->asid))
			return sl_fail_memory(err);
		break;
	case SL_FEED_AFFINITY:
		on_affinity(sched, event);
		break;
	case SL_FEED_CPU:
		on_cpu(sched, cpu, event->number);
		break;
	case SL_FEED_EXEC:
		return on_exec(sched, cpu, event, step, err);
	case SL_FEED_END:
		*step = SL_STEP_ENDED;
		return can_end(cpu->thread) ? sl_thread_end(sched, cpu, event, err)
					    : sl_fail_feed(err);
	default:
		return sl_fail_feed(err);
	}
	if (*step == SL_STEP_PROGRESS) {
		reader->events++;
		sched->clock_accounted = SL_MAX(sched->clock_accounted, event->timestamp);
	}
	return SL_OK;
}
