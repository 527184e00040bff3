/* Where an SPE record's load was served from, in the terms of perf's samples. */
#include "arch/perf.h"
#include "arch/spe.h"

#define MIDR_IMPLEMENTER SL_BITS(31, 24)
#define MIDR_PART	 SL_BITS(15, 4)
#define ARM		 0x41
#define AMPERE		 0xc0
#define AMPERE_ONE	 0xac3

#define LEVEL(name) PERF_MEM_S(LVL, name)
#define HIT(name)   (LEVEL(name) | LEVEL(HIT) | PERF_MEM_S(LVLNUM, name))
#define UNSNOOPED   PERF_MEM_S(SNOOP, NONE)
#define FROM_PEER   SL_PERF_MEM_FROM_PEER

#define FROM_SYSTEM_CACHE (HIT(L3) | PERF_MEM_S(SNOOP, HIT))
#define FROM_DRAM	  (LEVEL(LOC_RAM) | LEVEL(HIT) | PERF_MEM_S(LVLNUM, RAM) | UNSNOOPED)
#define FROM_OTHER_SOCKET \
	(LEVEL(NA) | PERF_MEM_S(LVLNUM, NA) | PERF_MEM_S(REMOTE, REMOTE) | FROM_PEER)
#define NO_LEVEL (LEVEL(NA) | PERF_MEM_S(LVLNUM, NA) | PERF_MEM_S(SNOOP, NA))

#define SOURCES 16

/* NULL if the core's encoding is not known. */
static const uint64_t *sources_of(uint32_t midr)
{
	static const uint64_t arm[SOURCES] = {
		[0x0] = HIT(L1) | UNSNOOPED, [0x8] = HIT(L2) | UNSNOOPED,
		[0x9] = HIT(L2) | FROM_PEER, [0xa] = HIT(L3) | FROM_PEER,
		[0xb] = FROM_SYSTEM_CACHE,   [0xc] = HIT(L3) | FROM_PEER,
		[0xd] = FROM_OTHER_SOCKET,   [0xe] = FROM_DRAM,
	};
	static const uint64_t ampere_one[SOURCES] = {
		[0x0] = HIT(L2) | FROM_PEER, [0x3] = FROM_SYSTEM_CACHE,
		[0x5] = FROM_OTHER_SOCKET,   [0x7] = FROM_DRAM,
		[0x8] = HIT(L1) | UNSNOOPED, [0x9] = HIT(L2) | UNSNOOPED,
	};

	if (SL_GET(MIDR_IMPLEMENTER, midr) == AMPERE && SL_GET(MIDR_PART, midr) == AMPERE_ONE)
		return ampere_one;
	return SL_GET(MIDR_IMPLEMENTER, midr) == ARM ? arm : NULL;
}

static uint64_t level_by_events(uint64_t events)
{
	const uint64_t remote = events & SL_SPE_REMOTE ? LEVEL(REM_CCE1) : 0;

	if (events & (SL_SPE_LLC_ACCESS | SL_SPE_LLC_MISS))
		return remote | LEVEL(L3) | (events & SL_SPE_LLC_MISS ? LEVEL(MISS) : LEVEL(HIT));
	if (events & (SL_SPE_L1D_ACCESS | SL_SPE_L1D_MISS))
		return remote | LEVEL(L1) | (events & SL_SPE_L1D_MISS ? LEVEL(MISS) : LEVEL(HIT));
	return remote;
}

static uint64_t tlb_by_events(uint64_t events)
{
	if (events & SL_SPE_TLB_MISS)
		return PERF_MEM_S(TLB, WK) | PERF_MEM_S(TLB, MISS);
	return events & SL_SPE_TLB_ACCESS ? PERF_MEM_S(TLB, WK) | PERF_MEM_S(TLB, HIT) : 0;
}

static uint64_t level_of_load(const struct sl_spe_record *record, const uint64_t *sources,
			      uint64_t events)
{
	const uint64_t source =
		sl_spe_has(record, SL_SPE_SOURCE) ? record->values[SL_SPE_SOURCE] : SOURCES;

	return sources && source < SOURCES && sources[source] ? sources[source]
							      : level_by_events(events);
}

uint64_t sl_spe_data_source(const struct sl_spe_record *record, uint32_t midr)
{
	const uint64_t events = sl_spe_value(record, SL_SPE_EVENTS);
	const uint64_t *sources = sources_of(midr);

	if (!sl_spe_has(record, SL_SPE_LOAD_OR_STORE))
		return 0;
	/* The cores that give sources give none for stores, whose level perf then leaves open. */
	if (record->values[SL_SPE_LOAD_OR_STORE] & SL_SPE_STORE)
		return PERF_MEM_S(OP, STORE) | tlb_by_events(events) |
		       (sources ? NO_LEVEL : level_by_events(events));
	return PERF_MEM_S(OP, LOAD) | tlb_by_events(events) |
	       level_of_load(record, sources, events);
}
