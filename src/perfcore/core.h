/*
 * The insides of the perf core.
 *
 * An event that a user opened is an original. A task that inherits it gets a copy, but only when it
 * first runs where the original could count: a thousand threads under one event on each of 144 CPUs
 * cost a copy per CPU visited, and a switch looks only at the events of its own CPU.
 */
#ifndef SL_PERFCORE_CORE_H
#define SL_PERFCORE_CORE_H

#include "base/map.h"
#include "base/parse.h"
#include "base/vec.h"
#include "perfcore/perf.h"
#include "perfcore/pmu.h"
#include "perfcore/user.h"

/* The scheduler's tick: groups rotate, frequencies adjust and throttling ends this often. */
#define SL_TICK		 SL_MILLISECOND
#define SL_MAX_PMUS	 64
#define SL_MAX_STACK	 1024
#define SL_MAX_GROUP	 256
#define SL_MAX_READ	 (3 + 3 * SL_MAX_GROUP) /* In words. */
#define SL_MAX_FIELD_SET 16

struct event;

typedef SL_VEC(struct event *) event_list;

struct totals {
	uint64_t count, enabled, running;
};

struct file_id {
	dev_t device;
	ino_t inode; /* 0 for no file. */
};

static inline bool sl_file_id_equal(struct file_id a, struct file_id b)
{
	return a.inode == b.inode && a.device == b.device;
}

/* What an original holds for itself and all its copies. */
struct family {
	struct event *original;
	event_list copies;
	struct totals ended;  /* Of copies whose tasks have exited. */
	uint64_t task_serial; /* Of the task that it was opened on. */
	bool enabled;	      /* By its attr or the last ioctl: how a new copy starts. */
	bool awaits_exec;

	struct ring *ring; /* Its own, or another's after SET_OUTPUT. */
	bool owns_ring;
	uint64_t lost;

	struct sl_filter filters[SL_MAX_FILTERS]; /* With file offsets for addresses. */
	struct file_id filter_files[SL_MAX_FILTERS];
	size_t filter_count;
	uint64_t field_values[SL_MAX_FIELD_SET]; /* A tracepoint counts only these, if any. */
	size_t field_count;
};

struct event {
	struct sl_event base;
	struct family *family;
	size_t copy_index;    /* In family->copies. */
	uint64_t serial;      /* Its stream ID. */
	struct sl_task *task; /* NULL if it is CPU-wide, or has ended. */
	event_list *home;     /* Where its group is listed; NULL once its task or CPU has gone. */
	uint64_t turn;	      /* Among leaders of one rank, the lowest goes on first. */
	uint64_t key;	      /* Of the hits that it counts, if its PMU is one of the core's own. */
	bool disable_soon;

	uint64_t enabled, running;
	uint64_t settled_at; /* On its own clock: see sl_event_settle(). */

	struct {
		uint64_t tick, interrupts; /* How many there have been in that tick. */
		bool throttled;
		uint64_t overflow_running;	   /* At the last overflow. */
		uint64_t tick_running, tick_count; /* At the last tick. */
	} pace;
};

struct code_mapping {
	uint64_t start, end, offset;
	struct file_id file;
};

struct process {
	unsigned int threads;
	SL_VEC(struct code_mapping) code; /* Executable mappings of files, for address filters. */
};

/* A task inherits from another what that one had opened when it forked the line of descent. */
struct ancestor {
	uint64_t task_serial, fork_serial;
};

struct sl_task {
	uint32_t pid, tid, parent_pid, parent_tid;
	uint64_t serial;
	uint64_t exec_serial; /* Of the last exec in its line of descent. */
	struct process *process;
	SL_VEC(struct ancestor) ancestors; /* Only those that had originals. */
	bool has_originals;
	struct sl_map groups; /* From a CPU, or -1, to the event_list of leaders bound to it. */

	int cpu, last_cpu;    /* -1 while it is not running; before it first ran. */
	uint64_t runtime;     /* Up to switched_at. */
	uint64_t switched_at; /* Board time. */
	int64_t windows;      /* Resumes less pauses, when triggers belong to threads. */
};

struct cpu {
	struct sl_task *task;
	event_list own;	    /* Leaders of CPU-wide groups. */
	event_list present; /* Those and the task's, in the order in which they go on. */
	uint64_t crowded;   /* The PMUs, by index, on which a flexible group waits for room. */
	uint64_t rotate_at, adjust_at, deadline;
	unsigned int listeners; /* Active events that sl_count_hit() could concern. */
};

struct sysfs_file {
	char *path, *text;
};

struct sl_perf {
	struct sl_perf_host *host;
	const struct sl_log *log;
	struct cpu *cpus;
	int cpu_count;
	struct sl_cpuset online;
	struct sl_map tasks; /* By tid. */
	event_list handles;  /* Originals; NULL where one was closed. */
	uint64_t serial;     /* Orders opens, forks, execs and rotations. */
	bool woken, starved;

	struct sl_pmu *pmus[SL_MAX_PMUS];
	size_t pmu_count;
	struct sl_pmu software, tracepoint, uprobe;
	SL_VEC(struct shared_probe *) probes;

	enum sl_trigger_scope trigger_scope;
	uint64_t max_sample_rate;
	unsigned int stack_samplers; /* Originals that sample call chains. */

	SL_VEC(struct sysfs_file) files;
	struct sl_map file_index; /* From a hash of the path, probing upwards, to its index. */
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
/* An original, then its copies. */
#define SL_FAMILY_EACH(event_, family)                          \
	for (struct event *event_ = (family)->original; event_; \
	     event_ = sl_family_next(family, event_))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct event *sl_family_next(const struct family *family, const struct event *event)
{
	const size_t index = event->base.parent ? event->copy_index + 1 : 0;

	return index < family->copies.count ? family->copies.items[index] : NULL;
}

/* perf.c */

/* For failures that have no caller to go back to. */
void sl_perf_out_of_memory(struct sl_perf *perf);
enum sl_status sl_pmu_register_as(struct sl_perf *perf, struct sl_pmu *pmu, uint32_t type,
				  struct sl_error *err);
uint64_t sl_pmu_bit(const struct sl_pmu *pmu);

/* event.c: an event's life */

/* @event says what it is to be. The result is in no group, list or family yet. */
enum sl_status sl_event_new(const struct sl_event *event, struct family *family,
			    struct event **result, struct sl_error *err);
void sl_event_free(struct event *event);
/* Joins its leader's group or, if it leads, is listed in @home. */
bool sl_event_attach(struct event *event, struct sl_task *task, event_list *home);
/* The leaders of a task that are bound to @cpu, inherited ones included; NULL without memory. */
event_list *sl_task_groups(struct sl_perf *perf, struct sl_task *task, int cpu);
/* A group's task or CPU has gone: copies hand in their totals, and originals stay to be read. */
void sl_group_end(struct event *leader);
enum sl_status sl_perf_lookup(const struct sl_perf *perf, int handle, struct event **event,
			      struct sl_error *err);

/* schedule.c: which events are on the hardware */

/* The PMU whose counters the group needs, or NULL. */
struct sl_pmu *sl_group_hardware(const struct event *leader);
/* The CPU on which it is present, or -1. */
int sl_event_cpu(const struct event *event);
/* Brings its times up to date, as they must be before its own or its leader's state changes. */
void sl_event_settle(struct event *event);
/* Starts its times from now. */
void sl_event_restamp(struct event *event);
/* Brings both its count and its times up to date. */
void sl_event_refresh(struct event *event);
void sl_event_switch_on(struct event *event);
void sl_event_switch_off(struct event *event);
void sl_group_take_off(struct event *leader);
/* Finds what is present on the CPU, and puts on what fits. Accepts -1. */
void sl_cpu_schedule(struct sl_perf *perf, int cpu);
void sl_cpu_take_off_task(struct sl_perf *perf, int cpu);
void sl_cpu_set_deadline(struct sl_perf *perf, int cpu);

/* task.c */

/* Its events must have gone. */
void sl_task_free(struct sl_task *task);

/* control.c */

/* Around a change that drivers see only in add(). */
void sl_family_take_off(struct family *family);
void sl_family_schedule(struct family *family);
/* Fills @words, of which there are SL_MAX_READ, as read_format says. Returns how many. */
size_t sl_event_format(struct event *event, bool with_copies, uint64_t *words);

/* ring.c and aux_ring.c */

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

/* Zeroed pages, which cost nothing until they are touched. */
enum sl_status sl_ring_allocate(size_t size, void **memory, struct sl_error *err);
enum sl_status sl_family_map_aux(struct family *family, uint64_t offset, size_t size,
				 bool overwrite, struct sl_error *err);
void sl_aux_free(struct aux_ring *aux);
/* Adds the sample_id, unless it is a sample. Nothing happens if the event has no ring. */
void sl_event_write(struct event *event, int cpu, const struct perf_event_header *record);
bool sl_event_has_room(const struct event *event, size_t size);
enum sl_status sl_family_redirect(struct family *family, const struct event *target,
				  struct sl_error *err);
void sl_family_unmap(struct family *family);

/* sideband.c: records about the task on a CPU */

void sl_note_fork(struct sl_perf *perf, int cpu, const struct sl_task *child);
void sl_note_exit(struct sl_perf *perf, int cpu);
void sl_note_comm(struct sl_perf *perf, int cpu, const char *comm, uint16_t misc);
void sl_note_mmap(struct sl_perf *perf, int cpu, const struct sl_perf_mapping *mapping,
		  struct file_id file);
void sl_note_switch(struct sl_perf *perf, int cpu, const struct sl_task *other, uint16_t misc);
void sl_note_trace_start(struct event *event);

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
/* Gives an AUX event the state of the thread on the CPU, if triggers belong to threads. */
void sl_trigger_follow(struct event *event, const struct sl_task *task);

/* filter.c */

enum sl_status sl_family_set_filters(struct family *family, const char *text, struct sl_error *err);
struct file_id sl_file_id(const char *path);
/* Notes a mapping of the task on the CPU, and restarts the events whose filters it moves. */
void sl_filters_remap(struct sl_perf *perf, int cpu, struct code_mapping mapping);

/* software.c, tracepoint.c and uprobe.c */

enum sl_status sl_software_register(struct sl_perf *perf, struct sl_error *err);
enum sl_status sl_tracepoint_register(struct sl_perf *perf, struct sl_error *err);
enum sl_status sl_uprobe_register(struct sl_perf *perf, struct sl_error *err);
enum sl_status sl_tracepoint_set_filter(struct family *family, const char *text,
					struct sl_error *err);

/* Something that the core's own PMUs count. */
struct hit {
	const struct sl_pmu *pmu;
	uint64_t key;	/* An event listens for the one in its own .key. */
	uint64_t field; /* For a tracepoint's filter. */
	bool in_kernel;
};

void sl_count_hit(struct sl_perf *perf, int cpu, struct hit hit);
/* The add() and del() of events that count hits. */
bool sl_listener_add(struct sl_event *event);
void sl_listener_del(struct sl_event *event);
/* When an active cpu-clock or task-clock is next due to sample; SL_NEVER for any other event. */
uint64_t sl_clock_deadline(const struct event *event);
/* Takes the samples that are due on the CPU. Idle time passes without any. */
void sl_clocks_tick(struct sl_perf *perf, int cpu);

/* sysfs.c */

enum sl_status sl_perf_publish_cpus(struct sl_perf *perf, const char *path,
				    const struct sl_cpuset *cpus, struct sl_error *err);
void sl_perf_free_files(struct sl_perf *perf);

#endif
