/*
 * The scheduler plays the kernel's part for threads that really run, freely, on the host. It
 * replays their feeds onto the board's CPUs, and so decides only where and when in board time they
 * ran.
 *
 * Board time passes in rounds. In each, every busy CPU runs its thread until the round's end, so
 * CPUs are never far apart. A thread whose feed has no more data is starved, and the round waits
 * for it, so that the host's load does not show in board time. Threads that outnumber the CPUs take
 * time slices from one run queue. While cores fight over a cache line, rounds become shorter.
 *
 * Each event in a feed has a timestamp. A system call that can wait returns only after all older
 * events of other threads, so a thread never runs before the one that woke it. While all threads
 * wait, board time passes as fast as the board's clock did.
 *
 * In a repeatable run, that clock and all that the feeds show come from the turn log.
 *
 * Each file calls only those before it in this list: cpu, drain, stack, checkpoint, allocations,
 * probes, thread, feed_events, step, runqueue, scheduler.
 */
#ifndef SL_BOARD_SCHED_SCHEDULER_H
#define SL_BOARD_SCHED_SCHEDULER_H

#include "arch/witness.h"
#include "board/feed/server.h"
#include "board/process/subreaper.h"
#include "board/sched/cpu.h"
#include "board/sched/options.h"
#include "board/sched/probes.h"
#include "board/sched/stop.h"
#include "board/sched/thread.h"
#include "drivers/aux_driver.h"
#include "perfcore/perf.h"
#include "soc/soc.h"

struct sl_scheduler {
	/* The rest of the board, which sets these after sl_scheduler_init(). All are borrowed. */
	struct sl_soc *soc;
	struct sl_perf *perf;
	struct sl_aux_driver *aux;
	struct sl_feed_server *feeds;
	struct sl_subreaper *subreaper;
	const struct sl_sched_options *options;
	const struct sl_board_clock *clock;
	struct sl_witness *witness; /* May be NULL. */

	struct sl_perf_host host; /* For the perf core to call. */
	struct sl_cpu *cpus;
	int cpu_count, next_cpu;
	SL_VEC(struct sl_guest_thread *) threads, queue;
	struct sl_guest_images images;
	SL_VEC(struct sl_inserted_probe) probes;
	bool has_execed; /* The program's first exec is over. */
	uint32_t last_asid;
	uint64_t instructions;
	uint64_t checkpoints, checkpointed_at; /* How many, and after how many instructions. */
	bool has_trace_starts; /* Tracers say, with a timestamp, where they start. */

	/* Board time. No CPU is behind now, and in a round each runs until round_end. */
	uint64_t now, round_end; /* round_end is 0 between rounds. */
	uint64_t round;		 /* How long the next may be. */
	uint64_t syscall_time;	 /* Of the latest system call, which may have woken any thread. */
	uint64_t side_band_time; /* Of the latest record that trace depends on. */
	uint64_t start_time, migrated_at, drained_at;
	size_t next_hotplug;

	/* Readings of the clock. */
	uint64_t clock_accounted; /* Board time accounts for the clock's time up to here. */
	uint64_t paused_at;
	unsigned int sleeps;	   /* Since the last progress. */
	unsigned int stuck_sleeps; /* The latest of those, during which no more data could come. */
	bool awaits_log;	   /* Nothing may be done until the turn log has another entry. */

	/* The item that is being handled. It is too large for the stack. */
	struct sl_feed_item item;
};

static inline struct sl_scheduler *sl_scheduler_of(struct sl_perf_host *host)
{
	return SL_CONTAINER_OF(host, struct sl_scheduler, host);
}

/* The time on the scale of the timestamps in feeds. */
static inline uint64_t sl_scheduler_clock(const struct sl_scheduler *sched)
{
	return sched->feeds->log.is_used ? sched->feeds->log.now : sl_board_clock_now(sched->clock);
}

#define SL_CPU_EACH(cpu, sched) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */             \
	for (struct sl_cpu *cpu = (sched)->cpus; (cpu) < (sched)->cpus + (sched)->cpu_count; \
	     (cpu)++)

/* @sched is all zeroes, and must not move afterwards. */
enum sl_status sl_scheduler_init(struct sl_scheduler *sched, int cpus, struct sl_error *err);
/* After sl_scheduler_clear(), and after the perf core has been freed. Accepts all zeroes. */
void sl_scheduler_free(struct sl_scheduler *sched);

/* Starts the timers, as the program is about to be released. */
void sl_scheduler_start(struct sl_scheduler *sched);
/* @deadline is in board time, or UINT64_MAX. */
enum sl_status sl_scheduler_run(struct sl_scheduler *sched, uint64_t deadline,
				struct sl_board_stop *stop, struct sl_error *err);
/* Forgets the program's threads. */
void sl_scheduler_clear(struct sl_scheduler *sched);

#endif
