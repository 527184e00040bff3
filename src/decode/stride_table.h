/* The strides that a worker has made (stride.h), and the ones that it has yet to hand over. */
#ifndef SL_DECODE_STRIDE_TABLE_H
#define SL_DECODE_STRIDE_TABLE_H

#include "decode/graph.h"
#include "decode/stride.h"

#define SL_STRIDE_BATCH SL_TUNED(512U, 64U)

/* All zeroes is an empty one. */
struct sl_stride_table {
	SL_VEC(struct sl_stride *) numbered; /* The first of each packet, from 1. */
	struct sl_map by_packet, by_part;    /* Their numbers. */
	SL_VEC(uint8_t *) slabs;	     /* That hold them. */
	size_t room;			     /* In the last. */

	struct sl_stride_batch batch; /* Of .pending. */
	struct sl_placed_stride pending[SL_STRIDE_BATCH];
};

/*
 * These two give a number, or 0 when memory runs out. The atoms of the packet with @header must
 * have been followed from @node before.
 */
uint32_t sl_strides_of_packet(struct sl_stride_table *table, const struct sl_graph *graph,
			      uint32_t node, uint8_t header);
/* For a range that is not a whole block. */
uint32_t sl_stride_of_part(struct sl_stride_table *table, const struct sl_range *range);
void sl_stride_table_free(struct sl_stride_table *table);

#endif
