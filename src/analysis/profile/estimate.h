/*
 * A profile's blocks and edges, estimated from branch stacks or SPE where there is no trace. Each
 * record counts once, as it does for AutoFDO and BOLT, so only the proportions mean anything.
 */
#ifndef SL_ANALYSIS_PROFILE_ESTIMATE_H
#define SL_ANALYSIS_PROFILE_ESTIMATE_H

#include "analysis/profile/branches.h"
#include "analysis/profile/profile.h"

/* Both have been read, @branches with stretches, and @profile has no blocks. */
enum sl_status sl_profile_estimate(struct sl_profile *profile, const struct sl_branches *branches,
				   struct sl_error *err);

#endif
