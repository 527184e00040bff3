/* Probes on a function's entry and return. The program is not patched: runs just end there. */
#ifndef SL_BOARD_SCHED_PROBES_H
#define SL_BOARD_SCHED_PROBES_H

#include "board/sched/thread.h"
#include "perfcore/perf.h"

struct sl_inserted_probe {
	const struct sl_probe *about;
	struct sl_file_id file;
};

/* For struct sl_perf_host. */
enum sl_status sl_probe_insert(struct sl_perf_host *host, const struct sl_probe *about,
			       struct sl_error *err);
void sl_probe_remove(struct sl_perf_host *host, const struct sl_probe *about);

/* The index of the block's first probed instruction from @from on, or its length. */
unsigned int sl_probe_find(const struct sl_scheduler *sched, const struct sl_guest_process *process,
			   const struct sl_block *block, unsigned int from);
/* Ends the item's run before the next probe that would fire in it. */
void sl_probe_cut_run(struct sl_scheduler *sched, struct sl_guest_thread *thread,
		      struct sl_feed_item *item);
enum sl_status sl_probe_fire_entries(struct sl_scheduler *sched, struct sl_cpu *cpu,
				     struct sl_error *err);
void sl_probe_fire_returns(struct sl_scheduler *sched, struct sl_cpu *cpu);
/* Fires the return probes of all open calls, as an exec ends them. */
void sl_probe_abandon_calls(struct sl_scheduler *sched, struct sl_cpu *cpu);

#endif
