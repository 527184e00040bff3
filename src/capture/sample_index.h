/*
 * Where a capture's samples are stored, and when they were taken. A format adds each sample as it
 * first meets it. The index keeps one entry for each batch of about a thousand.
 */
#ifndef SL_CAPTURE_SAMPLE_INDEX_H
#define SL_CAPTURE_SAMPLE_INDEX_H

#include <stdint.h>

#include "base/bits.h"
#include "base/tuning.h"
#include "base/vec.h"

#define SL_BATCH_SAMPLES SL_TUNED(1024, 4)

/* Stored records. A format chooses what positions mean; they rise in the order of storing. */
struct sl_record_span {
	uint64_t start, end;
};

/* Samples that are stored one after another, perhaps with other records between them. */
struct sl_sample_batch {
	struct sl_record_span span;
	uint64_t earliest, latest;
	bool out_of_order;
};

/* All zeroes is an empty one. */
struct sl_sample_index {
	SL_VEC(struct sl_sample_batch) batches;
	uint32_t room; /* For more samples in the last batch. */
};

/* The next sample starts a batch, because it is not stored with those before it. */
static inline void sl_sample_index_break(struct sl_sample_index *index)
{
	index->room = 0;
}

/* False when memory runs out. */
static inline bool sl_sample_index_add(struct sl_sample_index *index, struct sl_record_span record,
				       uint64_t time)
{
	struct sl_sample_batch *batch;

	if (!index->room) {
		if (!sl_vec_push(&index->batches,
				 (struct sl_sample_batch){ record, time, time, false }))
			return false;
		index->room = SL_BATCH_SAMPLES;
	}
	index->room--;
	batch = sl_vec_last(&index->batches);
	batch->span.end = record.end;
	batch->out_of_order |= time < batch->latest;
	batch->earliest = SL_MIN(batch->earliest, time);
	batch->latest = SL_MAX(batch->latest, time);
	return true;
}

#endif
