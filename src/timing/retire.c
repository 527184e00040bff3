#include "timing/retire.h"

#include "arch/a64_mix.h"

static unsigned int count_in_block(const struct sl_block *block, enum sl_signal signal)
{
	unsigned int count = 0;

	for (unsigned int at = 0; at < block->length; at++)
		count += (sl_a64_signals(block->code[at]) & SL_BIT64(signal)) != 0;
	return count;
}

/* How often @block raises @signal, given that @next ran after it. */
static inline unsigned int weigh(const struct sl_block *block, uint64_t next, enum sl_signal signal)
{
	switch (signal) {
	case SL_SIGNAL_INSTRUCTION:
		return block->length;
	case SL_SIGNAL_LOAD:
		return block->loads;
	case SL_SIGNAL_STORE:
		return block->stores;
	case SL_SIGNAL_LOAD_OR_STORE:
		return (unsigned int)block->loads + block->stores;
	case SL_SIGNAL_BRANCH:
		return (block->class & SL_A64_BRANCH) != 0;
	case SL_SIGNAL_DIRECT_BRANCH:
		return (block->class & SL_A64_DIRECT) != 0;
	case SL_SIGNAL_INDIRECT_BRANCH:
		return (block->class & SL_A64_INDIRECT) != 0;
	case SL_SIGNAL_RETURN:
		return (block->class & SL_A64_RETURN) != 0;
	case SL_SIGNAL_TAKEN_BRANCH:
		return sl_block_taken(block, next);
	default:
		return count_in_block(block, signal);
	}
}

/* The block at @index raises @signal at least @limit times. */
static void cut_in_block(struct sl_run *run, size_t index, enum sl_signal signal, uint64_t limit)
{
	const struct sl_block *block = &run->blocks[run->path[index]];
	unsigned int to = sl_run_from(run, index);

	if (signal == SL_SIGNAL_INSTRUCTION) {
		to += (unsigned int)limit;
	} else {
		for (uint64_t sum = 0; sum < limit; to++) {
			struct sl_block one = sl_block_slice(block, to, to + 1);

			sum += weigh(&one, sl_run_after(run, index), signal);
		}
	}
	sl_run_cut(run, index + 1, to);
}

static void cut_at(struct sl_run *run, enum sl_signal signal, uint64_t limit)
{
	for (size_t i = 0; i < run->count; i++) {
		const struct sl_block part = sl_run_part(run, i);
		unsigned int weight = weigh(&part, sl_run_after(run, i), signal);

		if (weight >= limit) {
			cut_in_block(run, i, signal, limit);
			return;
		}
		limit -= weight;
	}
}

/* No more than this many times can @run raise @signal. */
static uint64_t ceiling(const struct sl_run *run, enum sl_signal signal)
{
	return signal == SL_SIGNAL_LOAD_OR_STORE ? 2 * run->instructions : run->instructions;
}

void sl_retire_cut(struct sl_run *run, const struct sl_signal_tally *tally)
{
	const uint64_t ours = SL_SIGNAL_RANGE(INSTRUCTION, CLEAR_EXCLUSIVE) & ~SL_SIGNAL_BIT(CYCLE);

	SL_BITS_EACH(signal, tally->limited & ours)
		if (tally->limits[signal] <= ceiling(run, signal))
			cut_at(run, signal, tally->limits[signal]);
}

/* What weigh() would give, in as few operations as can be: this runs for every block. */
struct block_sums {
	uint64_t loads, stores, untaken;
	uint64_t direct, indirect, returns; /* Each is a multiple of its class bit. */
};

static inline void add_block(struct block_sums *sums, const struct sl_block *block, uint64_t next)
{
	sums->loads += block->loads;
	sums->stores += block->stores;
	sums->direct += block->class & SL_A64_DIRECT;
	sums->indirect += block->class & SL_A64_INDIRECT;
	sums->returns += block->class & SL_A64_RETURN;
	sums->untaken += ((block->class & SL_A64_CONDITIONAL) != 0) & (next == sl_block_end(block));
}

/* Events of the data cache need no more, and the full sums take over twice as long. */
static void count_loads_and_stores(const struct sl_run *run, uint64_t *counts)
{
	const struct sl_block first = sl_run_part(run, 0), last = sl_run_part(run, run->count - 1);
	uint64_t loads = first.loads, stores = first.stores;

	for (size_t i = 1; i + 1 < run->count; i++) {
		loads += run->blocks[run->path[i]].loads;
		stores += run->blocks[run->path[i]].stores;
	}
	counts[SL_SIGNAL_LOAD] = loads + (run->count > 1 ? last.loads : 0);
	counts[SL_SIGNAL_STORE] = stores + (run->count > 1 ? last.stores : 0);
}

static void count_blocks(const struct sl_run *run, uint64_t *counts)
{
	struct block_sums sums = { 0 };
	struct sl_block edge = sl_run_part(run, run->count - 1);
	uint64_t next = edge.address;

	add_block(&sums, &edge, run->next);
	for (size_t i = run->count - 1; i-- > 1;) {
		const struct sl_block *block = &run->blocks[run->path[i]];

		add_block(&sums, block, next);
		next = block->address;
	}
	if (run->count > 1) {
		edge = sl_run_part(run, 0);
		add_block(&sums, &edge, next);
	}
	counts[SL_SIGNAL_LOAD] = sums.loads;
	counts[SL_SIGNAL_STORE] = sums.stores;
	counts[SL_SIGNAL_DIRECT_BRANCH] = sums.direct / SL_A64_DIRECT;
	counts[SL_SIGNAL_INDIRECT_BRANCH] = sums.indirect / SL_A64_INDIRECT;
	counts[SL_SIGNAL_BRANCH] = sums.direct / SL_A64_DIRECT + sums.indirect / SL_A64_INDIRECT;
	counts[SL_SIGNAL_TAKEN_BRANCH] = counts[SL_SIGNAL_BRANCH] - sums.untaken;
	counts[SL_SIGNAL_RETURN] = sums.returns / SL_A64_RETURN;
}

static void count_opcodes(const struct sl_run *run, uint64_t *counts)
{
	for (size_t i = 0; i < run->count; i++) {
		const uint32_t *code = run->blocks[run->path[i]].code;

		for (unsigned int at = sl_run_from(run, i), to = sl_run_to(run, i); at < to; at++)
			SL_BITS_EACH(signal, sl_a64_signals(code[at]))
				counts[signal]++;
	}
}

void sl_retire_count(const struct sl_run *run, struct sl_signal_tally *tally)
{
	tally->counts[SL_SIGNAL_INSTRUCTION] = run->instructions;
	if (tally->wanted & SL_SIGNAL_RANGE(BRANCH, RETURN))
		count_blocks(run, tally->counts);
	else if (tally->wanted & SL_SIGNALS_OF_BLOCKS)
		count_loads_and_stores(run, tally->counts);
	tally->counts[SL_SIGNAL_LOAD_OR_STORE] =
		tally->counts[SL_SIGNAL_LOAD] + tally->counts[SL_SIGNAL_STORE];
	if (tally->wanted & SL_SIGNALS_OF_OPCODES)
		count_opcodes(run, tally->counts);
}
