/* The gate: how much each event and function may grow, and whether a diff keeps to that. */
#ifndef SL_ANALYSIS_QUERIES_LIMITS_H
#define SL_ANALYSIS_QUERIES_LIMITS_H

#include "analysis/queries/diff.h"

struct sl_limit {
	char *event;	/* NULL for each event that has no such limit of its own. */
	char *function; /* NULL for the whole count. */
	double percent;
};

typedef SL_VEC(struct sl_limit) sl_limits;

/* One limit, applied to one event. */
struct sl_limit_verdict {
	const struct sl_limit *limit;
	const struct sl_event_diff *event;
	uint64_t count[SL_BOTH_SIDES];
	bool passed;
};

typedef SL_VEC(struct sl_limit_verdict) sl_limit_verdicts;

/* Appends the limit that @text gives: PERCENT, or [EVENT][@FUNCTION]=PERCENT. */
enum sl_status sl_limits_add(sl_limits *limits, const char *text, struct sl_error *err);
void sl_limits_free(sl_limits *limits);

/*
 * @diff must have the events that @limits name. This fails if the two sides cannot be judged
 * fairly. A limit that is exceeded is no failure, but a verdict.
 */
enum sl_status sl_limits_judge(const sl_limits *limits, const struct sl_diff *diff,
			       sl_limit_verdicts *verdicts, struct sl_error *err);

/* What made one side, of what can change a figure although the program has not. */
struct sl_statement sl_diff_origin(const struct sl_baseline *side);
/* What the sides were made with different kinds of: "cores", for one; or NULL. */
const char *sl_diff_mismatch(const struct sl_diff *diff);

#endif
