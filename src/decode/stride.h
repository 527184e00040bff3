/*
 * The path in larger pieces than ranges, for those who only follow calls.
 *
 * A stride is the ranges of one atom packet, up to a call, an indirect branch or a far jump. It is
 * made once, with a summary, and is then given out by pointer each time that it runs. Whoever finds
 * that it stays inside one function has nothing to do but add its instructions.
 *
 * Where one stride ends and the next begins depends on what the decoder has met before, so no
 * result may depend on that.
 */
#ifndef SL_DECODE_STRIDE_H
#define SL_DECODE_STRIDE_H

#include <sightline/decode.h>

#include "arch/etm4.h"

#define SL_STRIDE_MOST_RANGES (SL_ETM4_ATOM_6_MOST + 1)

struct sl_stride_range {
	int32_t start; /* From the stride's. */
	uint32_t size, instructions;
	uint16_t ending;
	bool taken;
	uint8_t set;
};

/* It lives as long as its decoder. */
struct sl_stride {
	uint64_t start;		/* In its region. */
	struct sl_stride *next; /* The rest of its packet, or NULL. */
	uint64_t runs;		/* The receiver's own. It starts as 0. */
	int32_t low;		/* Its lowest byte, from its start. */
	uint32_t span;		/* From there to the end of its highest range. */
	int32_t end;		/* Of its last range, from its start. */
	uint32_t instructions;
	uint16_t branch; /* The ending of its last range if that was taken, and else 0. */
	uint8_t count;
	/* The decoder's own: its packet, and the number of another that starts at the same block.
	 */
	uint8_t header;
	uint32_t older;
	struct sl_stride_range ranges[];
};

/* A packet's strides, and the region in which they ran. */
struct sl_placed_stride {
	struct sl_stride *stride;
	const struct sl_code_region *region;
};

struct sl_stride_batch {
	const struct sl_placed_stride *strides;
	size_t count;
	uint64_t ranges, instructions; /* In all of them. */
};

typedef enum sl_status sl_stride_visitor(void *user, uint32_t stream,
					 const struct sl_stride_batch *batch);

/*
 * Makes a new decoder call @visit in place of its options' on_ranges, and give no cycle counts. It
 * can be fed for ever, but run only once.
 */
void sl_decoder_give_strides(struct sl_decoder *decoder, sl_stride_visitor *visit);

static inline struct sl_range sl_stride_range(const struct sl_stride *stride,
					      const struct sl_code_region *region, size_t index)
{
	const struct sl_stride_range *range = &stride->ranges[index];

	return (struct sl_range){ region->address + stride->start + (uint64_t)(int64_t)range->start,
				  region,
				  range->size,
				  range->instructions,
				  range->ending,
				  range->taken,
				  range->set };
}

/* Writes out its .count ranges, but not those of its .next. */
static inline void sl_stride_ranges(const struct sl_stride *stride,
				    const struct sl_code_region *region, struct sl_range *ranges)
{
	size_t i = 0;

	do
		ranges[i] = sl_stride_range(stride, region, i);
	while (++i < stride->count);
}

#endif
