/* Sampling a target, into perf.data or APC. docs/sampling.md explains each option. */
#ifndef SL_SESSION_RECORDER_RECORD_H
#define SL_SESSION_RECORDER_RECORD_H

#include "session/recorder/recorder.h"

#define SL_DEFAULT_FREQUENCY 4000
#define SL_HIGHEST_FREQUENCY UINT64_MAX /* Stands for all that the kernel allows. */

/* Text is as typed. All zeroes, but for the output, samples cycles without stacks. */
struct sl_record_options {
	const char *output;
	sl_texts events;
	uint64_t period, frequency; /* For events that have no such term of their own. */
	bool data;		    /* With the addresses of data. On Arm, that takes SPE. */
	/* If it is not 0, that must be SPE, and is only for these: an enum sl_a64_memory. */
	unsigned int accesses;
	uint64_t min_latency;	   /* Of those, in cycles. */
	bool branches;		   /* With branch stacks, of any kind of branch... */
	const char *branch_filter; /* ...or of these. It implies them. */
	bool stacks;
	const char *call_graph; /* "fp" or "dwarf[,SIZE]". It implies stacks. */
	struct sl_ring_sizes sizes;
	uint64_t apc_protocol;
	struct sl_recent_options recent;
};

struct sl_record_result {
	struct sl_recorder_totals totals;
	bool spe;		   /* Its records are among .aux_bytes, and not among .samples. */
	unsigned int apc_protocol; /* 0 for perf.data. */
};

/* Fills an empty list with the events that @options ask for, ready to open. Free it either way. */
enum sl_status sl_record_events(const struct sl_target *target,
				const struct sl_record_options *options, sl_event_list *events,
				struct sl_error *err);
/* @target has been initialised, and is started here. */
enum sl_status sl_record(struct sl_target *target, const struct sl_record_options *options,
			 struct sl_record_result *result, struct sl_error *err);

#endif
