/*
 * The perf core is the board's counterpart of Linux's kernel/events/. It keeps events and their
 * groups, schedules them onto PMUs, and writes samples and side-band records to rings. It has three
 * interfaces: user.h has the system calls, pmu.h is for drivers, and this header is for the board,
 * which reports what tasks and CPUs do, as a kernel's scheduler would. The core has no thread or
 * clock of its own: it asks the board for the time, and tells it when the next tick is due.
 *
 * A call that takes a CPU is about the task that is switched in there, and that CPU must be out of
 * user code.
 */
#ifndef SL_PERFCORE_PERF_H
#define SL_PERFCORE_PERF_H

#include "arch/mapping.h"
#include "arch/perf.h"
#include "base/error.h"

#define SL_NEVER UINT64_MAX

struct sl_perf;
struct sl_task;

/* A place in a file that some event watches. */
struct sl_probe {
	const char *path;
	uint64_t offset;
	bool on_return; /* It fires when the function that starts there returns. */
};

/* What the core asks of the board, which embeds this in its own state. */
struct sl_perf_host {
	/* Board time on that CPU. It never goes back. */
	uint64_t (*time)(struct sl_perf_host *host, int cpu);
	/* Takes the CPU out of user code, if it is there: its drivers are about to be called. */
	void (*interrupt)(struct sl_perf_host *host, int cpu);
	/*
	 * Where the CPU's task is: the address to sample, then return addresses, innermost first.
	 * Stores at most @capacity, which is at least 1, and returns how many.
	 */
	size_t (*stack)(struct sl_perf_host *host, int cpu, uint64_t *addresses, size_t capacity);
	/* Once for each distinct probe, which is borrowed until it is removed. */
	enum sl_status (*insert_probe)(struct sl_perf_host *host, const struct sl_probe *probe,
				       struct sl_error *err);
	void (*remove_probe)(struct sl_perf_host *host, const struct sl_probe *probe);
};

/* All CPUs start online and idle. @host and @log are borrowed. */
enum sl_status sl_perf_new(int cpus, struct sl_perf_host *host, const struct sl_log *log,
			   struct sl_perf **perf, struct sl_error *err);
/* Closes what events are left, so drivers and the host must still be there. Accepts NULL. */
void sl_perf_free(struct sl_perf *perf);

/* Tasks */

/* A process that no task of the board forked. */
enum sl_status sl_perf_spawn(struct sl_perf *perf, uint32_t pid, struct sl_task **task,
			     struct sl_error *err);
/* A new thread if @pid is the parent's own, else a new process. */
enum sl_status sl_perf_fork(struct sl_perf *perf, int cpu, uint32_t pid, uint32_t tid,
			    struct sl_task **child, struct sl_error *err);
/* @next may be NULL, for idle. @preempted: the task that leaves could have gone on. */
void sl_perf_switch(struct sl_perf *perf, int cpu, struct sl_task *next, bool preempted);
/* Call it once the other threads have exited. Mappings are forgotten, and tid becomes pid. */
void sl_perf_exec(struct sl_perf *perf, int cpu, const char *comm);
/* The task names the thread @tid of its process, which may be itself. */
void sl_perf_comm(struct sl_perf *perf, int cpu, uint32_t tid, const char *comm);
/* Frees the task and leaves the CPU idle. */
void sl_perf_exit(struct sl_perf *perf, int cpu);

/*
 * A private mapping replaces whatever was there. @protection is as for mmap(). Its file is borrowed
 * for as long as the core lives.
 */
void sl_perf_mmap(struct sl_perf *perf, int cpu, const struct sl_task_mapping *mapping,
		  uint32_t protection);
/* Code that no file holds, of any size. */
void sl_perf_text_poke(struct sl_perf *perf, int cpu, uint64_t address, const void *code,
		       size_t size);

/* Things that events count. Each is cheap if no event on the CPU does. */

void sl_perf_probe_hit(struct sl_perf *perf, int cpu, const struct sl_probe *probe);
void sl_perf_syscall_enter(struct sl_perf *perf, int cpu, unsigned int number);
void sl_perf_syscall_exit(struct sl_perf *perf, int cpu, unsigned int number);
/* A signal is delivered: to a handler, or fatally. */
void sl_perf_signal(struct sl_perf *perf, int cpu, int signal);

/* CPUs */

/* A CPU must be idle to go offline. Its CPU-wide events end; those that follow tasks wait. */
void sl_perf_set_online(struct sl_perf *perf, int cpu, bool online);
/* When sl_perf_tick() is next due on the CPU, or SL_NEVER. Any other call may change it. Cheap. */
uint64_t sl_perf_deadline(const struct sl_perf *perf, int cpu);
void sl_perf_tick(struct sl_perf *perf, int cpu);

/* Whether a reader was woken since the last call: the board should let it run. Cheap. */
bool sl_perf_take_wakeup(struct sl_perf *perf);
/* Fails if a call that returns nothing has run out of memory: events then miss part of the run. */
enum sl_status sl_perf_check_memory(const struct sl_perf *perf, struct sl_error *err);
/* Whether any open event samples call chains, so that the board must keep stacks. */
bool sl_perf_wants_stacks(const struct sl_perf *perf);

#endif
