#include "decode/steps.h"

#include <sys/mman.h>

#include "arch/etm4.h"

#define SLOTS	   SL_BIT(SL_TUNED(21, 10))
#define TABLE_SIZE (SLOTS * sizeof(struct sl_step))
#define WORD_BITS  64U
#define FIRST_ROW  (SL_ROW_BRANCHED + 1)
/* A new row's steps are all this close to the frontier, and so are the bits read to place it. */
#define REACH (4 * WORD_BITS)
/* A table too large for the caches is worth having only if so much trace has used each slot. */
#define CACHED_SLOTS	   SL_BIT(SL_TUNED(17, 9))
#define LEAST_BYTES_A_SLOT 16U
/* Taken singly, the steps this many conditional branches ahead are laid out together. */
#define LOOK_AHEAD   16U
#define SPREAD_AHEAD 16U
/* With this, the costs of SL_MOST_SUMMED packets fit their field, even an atom at a time. */
#define LONGEST_STEP (UINT16_MAX / (SL_ETM4_ATOM_6_MOST + 1))

static unsigned int header_of(const struct sl_step *step)
{
	return (unsigned int)SL_GET(SL_COST_HEADER, step->cost);
}

/*
 * The table is mapped at its full size, and memory is used only as it fills. Huge pages matter once
 * much code is hot: each look-up would otherwise wait for the page tables too.
 */
bool sl_steps_init(struct sl_steps *steps)
{
	void *table = mmap(NULL, TABLE_SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (table == MAP_FAILED)
		return false;
	madvise(table, TABLE_SIZE, MADV_HUGEPAGE);
	*steps = (struct sl_steps){ .table = table,
				    .ends = malloc(SLOTS * sizeof(*steps->ends)),
				    .filled = calloc(1, SLOTS / 8),
				    .row_starts = calloc(1, SLOTS / 8),
				    .frontier = FIRST_ROW + REACH };
	return steps->ends && steps->filled && steps->row_starts;
}

void sl_steps_free(struct sl_steps *steps)
{
	if (steps->table)
		munmap(steps->table, TABLE_SIZE);
	free(steps->ends);
	free(steps->filled);
	free(steps->row_starts);
}

static bool is_full(const struct sl_steps *steps)
{
	return steps->frontier + REACH > SLOTS;
}

/* The steps are in the order in which they were learnt, and their blocks anywhere in memory. */
void sl_steps_spread(struct sl_steps *steps, struct sl_graph *graph)
{
	for (size_t slot = 0; !steps->holds_strides && slot < steps->frontier; slot++) {
		struct sl_step *step = &steps->table[slot];

		if (slot + SPREAD_AHEAD < steps->frontier && step[SPREAD_AHEAD].hits)
			__builtin_prefetch(
				&graph->nodes.items[steps->ends[slot + SPREAD_AHEAD].from].runs);
		if (!step->hits)
			continue;
		sl_graph_add_runs(graph, steps->ends[slot].from, header_of(step),
				  (uint64_t)step->hits);
		step->hits = 0;
	}
}

void sl_steps_trim(struct sl_steps *steps, struct sl_graph *graph)
{
	bool wasteful = !steps->singly && steps->frontier > CACHED_SLOTS &&
			steps->bytes < LEAST_BYTES_A_SLOT * steps->frontier;

	if (!wasteful && !is_full(steps))
		return;
	steps->singly |= wasteful;
	steps->bytes = 0;
	sl_steps_spread(steps, graph);
	memset(steps->table, 0, steps->frontier * sizeof(*steps->table));
	memset(steps->filled, 0, SLOTS / 8);
	memset(steps->row_starts, 0, SLOTS / 8);
	steps->frontier = FIRST_ROW + REACH;
	SL_VEC_EACH(node, &graph->nodes)
		node->row = SL_ROW_UNKNOWN;
	for (size_t slot = 0; slot <= graph->target_mask; slot++)
		graph->targets[slot].row = SL_ROW_UNKNOWN;
}

static void set_bit(uint64_t *bits, size_t at)
{
	bits[at / WORD_BITS] |= SL_BIT64(at % WORD_BITS);
}

static uint64_t bits_from(const uint64_t *bits, size_t at)
{
	const uint64_t *word = bits + at / WORD_BITS;

	return word[0] >> at % WORD_BITS | word[1] << 1 << (WORD_BITS - 1 - at % WORD_BITS);
}

static void put(struct sl_steps *steps, uint32_t row, struct sl_step step, struct sl_step_ends ends)
{
	size_t slot = row + header_of(&step);

	steps->table[slot] = step;
	steps->ends[slot] = ends;
	set_bit(steps->filled, slot);
	steps->frontier = SL_MAX(steps->frontier, slot + 1);
}

/* Sets of atom packets have a bit for each, from SL_ETM4_ATOM_6 on. */
#define SINGLE_ATOMS (UINT64_C(3) << (SL_ETM4_ATOM_1 - SL_ETM4_ATOM_6))

static unsigned int first_header(uint64_t packets)
{
	return SL_ETM4_ATOM_6 + (unsigned int)__builtin_ctzll(packets);
}

static uint64_t packets_in(const struct sl_steps *steps, uint32_t row)
{
	uint64_t packets = 0;

	for (uint64_t left = bits_from(steps->filled, row + SL_ETM4_ATOM_6); left; left &= left - 1)
		if (header_of(&steps->table[row + first_header(left)]) == first_header(left))
			packets |= left & -left;
	return packets;
}

/* The first place near the frontier that has room for all of @packets, tried a word at a time. */
static uint32_t find_row(const struct sl_steps *steps, uint64_t packets)
{
	for (size_t first = steps->frontier - REACH;; first += WORD_BITS) {
		uint64_t unfit = bits_from(steps->row_starts, first);

		for (uint64_t left = packets; left; left &= left - 1)
			unfit |= bits_from(steps->filled, first + first_header(left));
		if (~unfit)
			return (uint32_t)first + (uint32_t)__builtin_ctzll(~unfit);
	}
}

/* The old row stays valid, for the steps that still lead to it. */
static uint32_t copy_row(struct sl_steps *steps, uint32_t old, unsigned int new_header)
{
	uint64_t packets = old ? packets_in(steps, old) : 0;
	uint64_t added = steps->singly ? SINGLE_ATOMS : SL_BIT64(new_header - SL_ETM4_ATOM_6);
	uint32_t row = find_row(steps, packets | added);

	set_bit(steps->row_starts, row);
	for (; packets; packets &= packets - 1) {
		size_t slot = old + first_header(packets);
		struct sl_step step = steps->table[slot];

		if (!steps->holds_strides)
			step.hits = 0;
		put(steps, row, step, steps->ends[slot]);
	}
	return row;
}

static bool walk(struct sl_graph *graph, struct sl_etm4_atoms atoms, struct sl_step *step,
		 uint32_t *at)
{
	for (; atoms.count; atoms.count--, atoms.bits >>= 1) {
		const struct sl_node *node = &graph->nodes.items[*at];
		bool taken = sl_node_takes(node, atoms.bits & 1);

		step->cost += SL_FIELD(SL_COST_INSTRUCTIONS, node->length) + taken;
		if (taken && node->ending & SL_A64_INDIRECT) {
			step->next = SL_ROW_BRANCHED;
			return atoms.count == 1;
		}
		*at = sl_graph_follow(graph, *at, atoms.bits & 1);
		if (!*at)
			return false;
	}
	step->next = graph->nodes.items[*at].row;
	return true;
}

static uint32_t learn(struct sl_steps *steps, struct sl_graph *graph, uint32_t node, uint8_t header)
{
	struct sl_step step = { .cost = SL_FIELD(SL_COST_HEADER, header) };
	struct sl_step_ends ends = { node, node };
	uint32_t row = graph->nodes.items[node].row;

	if (header_of(&steps->table[row + header]) == header)
		return row;
	if (is_full(steps) || !walk(graph, sl_graph_atoms(graph, header), &step, &ends.to) ||
	    SL_GET(SL_COST_INSTRUCTIONS, step.cost) > LONGEST_STEP)
		return SL_ROW_UNKNOWN;
	if (!row || steps->table[row + header].cost)
		row = graph->nodes.items[node].row = copy_row(steps, row, header);
	put(steps, row, step, ends);
	return row;
}

static void learn_ahead(struct sl_steps *steps, struct sl_graph *graph, uint32_t node,
			unsigned int depth)
{
	if (!node || graph->nodes.items[node].row)
		return;
	learn(steps, graph, node, SL_ETM4_ATOM_1 + 1);
	if (!(graph->nodes.items[node].ending & SL_A64_CONDITIONAL))
		return;
	learn(steps, graph, node, SL_ETM4_ATOM_1);
	for (size_t atom = 0; depth && graph->nodes.items[node].row && atom < 2; atom++)
		learn_ahead(steps, graph, graph->nodes.items[node].next[atom], depth - 1);
}

uint32_t sl_steps_learn(struct sl_steps *steps, struct sl_graph *graph, uint32_t node,
			uint8_t header)
{
	if (steps->singly)
		learn_ahead(steps, graph, node, LOOK_AHEAD);
	return learn(steps, graph, node, header);
}
