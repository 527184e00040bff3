/*
 * A kind of core, as a file of cores/ or a user's own describes it. docs/timing.md explains the
 * keys. A new key is a field here and a row of the table in core.c.
 */
#ifndef SL_ARCH_CORE_H
#define SL_ARCH_CORE_H

#include "arch/op_kinds.h"
#include "base/bits.h"
#include "base/error.h"

#define SL_CORE_TEXT		   256
#define SL_CORE_PORTS		   15
#define SL_CORE_LONGEST_QUEUE	   128
#define SL_CORE_LARGEST_WINDOW	   1024
#define SL_CORE_MOST_NEAR_BRANCHES 1024
#define SL_MOST_IN_FLIGHT	   128
#define SL_MOST_BANKS		   4

/* What a program is told of its core. */
struct sl_core_features {
	uint32_t hwcap, hwcap2; /* As in Linux's auxiliary vector. */
	uint32_t midr, ctr;	/* The registers; 0 for QEMU's own. */
	uint32_t sve_bytes;	/* In a vector; 0 if it has no SVE. */
};

struct sl_core_pipeline {
	bool in_order;
	uint32_t thousands_in_detail; /* Operations before any block is charged its average. */
	uint32_t width;		      /* Operations that it takes in and retires in a cycle. */
	uint32_t slots;		      /* What its PMU takes that width to be. */
	uint32_t window;	      /* Operations in flight. */
	uint32_t queue;	       /* Operations that can wait for each pipe; 0 for any number. */
	uint32_t address_lead; /* The cycles by which an address is needed before other operands. */
	uint32_t mispredict_penalty;
	/* The cycles of that penalty that its PMU counts as stalls. The rest are the wrong path's.
	 */
	uint32_t refill_front_end, refill_back_end;
};

struct sl_core_fetch {
	uint32_t width, queue; /* In instructions. The width is a power of two. */
	/* The latest taken branches are near: their targets are found sooner. A power of two. */
	uint32_t near_branches;
	uint32_t near_cycles, far_cycles;
	bool runs_ahead; /* The predictor finds targets while earlier code is still being fetched.
			  */
};

/* A group of pipes, any of which can take what is sent there. */
struct sl_core_port {
	char name[24];
	uint32_t pipes;
};

struct sl_port_use {
	uint32_t port;
	uint32_t cycles; /* For which it holds one pipe; 0 for no use. */
};

/* What a kind of instruction takes. Cycles, and .wide, are in hundredths. */
struct sl_op_timing {
	uint32_t latency, accumulator; /* The second is the latency from that operand alone. */
	uint32_t operations;
	uint32_t wide; /* How many times as long it holds a pipe when it has 128 bits. */
	struct sl_port_use uses[2];
};

struct sl_core_predictor {
	uint32_t entries, targets, returns; /* Powers of two. */
	uint32_t history;		    /* In taken branches. */
};

/* Latencies are from a load to its use. They are in cycles, but beyond the L2 in nanoseconds. */
struct sl_core_cache {
	uint32_t size; /* In bytes; 0 if there is no such cache. */
	uint32_t ways, latency;
	uint32_t misses;	  /* In flight. */
	uint32_t bytes_per_cycle; /* To the level above. */
	uint32_t banks;		  /* That share that bandwidth; a power of two. */
	bool shared;		  /* By a cluster. */
};

struct sl_core_tlb {
	uint32_t entries;
	uint32_t ways;	  /* 0 if any entry can hold any page. */
	uint32_t latency; /* The cycles that it adds. */
};

struct sl_core_walker {
	uint32_t walks;	  /* In flight. */
	uint32_t latency; /* The cycles that a walk takes besides reading its last entry. */
};

struct sl_core_prefetcher {
	uint32_t lines;	 /* How far it runs ahead; 0 if there is none. */
	uint32_t stride; /* The longest that it follows, in bytes. */
};

struct sl_chip_dram {
	uint32_t latency, peer_latency;	    /* In nanoseconds. A peer is another core's cache. */
	uint32_t bandwidth, core_bandwidth; /* In MB/s: for all cores, and for one. */
	bool small_pages;		    /* Only memory that asks for huge pages gets them. */
};

/* It holds no pointers, so it can be copied and needs no freeing. */
struct sl_core {
	char name[SL_CORE_TEXT];
	char also[SL_CORE_TEXT];	  /* A list of its other names. */
	char stands_in_for[SL_CORE_TEXT]; /* A list of cores that have no file, and are most like
					     it. */
	struct sl_core_features features;

	char lacks[SL_CORE_TEXT]; /* A list of the board's events that it has not, as patterns. */

	struct sl_core_pipeline pipeline;
	struct sl_core_fetch fetch;
	struct sl_core_predictor predictor;
	struct sl_core_port ports[SL_CORE_PORTS];
	struct sl_op_timing timings[SL_OP_KIND_COUNT];

	struct sl_core_cache l1i, l1d, l2;
	struct sl_core_tlb itlb, dtlb, l2_tlb;
	struct sl_core_walker walker;
	struct sl_core_prefetcher prefetcher;

	/* A typical chip that has this core. */
	uint32_t megahertz;
	struct sl_core_cache l3;
	struct sl_chip_dram dram;
};

/* @name is that of a built-in core, or else the path of a file. */
enum sl_status sl_core_load(const char *name, struct sl_core *core, struct sl_error *err);
/*
 * The built-in core that is most like a device tree's CPU, such as "arm,cortex-a57". A CPU that
 * none of them knows gets the Neoverse N1.
 */
enum sl_status sl_core_load_compatible(const char *compatible, struct sl_core *core,
				       struct sl_error *err);
/* Whether its PMU has the event called @name, which is one of sl_pmuv3_events. */
bool sl_core_has_event(const struct sl_core *core, const char *name);

#endif
