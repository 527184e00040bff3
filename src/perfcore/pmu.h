/*
 * The perf core as a driver sees it: PMUs, their events, AUX areas and the sysfs view.
 * Everything runs on one thread, so there are no locks.
 */
#ifndef SL_PERFCORE_PMU_H
#define SL_PERFCORE_PMU_H

#include "arch/sample.h"
#include "base/cpuset.h"

struct sl_perf;
struct sl_pmu;

/* Events */

enum sl_event_state {
	SL_EVENT_ERROR = -2,   /* Pinned and did not fit: unreadable until it is enabled again. */
	SL_EVENT_OFF = -1,     /* Disabled: the scheduler passes over it. */
	SL_EVENT_INACTIVE = 0, /* Enabled, and waiting for its task or for room. */
	SL_EVENT_ACTIVE = 1,   /* On the hardware. */
};

struct sl_event {
	struct sl_perf_attr attr;
	struct sl_pmu *pmu;
	uint64_t id;		 /* As users see it: an inherited event has its parent's. */
	struct sl_event *parent; /* The event that the user opened, if this one is inherited. */
	struct sl_event *leader; /* Itself, if it leads or is alone. */
	struct sl_event *next;	 /* The next member of the group. */
	enum sl_event_state state;
	int cpu;       /* The CPU that it is bound to, or -1. init() may move a CPU-wide event. */
	int oncpu;     /* Where it is, from the start of add() to the end of del(); else -1. */
	bool per_task; /* It follows a task, and is not CPU-wide. */
	bool paused; /* add() must start an AUX event with its source off. A count stands still. */

	uint64_t count;	      /* The driver adds to it. */
	uint64_t period;      /* Between samples; 0 if it only counts. Varies with attr.freq. */
	int64_t period_left;  /* Until the next sample. See sl_event_advance(). */
	uint64_t last_period; /* What the running period began as. */

	struct sl_branch_stack branches; /* The driver sets it for each sl_event_overflow(). */

	void *driver; /* pmu->event_size bytes, zero at first. */
};

#define SL_GROUP_EACH(member, leader) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
	for (struct sl_event *member = (leader); member; (member) = (member)->next)

/* Adds @delta to the count, and takes it off the period. */
static inline void sl_event_advance(struct sl_event *event, uint64_t delta)
{
	event->count += event->paused ? 0 : delta;
	if (event->period)
		event->period_left = (int64_t)((uint64_t)event->period_left - delta);
}

/*
 * For an interrupt handler, once the count is up to date. If the period has run out, it starts the
 * next, takes a sample and fires the trigger. Afterwards the driver loads period_left into its
 * counter, unless this returns false: then the event is throttled, and the core has called stop().
 */
bool sl_event_overflow(struct sl_event *event);
/* Switches an event off and wakes its reader, as soon as the current call has returned. */
void sl_event_disable_soon(struct sl_event *event);
/* The thread that is on the event's CPU, or 0. */
uint32_t sl_event_tid(const struct sl_event *event);

/* AUX areas */

struct sl_aux_area {
	uint8_t *memory; /* Contiguous, and aligned to a page. */
	size_t size;	 /* A power of two, and at least SL_PERF_PAGE. */
	bool overwrite;	 /* A snapshot: the reader does not move the tail. */
	void *driver;	 /* For setup_aux() to set. */
};

#define SL_PERF_PAGE 4096U

/* The right to write to an area. All zeroes is a closed handle. */
struct sl_aux_handle {
	struct sl_event *event;
	struct sl_aux_area *area;
	uint64_t head;	 /* Only grows. In overwrite mode the driver moves it past its data. */
	uint64_t size;	 /* Room after head. Means nothing in overwrite mode. */
	uint64_t wakeup; /* The head at which the reader is due to be woken. */
	uint64_t flags;	 /* PERF_AUX_FLAG_*, for the driver to add to. */
	/* For the driver to set if CPUs may share its buffer: the time of its last AUX record. */
	uint64_t *last_announced;
};

/* The area that the event writes to, which for an inherited one is its parent's, or NULL. */
struct sl_aux_area *sl_event_aux(const struct sl_event *event);
/* Fails if there is no area or it is already open. If it is full, also disables the event. */
bool sl_aux_begin(struct sl_aux_handle *handle, struct sl_event *event);
/* What a handle on the area would have room for now; all of it, for a snapshot. Cheap. */
uint64_t sl_aux_room(const struct sl_aux_area *area);
/* Passes over padding, which no record will cover. Fails if there is not that much room. */
bool sl_aux_skip(struct sl_aux_handle *handle, uint64_t size);
/* Publishes @size bytes in an AUX record, and closes the handle. TRUNCATED disables the event. */
void sl_aux_end(struct sl_aux_handle *handle, uint64_t size);
/* Writes an AUX_OUTPUT_HW_ID record. */
void sl_aux_report_id(struct sl_event *event, uint64_t hw_id);

/* Address filters */

#define SL_MAX_FILTERS 8

struct sl_filter {
	enum {
		SL_FILTER_RANGE,
		SL_FILTER_START,
		SL_FILTER_STOP
	} action;
	uint64_t address, size;
	bool mapped; /* False while its file is not in the task's memory: it matches nothing. */
};

/*
 * An event's filters, at the addresses that they now have in its task. When a mapping changes the
 * answer, the core calls del() and add().
 */
size_t sl_event_filters(const struct sl_event *event, struct sl_filter filters[SL_MAX_FILTERS]);

/* PMUs */

/* Only init, add and del are required. Refuse with sl_refuse(), and the errno that Linux gives. */
struct sl_pmu_ops {
	/*
	 * Checks a new event, or an inherited one. Its leader is set, but it is not in the group
	 * yet. For a generic event, ENOENT passes it on to the next core PMU.
	 */
	enum sl_status (*init)(struct sl_event *event, struct sl_error *err);
	void (*destroy)(struct sl_event *event);

	/*
	 * Puts the event on CPU event->oncpu and starts it, or returns false if it does not fit.
	 * A driver that fails may also set event->state, to OFF say, and the core will keep that.
	 */
	bool (*add)(struct sl_event *event);
	/* Stops it, if it is not stopped, brings the count up to date, and frees its counter. */
	void (*del)(struct sl_event *event);
	/* Brings an active event's count up to date. */
	void (*read)(struct sl_event *event);

	/* For PMUs that sample. stop() updates the count; start() loads period_left. */
	void (*stop)(struct sl_event *event);
	void (*start)(struct sl_event *event);
	/* For one that samples on a timer: when an active event is next due, or UINT64_MAX. */
	uint64_t (*deadline)(const struct sl_event *event);

	/* For PMUs with an AUX area. Setup runs when the user maps it. */
	enum sl_status (*setup_aux)(struct sl_event *event, struct sl_aux_area *area,
				    struct sl_error *err);
	void (*free_aux)(struct sl_pmu *pmu, struct sl_aux_area *area);
	/* Called on an active event, after event->paused has changed. */
	void (*pause)(struct sl_event *event);
	void (*resume)(struct sl_event *event);
	/* Whether the hardware could do this. The addresses are still file offsets. */
	enum sl_status (*check_filters)(struct sl_event *event, const struct sl_filter *filters,
					size_t count, struct sl_error *err);

	/* Called when another task has come onto the CPU, whichever events are there. */
	void (*task_switched)(struct sl_pmu *pmu, int cpu);
	/* Called once the CPU is up, and before its events are taken off. */
	void (*cpu_online)(struct sl_pmu *pmu, int cpu);
	void (*cpu_offline)(struct sl_pmu *pmu, int cpu);
};

enum sl_pmu_trait {
	/* Also takes PERF_TYPE_HARDWARE, _HW_CACHE and _RAW, with all 64 bits of config. */
	SL_PMU_CORE = SL_BIT(0),
	/* Shared by CPUs: its events outlast their CPU's going offline. */
	SL_PMU_UNCORE = SL_BIT(1),
	/* Needs no counter: always fits, and may share a group with any other PMU. */
	SL_PMU_SOFTWARE = SL_BIT(2),
	/* Two of its events may never want the same CPU at once (EBUSY). */
	SL_PMU_EXCLUSIVE = SL_BIT(3),
	/* Writes instruction trace, announced by ITRACE_START. Grouped like software. */
	SL_PMU_TRACE = SL_BIT(4),
	/* Its samples can have branch stacks. */
	SL_PMU_BRANCHES = SL_BIT(5),
};

/* Embedded in the driver's own state, which must outlive every event. */
struct sl_pmu {
	const char *name;
	const struct sl_pmu_ops *ops;
	unsigned int traits;
	size_t event_size;
	const struct sl_cpuset *cpus; /* Where its events can run; NULL for anywhere. */

	/* Set by sl_pmu_register(). */
	struct sl_perf *perf;
	uint32_t type;
};

/* Gives the PMU a type, and publishes that. All CPUs are online when PMUs are registered. */
enum sl_status sl_pmu_register(struct sl_perf *perf, struct sl_pmu *pmu, struct sl_error *err);
/* Moves a PMU's CPU-wide events, with their groups, to another CPU. No count is lost. */
void sl_pmu_migrate(struct sl_pmu *pmu, int from, int to);

/*
 * Creates or replaces a file of the sysfs view; it needs no newline. Folders exist by having files.
 * A PMU's @path, such as "format/event", is taken from its own folder.
 */
SL_PRINTF(4, 5)
enum sl_status sl_pmu_publish(struct sl_pmu *pmu, const char *path, struct sl_error *err,
			      const char *format, ...);
SL_PRINTF(4, 5)
enum sl_status sl_perf_publish(struct sl_perf *perf, const char *path, struct sl_error *err,
			       const char *format, ...);
enum sl_status sl_pmu_publish_cpus(struct sl_pmu *pmu, const char *path,
				   const struct sl_cpuset *cpus, struct sl_error *err);

/* Where a driver's messages go. */
const struct sl_log *sl_perf_log(const struct sl_perf *perf);
const struct sl_cpuset *sl_perf_online(const struct sl_perf *perf);
/* Makes the board return to the reader, which then empties the rings. */
void sl_perf_wake(struct sl_perf *perf);

#endif
