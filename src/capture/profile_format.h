/* What the reader and the writer of stored profiles share. docs/formats.md has the layout. */
#ifndef SL_CAPTURE_PROFILE_FORMAT_H
#define SL_CAPTURE_PROFILE_FORMAT_H

#include "base/bits.h"
#include "capture/capture.h"

#define SL_PROFILE_MAGIC   "SLCOUNTS"
#define SL_PROFILE_VERSION 1

enum sl_profile_flag {
	SL_PROFILE_ANY_REAL = SL_BIT(0),
	SL_PROFILE_WINDOWED = SL_BIT(1),
	SL_PROFILE_OVERWRITTEN = SL_BIT(2),
	SL_PROFILE_PERIODIC = SL_BIT(3),
	SL_PROFILE_FILTERED = SL_BIT(4),
};

/* The totals of a struct sl_stored_counts, in the order in which they are stored. */
/* clang-format off */
#define SL_PROFILE_TOTALS(X) \
	X(trace_bytes) X(unclaimed_bytes) X(total.bytes) X(total.skipped) X(total.syncs) \
	X(total.instructions) X(total.taken_branches) X(total.exceptions) X(total.unplaced) \
	X(total.gaps[SL_GAP_OVERFLOW]) X(total.gaps[SL_GAP_LOST]) \
	X(total.gaps[SL_GAP_NO_IMAGE]) X(total.gaps[SL_GAP_CORRUPT])
/* clang-format on */

#endif
