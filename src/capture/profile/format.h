/*
 * What the reader and the writer of stored profiles share. docs/formats.md has the layout.
 *
 * A stored profile holds an account, and for each image the counts of its blocks and edges, the
 * functions that they lie in, and its code if that was generated. It has no trace and no order.
 * export/profile.c writes it, and read.c opens it as a capture that holds only counts, which can be
 * merged with any other. A damaged file is refused, because part of a profile would pass for the
 * whole of a smaller one.
 */
#ifndef SL_CAPTURE_PROFILE_FORMAT_H
#define SL_CAPTURE_PROFILE_FORMAT_H

#include "base/bits.h"
#include "capture/capture.h"

#define SL_PROFILE_MAGIC   "SLCOUNTS"
#define SL_PROFILE_VERSION 2

enum sl_profile_flag {
	SL_PROFILE_ANY_REAL = SL_BIT(0),
	/* Only version 1 has these four. */
	SL_PROFILE_WINDOWED = SL_BIT(1),
	SL_PROFILE_OVERWRITTEN = SL_BIT(2),
	SL_PROFILE_PERIODIC = SL_BIT(3),
	SL_PROFILE_FILTERED = SL_BIT(4),
	SL_PROFILE_HAS_FACTS = SL_BIT(5),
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
