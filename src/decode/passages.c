#include "decode/passages.h"

#define SLOT_BITS      SL_TUNED(14U, 3U)
#define SLOTS	       SL_BIT(SLOT_BITS)
#define MOST_ADDRESSES 16U
/* A passage keeps its slot until it has had no hit for one or two periods of so many bytes. */
#define PERIOD SL_BIT(SL_TUNED(21, 7))

/* A hit earns 1. */
#define COST_OF_MISS  24
#define BYTES_TO_EARN SL_TUNED(256U, 1U)
/* It takes some thousands of misses to learn a program's passages. */
#define CREDIT_TO_START SL_TUNED(16384, 16)
#define MOST_CREDIT	(8 * CREDIT_TO_START)

struct history {
	uint64_t newest, second, third;
};

struct sl_passage {
	_Alignas(128) uint64_t words[SL_PASSAGE_WORDS]; /* Its bytes, and some that followed. */
	struct history before;
	uint32_t view; /* 0 in a free slot. What comes before, and this, is the key. */
	uint32_t size;
	struct history after;
	uint64_t cost;
	uint64_t hits;
	uint64_t kept_until; /* A period. */
};

/* The block at the address before a passage, and at each address in it but the last. */
struct sl_passage_starts {
	uint32_t nodes[MOST_ADDRESSES];
};

void sl_passages_free(struct sl_passages *passages)
{
	free(passages->table);
	free(passages->starts);
}

static bool have_table(struct sl_passages *passages)
{
	if (passages->table)
		return true;
	if (!passages->starts)
		passages->starts = malloc(SLOTS * sizeof(*passages->starts));
	passages->table = passages->starts ? sl_huge_table(SLOTS * sizeof(*passages->table)) : NULL;
	return passages->table;
}

bool sl_passages_review(struct sl_passages *passages, size_t bytes)
{
	passages->credit = SL_MIN(passages->credit + (int64_t)(bytes / BYTES_TO_EARN), MOST_CREDIT);
	if (passages->credit > CREDIT_TO_START && !have_table(passages))
		return false;
	passages->in_use = passages->credit > (passages->in_use ? 0 : CREDIT_TO_START);
	passages->bytes += bytes;
	return true;
}

void sl_passages_trim(struct sl_passages *passages, struct sl_graph *graph)
{
	if (!passages->table || passages->targets_emptied == graph->targets_emptied)
		return;
	sl_passages_spread(passages, graph);
	memset(passages->table, 0, SLOTS * sizeof(*passages->table));
	passages->targets_emptied = graph->targets_emptied;
}

/* A passage is in this slot, or in the other of its pair. */
SL_HOT size_t slot_of(const struct sl_fast_reading *in)
{
	uint64_t sum = (in->newest + 2 * in->second) * UINT64_C(0x9e3779b97f4a7c15);

#pragma GCC unroll 8
	for (size_t i = 0; i < SL_PASSAGE_WORDS; i++)
		sum += sl_load64(in->at + i * sizeof(uint64_t)) *
		       (UINT64_C(0xd6e8feb86659fd93) * (2 * i + 1));
	return sum >> (64 - SLOT_BITS);
}

SL_HOT bool comes_next(const struct sl_passage *passage, uint32_t view,
		       const struct sl_fast_reading *in)
{
	uint64_t difference = (passage->view ^ view) | (passage->before.newest ^ in->newest) |
			      (passage->before.second ^ in->second) |
			      (passage->before.third ^ in->third);

#pragma GCC unroll 8
	for (size_t i = 0; i < SL_PASSAGE_WORDS; i++)
		difference |= passage->words[i] ^ sl_load64(in->at + i * sizeof(uint64_t));
	return !difference;
}

uint64_t sl_passages_count(struct sl_passages *passages, uint32_t view, struct sl_fast_reading *in)
{
	const uint64_t kept_until = passages->bytes / PERIOD + 2;
	struct sl_fast_reading next = *in;
	uint64_t cost = 0;
	int64_t hits = 0;

	for (; next.limit - next.at >= (ptrdiff_t)SL_PASSAGE_SIZE; hits++) {
		const size_t slot = slot_of(&next);
		struct sl_passage *passage = &passages->table[slot];

		if (SL_UNLIKELY(!comes_next(passage, view, &next))) {
			passage = &passages->table[slot ^ 1];
			if (!comes_next(passage, view, &next))
				break;
		}
		passage->hits++;
		passage->kept_until = kept_until;
		cost += passage->cost;
		next = (struct sl_fast_reading){ next.at + passage->size, next.limit,
						 passage->after.newest, passage->after.second,
						 passage->after.third };
	}
	passages->credit += hits - COST_OF_MISS;
	*in = next;
	return cost;
}

size_t sl_passage_size(struct sl_fast_reading in)
{
	const uint8_t *start = in.at, *end = start,
		      *limit = start + SL_MIN(SL_PASSAGE_SIZE, (size_t)SL_MAX(in.limit - start, 0));

	for (size_t addresses = 0; addresses < MOST_ADDRESSES; addresses++) {
		uint64_t address;
		size_t size;

		while (in.at < limit && *in.at >= SL_ETM4_ATOM_6)
			in.at++;
		size = in.at < limit ? sl_peek_address(&in, &address) : 0;
		if (!size || in.at + size > limit)
			break;
		end = in.at += size;
	}
	return (size_t)(end - start);
}

static void spread(struct sl_passages *passages, struct sl_passage *passage, struct sl_graph *graph)
{
	const uint32_t *start = passages->starts[passage - passages->table].nodes;
	uint8_t bytes[SL_PASSAGE_SIZE + SL_FAST_MARGIN] = { 0 };
	struct sl_fast_reading in = { .at = bytes, .limit = bytes + passage->size };

	if (!passage->hits)
		return;
	memcpy(bytes, passage->words, SL_PASSAGE_SIZE);
	for (uint64_t address; in.at < in.limit; in.at += sl_peek_address(&in, &address))
		for (uint32_t node = *start++; *in.at >= SL_ETM4_ATOM_6; in.at++)
			node = sl_graph_add_runs(graph, node, *in.at, passage->hits);
	passage->hits = 0;
}

/* The one of a pair that has gone longer without a hit, unless that is still kept. */
static struct sl_passage *find_room(struct sl_passages *passages, size_t slot)
{
	struct sl_passage *first = &passages->table[slot], *other = &passages->table[slot ^ 1];

	if (other->kept_until < first->kept_until || (first->view && !other->view))
		first = other;
	return first->kept_until <= passages->bytes / PERIOD ? first : NULL;
}

void sl_passages_learn(struct sl_passages *passages, struct sl_graph *graph, uint32_t view,
		       struct sl_fast_reading from, const struct sl_fast_reading *to, uint64_t cost)
{
	struct sl_passage *passage = from.limit - from.at >= (ptrdiff_t)SL_PASSAGE_SIZE
					     ? find_room(passages, slot_of(&from))
					     : NULL;

	if (!passage)
		return;
	spread(passages, passage, graph);
	*passage = (struct sl_passage){ .before = { from.newest, from.second, from.third },
					.view = view,
					.size = (uint32_t)(to->at - from.at),
					.after = { to->newest, to->second, to->third },
					.cost = cost };
	memcpy(passage->words, from.at, SL_PASSAGE_SIZE);
	for (uint32_t *node = passages->starts[passage - passages->table].nodes; from.at < to->at;
	     node++) {
		uint64_t address;
		size_t size;

		*node = sl_target_code(graph, sl_target_slot(graph->targets, graph->target_mask,
							     view, from.newest))
				.node;
		while (*from.at >= SL_ETM4_ATOM_6)
			from.at++;
		size = sl_peek_address(&from, &address);
		sl_pass_address(&from, address, size);
	}
}

void sl_passages_spread(struct sl_passages *passages, struct sl_graph *graph)
{
	for (size_t slot = 0; passages->table && slot < SLOTS; slot++)
		spread(passages, &passages->table[slot], graph);
}
