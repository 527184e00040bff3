/*
 * A kind of core, as a file of cores/ or a user's own describes it. docs/timing.md explains the
 * keys. A new key is a field here and a row of the table in core.c.
 */
#ifndef SL_ARCH_CORE_H
#define SL_ARCH_CORE_H

#include "base/bits.h"
#include "base/error.h"

#define SL_CORE_TEXT 256

struct sl_core_pipeline {
	bool in_order;
	uint32_t width;	 /* Operations that it takes in and retires in a cycle. */
	uint32_t slots;	 /* What its PMU takes that width to be. */
	uint32_t window; /* Operations in flight. */
	uint32_t mispredict_penalty;
};

struct sl_core_predictor {
	uint32_t entries, targets, returns; /* Powers of two. */
	uint32_t history;		    /* In taken branches. */
};

/* Latencies are from a load to its use. They are in cycles, but beyond the L2 in nanoseconds. */
struct sl_core_cache {
	uint32_t size; /* In bytes; 0 if there is no such cache. */
	uint32_t ways, latency;
	bool shared; /* By a cluster. */
};

struct sl_core_tlb {
	uint32_t entries;
	uint32_t ways;	  /* 0 if any entry can hold any page. */
	uint32_t latency; /* The cycles that it adds. */
};

/* It holds no pointers, so it can be copied and needs no freeing. */
struct sl_core {
	char name[SL_CORE_TEXT];
	char also[SL_CORE_TEXT];	  /* A list of its other names. */
	char stands_in_for[SL_CORE_TEXT]; /* A list of cores that have no file, and are most like
					     it. */
	char qemu_cpu[SL_CORE_TEXT];	  /* For QEMU's -cpu. */

	struct sl_core_pipeline pipeline;
	struct sl_core_predictor predictor;

	struct sl_core_cache l1i, l1d, l2;
	struct sl_core_tlb itlb, dtlb, l2_tlb;

	/* A typical chip that has this core. */
	uint32_t megahertz;
	struct sl_core_cache l3;
	uint32_t memory_latency;
};

/* @name is that of a built-in core, or else the path of a file. */
enum sl_status sl_core_load(const char *name, struct sl_core *core, struct sl_error *err);
/*
 * The built-in core that is most like a device tree's CPU, such as "arm,cortex-a57". A CPU that
 * none of them knows gets the Neoverse N1.
 */
enum sl_status sl_core_load_compatible(const char *compatible, struct sl_core *core,
				       struct sl_error *err);

#endif
