/*
 * What differs between two runs, for each event and function. Functions are matched by name, so the
 * program may have been rebuilt and renamed. limits.h judges the result, and diff_stacks.h sets it
 * beside the later call tree.
 */
#ifndef SL_ANALYSIS_QUERIES_DIFF_H
#define SL_ANALYSIS_QUERIES_DIFF_H

#include "analysis/queries/baseline.h"

enum sl_side {
	SL_BEFORE,
	SL_AFTER,
	SL_BOTH_SIDES
};

enum sl_diff_view {
	SL_DIFF_SELF,
	SL_DIFF_TOTAL,
	SL_DIFF_LINES,
};

/* A function is one row, whether or not it was inlined, since that changes from build to build. */
struct sl_diff_row {
	const struct sl_baseline_row *about; /* From the later side, if it is in that. */
	const char *image; /* Its name if both sides have one so named; else "". */
	const char *name;  /* Its whole title if both sides have that; else its name. */
	uint64_t self[SL_BOTH_SIDES], total[SL_BOTH_SIDES];
	uint64_t shown[SL_BOTH_SIDES]; /* Its total in that view, and otherwise its self. */
	enum sl_side side;	       /* Of .about. */
};

struct sl_diff_rows {
	SL_VEC(struct sl_diff_row) all; /* Largest change first. */
	size_t changed;
};

struct sl_event_diff {
	struct sl_baseline_event *sides[SL_BOTH_SIDES];
	uint64_t count[SL_BOTH_SIDES];
	bool modelled;	    /* On either side. */
	bool has_functions; /* Neither side is from stat. */
	/* Inlined functions are left out of some image, as one side does not know them. */
	bool flattened;
	struct sl_diff_rows functions, lines;
};

/* Set the first four fields, and leave the rest zero. */
struct sl_diff {
	struct sl_baseline *sides; /* Both, open. The result borrows from them. */
	enum sl_diff_view view;
	bool with_stacks; /* Count the call trees, whatever the view. */
	bool no_inline;

	SL_VEC(struct sl_event_diff) events;
};

/*
 * Adds the event called @name, unless it is there. For NULL it adds the traced instructions, or
 * else the first event that both sides have; or all such events, if a side is from stat.
 */
enum sl_status sl_diff_add(struct sl_diff *diff, const char *name, struct sl_error *err);
void sl_diff_free(struct sl_diff *diff);

static inline const char *sl_diff_event_name(const struct sl_event_diff *event)
{
	return event->sides[SL_BEFORE]->name;
}

static inline const struct sl_diff_rows *sl_diff_table(const struct sl_diff *diff,
						       const struct sl_event_diff *event)
{
	return diff->view == SL_DIFF_LINES ? &event->lines : &event->functions;
}

/* In per cent. */
static inline double sl_growth(const uint64_t counts[SL_BOTH_SIDES])
{
	const double before = (double)counts[SL_BEFORE];

	return 100 * ((double)counts[SL_AFTER] - before) / SL_MAX(before, 1);
}

static inline uint64_t sl_change_size(const uint64_t counts[SL_BOTH_SIDES])
{
	return SL_MAX(counts[SL_BEFORE], counts[SL_AFTER]) -
	       SL_MIN(counts[SL_BEFORE], counts[SL_AFTER]);
}

/* A row that was matched by name can stand for several functions, so it has no title of one. */
static inline bool sl_diff_row_has_title(const struct sl_diff_row *row)
{
	return strcmp(row->name, row->about->title) == 0;
}

/* Appends the row's name as views show it. */
void sl_diff_row_title(const struct sl_diff_row *row, struct sl_buffer *text);

#endif
