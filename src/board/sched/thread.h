/* Guest threads: how they are created, exec and end. */
#ifndef SL_BOARD_SCHED_THREAD_H
#define SL_BOARD_SCHED_THREAD_H

#include "arch/witness.h"
#include "board/feed/run_builder.h"
#include "board/process/process.h"
#include "board/sched/cpu.h"

#define SL_MAX_RESTARTS 8

struct sl_guest_thread {
	struct sl_guest_process *process;
	pid_t tid;
	struct sl_task *task;
	struct sl_run_builder builder;
	struct sl_guest_stack *stack; /* NULL unless something needs it. */
	uint64_t pc;		      /* Its next instruction. */
	uint64_t probed_pc;	      /* Probes there have fired, and it has not run yet. */
	uint64_t asked_at;	      /* When it last called an allocator. */

	enum {
		SL_THREAD_RUNNING,
		SL_THREAD_QUEUED,
		SL_THREAD_BLOCKED, /* Until its next event is the oldest of all threads'. */
		SL_THREAD_STALLED, /* It was starved while another thread's feed was full. */
	} state;
	int cpu;		 /* Where it runs, or last ran. */
	struct sl_cpuset barred; /* The CPUs that its affinity leaves out. */
	uint64_t time;		 /* It cannot run before this board time. */
	uint64_t starved_at;	 /* On the clock, or 0 if it is not starved. */
	uint64_t stalled_at, stalled_heads;

	struct sl_feed_event syscall; /* The latest. */
	bool in_syscall;
	bool woken;			    /* It has been off its CPU during that call. */
	bool released;			    /* It is known when that call returns. */
	bool repeating;			    /* The next call is one that QEMU restarts. */
	struct sl_feed_reader *child_feed;  /* Of the child that it is cloning. */
	uint64_t restarts[SL_MAX_RESTARTS]; /* SVCs that QEMU will run a second time. */
	unsigned int restart_count;
};

/* Queues the first thread of a program. */
enum sl_status sl_thread_spawn(struct sl_scheduler *sched, pid_t pid, struct sl_feed_reader *reader,
			       struct sl_error *err);
/* These three are about the CPU's thread. */
enum sl_status sl_thread_clone(struct sl_scheduler *sched, struct sl_cpu *cpu, pid_t tid,
			       bool is_thread, struct sl_error *err);
enum sl_status sl_thread_exec(struct sl_scheduler *sched, struct sl_cpu *cpu,
			      const struct sl_feed_event *exec, struct sl_error *err);
enum sl_status sl_thread_end(struct sl_scheduler *sched, struct sl_cpu *cpu,
			     const struct sl_feed_event *end, struct sl_error *err);
/* Tells the witness, if there is one, what the CPU's thread has just done. */
void sl_thread_report(struct sl_scheduler *sched, const struct sl_cpu *cpu,
		      enum sl_incident_kind kind, uint32_t number);
/* Whether it waits for a child that has ended on the board, which the host has yet to clear away.
 */
bool sl_thread_awaits_zombie(const struct sl_guest_thread *thread);
void sl_thread_reap(struct sl_guest_thread *thread, pid_t pid);
/* Forgets a thread in any state. Unless it is on a CPU, its task stays in the perf core. */
void sl_thread_abandon(struct sl_scheduler *sched, struct sl_guest_thread *thread);

/* The thread whose next event is the oldest, and that event's timestamp; NULL if none has one. */
struct sl_guest_thread *sl_thread_with_oldest_event(struct sl_scheduler *sched,
						    uint64_t *timestamp);

#endif
