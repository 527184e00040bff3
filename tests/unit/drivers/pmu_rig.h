/* A board's counters with their drivers and the perf core, run on made-up instructions. */
#ifndef SL_TESTS_PMU_RIG_H
#define SL_TESTS_PMU_RIG_H

#include "arch/regions.h"
#include "drivers/pmus.h"
#include "perfcore/perf.h"
#include "perfcore/user.h"
#include "soc/soc.h"
#include "support/test.h"

#define RIG_PID 100

/*
 * The loop that the rig runs. Its load takes a new cache line each time, and its store the same.
 * So that its traffic is easy to count, those lines are in a huge page, and nothing is prefetched.
 *
 *	0: add   1: ldr   2: udiv   3: str   4: b.ne 0
 */
#define RIG_LOOP	UINT64_C(0x400000)
#define RIG_LOOP_LENGTH 5

struct pmu_rig {
	struct sl_platform platform;
	struct sl_soc *soc;
	struct sl_perf *perf;
	struct sl_pmu_set *pmus;
	struct sl_perf_host host;
	struct sl_log log;
	struct sl_buffer warnings; /* A line each. */
	struct sl_task *task;	   /* RIG_PID, which is on no CPU at first. */
	struct sl_regions regions;
	uint64_t time, next_line;

	uint64_t instructions;	     /* That have run. */
	SL_VEC(uint64_t) interrupts; /* How many had, at each. */
};

/* @headroom, unless it is 0, is how far from overflowing each counter starts. */
struct pmu_rig *pmu_rig_new(const char *board, uint64_t headroom);
void pmu_rig_free(struct pmu_rig *rig);

uint32_t pmu_rig_type(const struct pmu_rig *rig, const char *pmu);
/* A CPU-wide event, which can be read with its times. */
enum sl_status pmu_rig_try(struct pmu_rig *rig, struct sl_perf_attr attr, int cpu, int leader,
			   int *event);
int pmu_rig_open(struct pmu_rig *rig, struct sl_perf_attr attr, int cpu, int leader);

struct pmu_rig_reading {
	uint64_t count, enabled, running;
};

struct pmu_rig_reading pmu_rig_read(struct pmu_rig *rig, int event);

/* Goes round the loop on @cpu, at a cycle a nanosecond, taking interrupts and ticks as they come.
 */
void pmu_rig_loop(struct pmu_rig *rig, int cpu, uint64_t rounds);
/* Runs one block that claims to be this long, which is all that some counters look at. */
void pmu_rig_leap(struct pmu_rig *rig, int cpu, uint64_t instructions);

#endif
