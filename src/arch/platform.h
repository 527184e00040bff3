/*
 * A board as its device tree describes it: what the models and the drivers start from.
 *
 * This room holds what two other rooms must agree on without including each other: registers and
 * the bus (models and drivers), trace packets (tracers and the decoder), perf records (the perf
 * core and captures), the feed (the plugin and the board), and the call-stack rules (the board and
 * the analysis). Each such fact is written once, here.
 */
#ifndef SL_ARCH_PLATFORM_H
#define SL_ARCH_PLATFORM_H

#include "arch/geometry.h"
#include "arch/topology.h"

struct sl_platform_cpu {
	const char *compatible; /* Such as "arm,cortex-a53"; never NULL. */
	int node;		/* Its offset in the tree. */
	int cluster;
	uint64_t hertz;
	struct sl_core core; /* Its caches' sizes may differ: see sl_platform.counting. */
};

/* Text in here points into the tree, and lives as long as the platform. */
struct sl_platform {
	struct sl_tree *tree;
	const char *model;
	SL_VEC(struct sl_platform_cpu) cpus; /* Never empty. */
	int clusters;
	struct sl_topology trace;
	struct sl_counting counting;
	/* The timing model is off, and the clock only counts instructions, one a nanosecond. */
	bool untimed;
};

#endif
