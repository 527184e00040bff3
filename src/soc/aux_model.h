/* The hardware of AUX kinds: devices that follow each CPU's instructions, and write about them. */
#ifndef SL_SOC_AUX_MODEL_H
#define SL_SOC_AUX_MODEL_H

#include "soc/interconnect.h"
#include "timing/picker.h"
#include "timing/timeline.h"

struct sl_stream_account;

/* All of a board's devices for one AUX kind: the first member of their state. */
struct sl_aux_model {
	const struct sl_aux_hardware *hardware;
};

/* SL_AUX_KINDS in arch/devices.h lists them. */
struct sl_aux_hardware {
	size_t size; /* Of its state, which is zero after the first member. */
	/* Makes the devices that @platform describes, if any, and attaches them to @bus. */
	enum sl_status (*build)(struct sl_aux_model *model, const struct sl_platform *platform,
				struct sl_interconnect *bus, struct sl_error *err);
	/* Also after a build that failed. */
	void (*release)(struct sl_aux_model *model);

	/* What a processor does: see the functions with these names in soc.h. */
	void (*enter)(struct sl_aux_model *model, int cpu, const struct sl_context *context,
		      uint64_t pc);
	/* The rest may be NULL. This one is asked before each run, and may return NULL. */
	struct sl_picker *(*picker)(struct sl_aux_model *model, int cpu);
	void (*run)(struct sl_aux_model *model, int cpu, const struct sl_run_timeline *timeline);
	void (*exception)(struct sl_aux_model *model, int cpu, enum sl_exception exception,
			  uint64_t return_address, uint64_t time);
	void (*lose_track)(struct sl_aux_model *model, int cpu);
	/* For sl_soc_trace_sent(); may be NULL. */
	const struct sl_stream_account *(*sent)(struct sl_aux_model *model, int cpu);
};

#endif
