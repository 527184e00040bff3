#include "hw/brbe.h"

#include <string.h>

/* The words of state. */
enum {
	CONTROL = 1,
	FILTER,
	WORDS
};

_Static_assert(WORDS == SL_BRBE_WORDS, "the header has room for them");

#define HALF_BANK (SL_BRBE_BANK / 2)

static struct sl_brbe *brbe_of(const struct sl_model *model)
{
	return SL_CONTAINER_OF(model, struct sl_brbe, model);
}

/* Recording */

static enum sl_brbe_type type_of(unsigned int class)
{
	if (class & SL_A64_CONDITIONAL)
		return SL_BRBE_CONDITIONAL;
	if (class & SL_A64_RETURN)
		return SL_BRBE_RETURN;
	if (class & SL_A64_CALL)
		return class & SL_A64_DIRECT ? SL_BRBE_DIRECT_CALL : SL_BRBE_INDIRECT_CALL;
	return class & SL_A64_DIRECT ? SL_BRBE_DIRECT : SL_BRBE_INDIRECT;
}

static bool is_recorded(const struct sl_brbe *brbe, const struct sl_run *run, size_t index)
{
	const struct sl_block *block = &run->blocks[run->path[index]];
	const uint64_t filter = brbe->state[FILTER];

	return sl_run_to(run, index) == block->length &&
	       sl_block_taken(block, sl_run_after(run, index)) &&
	       (filter & SL_BRBFCR_INVERT ? ~filter : filter) &
		       sl_brbe_filter_of(type_of(block->class));
}

/* Only the last of a run's branches can stay, so it is read backwards. Returns how many it has. */
static unsigned int find_latest(const struct sl_brbe *brbe, const struct sl_run *run,
				size_t *indexes, unsigned int most)
{
	unsigned int count = 0;

	for (size_t index = run->count; index-- && count < most;)
		if (is_recorded(brbe, run, index))
			indexes[count++] = index;
	return count;
}

/* Is asked about ever earlier blocks. *@left of the mispredictions have yet to be passed. */
static bool was_mispredicted(const struct sl_run_timeline *timeline, size_t index, size_t *left)
{
	while (*left && timeline->mispredictions[*left - 1] > index)
		--*left;
	return *left && timeline->mispredictions[*left - 1] == index;
}

static struct sl_brbe_record describe(const struct sl_run *run, size_t index, unsigned int level)
{
	const struct sl_block *block = &run->blocks[run->path[index]];

	return (struct sl_brbe_record){ SL_BRBINF_VALID | SL_FIELD(SL_BRBINF_EL, level) |
						SL_FIELD(SL_BRBINF_TYPE, type_of(block->class)),
					sl_block_end(block) - SL_A64_SIZE,
					sl_run_after(run, index) };
}

/* One more branch is looked for than fits, as the oldest that stays counts its cycles from there.
 */
void sl_brbe_follow(struct sl_brbe *brbe, unsigned int level,
		    const struct sl_run_timeline *timeline)
{
	const uint64_t control = brbe->state[CONTROL];
	size_t indexes[SL_BRBE_MOST_RECORDS + 1], mispredictions = timeline->misprediction_count;
	unsigned int found, added;

	if (!(control & (level ? SL_BRBCR_EL1 : SL_BRBCR_EL0)) ||
	    brbe->state[FILTER] & SL_BRBFCR_PAUSED)
		return;
	found = find_latest(brbe, timeline->run, indexes, brbe->size + 1);
	added = SL_MIN(found, brbe->size);
	memmove(brbe->records + added, brbe->records,
		(brbe->size - added) * sizeof(*brbe->records));
	for (unsigned int i = 0; i < added; i++) {
		struct sl_brbe_record *record = &brbe->records[i];
		const uint64_t at = timeline->elapsed[indexes[i] + 1];
		const bool is_first = i + 1 == found;

		*record = describe(timeline->run, indexes[i], level);
		if (control & SL_BRBCR_MISPREDICTIONS &&
		    was_mispredicted(timeline, indexes[i], &mispredictions))
			record->info |= SL_BRBINF_MISPREDICTED;
		if (!(control & SL_BRBCR_CYCLES) || (is_first && !brbe->count))
			record->info |= SL_BRBINF_CYCLES_UNKNOWN;
		else
			record->info |= sl_brbe_pack_cycles(
				is_first ? brbe->cycles + at
					 : at - timeline->elapsed[indexes[i + 1] + 1]);
	}
	brbe->count = SL_MIN(brbe->count + added, brbe->size);
	brbe->cycles = sl_run_timeline_cycles(timeline) +
		       (found ? -(uint64_t)timeline->elapsed[indexes[0] + 1] : brbe->cycles);
}

void sl_brbe_freeze(struct sl_brbe *brbe)
{
	if (brbe->state[CONTROL] & SL_BRBCR_FREEZE)
		brbe->state[FILTER] |= SL_BRBFCR_PAUSED;
}

/* Registers */

/* @n counts the system registers from the first of the records'. */
static uint64_t record_value(const struct sl_model *model, unsigned int n)
{
	const struct sl_brbe *brbe = brbe_of(model);
	const uint64_t index = SL_GET(SL_BRBFCR_BANK, model->state[FILTER]) * SL_BRBE_BANK +
			       n / 4 % 2 * HALF_BANK + n / 8;
	const struct sl_brbe_record *record = index < brbe->count ? &brbe->records[index] : NULL;

	return record ? (const uint64_t[]){ record->info, record->source, record->target, 0 }[n % 4]
		      : 0;
}

static uint64_t id_value(const struct sl_model *model, unsigned int n)
{
	(void)n;
	return brbe_of(model)->size | SL_FIELD(SL_BRBIDR0_CYCLES, SL_BRBIDR0_20_BIT_CYCLES);
}

static void invalidate(struct sl_model *model, unsigned int n, uint64_t value)
{
	(void)n, (void)value;
	brbe_of(model)->count = 0;
}

/* clang-format off */
static const struct sl_reg registers[] = {
	{ "BRB", SL_BRBINF(0), .count = 8 * HALF_BANK, .stride = 1, .value = record_value },
	{ "BRBCR", SL_BRBCR, .state = CONTROL,
	  .rw = SL_BRBCR_EL0 | SL_BRBCR_EL1 | SL_BRBCR_CYCLES | SL_BRBCR_MISPREDICTIONS |
		SL_BRBCR_FREEZE },
	{ "BRBFCR", SL_BRBFCR, .state = FILTER,
	  .rw = SL_BRBFCR_PAUSED | SL_BRBFCR_INVERT | SL_BRBFCR_TYPES | SL_BRBFCR_BANK },
	{ "BRBIDR0", SL_BRBIDR0, .value = id_value },
	{ "BRB_IALL", SL_BRB_IALL, .written = invalidate },
	{ 0 },
};
/* clang-format on */

static const struct sl_model_type brbe_type = { .regs = registers };

void sl_brbe_init(struct sl_brbe *brbe, unsigned int size)
{
	sl_model_init(&brbe->model, &brbe_type, brbe->state);
	brbe->size = size;
}
