#include "timing/predictor.h"

#include <stdlib.h>

/* A branch that goes one way more often than this in a row is beyond any history. */
#define FULL_DOUBT 64
#define MOST_WORTH 3

struct sl_direction {
	uint16_t tag;
	int8_t counter; /* From -3 to 4; above 0 for taken. */
	uint8_t worth;	/* It rises when a shorter history would have been wrong. */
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
	const uint32_t entries = SL_MAX(sizes->entries, SL_DIRECTION_TABLES);

	*predictor = (struct sl_predictor){
		.biases = calloc(entries, sizeof(*predictor->biases)),
		.directions = calloc(entries, sizeof(*predictor->directions)),
		.targets = calloc(sizes->targets, sizeof(*predictor->targets)),
		.returns = calloc(sizes->returns, sizeof(*predictor->returns)),
		.bias_mask = entries - 1,
		.direction_mask = entries / SL_DIRECTION_TABLES - 1,
		.target_mask = sizes->targets - 1,
		.return_mask = sizes->returns - 1,
		.direction_history = { latest(history / 12), latest(history / 5),
				       latest(history / 2), latest(history) },
		.target_history = { 0, latest(history / 6), latest(history / 2) },
	};
	if (predictor->biases && predictor->directions && predictor->targets && predictor->returns)
		return SL_OK;
	return sl_fail_memory(err);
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
	return ((end << 20) + (history ^ history >> 31)) * UINT64_C(0x9e3779b97f4a7c15);
}

static inline int8_t learn(int8_t counter, bool taken, int most)
{
	const int moved = counter + 2 * taken - 1;

	return (int8_t)SL_MAX(SL_MIN(moved, most), 1 - most);
}

/* Takes the first entry from @table on that is worth nothing. Those before it lose some worth. */
static void add_direction(struct sl_direction *const *entries, const uint16_t *tags, size_t table,
			  bool taken)
{
	for (; table < SL_DIRECTION_TABLES; table++) {
		if (!entries[table]->worth) {
			*entries[table] = (struct sl_direction){ tags[table], taken, 0 };
			return;
		}
		entries[table]->worth--;
	}
}

bool sl_predictor_misses_direction(struct sl_predictor *predictor, struct sl_bias *bias,
				   uint64_t end, bool taken)
{
	struct sl_direction *entries[SL_DIRECTION_TABLES], *best;
	uint16_t tags[SL_DIRECTION_TABLES];
	const bool usual = bias->counter > 0;
	unsigned int known = 0, longest;
	bool guess = usual;

#pragma GCC unroll 4
	for (size_t i = 0; i < SL_DIRECTION_TABLES; i++) {
		const uint64_t hash =
			hash_of(end, predictor->history & predictor->direction_history[i]);

		entries[i] = &predictor->directions[(hash >> 32 & predictor->direction_mask) *
							    SL_DIRECTION_TABLES +
						    i];
		tags[i] = (uint16_t)(hash >> 48);
		known |= (unsigned int)(entries[i]->tag == tags[i]) << i;
	}
	longest = 31U - (unsigned int)__builtin_clz(2 * known + 1);
	if (known) {
		best = entries[longest - 1];
		/* An entry that has yet to prove itself gives way to the bias. */
		if (best->worth || (unsigned int)best->counter > 1)
			guess = best->counter > 0;
		if ((best->counter > 0) != usual)
			best->worth = usual == taken ? best->worth / 2 : MOST_WORTH;
		best->counter = learn(best->counter, taken, 4);
	}
	if (guess != taken)
		add_direction(entries, tags, longest, taken);
	bias->counter = learn(bias->counter, taken, 4);
	bias->doubt = usual == taken ? (uint8_t)(bias->doubt - 1) : FULL_DOUBT;
	return guess != taken;
}

/* An entry that was right once survives one miss, and one attempt to replace it. */
bool sl_predictor_misses_target(struct sl_predictor *predictor, uint64_t end, uint64_t target)
{
	struct sl_target *entries[SL_TARGET_TABLES], fresh[SL_TARGET_TABLES], *best;
	size_t longest = 0;

#pragma GCC unroll 3
	for (size_t i = 0; i < SL_TARGET_TABLES; i++) {
		const uint64_t hash =
			hash_of(end, predictor->history & predictor->target_history[i]);

		entries[i] = &predictor->targets[hash >> 32 & predictor->target_mask];
		fresh[i] = (struct sl_target){ (uint32_t)target, (uint16_t)(hash >> 48), false };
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
