/*
 * The trace decoder: the insides of struct sl_decoder. docs/decoder.md has the figures.
 *
 * parallel.c shares the trace out among workers, one for each thread. fragment.c splits formatter
 * frames into one stream for each tracer, and stream.c cuts a stream into packets. Runs of common
 * packets go to the fast loops (fast.h), and all others take the slow path (speculation.c, flow.c).
 * Both follow a graph of blocks (graph.h), which a worker disassembles once, as execution reaches
 * them. A worker either counts how often each block ran, which counts.c adds up at the end, or
 * hands the caller every range in order (output.c), singly or in strides (stride.h).
 */
#ifndef SL_DECODE_DECODER_H
#define SL_DECODE_DECODER_H

#include "decode/fetch.h"
#include "decode/fragment.h"

#define SL_MAX_DECODE_THREADS 256U

struct sl_count_lists {
	SL_VEC(struct sl_range_count) ranges;
	SL_VEC(struct sl_edge_count) edges;
	SL_VEC(struct sl_space_count) spaces;
	SL_VEC(struct sl_missing_count) missing;
	struct sl_trace_counts view;
	bool current; /* Nothing has been counted since they were gathered. */
};

#define SL_FETCH_SIZE (128 * SL_KIB)

struct sl_fetching {
	const struct sl_inputs *inputs; /* NULL if pieces can be read where they are. */
	uint8_t *buffer;
	struct sl_error *failure;
};

struct sl_decoder {
	struct sl_fetching fetching;
	struct sl_decode_setup setup;
	/* The first is the calling thread's. Others are made when there is work for them. */
	struct sl_worker *workers[SL_MAX_DECODE_THREADS];
	size_t worker_count;
	struct sl_open_fragment fragment; /* The one that the next piece may continue. */

	size_t least_task, largest_task; /* In bytes: how much a thread takes at a time. */
	const char *opencsd_library;
	struct sl_opencsd *opencsd;

	bool reports_progress;
	_Atomic uint64_t done;
	uint64_t total;
	uint64_t redone_slices;

	bool blocks_have_counts; /* Giving the path leaves them none. */
	struct sl_trace_account account;
	struct sl_stream_account *stream_accounts; /* Each stream's, and then their total. */
	const struct sl_stream_account **account_of;
	struct sl_count_lists counts;
};

/* parallel.c. Failures are left in the workers. */
void sl_decode_pieces(struct sl_decoder *decoder, const struct sl_trace_piece *pieces,
		      size_t count);

/* counts.c. False when memory runs out. */
bool sl_counts_gather(struct sl_decoder *decoder);
void sl_counts_free(struct sl_count_lists *counts);

#endif
