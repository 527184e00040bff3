/* Which branches a branch stack holds, in the words of perf's -j. */
#ifndef SL_SESSION_EVENTS_BRANCH_FILTER_H
#define SL_SESSION_EVENTS_BRANCH_FILTER_H

#include "base/error.h"

/* Sets *@filter to an attr's branch_sample_type. With no kind of branch named, it has any. */
enum sl_status sl_branch_filter_parse(const char *text, uint64_t *filter, struct sl_error *err);

#endif
