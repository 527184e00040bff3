/* A fragment, which is unbroken trace from one sink, and how its bytes reach their streams. */
#ifndef SL_DECODE_FRAGMENT_H
#define SL_DECODE_FRAGMENT_H

#include "decode/stream.h"

/* All zeroes is a closed one. */
struct sl_open_fragment {
	struct sl_trace_piece head; /* The piece that opened it, for its fields but not its data. */
	bool open;
	bool at_loss; /* A loss has been counted, and no trace has come since. */

	unsigned int id;
	uint8_t rest[SL_FRAME_SIZE]; /* The start of a frame, from the end of the last piece. */
	size_t rest_size;

	/* The first open_count are in use; the others are kept for their memory. */
	SL_VEC(struct sl_trace_stream *) streams;
	size_t open_count;

	/* If set, it takes each stream's bytes in place of sl_trace_stream_feed(), and a barrier
	 * stops all. */
	void (*divert)(struct sl_trace_stream *stream, struct sl_worker *worker,
		       const uint8_t *bytes, size_t size);
	bool met_barrier;
};

/* Closes the fragment before. */
void sl_fragment_open(struct sl_open_fragment *fragment, struct sl_worker *worker,
		      const struct sl_trace_piece *head);
void sl_fragment_feed(struct sl_open_fragment *fragment, struct sl_worker *worker,
		      const uint8_t *bytes, size_t size);
void sl_fragment_close(struct sl_open_fragment *fragment, struct sl_worker *worker);
/* Opens the stream if need be. NULL when memory runs out. */
struct sl_trace_stream *sl_fragment_stream(struct sl_open_fragment *fragment,
					   struct sl_worker *worker, uint32_t index);
/* Leaves it closed, and counts nothing. */
void sl_fragment_free(struct sl_open_fragment *fragment);

#endif
