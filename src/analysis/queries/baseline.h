/*
 * A baseline: one run's figures, by event and by function. It has names and no addresses, so it
 * can be compared with a run of another build. Each side of a diff (diff.h) is one.
 *
 * baseline.c counts it from a capture, one event at a time. baseline_file.c writes it as JSON and
 * reads that back. The JSON is stat's with functions added, so stat's own is read as a baseline
 * that has only totals.
 */
#ifndef SL_ANALYSIS_QUERIES_BASELINE_H
#define SL_ANALYSIS_QUERIES_BASELINE_H

#include "analysis/stacks/stacks.h"
#include "base/json.h"

#define SL_INSTRUCTIONS "instructions"

enum sl_figure_kind {
	SL_TRACED,
	SL_SAMPLED,
	SL_COUNTED, /* By stat, so it has no functions. */
	SL_SCALED,  /* The same, but it had a counter for only part of the time. */
};

/* A function, or one of its lines. */
struct sl_baseline_row {
	const struct sl_function *function; /* NULL if it is from a file. */
	const char *image, *name, *title;   /* The title is the whole one. */
	bool inlined;
	uint64_t self;
	uint64_t flat;	/* A real function's self, with all that was inlined into it. */
	uint64_t total; /* Rows of one title add up, even where one called the other. */

	struct sl_source_line at;
	int64_t place; /* That line, counted from the function's first. */
};

typedef SL_VEC(struct sl_baseline_row) sl_baseline_rows;

struct sl_baseline_event {
	const char *name;
	enum sl_figure_kind kind;
	bool modelled;

	/* From a capture, the rest is set by sl_baseline_count(). */
	uint64_t count;
	sl_baseline_rows functions, lines;
	bool has_totals;
	const struct sl_stacks *stacks; /* NULL unless totals were counted here. */
	struct sl_baseline_reading *reading;
};

/* All zeroes, before it is opened. */
struct sl_baseline {
	struct sl_input input;
	struct sl_capture *capture;
	json_t *file; /* If it is no capture. */

	bool has_seed; /* The run is known to have been repeatable. */
	uint64_t seed; /* No more than JSON can hold. */

	SL_VEC(struct sl_baseline_event) events;
	/* From a capture, these two are set by sl_baseline_count(). */
	const struct sl_account *account;
	struct sl_map described; /* The names of the images whose inlined functions are known. */

	struct sl_account stated; /* What a file says of itself. */
};

enum sl_baseline_part {
	SL_WITH_TOTALS = SL_BIT(0), /* Unless it is a profile, which has no stacks. */
	SL_WITH_LINES = SL_BIT(1),
};

/* Lists the events of the one capture or file in @input. Free @baseline even if this fails. */
enum sl_status sl_baseline_open(struct sl_baseline *baseline, const struct sl_input *input,
				struct sl_error *err);
/* Does nothing if @event has its figures already. */
enum sl_status sl_baseline_count(struct sl_baseline *baseline, struct sl_baseline_event *event,
				 unsigned int parts, struct sl_error *err);
/* Fails if it holds so arbitrary a part of its run that @judge must not go by it. */
enum sl_status sl_baseline_check(const struct sl_baseline *baseline, const char *judge,
				 struct sl_error *err);
/* Before the input's images. */
void sl_baseline_free(struct sl_baseline *baseline);

#endif
