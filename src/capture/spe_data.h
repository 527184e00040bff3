/* Where a capture's SPE records lie. spe_samples.h reads them. */
#ifndef SL_CAPTURE_SPE_DATA_H
#define SL_CAPTURE_SPE_DATA_H

#include "arch/sample.h"
#include "base/file.h"
#include "base/vec.h"

/* Records that one CPU wrote one after another. */
struct sl_spe_piece {
	struct sl_file bytes;
	uint64_t time;	  /* For those that do not say when they ran, */
	int32_t cpu, tid; /* or whose they are. */
	uint32_t midr;	  /* 0 if it is not known. */
	bool cut;	  /* The unit said that its last record is not whole. */
};

struct sl_spe_data {
	SL_VEC(struct sl_spe_piece) pieces;
	size_t indexed; /* So many of those. */
	struct sl_spe_shapes *shapes;
	/* What all samples have. To copy it is faster than to clear one. */
	_Alignas(16) struct sl_sample blank;
	bool selective;	     /* It kept only operations with certain events or latencies. */
	uint32_t event;	     /* Among the capture's, the one that every record is a sample of, */
	uint32_t first_miss; /* and the first of those that only some are. */
};

#endif
