/* Each thread's exact call stack, kept only while samples, return probes or a witness need it. */
#ifndef SL_BOARD_SCHED_STACK_H
#define SL_BOARD_SCHED_STACK_H

#include "arch/callstack.h"
#include "board/sched/thread.h"
#include "perfcore/perf.h"

/* Calls of a probed function that are open in one frame: more than one after tail calls. */
struct sl_probed_call {
	const struct sl_probe *probe;
	uint64_t frame; /* The frame's word. 0 once it has gone, and the probe is due. */
	uint64_t count;
};

struct sl_guest_stack {
	struct sl_callstack calls;
	struct sl_start_watcher watcher; /* It has a function only if the witness wants starts. */
	struct sl_scheduler *sched;
	struct sl_guest_thread *thread;
	uint64_t position; /* It has followed the branches of the blocks before this one. */
	SL_VEC(struct sl_probed_call) open;
	uint64_t last_word;
	uint64_t checkpoints; /* How many there had been when its callers were last reported. */
	uint64_t resumes_at;  /* From rt_sigreturn until it goes on: what the signal interrupted. */
	bool returns_due;     /* Return probes must fire once the thread reaches that position. */
};

enum sl_status sl_guest_stack_start(struct sl_scheduler *sched, struct sl_guest_thread *thread,
				    const struct sl_guest_thread *forked_from,
				    struct sl_error *err);
void sl_guest_stack_free(struct sl_guest_thread *thread);
/* Follows the branches of the run's first @count blocks, but stops once a return probe is due. */
void sl_guest_stack_follow(struct sl_guest_thread *thread, const struct sl_run *run, size_t count);
void sl_guest_stack_signal(struct sl_guest_thread *thread);
void sl_guest_stack_sigreturn(struct sl_guest_thread *thread);
/* The thread is about to run the instruction at its pc. */
void sl_guest_stack_go_on(struct sl_guest_thread *thread);
/* Whether something may look at the stack inside the CPU's next run. */
bool sl_guest_stack_is_watched(const struct sl_scheduler *sched, const struct sl_cpu *cpu);
/* For the thread's runs; may be NULL. */
struct sl_start_watcher *sl_guest_stack_watcher(const struct sl_guest_thread *thread);
/* For struct sl_perf_host. */
size_t sl_guest_stack_sample(struct sl_perf_host *host, int number, uint64_t *addresses,
			     size_t capacity);

#endif
