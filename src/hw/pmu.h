/* What all models of PMUs share: they count the signals that processors raise. */
#ifndef SL_HW_PMU_H
#define SL_HW_PMU_H

#include "arch/core.h"
#include "arch/tree.h"
#include "hw/model.h"
#include "timing/tally.h"
#include "timing/timeline.h"

/* The first member of its device. */
struct sl_pmu_model {
	struct sl_model model; /* Its registers and its interrupt. */
	const struct sl_pmu_hardware *hardware;
	/* Too late for "sightline," properties: name_node reads those. */
	const struct sl_tree *tree;
	const struct sl_pmu_place *place;
	/* Both are of its first CPU. */
	const struct sl_core *core;
	uint64_t hertz;
	/* A bit for each signal that a PMU may count. No others are raised: add to it early. */
	uint64_t *prepared;
	struct sl_model *extension; /* More system registers, for init to set. May be NULL. */
};

/* Where signals come from. */
struct sl_pmu_source {
	unsigned int rank;  /* Of the CPU, among those of the PMU's place. */
	unsigned int level; /* Its exception level. */
};

/* A kind of PMU, as the board knows it. arch/devices.h lists them. */
struct sl_pmu_hardware {
	const char *title;
	const char *compatible;
	const char *name; /* In sysfs. */
	/* Where it has many bindings: names a node that it knows, and says so. May be NULL. */
	bool (*name_node)(const struct sl_tree *tree, struct sl_pmu_place *place);
	const struct sl_pmu_event *events;
	/* One serves the node's "cpus". Otherwise each CPU of its "interrupt-affinity" has one. */
	bool shared;
	bool mapped;		/* A shared one is at its node's "reg", not in system registers. */
	unsigned int usual_irq; /* For a node that names none. */

	size_t size; /* Of its model. */
	/* Calls sl_model_init(). All after the first member is zero. */
	void (*init)(struct sl_pmu_model *pmu);
	/* @counts is indexed by signal. */
	void (*count)(struct sl_pmu_model *pmu, struct sl_pmu_source from, const uint64_t *counts);
	/* Sees each run, before its counts, while any PMU counts. May be NULL. */
	void (*follow)(struct sl_pmu_model *pmu, struct sl_pmu_source from,
		       const struct sl_run_timeline *timeline);
	/* To interrupt on the very instruction: limits the next run in @tally. May be NULL. */
	void (*limit)(const struct sl_pmu_model *pmu, struct sl_pmu_source from,
		      struct sl_signal_tally *tally);
	/* For a clock of its own: board time has reached @now. May be NULL. */
	void (*advance)(struct sl_pmu_model *pmu, uint64_t now);
	/* Whether any counter is switched on, even if all are paused. NULL for always. */
	bool (*is_on)(const struct sl_pmu_model *pmu);
};

#endif
