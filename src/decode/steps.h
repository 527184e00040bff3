/*
 * What makes counting fast: a table from a block and an atom packet to the block where they lead.
 * Decoding a packet is one look-up and one increment, however many instructions it stands for. The
 * hits are spread over the blocks on the way only when the counts are wanted.
 */
#ifndef SL_DECODE_STEPS_H
#define SL_DECODE_STEPS_H

#include "decode/graph.h"

/*
 * A state is a node, shifted so that adding an atom packet's header, of which there are 64, makes a
 * key. With SL_STATE_BRANCHED, the node has just taken its indirect branch; no step starts there.
 */
#define SL_STATE_SHIFT	  6U
#define SL_STATE_BRANCHED SL_BIT(31)

struct sl_step {
	uint32_t key; /* A state plus a header; 0 in a free slot. */
	uint32_t next;
	int32_t hits;
	uint16_t instructions, taken;
};

struct sl_steps {
	struct sl_step *table;
	size_t count, mask;
	uint64_t bytes; /* Decoded since the hits were last spread. */
};

static inline uint32_t sl_state_of(uint32_t node)
{
	return node << SL_STATE_SHIFT;
}

static inline uint32_t sl_state_node(uint32_t state)
{
	return (state & ~SL_STATE_BRANCHED) >> SL_STATE_SHIFT;
}

/* The slot that holds @key, or the free one where it belongs. */
static inline struct sl_step *sl_step_slot(struct sl_step *table, size_t mask, uint32_t key)
{
	size_t slot = key * UINT64_C(0x9e3779b97f4a7c15) >> 40 & mask;

	while (SL_UNLIKELY(table[slot].key != key) && table[slot].key)
		slot = (slot + 1) & mask;
	return &table[slot];
}

bool sl_steps_init(struct sl_steps *steps);
void sl_steps_free(struct sl_steps *steps);
/* Adds a step. False if the atoms do not lead from block to block within one segment. */
bool sl_steps_learn(struct sl_steps *steps, struct sl_graph *graph, uint32_t state, uint8_t header);
/* Moves all hits to the runs and taken of the nodes. */
void sl_steps_spread(struct sl_steps *steps, struct sl_graph *graph);

#endif
