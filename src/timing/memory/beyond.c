/* What lies beyond L1: the L2, the system cache if there is one, and DRAM. */
#include "timing/memory/parts.h"

/* Each line that enters or leaves L2 takes a turn at its bank. Returns when that comes. */
static inline uint64_t take_bank(struct sl_core_memory *core, uint64_t place, uint64_t cycle)
{
	const uint64_t bank = place >> core->l2->line_shift & (core->kind->l2.banks - 1);

	return sl_buffers_take(&core->banks[bank], cycle, 0);
}

/* Returns whether the line was missing there. */
static bool touch_l3(struct sl_core_memory *core, uint64_t place, bool dirties)
{
	const struct sl_outer_outcome outcome = sl_outer_touch(&core->chip->l3, place, dirties);

	core->traffic += outcome.written_back != 0;
	return outcome.missed;
}

/* Returns when there is room for the line that L2 has given up. */
static uint64_t write_back(struct sl_core_memory *core, uint64_t place, uint64_t cycle)
{
	if (!place)
		return cycle;
	sl_raise(core, SL_SIGNAL_L2_WRITE_BACK);
	sl_raise(core, SL_SIGNAL_BUS_ACCESS);
	if (core->chip->l3.words)
		touch_l3(core, place, true);
	else
		core->traffic++;
	return sl_buffers_take(&core->write_backs, cycle, 0);
}

static enum sl_memory_level find_source(struct sl_core_memory *core, uint64_t place, bool from_peer)
{
	if (core->chip->l3.words) {
		sl_raise(core, SL_SIGNAL_LAST_LEVEL_READ);
		if (!from_peer && !touch_l3(core, place, false))
			return SL_MEMORY_L3;
	}
	if (from_peer)
		return SL_MEMORY_PEER;
	sl_raise(core, SL_SIGNAL_LAST_LEVEL_MISS);
	core->traffic++;
	return SL_MEMORY_DRAM;
}

struct sl_served sl_beyond_read(struct sl_core_memory *core, uint64_t place, uint64_t cycle,
				uint32_t peer_latency)
{
	const struct sl_outer_outcome outcome = sl_outer_touch(core->l2, place, false);
	enum sl_memory_level level = peer_latency ? SL_MEMORY_PEER : SL_MEMORY_L2;
	uint32_t latency;

	cycle = take_bank(core, place, cycle);
	sl_raise(core, SL_SIGNAL_L2_REQUEST);
	sl_raise(core, SL_SIGNAL_L2_READ);
	if (!core->chip->l3.words)
		sl_raise(core, SL_SIGNAL_LAST_LEVEL_READ);
	if (outcome.missed) {
		sl_raise(core, SL_SIGNAL_L2_REFILL);
		sl_raise(core, SL_SIGNAL_BUS_ACCESS);
		level = find_source(core, place, peer_latency);
	}
	latency = peer_latency ? peer_latency : core->latencies[level];
	if (outcome.missed)
		cycle = sl_buffers_take(&core->l2_misses,
					write_back(core, outcome.written_back, cycle), latency);
	return (struct sl_served){ cycle + latency, level };
}

/* A write-back brings its whole line along, so a miss reads nothing. */
uint64_t sl_beyond_write(struct sl_core_memory *core, uint64_t place, uint64_t cycle)
{
	sl_raise(core, SL_SIGNAL_L1D_WRITE_BACK);
	sl_raise(core, SL_SIGNAL_L2_REQUEST);
	sl_raise(core, SL_SIGNAL_L2_DATA_REQUEST);
	return write_back(core, sl_outer_touch(core->l2, place, true).written_back,
			  take_bank(core, place, cycle));
}
