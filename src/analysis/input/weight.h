/*
 * What answers add up. A range of trace weighs as much as it has instructions, and a sample as much
 * as its period: the number of events that it stands for. Every share is a share of weight.
 */
#ifndef SL_ANALYSIS_INPUT_WEIGHT_H
#define SL_ANALYSIS_INPUT_WEIGHT_H

#include "base/bits.h"
#include "capture/capture.h"

struct sl_cost {
	uint64_t weight;
	uint64_t samples; /* Behind the weight; 0 for trace. */
};

/*
 * Instructions and different events do not add up, so an answer with one figure for each row
 * weighs by just one of them. Set .wanted, and leave the rest zero.
 */
struct sl_weighting {
	const char *wanted; /* An event as typed; or NULL for the trace, else the first event. */
	char *event;	    /* The name of the chosen event; NULL for instructions. */
	bool modelled;	    /* Some of that event's counts are made up by a virtual board. */
	bool by_trace;	    /* Instructions have been chosen. */
};

/* Chooses at the first capture that has anything, and fails if a later one does not fit. */
enum sl_status sl_weighting_choose(struct sl_weighting *weighting, const struct sl_capture *capture,
				   const struct sl_log *log, struct sl_error *err);
/* Whether the samples of @event count. */
bool sl_weighting_takes(const struct sl_weighting *weighting, const struct sl_capture_event *event);
/* "instructions", or the event's name. */
const char *sl_weighting_unit(const struct sl_weighting *weighting);
void sl_weighting_free(struct sl_weighting *weighting);

/* "cycles" also names "cycles:u" and "cycles/period=1000/". */
bool sl_names_event(const char *typed, const char *name);
/* Whether the periods of the event called @name are nanoseconds. */
bool sl_counts_time(const char *name);

/* A sample stands for at least the event that caused it. */
static inline uint64_t sl_sample_weight(const struct sl_sample *sample)
{
	return SL_MAX(sample->period, 1);
}

/* A damaged capture's periods can add up to more than a number holds. A sum never shrinks. */
static inline uint64_t sl_weight_sum(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static inline void sl_cost_add(struct sl_cost *sum, struct sl_cost part)
{
	sum->weight = sl_weight_sum(sum->weight, part.weight);
	sum->samples += part.samples;
}

/* What tables show beside a share: how many samples it rests on, or how many instructions. */
static inline uint64_t sl_cost_count(struct sl_cost cost)
{
	return cost.samples ? cost.samples : cost.weight;
}

#endif
