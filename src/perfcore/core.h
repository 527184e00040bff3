/*
 * The insides of the perf core.
 *
 * An event that a user opened is a parent, and a task that inherits it gets a child event, as in
 * Linux. A parent and its children are a family. Unlike in Linux, a task gets its child only when
 * it first runs on a CPU where the parent could count. So a thousand threads under one event on
 * each of 144 CPUs cost one child for each CPU that they visit, and a context switch looks only at
 * the events of its own CPU.
 */
#ifndef SL_PERFCORE_CORE_H
#define SL_PERFCORE_CORE_H

#include "arch/sample.h"
#include "base/map.h"
#include "base/parse.h"
#include "base/vec.h"
#include "perfcore/perf.h"
#include "perfcore/pmu.h"
#include "perfcore/user.h"

/* The scheduler's tick: groups rotate, frequencies adjust and throttling ends this often. */
#define SL_TICK		 SL_MILLISECOND
#define SL_MAX_PMUS	 64
#define SL_MAX_GROUP	 256
#define SL_MAX_READ	 (3 + 3 * SL_MAX_GROUP) /* In words. */
#define SL_MAX_FIELD_SET 16

struct event;

typedef SL_VEC(struct event *) event_list;

struct totals {
	uint64_t count, enabled, running;
};

/* What a parent holds for itself and all its children. */
struct family {
	struct event *parent;
	event_list children;
	struct totals ended;  /* Of children whose tasks have exited. */
	uint64_t task_serial; /* Of the task that it was opened on. */
	bool enabled;	      /* By its attr or the last ioctl: how a new child starts. */
	bool awaits_exec;
	struct sl_sample_codec codec;

	struct ring *ring; /* Its own, or another's after SET_OUTPUT. */
	bool owns_ring;
	uint64_t lost;

	struct sl_filter filters[SL_MAX_FILTERS]; /* With file offsets for addresses. */
	struct sl_file_id filter_files[SL_MAX_FILTERS];
	size_t filter_count;
	uint64_t field_values[SL_MAX_FIELD_SET]; /* A tracepoint counts only these, if any. */
	size_t field_count;
};

struct event {
	struct sl_event base;
	struct family *family;
	size_t child_index;	/* In family->children. */
	uint64_t serial;	/* Its stream ID. */
	struct sl_task *task;	/* NULL if it is CPU-wide, or has ended. */
	event_list *group_list; /* Where its group is listed; NULL once its task or CPU has gone. */
	uint64_t group_index;	/* Of one rank, the lowest is scheduled first. */
	uint64_t key; /* Of the hits that it counts, if its PMU is one of the core's own. */
	bool disable_soon;

	uint64_t enabled, running;
	uint64_t updated_at; /* On its own clock: see sl_event_update_times(). */

	struct {
		uint64_t tick, interrupts; /* How many there have been in that tick. */
		bool throttled;
		uint64_t overflow_running;	   /* At the last overflow. */
		uint64_t tick_running, tick_count; /* At the last tick. */
	} sampling;
};

struct process {
	unsigned int threads;
	sl_task_mappings mappings; /* The executable ones of files, for address filters. */
};

/* A task inherits the events that an ancestor had open at the fork that led to the task. */
struct ancestor {
	uint64_t task_serial, fork_serial;
};

struct sl_task {
	uint32_t pid, tid, parent_pid, parent_tid;
	uint64_t serial;
	uint64_t exec_serial; /* Of the last exec in its line of descent. */
	struct process *process;
	SL_VEC(struct ancestor) ancestors; /* Only those with events of their own. */
	bool has_own_events;
	struct sl_map groups; /* From a CPU, or -1, to the event_list of leaders bound to it. */

	int cpu, last_cpu;    /* -1 while it is not running; before it first ran. */
	uint64_t runtime;     /* Up to switched_at. */
	uint64_t switched_at; /* Board time. */
	int64_t windows;      /* Resumes less pauses, when triggers belong to threads. */
};

struct cpu {
	struct sl_task *task;
	event_list cpu_wide;	 /* Leaders of CPU-wide groups. */
	event_list present;	 /* Those and the task's, in scheduling order. */
	uint64_t needs_rotation; /* The PMUs, by index, on which a flexible group waits for room. */
	uint64_t rotate_at, adjust_at, deadline;
	unsigned int hit_counters; /* Active events that sl_count_hit() could concern. */
};

struct sysfs_file {
	const char *path; /* The key in .file_index. */
	char *text;
};

struct sl_perf {
	struct sl_perf_host *host;
	const struct sl_log *log;
	struct cpu *cpus;
	int cpu_count;
	struct sl_cpuset online;
	struct sl_map tasks; /* By tid. */
	event_list handles;  /* Parents; NULL where one was closed. */
	uint64_t serial;     /* Orders opens, forks, execs and rotations. */
	bool woken, out_of_memory;

	struct sl_pmu *pmus[SL_MAX_PMUS];
	size_t pmu_count;
	struct sl_pmu software, tracepoint, uprobe;
	SL_VEC(struct shared_probe *) probes;

	enum sl_trigger_scope trigger_scope;
	uint64_t max_sample_rate;
	unsigned int stack_samplers; /* Parents that sample call chains. */

	SL_VEC(struct sysfs_file) files;
	struct sl_map file_index; /* By path. */
};

static inline struct event *sl_event_inner(const struct sl_event *event)
{
	return (struct event *)event;
}

static inline struct sl_perf *sl_event_perf(const struct event *event)
{
	return event->base.pmu->perf;
}

static inline uint64_t sl_perf_now(const struct sl_perf *perf, int cpu)
{
	return perf->host->time(perf->host, cpu);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SL_MEMBER_EACH(member, leader) \
	for (struct event *member = (leader); member; member = sl_event_inner(member->base.next))
/* Every event on a CPU, active or not. It is two loops, so "break" does not leave it. */
#define SL_PRESENT_EACH(member, cpu)                    \
	SL_VEC_EACH(group_of_##member, &(cpu)->present) \
		SL_MEMBER_EACH(member, *group_of_##member)
/* A parent, then its children. */
#define SL_FAMILY_EACH(event_, family)                        \
	for (struct event *event_ = (family)->parent; event_; \
	     event_ = sl_family_next(family, event_))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct event *sl_family_next(const struct family *family, const struct event *event)
{
	const size_t index = event->base.parent ? event->child_index + 1 : 0;

	return index < family->children.count ? family->children.items[index] : NULL;
}

/* pmu.c */

/* Records a failure that has no caller to return it to. sl_perf_check_memory() reports it. */
void sl_perf_out_of_memory(struct sl_perf *perf);
enum sl_status sl_pmu_register_as(struct sl_perf *perf, struct sl_pmu *pmu, uint32_t type,
				  struct sl_error *err);
uint64_t sl_pmu_bit(const struct sl_pmu *pmu);

/* count.c */

/* Takes the event's CPU out of user code, as it must be before a hardware driver is called. */
void sl_event_interrupt_cpu(const struct event *event);
/* Brings its times up to date, as they must be before its own or its leader's state changes. */
void sl_event_update_times(struct event *event);
/* Counts its times from now on, and leaves out the time since their last update. */
void sl_event_restart_times(struct event *event);
/* Brings both its count and its times up to date. */
void sl_event_update(struct event *event);
/* Fills @words, of which there are SL_MAX_READ, as read_format says. Returns how many. */
size_t sl_event_format(struct event *event, bool with_children, uint64_t *words);

/* deadline.c */

void sl_cpu_set_deadline(struct sl_perf *perf, int cpu);

/* ring.c */

struct aux_ring {
	struct sl_aux_area area;
	struct sl_pmu *pmu;
	uint64_t head, watermark;
	uint64_t woken_at; /* A multiple of the watermark. */
	bool open;
};

/* The reader can write to the control page, so only the tails are read from there. */
struct ring {
	struct perf_event_mmap_page *control; /* The data starts a page later. */
	size_t size;
	uint64_t head, watermark, woken_at;
	uint64_t samples; /* Since the last wakeup that wakeup_events caused. */
	uint64_t lost;	  /* Since the last LOST record. */
	struct aux_ring aux;
};

/* Adds the sample_id, unless it is a sample. Nothing happens if the event has no ring. */
void sl_event_write_at(struct event *event, int cpu, uint64_t time,
		       const struct perf_event_header *record);
/* The same, at the CPU's time. */
void sl_event_write(struct event *event, int cpu, const struct perf_event_header *record);
bool sl_event_has_room(const struct event *event, size_t size);

/* sideband.c: records about the task on a CPU */

void sl_sideband_fork(struct sl_perf *perf, int cpu, const struct sl_task *child);
void sl_sideband_exit(struct sl_perf *perf, int cpu);
void sl_sideband_comm(struct sl_perf *perf, int cpu, uint32_t tid, const char *comm, uint16_t misc);
void sl_sideband_mmap(struct sl_perf *perf, int cpu, const struct sl_task_mapping *mapping,
		      uint32_t protection);
void sl_sideband_switch(struct sl_perf *perf, int cpu, const struct sl_task *other, uint16_t misc);
void sl_sideband_itrace_start(struct event *event);

/* The task's pid and tid as one word of a record; 0 for idle. */
static inline uint64_t sl_task_word(const struct sl_task *task)
{
	return task ? (uint64_t)task->tid << 32 | task->pid : 0;
}

/* sample.c */

void sl_event_set_period(struct event *event, uint64_t period);
/* What a tick does to a sampling event: it ends throttling, and adjusts a frequency's period. */
void sl_event_tick(struct event *event);
void sl_event_unthrottle(struct event *event);

/* trigger.c */

/* Fires the event's pause or resume, if @action is the one that it has. */
void sl_trigger_fire(struct event *trigger, enum sl_aux_action action);
bool sl_event_can_pause(const struct sl_event *event);
/* Gives such an event the state of the thread on the CPU, if triggers belong to threads. */
void sl_trigger_follow(struct event *event, const struct sl_task *task);
void sl_trigger_follow_all(struct cpu *cpu);

/* event.c */

/* @event says what it is to be. The result is in no group, list or family yet. */
enum sl_status sl_event_new(const struct sl_event *event, struct family *family,
			    struct event **result, struct sl_error *err);
void sl_event_free(struct event *event);
/* Also removes it from its family. */
void sl_event_free_child(struct event *child);
/* Joins its leader's group or, if it leads, is added to @group_list. */
bool sl_event_attach(struct event *event, struct sl_task *task, event_list *group_list);
/* The leaders of a task that are bound to @cpu, inherited ones included; NULL without memory. */
event_list *sl_task_groups(struct sl_perf *perf, struct sl_task *task, int cpu);
/* A group's task or CPU has gone: children add to their parents' totals, and parents stay open. */
void sl_group_end(struct event *leader);
enum sl_status sl_perf_lookup(const struct sl_perf *perf, int handle, struct event **event,
			      struct sl_error *err);

/* schedule.c */

/* The PMU whose counters the group needs, or NULL. */
struct sl_pmu *sl_group_hardware(const struct event *leader);
/* The CPU on which it can run now, or -1. */
int sl_event_cpu(const struct event *event);
void sl_event_enable(struct event *event);
void sl_event_disable(struct event *event);
void sl_group_sched_out(struct event *leader);
/* Lists the groups of the CPU and of its task, and schedules in those that fit. Accepts -1. */
void sl_cpu_schedule(struct sl_perf *perf, int cpu);
void sl_cpu_sched_out_task(struct sl_perf *perf, int cpu);
/* These two go around a change that drivers see only in add(). */
void sl_family_sched_out(struct family *family);
void sl_family_schedule(struct family *family);

/* mmap.c */

enum sl_status sl_family_redirect(struct family *family, const struct event *target,
				  struct sl_error *err);
void sl_family_unmap(struct family *family);

/* task.c */

/* Its events must have gone. */
void sl_task_free(struct sl_task *task);

/* filter.c */

enum sl_status sl_family_set_filters(struct family *family, const char *text, struct sl_error *err);
struct sl_file_id sl_file_id_of(const char *path);
/*
 * Updates the mappings of the task on the CPU, and restarts the events whose filters move. A
 * mapping with no file only removes what was there.
 */
void sl_filters_remap(struct sl_perf *perf, int cpu, struct sl_task_mapping mapping);

/* software.c, tracepoint.c and uprobe.c */

enum sl_status sl_software_register(struct sl_perf *perf, struct sl_error *err);
enum sl_status sl_tracepoint_register(struct sl_perf *perf, struct sl_error *err);
enum sl_status sl_uprobe_register(struct sl_perf *perf, struct sl_error *err);
enum sl_status sl_tracepoint_set_filter(struct family *family, const char *text,
					struct sl_error *err);

/* Something that the core's own PMUs count. */
struct hit {
	const struct sl_pmu *pmu;
	uint64_t key;	/* An event counts the hits that have its .key. */
	uint64_t field; /* For a tracepoint's filter. */
	bool in_kernel;
};

void sl_count_hit(struct sl_perf *perf, int cpu, struct hit hit);
/* The add() and del() of events that count hits. */
bool sl_hit_counter_add(struct sl_event *event);
void sl_hit_counter_del(struct sl_event *event);
/* Takes the samples that are due on the CPU. Idle time passes without any. */
void sl_clocks_tick(struct sl_perf *perf, int cpu);

/* sysfs.c */

enum sl_status sl_perf_publish_cpus(struct sl_perf *perf, const char *path,
				    const struct sl_cpuset *cpus, struct sl_error *err);
void sl_perf_free_files(struct sl_perf *perf);

#endif
