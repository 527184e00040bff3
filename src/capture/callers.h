/*
 * Stored callers: the calls that were open wherever a thread's trace starts. They are kept in
 * batches, in which each start leaves out the outer frames that it shares with the one before.
 * docs/formats.md has the encoding.
 */
#ifndef SL_CAPTURE_CALLERS_H
#define SL_CAPTURE_CALLERS_H

#include "arch/callstack.h"
#include "arch/witness.h"
#include "base/buffer.h"
#include "capture/capture.h"

/*
 * With a start of this many frames added to it, a batch that is not full still fits a record. A
 * checkpoint's frames take twice the room, and are half as many.
 */
#define SL_MAX_STORED_CALLERS 4096
#define SL_FULL_CALLERS_BATCH (16 * SL_KIB)

/* All zeroes is an empty one. */
struct sl_callers_batch {
	struct sl_buffer bytes;	 /* Its .failed covers the rest too. */
	SL_VEC(uint64_t) latest; /* The frames of the latest start, as they are encoded. */
};

void sl_callers_add(struct sl_callers_batch *batch, const struct sl_trace_start *start);
void sl_callers_batch_free(struct sl_callers_batch *batch);

/* The starts of a capture. All zeroes is an empty one. */
struct sl_callers_index {
	size_t batches; /* How many have been read. */
	struct sl_map by_time;
	SL_VEC(struct sl_stored_start) starts;
	SL_VEC(struct sl_stored_frame) frames;
	SL_VEC(uint64_t) returns_seen; /* Of the frames of checkpoints' starts. */
	SL_VEC(uint32_t) path;	       /* Room for the frames of any start. */
};

/* Reads the batches that are new. False when memory runs out. */
bool sl_callers_update(struct sl_callers_index *index, const sl_callers_batches *batches);
/* NULL unless the thread's trace started at just that time and address. */
const struct sl_stored_start *sl_callers_find(const struct sl_callers_index *index, int32_t tid,
					      uint64_t time, uint64_t address);
/* Whether @frames are what was stored, under a signal's frame unless @interrupted is 0. */
bool sl_callers_match(const struct sl_callers_index *index, const struct sl_stored_start *start,
		      const struct sl_frames *frames, uint64_t interrupted);
/* Makes @stack hold what was stored, and nothing else. */
void sl_callers_restore(struct sl_callers_index *index, const struct sl_stored_start *start,
			struct sl_callstack *stack);
void sl_callers_index_free(struct sl_callers_index *index);

#endif
