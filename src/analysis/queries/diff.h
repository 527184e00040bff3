/* What differs between two profiles, by function. */
#ifndef SL_ANALYSIS_QUERIES_DIFF_H
#define SL_ANALYSIS_QUERIES_DIFF_H

#include "analysis/profile/profile.h"

enum sl_side {
	SL_BEFORE,
	SL_AFTER,
	SL_BOTH_SIDES
};

struct sl_function_diff {
	const struct sl_function *function; /* From the later profile, if it is in that. */
	const char *image; /* Its name if both profiles have one so named; else "". */
	const char *name;  /* Its whole title if both profiles have that; else its name. */
	uint64_t self[SL_BOTH_SIDES];
};

struct sl_diff {
	const char *event;	/* NULL for traced instructions. */
	bool sampled, modelled; /* On either side. */
	uint64_t sum[SL_BOTH_SIDES];
	SL_VEC(struct sl_function_diff) functions; /* Largest change first; none without one. */
};

/*
 * Compares the traces, or else the samples of an event that both have; @event, unless NULL, names
 * it. Functions are matched by name, so a program may have been rebuilt and renamed. The result
 * borrows from @profiles. Free its functions even if this fails.
 */
enum sl_status sl_diff_profiles(const struct sl_profile profiles[SL_BOTH_SIDES], const char *event,
				struct sl_diff *diff, struct sl_error *err);

#endif
