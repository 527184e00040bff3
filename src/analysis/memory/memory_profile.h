/* How long sampled loads and stores took and where they were served from: by data and by code. */
#ifndef SL_ANALYSIS_MEMORY_MEMORY_PROFILE_H
#define SL_ANALYSIS_MEMORY_MEMORY_PROFILE_H

#include "analysis/memory/access.h"
#include "analysis/memory/data.h"

enum sl_memory_grouping {
	SL_MEMORY_BY_DATUM,
	SL_MEMORY_BY_FUNCTION,
	SL_MEMORY_BY_LINE,
	SL_MEMORY_GROUPINGS
};

/* What a row is not grouped by is that which has the most weight in it. */
struct sl_memory_row {
	struct sl_access_cost cost;
	uint32_t datum;	   /* Its number in .data. */
	uint32_t function; /* The real one. */
	uint64_t offset;   /* Of an instruction of that. */
	struct sl_source_line
		line;	      /* The user's own, if that was inlined: see sl_leading_frame(). */
	uint64_t main_weight; /* The part of a datum's function, or else of the datum. */
};

typedef SL_VEC(struct sl_memory_row) sl_memory_rows;

#define SL_SERVED_SLOTS 64

struct sl_memory_profile {
	struct sl_consumer consumer;
	bool no_loads, no_stores; /* Either may be set before reading. */

	struct sl_data data;
	struct sl_access_cost sum;
	sl_memory_rows by[SL_MEMORY_GROUPINGS]; /* The heaviest first. */
	bool has_latency;

	struct sl_map touches;
	struct sl_sampled_instruction *recent; /* By address. */
	struct {
		uint64_t source;
		struct sl_data_source is;
	} served[SL_SERVED_SLOTS];
};

/* Makes it a consumer of @analysis. An empty result is no failure. */
void sl_memory_profile_init(struct sl_memory_profile *profile, struct sl_analysis *analysis);
/* Accepts all zeroes. */
void sl_memory_profile_free(struct sl_memory_profile *profile);

#endif
