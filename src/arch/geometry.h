/* The sizes of a board's caches and TLBs, and where its PMUs are. */
#ifndef SL_ARCH_GEOMETRY_H
#define SL_ARCH_GEOMETRY_H

#include "arch/core.h"
#include "arch/regions.h"
#include "arch/signals.h"
#include "base/cpuset.h"
#include "base/vec.h"

struct sl_cache_geometry {
	uint32_t line_size; /* A power of two. A TLB's line is a page. */
	uint32_t sets;	    /* A power of two, in level 1. */
	uint32_t ways;
};

struct sl_core_geometry {
	struct sl_cache_geometry l1i, l1d, itlb, dtlb, l2_tlb;
	size_t l2; /* An index into sl_counting.l2_caches. */
};

/* A PMU's node in the tree: one PMU that its CPUs share, or one for each of them. */
struct sl_pmu_place {
	char name[48]; /* As in sysfs. */
	const char *title;
	const struct sl_pmu_event *events;
	int node;
	struct sl_cpuset cpus;
	bool shared;
	uint64_t base;	   /* Of its registers, if they are memory-mapped. */
	unsigned int line; /* Its interrupt. */
	/* Its driver starts each counter at most this many events short of an overflow. */
	uint64_t headroom;
	uint32_t scale;		     /* A shared one counts each event this many times. */
	unsigned int branch_records; /* That a core's BRBE holds; 0 if it has none. */
};

typedef SL_VEC(struct sl_pmu_place) sl_pmu_places;

struct sl_counting {
	SL_VEC(struct sl_core_geometry) cores; /* By CPU. */
	SL_VEC(struct sl_cache_geometry) l2_caches;
	struct sl_cache_geometry l3; /* It has no ways if there is none. */
	uint32_t l3_latency;	     /* In nanoseconds. */
	struct sl_chip_dram dram;
	SL_VEC(sl_pmu_places) pmus; /* By row of SL_PMUS. */
};

/* The one that serves @cpu, or NULL. */
static inline const struct sl_pmu_place *sl_pmu_place_of(const sl_pmu_places *places, int cpu)
{
	SL_VEC_EACH(place, places)
		if (sl_cpuset_has(&place->cpus, cpu))
			return place;
	return NULL;
}

/* How many of its CPUs come before @cpu. */
static inline unsigned int sl_pmu_place_rank(const struct sl_pmu_place *place, int cpu)
{
	unsigned int rank = 0;

	SL_CPUSET_EACH(other, &place->cpus)
		rank += other < cpu;
	return rank;
}

#endif
