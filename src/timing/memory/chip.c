/* Makes the memory of a platform, and shares DRAM's bandwidth out among its cores. */
#include "base/parse.h"
#include "timing/memory/parts.h"

#define PERIOD	    (100 * SL_MICROSECOND)
#define WRITE_BACKS 16 /* In flight. */

static uint32_t cycles_of(const struct sl_core_memory *core, uint64_t nanoseconds)
{
	return (uint32_t)((nanoseconds * core->hertz + SL_SECOND / 2) / SL_SECOND);
}

/* Lines then pass @buffers at no more than @bandwidth, in MB/s. */
static void limit(const struct sl_core_memory *core, struct sl_buffers *buffers, uint64_t bandwidth)
{
	const uint64_t bytes = buffers->count * (core->l2->line_mask + 1);

	buffers->least_time = (uint32_t)(bytes * (core->hertz / 1000) / (bandwidth * 1000));
}

static void set_bandwidth(struct sl_core_memory *core, uint64_t share)
{
	const uint64_t bandwidth = SL_MIN(SL_MAX(share, 1U), core->chip->dram->core_bandwidth);

	limit(core, &core->l2_misses, bandwidth);
	limit(core, &core->write_backs, bandwidth);
}

static void set_latencies(struct sl_core_memory *core, const struct sl_counting *counting)
{
	const uint32_t load_to_use[] = {
		[SL_MEMORY_L2] = core->kind->l2.latency,
		[SL_MEMORY_L3] = cycles_of(core, counting->l3_latency),
		[SL_MEMORY_PEER] = cycles_of(core, counting->dram.peer_latency),
		[SL_MEMORY_DRAM] = cycles_of(core, counting->dram.latency),
	};
	const uint32_t hit = core->kind->l1d.latency;

	for (int level = SL_MEMORY_L2; level <= SL_MEMORY_DRAM; level++)
		core->latencies[level] = SL_MAX(load_to_use[level], hit + 1) - hit;
}

static void init_banks(struct sl_core_memory *core, uint32_t line_size)
{
	const struct sl_core_cache *l2 = &core->kind->l2;
	const uint32_t count = core->kind->l1d.misses;

	for (uint32_t i = 0; i < l2->banks; i++) {
		core->banks[i].count = count;
		core->banks[i].least_time = count * line_size * l2->banks / l2->bytes_per_cycle;
	}
}

static bool init_core(struct sl_chip_memory *chip, const struct sl_platform *platform, size_t cpu)
{
	const struct sl_core_geometry *geometry = &platform->counting.cores.items[cpu];
	const struct sl_core *kind = &platform->cpus.items[cpu].core;
	struct sl_core_memory *core = &chip->cores.items[cpu];

	*core = (struct sl_core_memory){
		.chip = chip,
		.kind = kind,
		.hertz = platform->cpus.items[cpu].hertz,
		.bit = SL_BIT64(cpu % 64),
		.l2 = &chip->l2_caches.items[geometry->l2],
		.l1_misses.count = kind->l1d.misses,
		.l2_misses.count = kind->l2.misses,
		.write_backs.count = WRITE_BACKS,
		.walks.count = kind->walker.walks,
	};
	init_banks(core, geometry->l1d.line_size);
	set_latencies(core, &platform->counting);
	set_bandwidth(core, chip->dram->bandwidth);
	return sl_level1_init(&core->l1d, &geometry->l1d) &&
	       sl_level1_init(&core->l1i, &geometry->l1i) &&
	       sl_level1_init(&core->dtlb, &geometry->dtlb) &&
	       sl_level1_init(&core->itlb, &geometry->itlb) &&
	       sl_outer_init(&core->l2_tlb, &geometry->l2_tlb);
}

static bool init_chip(struct sl_chip_memory *chip, const struct sl_platform *platform)
{
	const struct sl_counting *counting = &platform->counting;
	bool made = sl_vec_extend(&chip->cores, counting->cores.count) &&
		    sl_vec_extend(&chip->l2_caches, counting->l2_caches.count);

	chip->dram = &counting->dram;
	for (size_t i = 0; made && i < chip->l2_caches.count; i++)
		made = sl_outer_init(&chip->l2_caches.items[i], &counting->l2_caches.items[i]);
	for (size_t cpu = 0; made && cpu < chip->cores.count; cpu++)
		made = init_core(chip, platform, cpu);
	return made && (!counting->l3.ways || sl_outer_init(&chip->l3, &counting->l3));
}

enum sl_status sl_chip_memory_new(const struct sl_platform *platform, struct sl_chip_memory **chip,
				  struct sl_error *err)
{
	struct sl_chip_memory *made = calloc(1, sizeof(*made));

	if (!made || !init_chip(made, platform)) {
		sl_chip_memory_free(made);
		return sl_fail_memory(err);
	}
	*chip = made;
	return SL_OK;
}

void sl_chip_memory_free(struct sl_chip_memory *chip)
{
	if (!chip)
		return;
	SL_VEC_EACH(core, &chip->cores) {
		sl_level1_release(&core->l1d);
		sl_level1_release(&core->l1i);
		sl_level1_release(&core->dtlb);
		sl_level1_release(&core->itlb);
		sl_outer_release(&core->l2_tlb);
	}
	SL_VEC_EACH(cache, &chip->l2_caches)
		sl_outer_release(cache);
	sl_outer_release(&chip->l3);
	sl_vec_free(&chip->cores);
	sl_vec_free(&chip->l2_caches);
	free(chip);
}

/*
 * Cores take turns on the host, so they cannot queue for DRAM in order of time. Instead each gets
 * the part of the bandwidth that it had of the last period's traffic, and at least an even share.
 */
static void share_bandwidth(struct sl_chip_memory *chip)
{
	const uint64_t bandwidth = chip->dram->bandwidth;
	uint64_t total = 1, users = 0;

	SL_VEC_EACH(core, &chip->cores) {
		total += core->traffic;
		users += core->traffic > 0;
	}
	SL_VEC_EACH(core, &chip->cores) {
		set_bandwidth(core, SL_MAX(bandwidth * core->traffic / total,
					   bandwidth / SL_MAX(users, 1U)));
		core->traffic = 0;
	}
}

void sl_core_memory_begin(struct sl_core_memory *core, struct sl_signal_tally *tally, uint64_t time)
{
	struct sl_chip_memory *chip = core->chip;

	core->tally = tally;
	if (time >= chip->period_end) {
		share_bandwidth(chip);
		chip->period_end = time - time % PERIOD + PERIOD;
	}
}

uint64_t sl_chip_memory_end_round(struct sl_chip_memory *chip)
{
	const uint64_t lap = chip->lap;

	chip->lap = 0;
	chip->round++;
	return lap;
}
