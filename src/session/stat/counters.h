/* The open counters behind a list of events: one for each event, thread and CPU. */
#ifndef SL_SESSION_STAT_COUNTERS_H
#define SL_SESSION_STAT_COUNTERS_H

#include "session/stat/count.h"
#include "session/target.h"

#define SL_NO_CLOCK SIZE_MAX

struct sl_counter {
	int handle;
	size_t event; /* Its index in the list; past the end for a clock. */
	int cpu;
	bool leads, starts_itself, evicted;
	/*
	 * A thread's event on one CPU is enabled for as long as the thread runs anywhere. Scaling
	 * by that would inflate it, so another counter, which never has to wait, times the stay
	 * there.
	 */
	size_t clock;
	struct sl_reading now, marked;
};

struct sl_counter_set {
	/* For the caller to set. All are borrowed. */
	struct sl_target *target;
	const sl_event_list *events;
	const bool *chosen; /* By event, and the same throughout a group; NULL for all. */
	bool per_cpu;	    /* Counts must be known CPU by CPU. */
	bool paused;	    /* They count only inside calls: see calls.h. */

	SL_VEC(struct sl_counter) counters;
	SL_VEC(bool) refused; /* By event: somewhere, the kernel does not have it. */
};

/* After sl_target_start(). Close @set even if this fails. */
enum sl_status sl_counter_set_open(struct sl_counter_set *set, struct sl_error *err);
/* Starts the counters that the program's exec will not. */
enum sl_status sl_counter_set_start(struct sl_counter_set *set, struct sl_error *err);
/* CPU-wide counters end when their CPU goes offline. This starts new ones when it is back. */
enum sl_status sl_counter_set_revive(struct sl_counter_set *set, int cpu, struct sl_error *err);
/* Marks the last readings, and takes new ones. */
enum sl_status sl_counter_set_read(struct sl_counter_set *set, struct sl_error *err);
/* Adds to @sum what a counter has counted: in all, or between the last two readings. */
void sl_counter_set_add(const struct sl_counter_set *set, const struct sl_counter *counter,
			bool lately, struct sl_count_sum *sum);
void sl_counter_set_close(struct sl_counter_set *set);

#endif
