/*
 * Which of a capture's fragments must be decoded side by side. Captures seldom say which sink a
 * fragment came from, but streams that share a sink show up in the same fragments.
 */
#ifndef SL_ANALYSIS_CURSOR_SINKS_H
#define SL_ANALYSIS_CURSOR_SINKS_H

#include "capture/capture.h"

#define SL_MAX_PIECE_LISTS 256 /* More sinks than this share lists. */

typedef SL_VEC(struct sl_trace_piece) sl_piece_list;

/* All zeroes is an empty one. */
struct sl_sink_sorter {
	sl_piece_list lists[SL_MAX_PIECE_LISTS]; /* Some stay empty. */
	size_t sorted;				 /* How many of the capture's pieces are in them. */
	SL_VEC(size_t) parents; /* For each stream: a lower one on the same sink, or itself. */
};

/* Deals out the capture's new pieces, in their order, so that all of a stream is in one list. */
enum sl_status sl_sort_by_sink(struct sl_sink_sorter *sorter, const struct sl_capture *capture,
			       struct sl_error *err);
void sl_sink_sorter_free(struct sl_sink_sorter *sorter);

/* A place in a list is a piece, and an offset in that. */

/* A few KiB from that place, which moves on. What is decoded from them stays in the cache. */
struct sl_trace_piece sl_take_chunk(const sl_piece_list *pieces, size_t *piece, size_t *offset);

static inline bool sl_is_between_fragments(const sl_piece_list *pieces, size_t piece, size_t offset)
{
	return piece == pieces->count || (!offset && !pieces->items[piece].continues);
}

#endif
