/* The strides that a worker has made (stride.h), and the ones that it has yet to hand over. */
#ifndef SL_DECODE_STRIDE_TABLE_H
#define SL_DECODE_STRIDE_TABLE_H

#include "decode/graph.h"
#include "decode/stride.h"

#define SL_STRIDE_BATCH SL_TUNED(2048U, 128U) /* Half of it holds two packets, atom by atom. */

#define SL_SLAB_WORDS SL_TUNED(32768U, 128U)

/* The packets that have started at one block. */
struct sl_node_strides {
	uint32_t singles[2]; /* Those of one atom, which the slow path asks for all the time. */
	uint64_t headers;    /* A bit for each of the others, which are a list. */
	uint32_t newest;
};

/* A stride's number is its place in the slabs, in words. All zeroes is an empty table. */
struct sl_stride_table {
	SL_VEC(uint64_t *) slabs;
	uint32_t used; /* In words. */
	SL_VEC(struct sl_node_strides) by_node;
	struct sl_map by_part;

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

static inline struct sl_stride *sl_stride_numbered(uint64_t *const *slabs, uint32_t number)
{
	return (struct sl_stride *)(slabs[number / SL_SLAB_WORDS] + number % SL_SLAB_WORDS);
}

#endif
