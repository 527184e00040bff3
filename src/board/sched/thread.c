#include "board/sched/thread.h"

#include <sys/wait.h>

#include "arch/linux.h"
#include "board/sched/drain.h"
#include "board/sched/scheduler.h"
#include "board/sched/stack.h"

/* @process is NULL if there was no memory for it. */
static enum sl_status join(struct sl_guest_thread *thread, struct sl_guest_process *process,
			   struct sl_feed_reader *reader, struct sl_error *err)
{
	if (!process || sl_block_table_add_reader(process->table, reader, err) != SL_OK) {
		sl_guest_process_release(process);
		return sl_fail_memory(err);
	}
	process->threads++;
	thread->process = process;
	thread->builder = (struct sl_run_builder){ .reader = reader, .table = process->table };
	return SL_OK;
}

static enum sl_status leave(struct sl_scheduler *sched, struct sl_guest_thread *thread,
			    struct sl_error *err)
{
	struct sl_guest_process *process = thread->process;
	enum sl_status status;

	sl_guest_stack_free(thread);
	if (!process)
		return SL_OK;
	status = sl_block_table_remove_reader(process->table, thread->builder.reader, err);
	sl_feed_server_drop(sched->feeds, thread->builder.reader);
	process->threads--;
	sl_guest_process_release(process);
	thread->process = NULL;
	return status;
}

/* The queue always has room for every thread. */
static struct sl_guest_thread *new_thread(struct sl_scheduler *sched, pid_t tid)
{
	struct sl_guest_thread *thread = calloc(1, sizeof(*thread));

	if (!thread || !sl_vec_reserve(&sched->queue, sched->threads.count + 1) ||
	    !sl_vec_push(&sched->threads, thread)) {
		free(thread);
		return NULL;
	}
	thread->tid = tid;
	thread->state = SL_THREAD_QUEUED;
	sched->queue.items[sched->queue.count++] = thread;
	return thread;
}

void sl_thread_abandon(struct sl_scheduler *sched, struct sl_guest_thread *thread)
{
	struct sl_cpu *cpu = &sched->cpus[thread->cpu];

	if (cpu->thread == thread) {
		sl_cpu_interrupt(sched, cpu, SL_EXCEPTION_IRQ);
		sl_perf_exit(sched->perf, cpu->number);
		cpu->thread = NULL;
	}
	leave(sched, thread, NULL);
	for (size_t i = sched->threads.count; i-- > 0;)
		if (sched->threads.items[i] == thread)
			sl_vec_remove(&sched->threads, i);
	free(thread);
}

enum sl_status sl_thread_spawn(struct sl_scheduler *sched, pid_t pid, struct sl_feed_reader *reader,
			       struct sl_error *err)
{
	struct sl_guest_thread *thread = new_thread(sched, pid);

	if (!thread)
		return sl_fail_memory(err);
	thread->cpu = sched->options->start_cpu;
	SL_TRY(join(thread, sl_guest_process_new(pid, ++sched->last_asid, NULL), reader, err));
	return sl_perf_spawn(sched->perf, (uint32_t)pid, &thread->task, err);
}

enum sl_status sl_thread_clone(struct sl_scheduler *sched, struct sl_cpu *cpu, pid_t tid,
			       bool is_thread, struct sl_error *err)
{
	struct sl_guest_thread *parent = cpu->thread, *child = new_thread(sched, tid);
	struct sl_guest_process *process = parent->process;
	struct sl_feed_reader *reader = parent->child_feed;

	if (!child)
		return sl_fail_memory(err);
	parent->child_feed = NULL;
	SL_TRY(join(child,
		    is_thread ? process : sl_guest_process_new(tid, ++sched->last_asid, process),
		    reader, err));
	SL_TRY(sl_guest_stack_start(sched, child, is_thread ? NULL : parent, err));
	SL_TRY(sl_perf_fork(sched->perf, cpu->number, (uint32_t)child->process->pid,
			    (uint32_t)child->tid, &child->task, err));
	child->pc = parent->pc;
	child->cpu = cpu->number;
	child->barred = parent->barred;
	child->time = sched->side_band_time = ++cpu->time;
	return SL_OK;
}

enum sl_status sl_thread_exec(struct sl_scheduler *sched, struct sl_cpu *cpu,
			      const struct sl_feed_event *exec, struct sl_error *err)
{
	struct sl_guest_thread *thread = cpu->thread;
	struct sl_feed_reader *reader = sl_feed_server_claim(sched->feeds, exec->feed);
	const pid_t pid = thread->process->pid, parent = thread->process->parent;
	char name[sizeof(reader->feed->name)] = { 0 };

	if (!reader)
		return sl_fail_feed(err);
	memcpy(name, thread->builder.reader->feed->name, sizeof(name) - 1);
	sl_probe_abandon_calls(sched, cpu);
	SL_TRY(leave(sched, thread, err));
	SL_TRY(join(thread, sl_guest_process_new(pid, ++sched->last_asid, NULL), reader, err));
	SL_TRY(sl_guest_stack_start(sched, thread, NULL, err));
	if (sched->has_execed)
		sl_drain_for_new_code(sched, cpu);
	thread->process->parent = parent;
	thread->tid = pid;
	thread->restart_count = 0;
	sl_perf_exec(sched->perf, cpu->number, name);
	if (thread->in_syscall)
		sl_perf_syscall_exit(sched->perf, cpu->number, thread->syscall.number);
	thread->in_syscall = false;
	sched->has_execed = true;
	sched->side_band_time = ++cpu->time;
	sched->clock_accounted = SL_MAX(sched->clock_accounted, exec->timestamp);
	return SL_OK;
}

void sl_thread_report(struct sl_scheduler *sched, const struct sl_cpu *cpu,
		      enum sl_incident_kind kind, uint32_t number)
{
	const struct sl_guest_thread *thread = cpu->thread;

	if (sched->witness)
		sched->witness->incident(sched->witness,
					 &(struct sl_incident){ kind, thread->process->pid,
								thread->tid, cpu->time, number });
}

/*
 * Some signals kill QEMU before it can say through which thread. The last of the program's then
 * reports it, and is known to have taken it only if it was the only one.
 */
static int unseen_signal(struct sl_scheduler *sched, struct sl_guest_thread *thread)
{
	struct sl_guest_process *process = thread->process;
	unsigned int call = thread->in_syscall ? thread->syscall.number : 0;

	if (process->end_explained || call == SL_LINUX_EXIT)
		return 0;
	process->end_explained = sl_linux_is_exec(call) || call == SL_LINUX_EXIT_GROUP;
	process->killed_threads++;
	if (process->pid != sched->subreaper->inner_program || sl_linux_is_exec(call) ||
	    process->threads > 1)
		return 0;
	sl_subreaper_poll(sched->subreaper, true);
	return WIFSIGNALED(sched->subreaper->wait_status) ? WTERMSIG(sched->subreaper->wait_status)
							  : 0;
}

static void report_fatal_signal(struct sl_scheduler *sched, const struct sl_cpu *cpu,
				const struct sl_feed_event *end)
{
	struct sl_guest_process *process = cpu->thread->process;
	const int signal =
		end->stop.signal ? (int)end->stop.signal : unseen_signal(sched, cpu->thread);

	if (!signal)
		return;
	process->end_explained = true;
	sl_perf_signal(sched->perf, cpu->number, signal);
	if (end->stop.signal || process->killed_threads == 1)
		sl_thread_report(sched, cpu, SL_INCIDENT_KILLED, (uint32_t)signal);
}

/* After an exec of a program that runs unobserved, the process lives on. */
static enum sl_status tell_parent(struct sl_scheduler *sched, const struct sl_guest_thread *ending,
				  struct sl_error *err)
{
	const struct sl_guest_process *child = ending->process;

	if (child->threads > 1 || (ending->in_syscall && sl_linux_is_exec(ending->syscall.number)))
		return SL_OK;
	SL_VEC_EACH(thread, &sched->threads) {
		struct sl_guest_process *process = (*thread)->process;

		if (process->pid == child->parent)
			return sl_vec_push(&process->zombies, child->pid) ? SL_OK
									  : sl_fail_memory(err);
	}
	return SL_OK;
}

bool sl_thread_awaits_zombie(const struct sl_guest_thread *thread)
{
	const struct sl_feed_event *call = &thread->syscall;
	const bool is_waitid = call->number == SL_LINUX_WAITID && call->first_argument == P_PID;
	const pid_t pid = (pid_t)(is_waitid ? call->second_argument : call->first_argument);

	if (!thread->in_syscall || (call->number != SL_LINUX_WAIT4 && !is_waitid))
		return false;
	SL_VEC_EACH(zombie, &thread->process->zombies)
		if (pid <= 0 || pid == *zombie)
			return true;
	return false;
}

void sl_thread_reap(struct sl_guest_thread *thread, pid_t pid)
{
	for (size_t i = thread->process->zombies.count; i-- > 0;)
		if (thread->process->zombies.items[i] == pid)
			sl_vec_remove(&thread->process->zombies, i);
}

enum sl_status sl_thread_end(struct sl_scheduler *sched, struct sl_cpu *cpu,
			     const struct sl_feed_event *end, struct sl_error *err)
{
	struct sl_guest_thread *thread = cpu->thread;
	enum sl_status status;

	/* What killed it has probably killed its siblings. */
	if (end->timestamp == 0)
		sl_feed_server_check_writers(sched->feeds);
	report_fatal_signal(sched, cpu, end);
	sched->syscall_time = SL_MAX(sched->syscall_time, cpu->time);
	status = sl_block_table_read(thread->builder.table, thread->builder.reader, err);
	if (status == SL_OK)
		status = tell_parent(sched, thread, err);
	sl_thread_abandon(sched, thread);
	return status;
}

struct sl_guest_thread *sl_thread_with_oldest_event(struct sl_scheduler *sched, uint64_t *timestamp)
{
	struct sl_guest_thread *oldest = NULL;

	SL_VEC_EACH(thread, &sched->threads) {
		struct sl_feed_event event;

		sl_feed_reader_refresh((*thread)->builder.reader);
		if (sl_feed_reader_peek((*thread)->builder.reader, 0, &event) &&
		    (!oldest || event.timestamp < *timestamp)) {
			oldest = *thread;
			*timestamp = event.timestamp;
		}
	}
	return oldest;
}
