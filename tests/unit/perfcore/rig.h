/* The perf core on a bench: the test is the scheduler, and two toy PMUs are the hardware. */
#ifndef SL_TESTS_PERFCORE_RIG_H
#define SL_TESTS_PERFCORE_RIG_H

#include <sys/ioctl.h>

#include "support/test.h"

#include "base/parse.h"
#include "kernel/ring.h"
#include "perfcore/perf.h"
#include "perfcore/pmu.h"
#include "perfcore/user.h"

#define RIG_CPUS     144
#define RIG_COUNTERS 2
#define RIG_PID	     100
#define RIG_PC	     0x1000 /* Every sample's address; its caller is at twice that. */
#define RIG_CLASH    0xc1   /* A config that the driver switches off in add(). */

#define ATTR(...) ((struct sl_perf_attr){ __VA_ARGS__ })
#define PLAIN	  ATTR(0)
#define MS	  SL_MILLISECOND

struct rig {
	struct sl_perf_host host;
	struct sl_perf *perf;
	struct sl_task *task; /* RIG_PID, not yet running. */
	uint64_t now;
	const struct sl_probe *probe;
	int probes;

	struct sl_pmu counter, uncore, tracer;
	struct sl_event *slots[RIG_CPUS][RIG_COUNTERS];
	int live_events, clashes;

	struct sl_aux_handle aux[RIG_CPUS];
	struct sl_filter filters[SL_MAX_FILTERS]; /* As of the tracer's last start. */
	int trace_starts, toggles;
};

struct reading {
	uint64_t count, enabled, running;
};

struct rig *rig_new(void);
/* Checks that every event was destroyed exactly once. */
void rig_free(struct rig *rig);

/* A type of 0 means the counter PMU. */
enum sl_status rig_try_open(struct rig *rig, struct sl_perf_attr attr, pid_t pid, int cpu,
			    int leader, int *event);
int rig_open(struct rig *rig, struct sl_perf_attr attr, pid_t pid, int cpu, int leader);
void rig_ioctl(struct rig *rig, int event, unsigned long request, uintptr_t argument);
struct reading rig_read(struct rig *rig, int event);
bool rig_in_error(struct rig *rig, int event);
struct sl_ring rig_map(struct rig *rig, int event, size_t size);
void rig_map_aux(struct rig *rig, int event, struct sl_ring *ring, bool overwrite);

struct sl_task *rig_fork(struct rig *rig, int cpu, uint32_t pid, uint32_t tid);
/* Time passes, and each counter on @cpu counts once a nanosecond. */
void rig_run(struct rig *rig, int cpu, uint64_t nanoseconds);
/* Whether the tracer on @cpu is on and not paused. */
bool rig_tracing(const struct rig *rig, int cpu);

/* Consumes a record, which is valid until the next call. NULL if there is none. */
const void *rig_next(struct sl_ring *ring);
/* Passes over records of other types. */
const void *rig_find(struct sl_ring *ring, uint32_t type);
size_t rig_count(struct sl_ring *ring, uint32_t type);

#endif
