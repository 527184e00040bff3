/* The board's insides. */
#ifndef SL_BOARD_MACHINE_H
#define SL_BOARD_MACHINE_H

#include "arch/callstack.h"
#include "board/board.h"
#include "board/keeper.h"
#include "board/options.h"
#include "board/reception.h"
#include "board/space.h"
#include "board/trail.h"
#include "perfcore/perf.h"
#include "soc/soc.h"

#define SL_MAX_RESTARTS 8

struct sl_guest_process {
	pid_t pid;
	uint32_t serial; /* Names the address space. */
	struct sl_code *code;
	struct sl_space space;
	unsigned int threads;
	bool end_explained; /* It left for a foreign program, or its fatal signal is reported. */
};

struct sl_placed_probe {
	const struct sl_probe *about;
	dev_t device;
	ino_t inode;
};

/* Calls of a probed function that are open in one frame: more than one after tail calls. */
struct sl_open_call {
	const struct sl_probe *probe;
	uint64_t frame; /* The frame's word. 0 once it has gone, and the probe is due. */
	uint64_t count;
};

struct sl_thread_stack {
	struct sl_callstack calls;
	uint64_t position; /* It has followed the branches of the blocks before this one. */
	SL_VEC(struct sl_open_call) open;
	uint64_t last_word;
	bool returns_due; /* Once the thread reaches that position. */
};

struct sl_guest_thread {
	struct sl_guest_process *process;
	pid_t tid;
	struct sl_task *task;
	struct sl_trail trail;
	struct sl_thread_stack *stack; /* NULL unless something needs it. */
	uint64_t pc;		       /* Its next instruction. */
	uint64_t probed_pc;	       /* Probes there have fired, and it has not run yet. */

	enum {
		SL_THREAD_RUNNING,
		SL_THREAD_QUEUED,
		SL_THREAD_BLOCKED, /* Until its next event is the oldest of all threads'. */
		SL_THREAD_STALLED, /* Its feed had nothing to say, and it held others up. */
	} state;
	int cpu;	     /* Where it runs, or would like to. */
	uint64_t time;	     /* It cannot run before this. */
	uint64_t starved_at; /* On the host's clock, or 0 if its feed has not run dry. */
	uint64_t stalled_at, stalled_heads;

	struct sl_feed_event call; /* The latest system call. */
	bool in_call;
	bool woken;			    /* It has been off its CPU during that call. */
	bool repeating;			    /* The next call is one that QEMU restarts. */
	struct sl_tap *unborn;		    /* The feed of the child that it is cloning. */
	uint64_t restarts[SL_MAX_RESTARTS]; /* SVCs that QEMU will run a second time. */
	unsigned int restart_count;
};

struct sl_cpu {
	int number;
	uint64_t hertz;
	uint64_t time, remainder; /* Nanoseconds, and hertz-ths of one. */
	struct sl_guest_thread *thread;
	uint64_t slice_start;
	uint64_t sample_pc; /* If not 0, samples belong here and not to the next instruction. */
	bool online, in_user, starved;
};

typedef SL_VEC(struct sl_guest_thread *) sl_threads;

struct sl_board {
	const struct sl_log *log;
	struct sl_platform platform;
	struct sl_soc *soc;
	struct sl_perf *perf;
	struct sl_perf_host host;
	struct sl_pmu_set *pmus;
	struct sl_coresight *coresight;
	struct sl_board_options options;

	struct sl_reception reception;
	sl_binaries binaries;
	SL_VEC(struct sl_placed_probe) probes;
	struct sl_launcher launcher;
	struct sl_keeper keeper;
	struct {
		bool started, finished, signalled;
		uint64_t start_time;
	} program;

	struct sl_cpu *cpus;
	int cpu_count;
	sl_threads threads, queue;
	uint32_t last_serial;
	uint64_t instructions;

	/* Board time. No CPU is behind now, and in a round each runs until round_end. */
	uint64_t now, round_end; /* That is 0 between rounds. */
	uint64_t call_time;	 /* Of the latest system call, which may have woken any thread. */
	uint64_t side_band_time; /* Of the latest record that trace depends on. */
	uint64_t migrated_at, drained_at;
	size_t next_hotplug;
	int turn;

	/* The host's clock. */
	uint64_t stamp; /* Board time accounts for it up to here. */
	uint64_t paused_at;
	unsigned int naps;	  /* Since the last progress. */
	unsigned int futile_naps; /* The latest of those, during which no news could come. */

	struct sl_trail_stretch stretch;
};

static inline struct sl_board *sl_board_of(struct sl_perf_host *host)
{
	return SL_CONTAINER_OF(host, struct sl_board, host);
}

#define SL_CPU_EACH(cpu, board) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */             \
	for (struct sl_cpu *cpu = (board)->cpus; (cpu) < (board)->cpus + (board)->cpu_count; \
	     (cpu)++)

/* What came of giving a CPU its turn. */
enum sl_turn {
	SL_TURN_PROGRESS,
	SL_TURN_STARVED,      /* Its thread's feed does not say what happens next. */
	SL_TURN_BLOCKED,      /* Its thread must wait for others. */
	SL_TURN_ENDED,	      /* Its thread is gone. */
	SL_TURN_NEEDS_READER, /* An AUX ring is full. */
};

/* cpu.c: running a thread's instructions on the models. */

enum sl_status sl_cpu_step(struct sl_board *board, struct sl_cpu *cpu, enum sl_turn *step,
			   struct sl_error *err);
/* Takes the CPU out of user code, if it is there, as it must be before the perf core is called. */
void sl_cpu_interrupt(struct sl_board *board, struct sl_cpu *cpu, enum sl_exception cause);
/* Runs the handlers of raised interrupt lines, and perf's timers. */
void sl_cpu_serve(struct sl_board *board, struct sl_cpu *cpu);
void sl_board_drain(struct sl_board *board);
/* Before code is replaced: makes sure that no trace of the old code is recorded after the news. */
void sl_cpu_fence(struct sl_board *board, struct sl_cpu *cpu);

/* thread.c: threads and processes, from birth to end. */

enum sl_status sl_thread_spawn(struct sl_board *board, pid_t pid, struct sl_tap *tap,
			       struct sl_error *err);
/* These three are about the CPU's thread. */
enum sl_status sl_thread_clone(struct sl_board *board, struct sl_cpu *cpu, pid_t tid,
			       bool is_thread, struct sl_error *err);
enum sl_status sl_thread_exec(struct sl_board *board, struct sl_cpu *cpu,
			      const struct sl_feed_event *exec, struct sl_error *err);
enum sl_status sl_thread_end(struct sl_board *board, struct sl_cpu *cpu,
			     const struct sl_feed_event *end, struct sl_error *err);
/* Forgets a thread in any state. Unless it is on a CPU, its task stays in the perf core. */
void sl_thread_abandon(struct sl_board *board, struct sl_guest_thread *thread);

/* events.c: what a kernel would do about the events of a feed. */

enum sl_status sl_syscall_handle_event(struct sl_board *board, struct sl_cpu *cpu,
				       const struct sl_feed_event *event, enum sl_turn *step,
				       struct sl_error *err);
/* What becomes of a thread that is in a system call which has not returned yet. */
enum sl_turn sl_syscall_await(const struct sl_guest_thread *thread);
/* The thread whose next event is the oldest, and that event's stamp; NULL if none has one. */
struct sl_guest_thread *sl_board_oldest(struct sl_board *board, uint64_t *stamp);

/* Passes over @block if it is an SVC that QEMU runs again after a signal: a call counts once. */
bool sl_syscall_skip_repeat(struct sl_guest_thread *thread, const struct sl_block *block);

/* schedule.c. Each that returns bool says whether it changed anything. */

/* Gives the first thread in the queue a free CPU. */
bool sl_schedule_dispatch(struct sl_board *board);
void sl_schedule_block(struct sl_board *board, struct sl_cpu *cpu);
bool sl_schedule_wake(struct sl_board *board);
bool sl_schedule_stall(struct sl_board *board, uint64_t stamp);
bool sl_schedule_revive(struct sl_board *board, uint64_t stamp);
void sl_schedule_preempt(struct sl_board *board);
void sl_schedule_migrate(struct sl_board *board);
void sl_schedule_hotplug(struct sl_board *board, struct sl_cpu *cpu, bool online);
/* Whether every thread is blocked. */
bool sl_schedule_is_idle(const struct sl_board *board);

/* stack.c: exact call stacks. */

enum sl_status sl_stack_start(struct sl_board *board, struct sl_guest_thread *thread,
			      const struct sl_guest_thread *forked_from, struct sl_error *err);
void sl_stack_free(struct sl_guest_thread *thread);
/* Follows the branches of the run's first @count blocks, but stops once a return probe is due. */
void sl_stack_follow(struct sl_guest_thread *thread, const struct sl_run *run, size_t count);
size_t sl_stack_sample(struct sl_perf_host *host, int number, uint64_t *addresses, size_t capacity);

/* probes.c */

enum sl_status sl_probe_insert(struct sl_perf_host *host, const struct sl_probe *about,
			       struct sl_error *err);
void sl_probe_remove(struct sl_perf_host *host, const struct sl_probe *about);
/* The index of the block's first probed instruction from @from on, or its length. */
unsigned int sl_probe_find(const struct sl_board *board, const struct sl_guest_process *process,
			   const struct sl_block *block, unsigned int from);
enum sl_status sl_probe_fire_entries(struct sl_board *board, struct sl_cpu *cpu,
				     struct sl_error *err);
void sl_probe_fire_returns(struct sl_board *board, struct sl_cpu *cpu);
/* At an exec: every open call is over. */
void sl_probe_abandon_calls(struct sl_board *board, struct sl_cpu *cpu);

/* program.c: the process that the board starts. */

/* Warns of what ran unseen. */
void sl_program_report(struct sl_board *board);
/* Kills whatever is left, and forgets it. */
void sl_program_close(struct sl_board *board);

#endif
