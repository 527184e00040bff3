/* Sorting the bytes of formatter frames by trace ID. */
#ifndef SL_DECODE_FRAMES_H
#define SL_DECODE_FRAMES_H

#include <sightline/decode.h>

#include "base/tuning.h"
#include "decode/vector.h"

/* Frames a batch: their data is still cached when it is decoded, and the slow end of a batch is
 * rare. */
#define SL_FRAME_BATCH SL_TUNED(2048U, 8U)
/* The current ID before any is known. ID 0 itself is padding. */
#define SL_NO_TRACE_ID SL_TRACE_IDS

struct sl_unpacked {
	size_t id_count;
	uint8_t ids[SL_TRACE_IDS + 1]; /* Those that may have data, in the order first seen. */
	bool listed[SL_TRACE_IDS + 1];
	uint32_t sizes[SL_TRACE_IDS + 1];
	uint8_t data[SL_TRACE_IDS + 1][SL_FRAME_BATCH * SL_FRAME_DATA + 64];
};

/*
 * Fills @out, which was zeroed once, from up to a batch of @count frames, and updates the current
 * @id. Stops before a barrier. Returns how many frames it took.
 */
size_t sl_frames_unpack(const struct sl_vector *vector, const uint8_t *frames, size_t count,
			unsigned int *id, struct sl_unpacked *out);
/* Sets @id to the one that is current after @count frames. False if they leave it unchanged. */
bool sl_frames_last_id(const uint8_t *frames, size_t count, unsigned int *id);

#endif
