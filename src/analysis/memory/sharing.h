/*
 * The cache lines that threads fight over, and whether they share the bytes or only the line.
 *
 * A transfer is a sampled load that another core's cache served, or a store that missed: cores give
 * no source for those. A line is contended if it has a few transfers, and one thread writes to it
 * while another uses it. Each capture's samples are read twice, first only to count transfers, so
 * that nothing is kept of the great many lines that have none.
 */
#ifndef SL_ANALYSIS_MEMORY_SHARING_H
#define SL_ANALYSIS_MEMORY_SHARING_H

#include "analysis/memory/access.h"
#include "analysis/memory/atomic_calls.h"
#include "analysis/memory/data.h"

#define SL_CACHE_LINE 64U

/* What one instruction of one thread did at one offset of a line. */
struct sl_line_use {
	/* Its key. */
	uint64_t capture, process, line; /* By physical address if there is one, with no process. */
	uint64_t offset, thread;	 /* That is a number in the thread table. */
	uint64_t image, code_offset;

	struct sl_access_cost cost;
	uint64_t transfers, transfer_weight;
	uint64_t address;     /* Virtual. */
	uint64_t first, last; /* The times of its samples. */
	uint32_t function;
	uint32_t whole; /* The number of the variable, allocation or mapping. */
	uint32_t size;	/* In bytes. */
	bool writes;	/* An atomic instruction does, though it may be sampled as a load. */
	bool saw_peer, saw_dirty;
	char *field; /* As from sl_data_describe(). */
	/*
	 * If .function is a helper for atomics: its calls. Where it has several, only those in
	 * functions that the thread was sampled in, if there are such; that is then a guess.
	 */
	sl_atomic_calls calls;
	bool calls_guessed;
};

struct sl_contended_line {
	uint64_t address; /* Virtual. */
	char *name;	  /* Of all the data that was touched in it. */
	bool is_true;	  /* Most of its transfers are for bytes that threads share. */
	struct sl_access_cost cost;
	uint64_t transfers, transfer_weight;
	const struct sl_line_use *uses; /* By offset, and then thread. */
	size_t use_count;
};

struct sl_sharing {
	struct sl_consumer consumer;
	struct sl_data data;
	SL_VEC(struct sl_contended_line) lines; /* The worst first: by the weight of transfers. */
	struct sl_access_cost sum;		/* Of all lines, contended or not. */

	SL_VEC(struct sl_line_use) uses;
	struct sl_map seen;
	struct sl_map
		visits; /* Its keys are each thread with each function that it was sampled in. */
	struct sl_map helpers;
	uint8_t *transfers; /* Of the current capture, by a hash of the line. */
};

/* Makes it a consumer of @analysis. */
void sl_sharing_init(struct sl_sharing *sharing, struct sl_analysis *analysis);
/* After reading: fails if the samples could not have shown contention. */
enum sl_status sl_sharing_check(const struct sl_sharing *sharing, struct sl_error *err);
/* Accepts all zeroes. */
void sl_sharing_free(struct sl_sharing *sharing);

#endif
