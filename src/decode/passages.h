/*
 * A passage is a few dozen bytes of atoms and addresses, from just after one address to just after
 * another. An interpreter or a server runs the same ones over and over. Counting a passage that is
 * known takes one look-up, where its packets would take a dozen, and a mispredicted branch or two.
 *
 * In other programs passages seldom repeat, and learning them is a waste. So it is paid for from a
 * credit, which hits earn, and which otherwise grows only slowly.
 */
#ifndef SL_DECODE_PASSAGES_H
#define SL_DECODE_PASSAGES_H

#include "decode/fast_reading.h"
#include "decode/graph.h"

#define SL_PASSAGE_WORDS 6U
#define SL_PASSAGE_SIZE	 (SL_PASSAGE_WORDS * sizeof(uint64_t))

/* All zeroes is an empty one. */
struct sl_passages {
	struct sl_passage *table;
	struct sl_passage_starts *starts; /* Beside each passage. */
	int64_t credit;
	bool in_use;
	uint32_t targets_emptied; /* As the graph's, when the table was last emptied. */
	uint64_t bytes;		  /* Decoded so far. */
};

void sl_passages_free(struct sl_passages *passages);
/* Notes that more @bytes were decoded, and sets .in_use for the next. False when memory runs out.
 */
bool sl_passages_review(struct sl_passages *passages, size_t bytes);
/* Call it before counting. A passage must end at a cached target, so none outlasts that cache. */
void sl_passages_trim(struct sl_passages *passages, struct sl_graph *graph);
/*
 * Counts the known passages that come next, and returns their cost, as that of steps. The path must
 * be at the newest address of @in, which this keeps true.
 */
uint64_t sl_passages_count(struct sl_passages *passages, uint32_t view, struct sl_fast_reading *in);
/* How many bytes the passage that comes next has. 0 if something else comes. */
size_t sl_passage_size(struct sl_fast_reading in);
/* Keeps the passage from @from to @to, if there is room. Steps have just been taken through it. */
void sl_passages_learn(struct sl_passages *passages, struct sl_graph *graph, uint32_t view,
		       struct sl_fast_reading from, const struct sl_fast_reading *to,
		       uint64_t cost);
/* Moves all hits to the runs and taken of the nodes. */
void sl_passages_spread(struct sl_passages *passages, struct sl_graph *graph);

#endif
