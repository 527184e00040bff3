/*
 * What answers add up. A range of trace weighs as much as it has instructions, or if that is wanted
 * as many cycles as the trace counts for it. A sample weighs as much as its period: the number of
 * events that it stands for. Every share is a share of weight.
 */
#ifndef SL_ANALYSIS_INPUT_WEIGHT_H
#define SL_ANALYSIS_INPUT_WEIGHT_H

#include "base/bits.h"
#include "capture/capture.h"

#define SL_CYCLES "cycles"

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
	char *event;	    /* The name of the chosen event; NULL for the trace. */
	bool modelled;	    /* Some of that event's counts are made up by a virtual board. */
	bool by_trace;	    /* The trace has been chosen: its instructions, */
	bool by_cycles;	    /* or else its cycles. */
	bool shows_others;  /* Set it if the answer has the other events too, so none is warned of.
			     */
};

/* Chooses at the first capture that has anything, and fails if a later one does not fit. */
enum sl_status sl_weighting_choose(struct sl_weighting *weighting, const struct sl_capture *capture,
				   const struct sl_log *log, struct sl_error *err);
/* Whether the samples of @event count. */
bool sl_weighting_takes(const struct sl_weighting *weighting, const struct sl_capture_event *event);
/* Whether the cycles that are wanted are those in the trace of @capture, which has no such samples.
 */
bool sl_weighting_wants_cycles(const struct sl_weighting *weighting,
			       const struct sl_capture *capture);
/* The event's name, or "cycles"; NULL for instructions. */
const char *sl_weighting_name(const struct sl_weighting *weighting);
/* The same, or "instructions". */
const char *sl_weighting_unit(const struct sl_weighting *weighting);
/* What sl_cost_count() counts: "Samples", "Instructions" or "Cycles", or the same in lower case. */
const char *sl_weighting_counted(const struct sl_weighting *weighting, bool capital);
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

/* The part of the latency before SPE saw it issued. Other PMUs have other uses for that field. */
static inline uint64_t sl_issue_latency(const struct sl_sample *sample)
{
	return sample->spe_events ? SL_MIN((uint64_t)sample->latency2, sample->latency) : 0;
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

/*
 * The part of @weight that falls to @count of a range's @all instructions, from the one at @first
 * on. The parts of a range add up to the whole.
 */
static inline uint64_t sl_weight_part(uint64_t weight, uint32_t first, uint32_t count, uint32_t all)
{
	const uint64_t rest = weight % all;

	return weight / all * count + rest * (first + count) / all - rest * first / all;
}

/* What tables show beside a share: how many samples it rests on, or how many instructions. */
static inline uint64_t sl_cost_count(struct sl_cost cost)
{
	return cost.samples ? cost.samples : cost.weight;
}

#endif
