/* Threads and processes, from birth to end. */
#include <signal.h>
#include <sys/wait.h>

#include "arch/linux.h"
#include "board/machine.h"

static struct sl_guest_process *new_process(struct sl_board *board, pid_t pid,
					    struct sl_code *forked_from)
{
	struct sl_guest_process *process = malloc(sizeof(*process));
	struct sl_code *code = process ? sl_code_new(forked_from) : NULL;

	if (!code) {
		free(process);
		return NULL;
	}
	*process = (struct sl_guest_process){ .pid = pid,
					      .serial = ++board->last_serial,
					      .code = code };
	return process;
}

static void free_if_empty(struct sl_guest_process *process)
{
	if (!process || process->threads)
		return;
	sl_code_release(process->code);
	sl_space_free(&process->space);
	free(process);
}

/* @process is NULL if there was no memory for it. */
static enum sl_status join(struct sl_guest_thread *thread, struct sl_guest_process *process,
			   struct sl_tap *tap, struct sl_error *err)
{
	if (!process || sl_code_add_tap(process->code, tap, err) != SL_OK) {
		free_if_empty(process);
		return sl_fail_memory(err);
	}
	process->threads++;
	thread->process = process;
	thread->trail = (struct sl_trail){ .tap = tap, .code = process->code };
	return SL_OK;
}

static enum sl_status leave(struct sl_board *board, struct sl_guest_thread *thread,
			    struct sl_error *err)
{
	struct sl_guest_process *process = thread->process;
	enum sl_status status;

	sl_stack_free(thread);
	if (!process)
		return SL_OK;
	status = sl_code_remove_tap(process->code, thread->trail.tap, err);
	sl_reception_drop(&board->reception, thread->trail.tap);
	process->threads--;
	free_if_empty(process);
	thread->process = NULL;
	return status;
}

/* The queue always has room for every thread. */
static struct sl_guest_thread *new_thread(struct sl_board *board, pid_t tid)
{
	struct sl_guest_thread *thread = calloc(1, sizeof(*thread));

	if (!thread || !sl_vec_reserve(&board->queue, board->threads.count + 1) ||
	    !sl_vec_push(&board->threads, thread)) {
		free(thread);
		return NULL;
	}
	thread->tid = tid;
	thread->state = SL_THREAD_QUEUED;
	board->queue.items[board->queue.count++] = thread;
	return thread;
}

void sl_thread_abandon(struct sl_board *board, struct sl_guest_thread *thread)
{
	struct sl_cpu *cpu = &board->cpus[thread->cpu];

	if (cpu->thread == thread) {
		sl_cpu_interrupt(board, cpu, SL_EXCEPTION_IRQ);
		sl_perf_exit(board->perf, cpu->number);
		cpu->thread = NULL;
	}
	leave(board, thread, NULL);
	for (size_t i = board->threads.count; i-- > 0;)
		if (board->threads.items[i] == thread)
			sl_vec_remove(&board->threads, i);
	free(thread);
}

enum sl_status sl_thread_spawn(struct sl_board *board, pid_t pid, struct sl_tap *tap,
			       struct sl_error *err)
{
	struct sl_guest_thread *thread = new_thread(board, pid);

	if (!thread)
		return sl_fail_memory(err);
	thread->cpu = board->options.start_cpu;
	SL_TRY(join(thread, new_process(board, pid, NULL), tap, err));
	return sl_perf_spawn(board->perf, (uint32_t)pid, &thread->task, err);
}

enum sl_status sl_thread_clone(struct sl_board *board, struct sl_cpu *cpu, pid_t tid,
			       bool is_thread, struct sl_error *err)
{
	struct sl_guest_thread *parent = cpu->thread, *child = new_thread(board, tid);
	struct sl_guest_process *process = parent->process;
	struct sl_tap *tap = parent->unborn;

	if (!child)
		return sl_fail_memory(err);
	parent->unborn = NULL;
	SL_TRY(join(child, is_thread ? process : new_process(board, tid, process->code), tap, err));
	SL_TRY(sl_stack_start(board, child, is_thread ? NULL : parent, err));
	SL_TRY(sl_perf_fork(board->perf, cpu->number, (uint32_t)child->process->pid,
			    (uint32_t)child->tid, &child->task, err));
	child->pc = parent->pc;
	child->cpu = cpu->number;
	child->time = board->side_band_time = ++cpu->time;
	return SL_OK;
}

enum sl_status sl_thread_exec(struct sl_board *board, struct sl_cpu *cpu,
			      const struct sl_feed_event *exec, struct sl_error *err)
{
	struct sl_guest_thread *thread = cpu->thread;
	struct sl_tap *tap = sl_reception_claim(&board->reception, exec->feed);
	pid_t pid = thread->process->pid;
	char name[sizeof(tap->feed->name)] = { 0 };

	if (!tap)
		return sl_fail_feed(err);
	memcpy(name, thread->trail.tap->feed->name, sizeof(name) - 1);
	sl_probe_abandon_calls(board, cpu);
	SL_TRY(leave(board, thread, err));
	SL_TRY(join(thread, new_process(board, pid, NULL), tap, err));
	SL_TRY(sl_stack_start(board, thread, NULL, err));
	if (board->program.started)
		sl_cpu_fence(board, cpu);
	thread->tid = pid;
	thread->restart_count = 0;
	sl_perf_exec(board->perf, cpu->number, name);
	if (thread->in_call)
		sl_perf_syscall_exit(board->perf, cpu->number, thread->call.number);
	thread->in_call = false;
	board->program.started = true;
	board->side_band_time = ++cpu->time;
	board->stamp = SL_MAX(board->stamp, exec->stamp);
	return SL_OK;
}

/* The signal that killed the thread's process, if this is the thread to report it; else 0. */
static int fatal_signal(struct sl_board *board, struct sl_guest_thread *thread, bool faulted)
{
	struct sl_guest_process *process = thread->process;
	unsigned int call = thread->in_call ? thread->call.number : 0;

	if (process->end_explained || call == SL_LINUX_EXIT)
		return 0;
	process->end_explained = faulted || sl_linux_is_exec(call) || call == SL_LINUX_EXIT_GROUP;
	if (process->pid != board->keeper.program || sl_linux_is_exec(call) ||
	    !(faulted || process->threads == 1))
		return faulted ? SIGSEGV : 0;
	sl_keeper_listen(&board->keeper, true);
	return WIFSIGNALED(board->keeper.wait_status) ? WTERMSIG(board->keeper.wait_status) : 0;
}

enum sl_status sl_thread_end(struct sl_board *board, struct sl_cpu *cpu,
			     const struct sl_feed_event *end, struct sl_error *err)
{
	struct sl_guest_thread *thread = cpu->thread;
	int signal = fatal_signal(board, thread, end->stop.progress.faulted && !thread->in_call);
	enum sl_status status;

	/* What killed it has probably killed its siblings. */
	if (end->stamp == 0)
		sl_reception_sweep(&board->reception);
	if (signal)
		sl_perf_signal(board->perf, cpu->number, signal);
	board->call_time = SL_MAX(board->call_time, cpu->time);
	status = sl_code_read(thread->trail.code, thread->trail.tap, err);
	sl_thread_abandon(board, thread);
	return status;
}
