/* The shares of a profile in the order in which they are shown: largest first, then by name. */
#ifndef SL_ANALYSIS_PROFILE_RANKING_H
#define SL_ANALYSIS_PROFILE_RANKING_H

#include "analysis/profile/profile.h"

struct sl_rank {
	size_t index; /* As in a measure's .by */
	struct sl_share share;
	/* The one that the grouping is by is set. A function's image is too. */
	const struct sl_function *function;
	const struct sl_image *image;
	const struct sl_thread_entry *thread;
	int32_t cpu;
};

typedef SL_VEC(struct sl_rank) sl_ranking;

/* Lists those that have any share of @measure. */
enum sl_status sl_rank_measure(const struct sl_profile *profile, const struct sl_measure *measure,
			       enum sl_grouping by, sl_ranking *ranking, struct sl_error *err);
/* The same over everything: the weight is the traced instructions, and the samples are all events'.
 */
enum sl_status sl_rank_overall(const struct sl_profile *profile, enum sl_grouping by,
			       sl_ranking *ranking, struct sl_error *err);

#endif
