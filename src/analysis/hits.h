/* How often each instruction ran or was sampled, and how often each branch was taken. */
#ifndef SL_ANALYSIS_HITS_H
#define SL_ANALYSIS_HITS_H

#include "analysis/observer.h"

struct sl_hit {
	struct sl_image *image;
	uint64_t offset;
	uint64_t count, taken;
};

struct sl_hits {
	struct sl_observer observer;
	SL_VEC(struct sl_hit) all;
	bool exact; /* They come from a trace. */

	SL_VEC(struct sl_map) by_image; /* From an offset to its place in .all, plus one. */
	struct sl_recent_range *recent;
};

void sl_hits_init(struct sl_hits *hits);
enum sl_status sl_hits_finish(struct sl_hits *hits, struct sl_error *err);
/* Its counts are 0 if it never ran. */
struct sl_hit sl_hits_at(const struct sl_hits *hits, struct sl_image *image, uint64_t offset);
void sl_hits_free(struct sl_hits *hits);

#endif
