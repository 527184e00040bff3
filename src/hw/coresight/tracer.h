/* The part of an ETM or ETE that follows its processor, and decides which packets to send. */
#ifndef SL_HW_CORESIGHT_TRACER_H
#define SL_HW_CORESIGHT_TRACER_H

#include <sightline/decode.h>

#include "hw/coresight/component.h"
#include "hw/coresight/encoder.h"
#include "hw/coresight/view.h"
#include "timing/timeline.h"

#define SL_TRACER_RETURNS 15U /* The depth of the return stack. */

/* Taken from the registers when the tracer is enabled. */
struct sl_tracer_settings {
	unsigned int id;
	uint32_t options;	      /* TRCCONFIGR. */
	unsigned int cycle_threshold; /* 0 if cycles are not counted. */
	uint64_t sync_period;	      /* In bytes. */
	struct sl_view view;
	struct sl_resources resources;
};

struct sl_tracer {
	/* Wiring. */
	const struct sl_wire *output;
	struct sl_component *trbe; /* Takes the trace instead, while it is enabled. May be NULL. */
	bool is_ete;

	struct sl_context context;
	unsigned int prohibited_levels; /* By the processor; one bit a level. */
	bool enabled;
	bool sees_all; /* No filter or resource can keep a block out of view. */
	bool hurries;  /* Its settings let it take blocks in batches. */
	struct sl_tracer_settings settings;

	/* What a decoder knows. */
	enum sl_tracer_flow {
		SL_FLOW_LOST,	   /* Nothing: what comes next needs a Trace On. */
		SL_FLOW_DIVERTED,  /* That an exception or a new context comes, but not where. */
		SL_FLOW_AT_TARGET, /* Exactly where the processor is. */
		SL_FLOW_RUNNING,   /* The last waypoint, but more has run since. */
	} flow;
	uint64_t expected; /* The next address, if the flow is known. */
	bool in_handler;   /* An exception was traced, and the processor has not gone on yet. */
	uint64_t returns[SL_TRACER_RETURNS + 1];
	unsigned int return_top, return_count;

	uint64_t bytes_to_sync;
	const struct sl_run_timeline *timeline; /* Of the run that is being traced, or NULL. */
	uint64_t cycles;			/* How far into that run the tracer is. */
	uint64_t time;				/* Board time, between runs. */
	uint64_t stamped;			/* The last timestamp. */
	uint64_t cycles_owed;			/* To resources that are not live. */
	uint64_t cycles_unstamped, cycles_uncounted;
	struct sl_stream_account
		sent; /* Its instructions are right only if none is filtered out. */
	struct sl_encoder encoder;
};

/* The tracer inside the model of an ETM or ETE. */
struct sl_tracer *sl_etm_tracer(struct sl_component *etm);

/* For the registers. */
void sl_tracer_start(struct sl_tracer *tracer, const struct sl_tracer_settings *settings);
void sl_tracer_stop(struct sl_tracer *tracer);
void sl_tracer_prohibit(struct sl_tracer *tracer, unsigned int levels);

/* For the processor: see soc/soc.h. */
void sl_tracer_enter(struct sl_tracer *tracer, const struct sl_context *context, uint64_t pc);
void sl_tracer_run(struct sl_tracer *tracer, const struct sl_run_timeline *timeline);
void sl_tracer_exception(struct sl_tracer *tracer, enum sl_exception exception,
			 uint64_t return_address, uint64_t time);
void sl_tracer_overflow(struct sl_tracer *tracer);

#endif
