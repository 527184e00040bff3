/*
 * Decoding the middle of a fragment before its beginning is done.
 *
 * A slice starts each stream blank and decodes it without counting until a little past its first
 * sync: the lead-in. By then it should be in the very state that decoding from the beginning would
 * be in, and it counts the rest. Joining checks that, by giving the lead-in to the real stream. If
 * the states differ, as damage can make them, the slice's counts are taken back and it is decoded
 * again in order. So the result never depends on where the trace was cut.
 */
#ifndef SL_DECODE_SLICE_H
#define SL_DECODE_SLICE_H

#include "decode/fragment.h"

struct sl_slice {
	const uint8_t *bytes; /* Whole frames, if the fragment has frames. */
	size_t size;
	unsigned int id; /* The trace ID that is current at its start. */
	struct sl_open_fragment guess;
};

void sl_slice_decode(struct sl_slice *slice, struct sl_worker *worker,
		     const struct sl_trace_piece *head);
/* Moves @fragment from the slice's start to its end. False if that took decoding it again. */
bool sl_slice_join(struct sl_slice *slice, struct sl_worker *worker,
		   struct sl_open_fragment *fragment);

#endif
