/*
 * What makes counting fast: a table from a block and an atom packet to the block where they lead.
 * Decoding a packet is one look-up and one increment, however many instructions it stands for. The
 * hits are spread over the blocks on the way only when the counts are wanted.
 *
 * Each look-up waits for the one before, so the table is built for latency. A block has a row, and
 * its step for a packet is at the row plus the packet's header: there is no hashing and no probing.
 * Rows are mostly empty, so they are laid over each other, in the order in which the code first
 * ran. No two start at the same slot, so a step that holds the right header is of the right row.
 */
#ifndef SL_DECODE_STEPS_H
#define SL_DECODE_STEPS_H

#include "decode/graph.h"

/* Two rows that never get a step. */
#define SL_ROW_UNKNOWN	0U /* The block's row has yet to be asked for. */
#define SL_ROW_BRANCHED 1U /* An indirect branch was taken, so an address is due. */

/* A step's cost. SL_MOST_SUMMED of them can be added up, and the header falls off the top. */
#define SL_COST_TAKEN	     SL_BITS64(23, 0)
#define SL_COST_INSTRUCTIONS SL_BITS64(55, 24)
#define SL_COST_HEADER	     SL_BITS64(63, 56) /* 0 in a free slot. */
#define SL_MOST_SUMMED	     SL_BIT(16)

struct sl_step {
	uint32_t next; /* A row of the block where it leads, but perhaps not its latest. */
	union {
		int32_t hits;
		uint32_t stride; /* Its number in stride_table.h; 0 until it is needed. */
	};
	uint64_t cost;
};

struct sl_step_ends {
	uint32_t from;
	uint32_t to; /* Or the block that ends in the indirect branch. */
};

struct sl_steps {
	struct sl_step *table;
	struct sl_step_ends *ends;     /* Beside each step. */
	uint64_t *filled, *row_starts; /* A bit for each slot. */
	size_t frontier;	       /* No step is at or after this slot. */
	/* Packets repeat too seldom to be worth a step each, so every atom is a step of its own. */
	bool singly;
	bool holds_strides; /* In place of hits. */
	uint64_t bytes;	    /* Decoded with this table. */
};

bool sl_steps_init(struct sl_steps *steps);
void sl_steps_free(struct sl_steps *steps);
/* Forgets all steps and rows, if there are too many or they are of too little use. Counts stay. */
void sl_steps_trim(struct sl_steps *steps, struct sl_graph *graph);
/*
 * Returns a row of @node that has a step for @header. SL_ROW_UNKNOWN if the table is full, or the
 * atoms do not lead from block to block within one segment.
 */
uint32_t sl_steps_learn(struct sl_steps *steps, struct sl_graph *graph, uint32_t node,
			uint8_t header);
/* Moves all hits to the runs and taken of the nodes. */
void sl_steps_spread(struct sl_steps *steps, struct sl_graph *graph);

#endif
