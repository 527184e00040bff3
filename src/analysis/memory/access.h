/* What a sample says of a load or a store, whichever PMU took it; and sums of that. */
#ifndef SL_ANALYSIS_MEMORY_ACCESS_H
#define SL_ANALYSIS_MEMORY_ACCESS_H

#include "analysis/cursor/item.h"
#include "analysis/input/account.h"
#include "analysis/input/weight.h"
#include "arch/spe.h"

/* Where a load was served from. */
enum sl_level {
	SL_LEVEL_L1,
	SL_LEVEL_L2,
	SL_LEVEL_L3,   /* Or any later cache. */
	SL_LEVEL_PEER, /* Another core's cache. */
	SL_LEVEL_DRAM,
	SL_LEVEL_REMOTE, /* Another socket's cache or memory. */
	SL_LEVEL_UNKNOWN,
	SL_LEVELS
};

/* "l1", "l2", "l3", "peer", "dram", "remote", "unknown" */
const char *sl_level_name(enum sl_level level);

/* A sample's data source, decoded. */
struct sl_data_source {
	uint8_t level;
	bool is_store, missed_tlb;
	bool missed_l1;
	bool from_peer; /* On whichever socket. */
	bool was_dirty; /* In that peer's cache. Arm's cores do not say. */
};

struct sl_data_source sl_data_source_of(uint64_t data_source);

/* Whether it is of a load or a store, and is not just the same again for another event. */
static inline bool sl_sample_is_access(const struct sl_sample *sample)
{
	return !sample->repeated &&
	       (sample->address ||
		sample->data_source & (PERF_MEM_S(OP, LOAD) | PERF_MEM_S(OP, STORE)));
}

/* The instruction that was sampled; 0 if it is not A64, or its code is not to be had. */
enum sl_status sl_sampled_opcode(const struct sl_item *item, uint32_t *opcode,
				 struct sl_error *err);

/* Always fails. @command is the one to record with. */
enum sl_status sl_explain_no_accesses(const struct sl_account *account, const char *command,
				      struct sl_error *err);

/*
 * The cycles from its issue on, and at least 1. Before that it waits for its operands, so in SPE's
 * total, whatever follows a miss seems as slow as the miss.
 */
static inline uint64_t sl_access_weight(const struct sl_sample *sample)
{
	const uint64_t own = sample->latency - sl_issue_latency(sample);

	return own + !own;
}

static inline bool sl_missed_l1(const struct sl_sample *sample, struct sl_data_source served)
{
	return served.missed_l1 | ((sample->spe_events & SL_SPE_L1D_MISS) != 0);
}

/* Sums over samples. */
struct sl_access_cost {
	uint64_t samples, weight;
	uint64_t issue, translation; /* Latencies. The second is a part of the weight. */
	uint64_t stores, l1_misses, tlb_misses;
	uint64_t loads[SL_LEVELS];
};

static inline void sl_access_cost_count(struct sl_access_cost *cost, const struct sl_sample *sample,
					struct sl_data_source served)
{
	cost->samples++;
	cost->weight = sl_weight_sum(cost->weight, sl_access_weight(sample));
	cost->issue += sl_issue_latency(sample);
	cost->translation += sample->spe_events ? sample->latency3 : 0;
	cost->stores += served.is_store;
	cost->l1_misses += sl_missed_l1(sample, served);
	cost->tlb_misses += served.missed_tlb;
	cost->loads[served.level] += !served.is_store;
}

void sl_access_cost_add(struct sl_access_cost *sum, const struct sl_access_cost *part);
/* The heavier first. */
int sl_access_cost_compare(const struct sl_access_cost *a, const struct sl_access_cost *b);

#endif
