/*
 * Counts events while a program runs: once, several times, or in as many passes as it takes.
 *
 * plan.c gives each event its pass. In each pass, counters.c opens a counter for each event and
 * thread, and for each CPU too if the user asks for that or the machine has several kinds of core.
 * count.c scales each counter by the time for which it ran, adds them up, and takes the mean over
 * repeats. The result is a table with a row for each CPU or cluster, and ratios.c derives figures
 * such as instructions per cycle from a row. So it does for Arm's metrics (formulas.c), whose
 * events metrics.c has added. calls.c keeps the counters to some functions' calls, and
 * api_count.c gives the library the same counters.
 */
#ifndef SL_SESSION_STAT_STAT_H
#define SL_SESSION_STAT_STAT_H

#include "session/stat/count.h"
#include "session/stat/metrics.h"
#include "session/target.h"

/* What to do about events that need the same column of the L2 PMU. */
enum sl_on_conflict {
	SL_CONFLICT_OFF,
	SL_CONFLICT_MULTIPLEX,
	SL_CONFLICT_RERUN, /* Also when counters run out, where the other two take turns. */
};

enum sl_stat_view {
	SL_VIEW_TOTAL,
	SL_VIEW_CPUS,
	SL_VIEW_CLUSTERS,
};

struct sl_stat_event {
	char *name;
	char unit[32]; /* Of a count times @scale. Empty for plain counts. */
	double scale;
	size_t pass;
	bool modelled;
	bool is_time; /* It counts nanoseconds. */
	bool shared;  /* It is on an uncore PMU, which counts more than the program. */
};

/* Row 0 has the totals. Each further row is a CPU or a cluster, as the view says. */
struct sl_stat_table {
	struct sl_count *cells; /* Row by row, with a column for each event. */
	struct sl_count elapsed;
};

struct sl_stat {
	char *source;		 /* "host", or the board. */
	char *core;		 /* Whose cycles and time are modelled, or NULL. */
	char *model, *qemu;	 /* The versions of a virtual board's, or NULL. */
	const char *const *only; /* The options'. */
	size_t only_count;
	uint64_t seed; /* If it is .repeatable. */
	bool repeatable;
	bool modelled;	/* It is a virtual board. */
	bool untimed;	/* No time here is to be shown. */
	bool user_only; /* The kernel let this user count no more than user code. */
	enum sl_stat_view view;
	SL_VEC(struct sl_stat_event) events;
	size_t named_events; /* Those after them are there for the metrics. */
	sl_metrics metrics;
	SL_VEC(int) rows; /* The CPU or cluster of each; -1 for the first. */
	struct sl_stat_table table;
	size_t repeats, passes; /* As done. The program ran their product of times. */
	int wait_status;	/* Of the first run that failed, if any did. */
};

struct sl_stat_options {
	const char *const *events; /* Each as one -e. With none, and no metrics, a default set. */
	size_t event_count;
	const char *const *only; /* Count just the calls of these functions. */
	size_t only_count;
	struct sl_metric_choice metrics;
	bool detailed; /* Adds cache events. */
	enum sl_on_conflict on_conflict;
	enum sl_stat_view view;
	uint64_t repeats; /* 0 is as 1. */

	uint64_t interval; /* In nanoseconds; 0 for none. */
	/* Gets what was counted in the interval that ended @time after the start. */
	enum sl_status (*on_interval)(void *context, const struct sl_stat *stat,
				      const struct sl_stat_table *table, uint64_t time,
				      struct sl_error *err);
	void *context;
};

/* Free @stat even if this fails. */
enum sl_status sl_stat_run(const struct sl_target_options *target,
			   const struct sl_stat_options *options, struct sl_stat *stat,
			   struct sl_error *err);
void sl_stat_free(struct sl_stat *stat);

static inline const struct sl_count *sl_stat_row(const struct sl_stat *stat,
						 const struct sl_stat_table *table, size_t row)
{
	return &table->cells[row * stat->events.count];
}

/* What an event's count means beside the others in its row. */
struct sl_ratio {
	const char *unit; /* NULL if there is no ratio. */
	double value;
	bool approximate; /* A modelled or scaled count went into it. */
};

struct sl_ratio sl_stat_ratio(const struct sl_stat *stat, const struct sl_stat_table *table,
			      size_t row, size_t event);
/* Its value is NAN if an event was not counted, or the divisor is 0. */
struct sl_ratio sl_stat_metric(const struct sl_stat *stat, const struct sl_stat_table *table,
			       size_t row, const struct sl_metric *metric);
/* Whether it is the largest share of its core's stage 1, and larger than what those leave over. */
bool sl_stat_is_bottleneck(const struct sl_stat *stat, const struct sl_stat_table *table,
			   size_t row, const struct sl_metric *metric);

/* What is counted when no event is named, as for -e. */
const char *sl_stat_default_events(const struct sl_kernel *kernel);

#endif
