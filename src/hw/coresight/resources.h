/*
 * A tracer's counters, sequencer and resource selectors. A selector is active while one of its
 * resources is: a counter at zero, a state of the sequencer, an address comparator. An event names
 * a selector or a pair of them. Events drive the counters and the sequencer in turn, and say when
 * to trace and when to send a timestamp.
 *
 * All this is defined cycle by cycle, but only the cycles in which a resource changes are worked
 * out. In between, the counters just run down.
 */
#ifndef SL_HW_CORESIGHT_RESOURCES_H
#define SL_HW_CORESIGHT_RESOURCES_H

#include "arch/etm4.h"

#define SL_RESOURCE_COUNTERS  2U
#define SL_RESOURCE_SELECTORS 8U

/* Sets of address comparators. */
struct sl_matches {
	unsigned int points, ranges;
};

struct sl_resources {
	/* In the registers' terms. The counters' values and the state change as cycles pass. */
	uint32_t selectors[SL_RESOURCE_SELECTORS];
	struct sl_trace_counter {
		uint32_t control, reload, value;
	} counters[SL_RESOURCE_COUNTERS];
	uint32_t transitions[SL_ETM4_TRANSITIONS], reset_event, state;
	uint32_t view_event, timestamp_event;

	/* sl_resources_start() sets the rest. */
	bool live;		   /* They decide something, so they must be told of every block. */
	struct sl_matches watched; /* The comparators that selectors name. */
	uint64_t
		timestamp_period; /* In cycles. UINT64_MAX if there is none, or if they are live. */

	struct sl_matches matches;
	unsigned int expired;  /* The counters that reloaded themselves in the last cycle. */
	unsigned int selected; /* The active selectors. */
	bool in_view;	       /* The view event is active. */
	unsigned int counting; /* The counters that run down in each of the quiet cycles. */
	uint64_t quiet;	       /* For so many cycles no resource changes. */
};

void sl_resources_start(struct sl_resources *resources);
/* Says which comparators match from now on. A single one does so for one cycle. */
void sl_resources_match(struct sl_resources *resources, struct sl_matches matches);
/* Returns whether the timestamp event was active in any of the cycles. */
bool sl_resources_pass(struct sl_resources *resources, uint64_t cycles);
/* For those that are not live: brings the counters up to date, after any number of cycles. */
void sl_resources_catch_up(struct sl_resources *resources, uint64_t cycles);

#endif
