/*
 * Puts a capture's samples in time order, in bounded memory.
 *
 * Each ring's samples are stored in ascending time, so a capture is made of ascending sequences,
 * and a heap merges those. A batch of the index enters the heap as one entry, and is split into its
 * sequences only when its earliest time comes up. A seek therefore reads only the batches that
 * overlap the time that it asks for. A batch that is in order needs no splitting, and if no other
 * overlaps it, it is given out whole.
 *
 * If the samples are in no order at all, the heap fills up. It then drops its later half, and the
 * merge starts again from the index when it reaches the first sample that was dropped.
 */
#ifndef SL_CAPTURE_SAMPLE_MERGE_H
#define SL_CAPTURE_SAMPLE_MERGE_H

#include "capture/capture.h"

#define SL_MAX_SEQUENCES SL_TUNED(SL_BIT(19), 8)

/* Orders all samples: by time, and then by where they are stored. */
struct sl_sample_rank {
	uint64_t time, position;
};

/* Set .capture and .max_sequences, and leave the rest zero. */
struct sl_sample_merge {
	const struct sl_capture *capture;
	size_t max_sequences; /* At least 2. */
	SL_VEC(struct sl_sample_sequence) heap;
	/* The heap leads to every sample that is still to come, from .from up to before .until. */
	struct sl_sample_rank from, until;
};

/* *@next holds the next sample, or several. It is empty if there are no more for now. */
enum sl_status sl_sample_merge_next(struct sl_sample_merge *merge, struct sl_record_span *next,
				    struct sl_error *err);
void sl_sample_merge_seek(struct sl_sample_merge *merge, uint64_t time);
void sl_sample_merge_free(struct sl_sample_merge *merge);

#endif
