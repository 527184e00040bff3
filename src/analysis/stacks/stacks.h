/*
 * Call stacks: exact ones from a trace, or else those of the samples. Several captures add up in
 * one call tree (calltree.h).
 *
 * A sample brings its stack with it. For a trace, the stack builder (builder.h) keeps a thread
 * stack (thread_stack.h) for each thread, and follows its calls and returns (following.h) by the
 * rules of arch/callstack.h. A call's instructions and time go to its node when the call ends.
 * Answers that need more than the tree, such as a timeline, watch as observers (observer.h).
 */
#ifndef SL_ANALYSIS_STACKS_STACKS_H
#define SL_ANALYSIS_STACKS_STACKS_H

#include "analysis/analysis.h"
#include "analysis/stacks/calltree.h"
#include "analysis/stacks/inlining.h"
#include "analysis/stacks/observer.h"
#include "analysis/stacks/sampled_calls.h"

struct sl_intervals;

struct sl_stacks {
	struct sl_consumer consumer;
	struct sl_analysis *analysis;
	/* Set it to pass over profiles, which have no stacks. An empty tree is then no failure. */
	bool optional;
	bool no_inline;	 /* Set it to leave out inlined functions, whatever the input says. */
	bool with_lines; /* Set it for nodes of source lines: see sl_inlining_init(). */
	struct sl_intervals *intervals; /* Set it to have them filled. */
	struct sl_observer *observers;

	struct sl_calltree tree;
	struct sl_inlining inlining;
	enum sl_clock clock; /* The least trustworthy of the captures'. */
	uint64_t duration;   /* From the first selected item to the last, summed over captures. */

	/* Of the current capture. */
	struct sl_stack_builder *builder; /* NULL unless its trace is used. */
	struct sl_sampled_calls sampled;
	bool keeps_samples;
	enum sl_clock current_clock;
	uint64_t start, end;
};

/*
 * Makes it a consumer of @analysis, whose reading then fails, with the reason, if nothing is
 * counted. Free @stacks even if this fails, and before the analysis.
 */
enum sl_status sl_stacks_init(struct sl_stacks *stacks, struct sl_analysis *analysis,
			      struct sl_error *err);
void sl_stacks_watch(struct sl_stacks *stacks, struct sl_observer *observer);
/* Accepts all zeroes. */
void sl_stacks_free(struct sl_stacks *stacks);

/* Whose samples the tree holds; NULL if it holds trace. */
static inline const char *sl_stacks_event(const struct sl_stacks *stacks)
{
	return stacks->analysis->weighting.event;
}

/* What the tree's weights count: "instructions", "cycles", or the event's name. */
static inline const char *sl_stacks_unit(const struct sl_stacks *stacks)
{
	return sl_weighting_unit(&stacks->analysis->weighting);
}

static inline bool sl_stacks_have_time(const struct sl_stacks *stacks)
{
	return stacks->clock != SL_CLOCK_NONE;
}

/* What that time is worth: "measured", "modelled for neoverse-n1". */
static inline struct sl_statement sl_stacks_clock(const struct sl_stacks *stacks)
{
	return sl_statement_of_model(&stacks->analysis->account, sl_clock_name(stacks->clock));
}

/* Appends a few words on what was counted, and what is missing from it. */
void sl_stacks_summarise(const struct sl_stacks *stacks, struct sl_buffer *text);

#endif
