#include <stdlib.h>

#include "support/test.h"
#include "timing/pipeline.h"
#include "timing/retire.h"

#define LDP    0xa9400400
#define STR    0xf9000001
#define NOP    0xd503201f
#define B_NE   0x54000101
#define BL     0x94000100
#define BR     0xd61f0000
#define RET    0xd65f03c0
#define STEPS  2000
#define BLOCKS 40

static const struct sl_cache_geometry l2_geometry = { 64, 8, 4 };
static const struct sl_core_geometry geometry = {
	.l1i = { 64, 2, 4 },
	.l1d = { 64, 4, 2 },
	.itlb = { 4096, 1, 3 },
	.dtlb = { 4096, 1, 2 },
	.predictor = { .counters = 256, .targets = 4, .returns = 4, .history = 4 },
};

struct core {
	struct sl_cache l2;
	struct sl_pipeline pipeline;
	uint64_t counts[SL_SIGNALS];
};

static void core_start(struct core *core)
{
	*core = (struct core){ 0 };
	assert_ok(sl_cache_init(&core->l2, &l2_geometry, &test_error));
	assert_ok(sl_pipeline_init(&core->pipeline, &geometry, &core->l2, &test_error));
}

static void core_end(struct core *core)
{
	sl_pipeline_release(&core->pipeline);
	sl_cache_release(&core->l2);
}

static void core_run(struct core *core, struct sl_run *run, struct sl_signal_tally tally,
		     uint32_t space)
{
	sl_run_cut(run, run->count, run->to);
	sl_retire_cut(run, &tally);
	sl_pipeline_run(&core->pipeline, run, space, &tally);
	sl_retire_count(run, &tally);
	for (int signal = 0; signal < SL_SIGNALS; signal++)
		core->counts[signal] += tally.counts[signal];
}

/* Runs one instruction, and returns how often it raised @signal. */
static uint64_t step(struct core *core, enum sl_signal signal, uint64_t at, uint32_t opcode,
		     uint64_t next_or_data, uint32_t space)
{
	struct sl_block block = sl_block_make(at, &opcode, 1);
	struct sl_access access = { next_or_data, .size = 16, .is_store = opcode == STR };
	struct sl_run run = { &block,
			      &(const uint32_t){ 0 },
			      1,
			      .to = 1,
			      .next = next_or_data,
			      .accesses = &access,
			      .access_count = block.loads + block.stores };
	uint64_t before = core->counts[signal];

	core_run(core, &run, (struct sl_signal_tally){ .wanted = SL_BIT64(signal) }, space);
	return core->counts[signal] - before;
}

#define LOAD(signal, address)  step(&core, SL_SIGNAL_##signal, 0, LDP, address, 0)
#define BRANCH(at, opcode, to) step(&core, SL_SIGNAL_MISPREDICT, at, opcode, to, 0)

TEST(a_full_set_gives_up_its_least_recently_used_line)
{
	struct core core;

	core_start(&core);
	assert_int_equal(LOAD(L1D_REFILL, 0x000), 1);
	assert_int_equal(LOAD(L1D_REFILL, 0x100), 1);
	assert_int_equal(LOAD(L1D_REFILL, 0x030), 0);
	assert_int_equal(LOAD(L1D_REFILL, 0x040), 1); /* Another set. */
	assert_int_equal(LOAD(L1D_REFILL, 0x200), 1);
	assert_int_equal(LOAD(L1D_REFILL, 0x000), 0);
	assert_int_equal(LOAD(L1D_REFILL, 0x100), 1);
	core_end(&core);
}

TEST(only_a_dirty_line_is_written_back)
{
	struct core core;

	core_start(&core);
	step(&core, SL_SIGNAL_L1D_WRITE_BACK, 0, STR, 0x000, 0);
	assert_int_equal(LOAD(L1D_WRITE_BACK, 0x000) + LOAD(L1D_WRITE_BACK, 0x100), 0);
	assert_int_equal(LOAD(L1D_WRITE_BACK, 0x200), 1);
	assert_int_equal(LOAD(L1D_WRITE_BACK, 0x300), 0);
	core_end(&core);
}

TEST(address_spaces_share_no_lines_and_pointer_tags_are_ignored)
{
	struct core core;

	core_start(&core);
	assert_int_equal(LOAD(L1D_REFILL, 0x1000), 1);
	assert_int_equal(LOAD(L1D_REFILL, 0x0100000000001000), 0);
	assert_int_equal(step(&core, SL_SIGNAL_L1D_REFILL, 0, LDP, 0x1000, 1), 1);
	core_end(&core);
}

TEST(an_access_across_an_edge_touches_both_sides)
{
	struct core core;

	core_start(&core);
	assert_int_equal(LOAD(L1D_REFILL, 0x38), 2);
	assert_int_equal(LOAD(DTLB_REFILL, 0xff8), 2);
	assert_int_equal(LOAD(DTLB_REFILL, 0x1838), 0);
	core_end(&core);
}

TEST(the_predictor_learns_a_pattern_a_target_and_returns)
{
	struct core core;
	uint64_t misses = 0;

	core_start(&core);
	for (int i = 0; i < 200; i++)
		misses += BRANCH(0x100, B_NE, i % 3 ? 0x120 : 0x104) && i >= 30;
	assert_int_equal(misses, 0);
	assert_int_equal(BRANCH(0x200, BR, 0x500), 1);
	assert_int_equal(BRANCH(0x200, BR, 0x500), 0);
	assert_int_equal(BRANCH(0x200, BR, 0x600), 1);
	/* Five calls deep, and the stack holds four. */
	for (uint64_t depth = 1; depth <= 5; depth++)
		assert_int_equal(BRANCH(depth << 12, BL, 0), 0);
	for (uint64_t depth = 5; depth >= 1; depth--)
		assert_int_equal(BRANCH(0, RET, (depth << 12) + 4), depth == 1);
	core_end(&core);
}

/* Random blocks on a random path. */
struct program {
	uint32_t code[BLOCKS][24], path[STEPS];
	struct sl_block blocks[BLOCKS];
	struct sl_access accesses[STEPS * 24 * 2];
	size_t access_count;
};

static void make_blocks(struct program *program, uint64_t *seed)
{
	static const uint32_t bodies[] = { LDP, STR, NOP, NOP },
			      ends[] = { B_NE, BL, BR, RET, LDP };

	for (size_t b = 0; b < BLOCKS; b++) {
		unsigned int length = 1 + (unsigned int)test_random(seed, 24);

		for (unsigned int i = 0; i < length; i++)
			program->code[b][i] = bodies[test_random(seed, SL_COUNT(bodies))];
		program->code[b][length - 1] = ends[test_random(seed, SL_COUNT(ends))];
		program->blocks[b] =
			sl_block_make(4 * test_random(seed, 4000), program->code[b], length);
	}
}

static struct program *make_program(unsigned int pieces)
{
	struct program *program = calloc(1, sizeof(*program));
	uint64_t seed = 1, hot = 0;

	assert_non_null(program);
	make_blocks(program, &seed);
	for (uint32_t at = 0; at < STEPS; at++) {
		const struct sl_block *block;

		/* It stays for a while among a few blocks, so that some runs miss no fetch. */
		if (at % 16 == 0)
			hot = test_random(&seed, 8) + at / 64;
		program->path[at] = (uint32_t)((hot + test_random(&seed, 3)) % BLOCKS);
		block = &program->blocks[program->path[at]];
		for (uint16_t i = 0; i < block->length; i++) {
			uint64_t address = 8 * test_random(&seed, 1600);

			for (unsigned int n = 0; n < pieces && sl_a64_memory(block->code[i]); n++)
				program->accesses[program->access_count++] =
					(struct sl_access){ address + 8 * n, at, i, 16 / pieces,
							    block->code[i] == STR };
		}
	}
	return program;
}

static void move_past(struct sl_run *rest, const struct sl_run *done)
{
	bool whole = done->to == done->blocks[done->path[done->count - 1]].length;
	size_t blocks = done->count - !whole;

	rest->path += blocks;
	rest->count -= blocks;
	rest->position += (uint32_t)blocks;
	rest->from = whole ? 0 : done->to;
	rest->accesses += done->access_count;
	rest->access_count -= done->access_count;
}

/* Returns how many runs it took. */
static size_t run_program(struct core *core, unsigned int pieces, struct sl_signal_tally tally)
{
	struct program *program = make_program(pieces);
	struct sl_run rest = { program->blocks,
			       program->path,
			       STEPS,
			       .to = program->blocks[program->path[STEPS - 1]].length,
			       .accesses = program->accesses,
			       .access_count = program->access_count };
	size_t runs = 0;

	core_start(core);
	for (; rest.count; runs++) {
		struct sl_run run = rest;

		core_run(core, &run, tally, 0);
		move_past(&rest, &run);
	}
	core_end(core);
	free(program);
	return runs;
}

static const struct sl_signal_tally everything = { .wanted = UINT64_MAX };

TEST(a_pair_misses_the_same_as_one_access_or_as_two)
{
	struct core one, two;

	run_program(&one, 1, everything);
	run_program(&two, 2, everything);
	assert_true(one.counts[SL_SIGNAL_L2_WRITE_BACK] > 100);
	assert_memory_equal(one.counts, two.counts, sizeof(one.counts));
}

TEST(cutting_runs_on_any_signal_changes_no_count)
{
	struct core whole, cut;

	run_program(&whole, 2, everything);
	SL_BITS_EACH(signal, SL_SIGNAL_RANGE(INSTRUCTION, BUS_ACCESS) & ~SL_SIGNALS_OF_OPCODES) {
		struct sl_signal_tally tally = everything;

		sl_signal_tally_limit(&tally, signal, 29);
		assert_in_range(run_program(&cut, 2, tally), whole.counts[signal] / 32,
				whole.counts[signal] / 29 + 1);
		assert_memory_equal(whole.counts, cut.counts, sizeof(whole.counts));
	}
}

TEST(a_signal_counts_the_same_alone_as_among_the_others)
{
	struct core together, alone;

	run_program(&together, 1, everything);
	SL_BITS_EACH(signal, SL_SIGNAL_RANGE(INSTRUCTION, BUS_ACCESS)) {
		struct sl_signal_tally tally = { .wanted = SL_BIT64(signal) };

		for (uint64_t longest = 100000; longest > 20; longest /= 2) {
			sl_signal_tally_limit(&tally, SL_SIGNAL_INSTRUCTION, longest);
			run_program(&alone, 1, tally);
			assert_int_equal(alone.counts[signal], together.counts[signal]);
		}
	}
}
