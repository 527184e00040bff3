/* What one thread decodes with, and what it has counted. Workers share only the setup. */
#ifndef SL_DECODE_WORKER_H
#define SL_DECODE_WORKER_H

#include "decode/frames.h"
#include "decode/packet.h"
#include "decode/passages.h"
#include "decode/steps.h"
#include "decode/stride_table.h"

#define SL_RANGE_BATCH SL_TUNED(512U, 64U)

enum sl_decode_mode {
	SL_DECODE_COUNTS,
	SL_DECODE_PATH,
	SL_DECODE_PACKETS
};

struct sl_stream_setup {
	struct sl_trace_source source;
	struct sl_dialect dialect;
	bool foreign; /* It goes through OpenCSD. */
};

struct sl_decode_setup {
	struct sl_decoder_options options;
	struct sl_stream_setup *streams;
	struct sl_map stream_of; /* By sl_sink_key(). */
	const struct sl_vector *vector;
	enum sl_decode_mode mode;
	sl_stride_visitor *on_strides;	  /* If set, it takes the path in place of on_ranges. */
	const struct sl_opencsd *opencsd; /* While it is NULL, foreign streams are only measured. */
	pthread_mutex_t lock;
};

static inline uint64_t sl_sink_key(uint32_t sink, uint32_t trace_id)
{
	return (uint64_t)sink << 32 | trace_id;
}

/* A stream's account, and what shows whether it needs OpenCSD. */
struct sl_stream_stats {
	struct sl_stream_account account;
	uint64_t narrow_contexts; /* Those of 32-bit code. */
	uint64_t bad_packets;
};

void sl_stream_stats_add(struct sl_stream_stats *to, const struct sl_stream_stats *from);

/* A branch whose target is yet to be seen. */
struct sl_branch {
	struct sl_place place;
	uint64_t ending;
};

/* A range that is not a block of the graph. */
struct sl_part_tally {
	struct sl_place place;
	uint32_t size, instructions;
	uint64_t ending;
	uint64_t runs, taken; /* What comes before is the key. */
};

struct sl_edge_tally {
	struct sl_branch from;
	const void *to_image;
	uint64_t to;
	uint64_t count; /* What comes before is the key. */
};

struct sl_worker {
	struct sl_decode_setup *setup;
	struct sl_graph graph; /* Its status is the worker's too. */
	struct sl_steps steps;
	struct sl_passages passages;
	/* What every count goes up by: 1, 0 in a lead-in, or -1 to undo a slice. */
	int64_t multiplier;

	struct sl_map parts, edges;
	struct sl_map node_edges;	      /* Counts by the numbers of two nodes. */
	struct sl_map spaces;		      /* Instructions by space. */
	struct sl_map missing;		      /* Gaps by image. */
	struct sl_stream_stats *stream_stats; /* By stream. */
	uint64_t unclaimed[SL_TRACE_IDS];
	uint64_t sink_losses;

	struct sl_unpacked *unpacked;
	struct sl_buffer text;
	size_t range_count;
	struct sl_range ranges[SL_RANGE_BATCH];
	struct sl_stride_table strides;
};

/* NULL when memory runs out. */
struct sl_worker *sl_worker_new(struct sl_decode_setup *setup);
void sl_worker_free(struct sl_worker *worker);
/* Forgets its results, but for the blocks' counts, which take a pass over the whole graph. */
void sl_worker_reset(struct sl_worker *worker);
void sl_worker_clear_blocks(struct sl_worker *worker);

static inline bool sl_worker_ok(const struct sl_worker *worker)
{
	return worker->graph.status == SL_OK;
}

/* Keeps the first status that is not SL_OK. */
static inline void sl_worker_note(struct sl_worker *worker, enum sl_status status)
{
	if (sl_worker_ok(worker))
		worker->graph.status = status;
}

static inline bool sl_numbers_stretches(const struct sl_worker *worker)
{
	return worker->setup->options.flags & SL_NUMBER_STRETCHES;
}

static inline bool sl_counts_edges(const struct sl_worker *worker)
{
	return worker->setup->options.count_edges && worker->setup->mode == SL_DECODE_COUNTS;
}

static inline uint64_t sl_multiplied(const struct sl_worker *worker, uint64_t amount)
{
	return amount * (uint64_t)worker->multiplier;
}

void sl_worker_count(struct sl_worker *worker, struct sl_map *counts, uint64_t key,
		     uint64_t amount);
void sl_tally_part(struct sl_worker *worker, const struct sl_range *range);
void sl_tally_edge(struct sl_worker *worker, const struct sl_branch *from, struct sl_place to);

static inline struct sl_place sl_region_place(const struct sl_code_region *region, uint64_t address)
{
	return (struct sl_place){ region->image, region->owner,
				  region->offset + (address - region->address) };
}

static inline struct sl_branch sl_node_branch(const struct sl_node *node)
{
	return (struct sl_branch){ sl_segment_place(node->segment, sl_node_last(node)),
				   node->ending };
}

#endif
