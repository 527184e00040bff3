#include "timing/memory/memory.h"

#include "soc/soc.h"
#include "support/test.h"

#define AREA UINT64_C(0x40000000)
#define LINE UINT64_C(64)

/* On quad's N1s at 2 GHz, beyond a hit's 4 cycles. */
#define L2_CYCLES   7
#define L3_CYCLES   56
#define DRAM_CYCLES 186

struct rig {
	struct sl_platform platform;
	struct sl_chip_memory *chip;
	struct sl_signal_tally tally;
	struct sl_regions regions[2];
	uint64_t cycle;
};

static void enter(struct rig *rig, int cpu, uint32_t space)
{
	struct sl_core_memory *core = sl_chip_memory_core(rig->chip, cpu);

	sl_core_memory_enter(
		core, &(struct sl_context){ .space = space, .regions = &rig->regions[space] });
	sl_core_memory_begin(core, &rig->tally, 0);
}

static void change(struct rig *rig, uint32_t space, enum sl_region_change how,
		   struct sl_region_range range)
{
	assert_true(sl_regions_change(&rig->regions[space], how, &range, space));
}

/* Every CPU is in space 0, which has 64 MiB of huge pages. */
static struct rig *rig_new(const char *board, bool prefetches)
{
	struct rig *rig = calloc(1, sizeof(*rig));

	assert_non_null(rig);
	assert_ok(sl_platform_load(board, &rig->platform, &test_error));
	SL_VEC_EACH(cpu, &rig->platform.cpus)
		cpu->core.prefetcher.lines *= prefetches;
	assert_ok(sl_chip_memory_new(&rig->platform, &rig->chip, &test_error));
	change(rig, 0, SL_CHANGE_ANONYMOUS, (struct sl_region_range){ AREA, 64 * SL_MIB, 0 });
	for (int cpu = 0; cpu < (int)rig->platform.cpus.count; cpu++)
		enter(rig, cpu, 0);
	return rig;
}

static void rig_free(struct rig *rig)
{
	sl_chip_memory_free(rig->chip);
	sl_platform_free(&rig->platform);
	sl_vec_free(&rig->regions[0].list);
	sl_vec_free(&rig->regions[1].list);
	free(rig);
}

#define COUNT(signal) rig->tally.counts[SL_SIGNAL_##signal]

typedef struct sl_served operation(struct sl_core_memory *core, const struct sl_access *access,
				   uint64_t pc, uint64_t cycle);

/* Gives how long it took from rig->cycle, which stays as it is. */
static struct sl_served begin(struct rig *rig, operation *how, int cpu, uint64_t address)
{
	struct sl_served served = how(sl_chip_memory_core(rig->chip, cpu),
				      &(struct sl_access){ address, .size = 16 }, 0, rig->cycle);

	served.cycle -= rig->cycle;
	return served;
}

/* Long after all that came before. */
static struct sl_served alone(struct rig *rig, operation *how, int cpu, uint64_t address)
{
	rig->cycle += 10000;
	return begin(rig, how, cpu, address);
}

#define LOAD(cpu, address)   alone(rig, sl_core_memory_load, cpu, address)
#define STORE(cpu, address)  alone(rig, sl_core_memory_store, cpu, address)
#define UPDATE(cpu, address) alone(rig, sl_core_memory_update, cpu, address)

/* Each access waits for the one before. Returns the mean cycles for each. */
static uint64_t sweep(struct rig *rig, operation *how, uint64_t start, int64_t stride,
		      uint64_t count)
{
	const uint64_t before = rig->cycle;

	for (uint64_t i = 0; i < count; i++)
		rig->cycle += begin(rig, how, 0, start + i * (uint64_t)stride).cycle + 1;
	return (rig->cycle - before) / count;
}

static void assert_served(struct sl_served served, enum sl_memory_level level, uint64_t cycles)
{
	assert_int_equal(served.level, level);
	assert_int_equal(served.cycle, cycles);
}

TEST(each_level_has_its_latency)
{
	struct rig *rig = rig_new("quad", false);

	LOAD(0, AREA + LINE);
	assert_served(LOAD(0, AREA), SL_MEMORY_DRAM, DRAM_CYCLES);
	assert_served(LOAD(0, AREA + 8), SL_MEMORY_L1, 0);
	sweep(rig, sl_core_memory_load, AREA + LINE, LINE, 128 * SL_KIB / LINE);
	assert_served(LOAD(0, AREA), SL_MEMORY_L2, L2_CYCLES);
	sweep(rig, sl_core_memory_load, AREA + LINE, LINE, 4 * SL_MIB / LINE);
	assert_served(LOAD(0, AREA), SL_MEMORY_L3, L3_CYCLES);
	assert_int_equal(COUNT(LAST_LEVEL_READ), COUNT(L2_REFILL));
	/* Two more huge pages were walked for, and their entries had left the L2. */
	assert_int_equal(COUNT(LAST_LEVEL_READ) - COUNT(LAST_LEVEL_MISS), 1 + 2);
	rig_free(rig);
}

TEST(a_full_set_gives_up_its_least_recently_used_line_and_writes_it_back_if_dirty)
{
	const uint64_t way = 16 * SL_KIB;
	struct rig *rig = rig_new("quad", false);

	LOAD(0, AREA);
	STORE(0, AREA + way);
	LOAD(0, AREA + 2 * way);
	LOAD(0, AREA + 3 * way);
	LOAD(0, AREA);
	assert_int_equal(COUNT(L1D_WRITE_BACK), 0);
	LOAD(0, AREA + 4 * way);
	assert_int_equal(COUNT(L1D_WRITE_BACK), 1);
	assert_int_equal(LOAD(0, AREA).level, SL_MEMORY_L1);
	assert_int_equal(LOAD(0, AREA + way).level, SL_MEMORY_L2);
	assert_int_equal(COUNT(L1D_WRITE_BACK), 1);
	assert_int_equal(COUNT(L1D_STORE_REFILL), 1);
	assert_int_equal(COUNT(L1D_LOAD_REFILL), 5);
	rig_free(rig);
}

TEST(an_access_across_an_edge_touches_both_sides_and_a_pointers_tag_is_ignored)
{
	struct rig *rig = rig_new("quad", false);

	LOAD(0, 0x10ff8);
	assert_int_equal(COUNT(L1D_REFILL), 2);
	assert_int_equal(COUNT(DTLB_REFILL), 2);
	assert_served(LOAD(0, 0x0100000000011000), SL_MEMORY_L1, 0);
	rig_free(rig);
}

TEST(misses_overlap_until_the_buffers_run_out)
{
	struct rig *rig = rig_new("quad", false);

	LOAD(0, AREA);
	rig->cycle += 10000;
	for (uint64_t i = 1; i <= 20; i++)
		assert_int_equal(begin(rig, sl_core_memory_load, 0, AREA + i * LINE).cycle,
				 DRAM_CYCLES);
	assert_int_equal(begin(rig, sl_core_memory_load, 0, AREA + 21 * LINE).cycle,
			 2 * DRAM_CYCLES);
	/* A line that is on its way is waited for, but a store waits only for a buffer. */
	assert_int_equal(begin(rig, sl_core_memory_load, 0, AREA + LINE).cycle, DRAM_CYCLES);
	assert_int_equal(STORE(0, AREA + 30 * LINE).cycle, 0);
	rig_free(rig);
}

/* Each of two banks moves a line in 4 cycles, and a line that is written goes through twice. */
TEST(lines_of_one_bank_come_from_l2_at_half_the_rate)
{
	struct rig *rig = rig_new("quad", false);

	for (uint64_t lines = 1; lines <= 2; lines++) {
		uint64_t last = 0;

		sweep(rig, sl_core_memory_update, AREA, (int64_t)(lines * LINE), 2048);
		rig->cycle += 10000;
		for (uint64_t i = 0; i < 2048; i++)
			last = begin(rig, sl_core_memory_update, 0, AREA + i * lines * LINE).cycle;
		assert_int_equal((last + 1024) / 2048, 4 * lines);
	}
	rig_free(rig);
}

TEST(small_pages_miss_one_tlb_and_then_the_other_but_huge_ones_neither)
{
	struct rig *rig = rig_new("quad", false);

	for (int round = 0; round < 2; round++)
		sweep(rig, sl_core_memory_load, 0x100000, SL_PAGE_SIZE + LINE, 100);
	assert_int_equal(COUNT(DTLB_REFILL), 200);
	assert_int_equal(COUNT(DTLB_WALK), 100);
	assert_served(LOAD(0, 0x100000), SL_MEMORY_L1, 5);
	rig->tally = (struct sl_signal_tally){ 0 };
	sweep(rig, sl_core_memory_load, AREA, SL_PAGE_SIZE, 1024);
	assert_int_equal(COUNT(DTLB_REFILL), 2);
	change(rig, 0, SL_CHANGE_ADVISE_SMALL,
	       (struct sl_region_range){ AREA + SL_PAGE_SIZE, 1, 0 });
	enter(rig, 0, 0);
	sweep(rig, sl_core_memory_load, AREA, SL_PAGE_SIZE, 1024);
	assert_int_equal(COUNT(DTLB_REFILL), 2 + 512 + 1);
	rig_free(rig);
}

/* 64 bytes at 18 GB/s take 7 cycles, and the sweep adds none. */
TEST(a_prefetched_stream_runs_at_the_cores_bandwidth_and_still_counts_its_refills)
{
	struct rig *rig = rig_new("quad", true);

	assert_in_range(sweep(rig, sl_core_memory_load, AREA, LINE, 10000), 7, 8);
	assert_in_range(sweep(rig, sl_core_memory_load, AREA + 4 * SL_MIB, -(int64_t)LINE, 10000),
			7, 8);
	assert_int_equal(COUNT(L1D_REFILL), 20000);
	assert_in_range(sweep(rig, sl_core_memory_load, AREA + 4 * SL_MIB, 400, 10000), 7, 14);
	assert_in_range(sweep(rig, sl_core_memory_load, AREA + 8 * SL_MIB, 4160, 10000),
			DRAM_CYCLES, DRAM_CYCLES + 2);
	rig_free(rig);
}

TEST(cores_share_the_bandwidth_of_dram)
{
	struct rig *rig = rig_new("juno", true);
	const uint64_t by_itself = sweep(rig, sl_core_memory_load, AREA, LINE, 10000);

	for (int cpu = 1; cpu < 6; cpu++)
		for (uint64_t i = 0; i < 10000; i++)
			LOAD(cpu, AREA + (uint64_t)cpu * SL_MIB + i * LINE);
	sl_core_memory_begin(sl_chip_memory_core(rig->chip, 0), &rig->tally, 1000000);
	assert_true(sweep(rig, sl_core_memory_load, AREA + 8 * SL_MIB, LINE, 10000) >
		    2 * by_itself);
	rig_free(rig);
}

TEST(lines_that_are_written_whole_are_not_read_first)
{
	struct rig *rig = rig_new("quad", false);

	sweep(rig, sl_core_memory_store, AREA, 16, 4000);
	assert_in_range(COUNT(LAST_LEVEL_MISS), 1, 6);
	sweep(rig, sl_core_memory_store, AREA + SL_MIB, 32, 2000);
	assert_in_range(COUNT(LAST_LEVEL_MISS), 1000, 1006);
	rig_free(rig);
}

TEST(readers_share_a_line_and_a_writer_takes_it)
{
	struct rig *rig = rig_new("quad", false);

	LOAD(0, AREA);
	assert_int_equal(LOAD(1, AREA).level, SL_MEMORY_L3);
	assert_int_equal(LOAD(0, AREA).level, SL_MEMORY_L1);
	assert_served(UPDATE(1, AREA + 32), SL_MEMORY_PEER, 96);
	assert_served(UPDATE(1, AREA + 32), SL_MEMORY_L1, 0);
	sweep(rig, sl_core_memory_load, AREA + LINE, 0, 100);
	assert_served(LOAD(0, AREA), SL_MEMORY_PEER, 96);
	assert_int_equal(COUNT(L1D_INVALIDATION), 1);
	assert_int_equal(LOAD(1, AREA).level, SL_MEMORY_L1);
	rig_free(rig);
}

TEST(a_core_that_wants_a_line_back_at_once_waits_for_its_rivals)
{
	struct rig *rig = rig_new("quad", false);

	for (int cpu = 0; cpu < 6; cpu++)
		UPDATE(cpu % 2, AREA);
	assert_served(UPDATE(0, AREA), SL_MEMORY_PEER, 3 * 96);
	assert_served(STORE(1, AREA), SL_MEMORY_PEER, 3 * 96);
	for (int cpu = 0; cpu < 8; cpu++)
		UPDATE(cpu % 4, AREA);
	assert_served(UPDATE(0, AREA), SL_MEMORY_PEER, 7 * 96);
	assert_in_range(sl_chip_memory_end_round(rig->chip), 8 * 48, 8 * 48 + 1);
	UPDATE(1, AREA);
	sweep(rig, sl_core_memory_load, AREA + LINE, 0, 100);
	assert_served(UPDATE(0, AREA), SL_MEMORY_PEER, 96);
	rig_free(rig);
}

TEST(a_line_moves_faster_within_a_cluster_that_shares_its_l2)
{
	struct rig *rig = rig_new("juno", false);

	for (int cpu = 0; cpu < 6; cpu++)
		LOAD(cpu, AREA + LINE);
	STORE(2, AREA);
	assert_served(UPDATE(3, AREA), SL_MEMORY_PEER,
		      2 * rig->chip->cores.items[3].latencies[SL_MEMORY_L2]);
	STORE(0, AREA);
	assert_served(UPDATE(4, AREA), SL_MEMORY_PEER,
		      rig->chip->cores.items[3].latencies[SL_MEMORY_PEER]);
	rig_free(rig);
}

TEST(only_a_line_that_keeps_coming_back_asks_for_shorter_rounds)
{
	struct rig *rig = rig_new("server", false);

	for (int round = 0; round < 4; round++) {
		STORE(1, AREA);
		STORE(65, AREA + LINE);
		assert_false(sl_chip_memory_end_round(rig->chip));
	}
	for (int round = 0; round < 4; round++) {
		STORE(1, AREA);
		STORE(65, AREA + 32);
		assert_int_equal(sl_chip_memory_end_round(rig->chip) > 0, round > 0);
	}
	rig_free(rig);
}

TEST(processes_share_only_what_they_both_map)
{
	struct rig *rig = rig_new("quad", false);
	const uint64_t file = SL_BIT64(61);

	change(rig, 0, SL_CHANGE_SHARE, (struct sl_region_range){ 0x10000, 0x2000, file });
	change(rig, 1, SL_CHANGE_SHARE, (struct sl_region_range){ 0x50000, 0x1000, file + 0x1000 });
	enter(rig, 0, 0);
	enter(rig, 1, 1);
	STORE(0, 0x90000);
	assert_int_equal(LOAD(1, 0x90000).level, SL_MEMORY_DRAM);
	STORE(0, 0x11000);
	assert_int_equal(LOAD(1, 0x50000).level, SL_MEMORY_PEER);
	enter(rig, 0, 1);
	assert_int_not_equal(LOAD(0, 0x90000).level, SL_MEMORY_L1);
	rig_free(rig);
}

TEST(code_is_fetched_once_for_each_line_and_ahead_of_a_miss)
{
	struct rig *rig = rig_new("quad", true);
	struct sl_core_memory *core = sl_chip_memory_core(rig->chip, 0);

	assert_int_equal(sl_core_memory_fetch(core, 0x400000, 0).level, SL_MEMORY_DRAM);
	assert_served(sl_core_memory_fetch(core, 0x40003c, 1000), SL_MEMORY_L1, 1000);
	assert_served(sl_core_memory_fetch(core, 0x400040, 1000), SL_MEMORY_L1, 1000);
	assert_int_equal(COUNT(FETCH), 2);
	assert_int_equal(COUNT(L1I_REFILL), 2);
	assert_int_equal(COUNT(ITLB_WALK), 1);
	rig_free(rig);
}
