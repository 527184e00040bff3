#include "timing/predictor.h"

#include <stdlib.h>

/* A branch that goes one way more often than this in a row is beyond any history. */
#define FULL_DOUBT	 64
#define WEAKLY_NOT_TAKEN 3

struct sl_direction {
	uint16_t tag;
	uint8_t counter;
	uint8_t worth; /* It rises when a shorter history would have been wrong. */
};

struct sl_target {
	uint32_t address; /* The low half. */
	uint16_t tag;
	bool is_sure;
};

static uint64_t latest(uint32_t branches)
{
	return SL_BITS64(SL_MAX(branches, 2) - 1, 0);
}

enum sl_status sl_predictor_init(struct sl_predictor *predictor,
				 const struct sl_core_predictor *sizes, struct sl_error *err)
{
	const uint32_t history = sizes->history;

	*predictor = (struct sl_predictor){
		.biases = calloc(sizes->entries, sizeof(*predictor->biases)),
		.directions = calloc(sizes->entries, sizeof(*predictor->directions)),
		.targets = calloc(sizes->targets, sizeof(*predictor->targets)),
		.returns = calloc(sizes->returns, sizeof(*predictor->returns)),
		.entry_mask = sizes->entries - 1,
		.target_mask = sizes->targets - 1,
		.return_mask = sizes->returns - 1,
		.direction_history = { latest(history / 12), latest(history / 5),
				       latest(history / 2), latest(history) },
		.target_history = { 0, latest(history / 6), latest(history / 2) },
	};
	if (!predictor->biases || !predictor->directions || !predictor->targets ||
	    !predictor->returns)
		return sl_fail_memory(err);
	for (size_t i = 0; i < sizes->entries; i++)
		predictor->biases[i].counter = WEAKLY_NOT_TAKEN;
	return SL_OK;
}

void sl_predictor_release(struct sl_predictor *predictor)
{
	free(predictor->biases);
	free(predictor->directions);
	free(predictor->targets);
	free(predictor->returns);
}

/* The top 16 bits of the hash are an entry's tag, and those below them choose it. */
static inline uint64_t hash_of(uint64_t end, uint64_t history)
{
	return ((end << 14) + history) * UINT64_C(0x9e3779b97f4a7c15);
}

static inline uint16_t tag_of(uint64_t hash)
{
	return (uint16_t)(hash >> 48);
}

static inline uint64_t hash_for(const struct sl_predictor *predictor, uint64_t end, size_t table)
{
	return hash_of(end + table, predictor->history & predictor->direction_history[table]);
}

static inline struct sl_direction *direction_at(const struct sl_predictor *predictor, uint64_t hash)
{
	return &predictor->directions[hash >> 32 & predictor->entry_mask];
}

/* Takes the first entry from @table on that is worth nothing. Those before it lose some worth. */
static void add_direction(struct sl_predictor *predictor, uint64_t end, size_t table, bool taken)
{
	for (; table < SL_DIRECTION_TABLES; table++) {
		const uint64_t hash = hash_for(predictor, end, table);
		struct sl_direction *entry = direction_at(predictor, hash);

		if (!entry->worth) {
			*entry = (struct sl_direction){ tag_of(hash), WEAKLY_NOT_TAKEN + taken, 0 };
			return;
		}
		entry->worth--;
	}
}

/* Which entry is found is as good as random to the host, so nothing here branches on it. */
bool sl_predictor_misses_direction(struct sl_predictor *predictor, struct sl_bias *bias,
				   uint64_t end, bool taken)
{
	static const uint8_t learned[2][8] = { { 0, 0, 1, 2, 3, 4, 5, 6 },
					       { 1, 2, 3, 4, 5, 6, 7, 7 } };
	/* By whether the bias and then the entry were right. */
	static const uint8_t worths[2][2][4] = { { { 0, 1, 2, 3 }, { 3, 3, 3, 3 } },
						 { { 0, 0, 1, 1 }, { 0, 1, 2, 3 } } };
	/* By whether it has any worth: an entry that has yet to prove itself gives way to the bias.
	 */
	static const uint8_t decides[2][8] = { { 1, 1, 1, 0, 0, 1, 1, 1 },
					       { 1, 1, 1, 1, 1, 1, 1, 1 } };
	struct sl_direction none = { .counter = WEAKLY_NOT_TAKEN }, *found[1 + SL_DIRECTION_TABLES],
			    *best;
	unsigned int known = 1, longest, bias_is_right, is_right, guess_is_right;

	found[0] = &none;
#pragma GCC unroll 4
	for (size_t table = 0; table < SL_DIRECTION_TABLES; table++) {
		const uint64_t hash = hash_for(predictor, end, table);

		found[1 + table] = direction_at(predictor, hash);
		known |= (unsigned int)(found[1 + table]->tag == tag_of(hash)) << (1 + table);
	}
	longest = 31U - (unsigned int)__builtin_clz(known);
	best = found[longest];
	bias_is_right = sl_counter_says_taken(bias->counter) == taken;
	is_right = sl_counter_says_taken(best->counter) == taken;
	guess_is_right = bias_is_right ^
			 (decides[best->worth != 0][best->counter] & (bias_is_right ^ is_right));
	best->worth = worths[bias_is_right][is_right][best->worth];
	best->counter = learned[taken][best->counter];
	bias->counter = learned[taken][bias->counter];
	bias->doubt = (uint8_t)(FULL_DOUBT + bias_is_right * (bias->doubt - 1U - FULL_DOUBT));
	if (SL_LIKELY(guess_is_right))
		return false;
	add_direction(predictor, end, longest, taken);
	return true;
}

/* An entry that was right once survives one miss, and one attempt to replace it. */
bool sl_predictor_misses_target(struct sl_predictor *predictor, uint64_t end, uint64_t target)
{
	struct sl_target *entries[SL_TARGET_TABLES], fresh[SL_TARGET_TABLES], *best;
	size_t longest = 0;

#pragma GCC unroll 3
	for (size_t i = 0; i < SL_TARGET_TABLES; i++) {
		const uint64_t hash =
			hash_of(end + i, predictor->history & predictor->target_history[i]);

		entries[i] = &predictor->targets[hash >> 32 & predictor->target_mask];
		fresh[i] = (struct sl_target){ (uint32_t)target, tag_of(hash), false };
		if (entries[i]->tag == fresh[i].tag)
			longest = i;
	}
	best = entries[longest];
	if (best->address == (uint32_t)target) {
		best->is_sure = true;
		return false;
	}
	for (size_t i = longest; i < SL_MIN(longest + 2, SL_TARGET_TABLES); i++) {
		if (entries[i]->is_sure)
			entries[i]->is_sure = false;
		else
			*entries[i] = fresh[i];
	}
	return true;
}
