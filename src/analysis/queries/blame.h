/* Which functions to name when a count has grown. Each of these may give NULL. */
#ifndef SL_ANALYSIS_QUERIES_BLAME_H
#define SL_ANALYSIS_QUERIES_BLAME_H

#include "analysis/queries/diff.h"

/* The one whose own code grew most. */
const struct sl_diff_row *sl_blame_self(const struct sl_event_diff *event);
/*
 * That is often malloc() or the like. This is the innermost of the user's own functions that has
 * most of the growth in its total. It needs both sides' totals, and the later's debug information.
 */
const struct sl_diff_row *sl_blame_caller(const struct sl_event_diff *event);

#endif
