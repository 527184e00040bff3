/*
 * What a kernel would do about the events of a feed. The host has already run each system call;
 * what is left to decide is who waited, and for whom.
 */
#include <signal.h>

#include "arch/linux.h"
#include "base/parse.h"
#include "board/machine.h"

/* What the kernel's part of a call costs in board time. */
#define CALL_TIME 200
/* A call that can wait, and takes the host longer than this, has waited. */
#define LONGEST_BUSY_CALL (2 * SL_MILLISECOND)

struct sl_guest_thread *sl_board_oldest(struct sl_board *board, uint64_t *stamp)
{
	struct sl_guest_thread *oldest = NULL;

	SL_VEC_EACH(thread, &board->threads) {
		struct sl_feed_event event;

		sl_tap_refresh((*thread)->trail.tap);
		if (sl_tap_peek((*thread)->trail.tap, 0, &event) &&
		    (!oldest || event.stamp < *stamp)) {
			oldest = *thread;
			*stamp = event.stamp;
		}
	}
	return oldest;
}

/*
 * A waker publishes its call before making it, so by the time that the woken thread's return is
 * seen, the cause is too. Letting all older events go first therefore keeps cause before effect.
 */
static bool must_yield(struct sl_board *board, const struct sl_feed_event *event)
{
	uint64_t oldest;

	return sl_board_oldest(board, &oldest) && oldest < event->stamp;
}

static bool has_waited(const struct sl_feed_event *call, uint64_t until)
{
	enum sl_linux_wait wait = sl_linux_waits(call->number);

	return wait == SL_LINUX_SLEEPS ||
	       (wait == SL_LINUX_MAY_WAIT && until > call->stamp + LONGEST_BUSY_CALL);
}

enum sl_turn sl_syscall_await(const struct sl_guest_thread *thread)
{
	return !thread->woken && has_waited(&thread->call, sl_feed_stamp()) ? SL_TURN_BLOCKED
									    : SL_TURN_STARVED;
}

/* If the clone has failed, the child's feed is given up with no tid in it. */
static enum sl_status bear_child(struct sl_board *board, struct sl_cpu *cpu,
				 const struct sl_feed_event *call, enum sl_turn *step,
				 struct sl_error *err)
{
	struct sl_guest_thread *thread = cpu->thread;
	pid_t tid;

	if (!thread->unborn)
		thread->unborn = sl_reception_claim(&board->reception, call->feed);
	if (!thread->unborn)
		return SL_OK;
	sl_tap_check_writer(thread->unborn);
	tid = atomic_load(&thread->unborn->feed->tid);
	if (tid)
		return sl_thread_clone(board, cpu, tid, sl_linux_makes_thread(call->clone_flags),
				       err);
	if (!thread->unborn->sealed) {
		*step = SL_TURN_STARVED;
		return SL_OK;
	}
	sl_reception_drop(&board->reception, thread->unborn);
	thread->unborn = NULL;
	return SL_OK;
}

static enum sl_status on_call(struct sl_board *board, struct sl_cpu *cpu,
			      const struct sl_feed_event *call, enum sl_turn *step,
			      struct sl_error *err)
{
	struct sl_guest_thread *thread = cpu->thread;

	/* These end the other threads, whose earlier work must come first. */
	if ((call->number == SL_LINUX_EXIT_GROUP || sl_linux_is_exec(call->number)) &&
	    must_yield(board, call))
		*step = SL_TURN_BLOCKED;
	else if (call->number == SL_LINUX_CLONE)
		SL_TRY(bear_child(board, cpu, call, step, err));
	if (*step != SL_TURN_PROGRESS)
		return SL_OK;
	thread->call = *call;
	thread->in_call = true;
	thread->woken = false;
	if (!thread->repeating)
		sl_perf_syscall_enter(board->perf, cpu->number, call->number);
	thread->repeating = false;
	cpu->time += CALL_TIME;
	board->call_time = SL_MAX(board->call_time, cpu->time);
	return SL_OK;
}

static bool must_wait_to_return(struct sl_board *board, const struct sl_guest_thread *thread,
				const struct sl_feed_event *event)
{
	if (sl_linux_waits(thread->call.number) == SL_LINUX_NEVER_WAITS)
		return false;
	if (!thread->woken && has_waited(&thread->call, event->stamp))
		return true;
	/* A child that was killed has said nothing about it. */
	if (event->number == SL_LINUX_WAIT4 || event->number == SL_LINUX_WAITID)
		sl_reception_sweep(&board->reception);
	return must_yield(board, event);
}

static void on_return(struct sl_board *board, struct sl_cpu *cpu, const struct sl_feed_event *event,
		      enum sl_turn *step)
{
	struct sl_guest_thread *thread = cpu->thread;

	if (must_wait_to_return(board, thread, event)) {
		*step = SL_TURN_BLOCKED;
		return;
	}
	if (sl_linux_waits(thread->call.number) != SL_LINUX_NEVER_WAITS)
		cpu->time = SL_MAX(cpu->time, board->call_time);
	thread->in_call = false;
	if (event->result == SL_QEMU_RESTART) {
		thread->restarts[thread->restart_count++ % SL_MAX_RESTARTS] =
			thread->pc - SL_A64_SIZE;
		return;
	}
	if (event->result == SL_QEMU_SIGRETURN && thread->stack)
		sl_callstack_sigreturn(&thread->stack->calls);
	sl_perf_syscall_exit(board->perf, cpu->number, event->number);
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
	thread->trail.tap->blocks++;
	return true;
}

static void on_handler(struct sl_board *board, struct sl_cpu *cpu, uint64_t signals, bool faulted)
{
	struct sl_guest_thread *thread = cpu->thread;

	if (faulted && signals & SL_SIGNAL(SIGSEGV))
		signals = SL_SIGNAL(SIGSEGV);
	sl_perf_signal(board->perf, cpu->number, __builtin_ffsll((long long)signals));
	if (thread->stack)
		sl_callstack_signal(&thread->stack->calls, thread->pc);
}

static void on_name(struct sl_board *board, const struct sl_cpu *cpu, struct sl_feed_event event)
{
	event.name[sizeof(event.name) - 1] = '\0';
	sl_perf_comm(board->perf, cpu->number, event.name);
}

static bool has_unsealed_thread(const struct sl_board *board,
				const struct sl_guest_process *process)
{
	SL_VEC_EACH(thread, &board->threads)
		if ((*thread)->process == process && !(*thread)->trail.tap->sealed)
			return true;
	return false;
}

static enum sl_status on_exec(struct sl_board *board, struct sl_cpu *cpu,
			      const struct sl_feed_event *event, enum sl_turn *step,
			      struct sl_error *err)
{
	if (cpu->thread->process->threads == 1)
		return sl_thread_exec(board, cpu, event, err);
	/* The exec has killed the others. They must end here too. */
	sl_reception_sweep(&board->reception);
	*step = must_yield(board, event) ? SL_TURN_BLOCKED : SL_TURN_STARVED;
	if (*step == SL_TURN_STARVED && !has_unsealed_thread(board, cpu->thread->process))
		return sl_fail_feed(err); /* They claim to have outlived it. */
	return SL_OK;
}

/* Only a thread that exits says so itself. The board would wait for any other to be gone. */
static bool can_end(const struct sl_guest_thread *thread)
{
	return thread->trail.tap->sealed ||
	       (thread->in_call && thread->call.number == SL_LINUX_EXIT);
}

enum sl_status sl_syscall_handle_event(struct sl_board *board, struct sl_cpu *cpu,
				       const struct sl_feed_event *event, enum sl_turn *step,
				       struct sl_error *err)
{
	sl_cpu_interrupt(board, cpu, SL_EXCEPTION_IRQ);
	switch (event->kind) {
	case SL_FEED_SYSCALL:
		SL_TRY(on_call(board, cpu, event, step, err));
		break;
	case SL_FEED_RETURN:
		on_return(board, cpu, event, step);
		break;
	case SL_FEED_HANDLER:
		on_handler(board, cpu, event->stop.signals, event->stop.progress.faulted);
		break;
	case SL_FEED_NAME:
		on_name(board, cpu, *event);
		break;
	case SL_FEED_EXEC:
		return on_exec(board, cpu, event, step, err);
	case SL_FEED_END:
		*step = SL_TURN_ENDED;
		return can_end(cpu->thread) ? sl_thread_end(board, cpu, event, err)
					    : sl_fail_feed(err);
	default:
		return sl_fail_feed(err);
	}
	if (*step == SL_TURN_PROGRESS) {
		cpu->thread->trail.tap->events++;
		board->stamp = SL_MAX(board->stamp, event->stamp);
	}
	return SL_OK;
}
