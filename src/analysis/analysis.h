/*
 * How answers are made. An analysis reads each capture of an input once, through one cursor
 * (cursor/cursor.h), and shows every item to its consumers: a profile (profile/profile.h), a call
 * tree (stacks/stacks.h), or anything else. They share its tables, so they agree with each other.
 *
 *	struct sl_analysis analysis = { .input = input };
 *
 *	sl_profile_init(&profile, &analysis);
 *	sl_stacks_init(&stacks, &analysis, err);
 *	sl_analysis_read(&analysis, err);
 *
 * source/ sets a profile beside the code, and queries/ has the answers that watch stacks being
 * built.
 */
#ifndef SL_ANALYSIS_ANALYSIS_H
#define SL_ANALYSIS_ANALYSIS_H

#include "analysis/cursor/cursor.h"
#include "analysis/input/statement.h"
#include "analysis/input/weight.h"

/* Embed it in the answer. All but .take may be NULL. */
struct sl_consumer {
	unsigned int kinds;	 /* SL_ITEMS_* that it wants of the current capture. */
	bool needs_sample_order; /* Unless some consumer does, samples come as they are stored. */
	bool takes_strides;	 /* The path comes as those if all who want it do. */
	bool ignores_misses;	 /* If all do, SPE's records are not repeated for their misses. */
	/* Before each capture's items; it may change .kinds. */
	enum sl_status (*begin)(struct sl_consumer *consumer, const struct sl_capture *capture,
				struct sl_error *err);
	enum sl_status (*take)(struct sl_consumer *consumer, const struct sl_item *item,
			       struct sl_error *err);
	/* After them, unless there was a failure. */
	enum sl_status (*end)(struct sl_consumer *consumer, struct sl_error *err);
	/* After the last capture, when the account is complete. */
	enum sl_status (*finish)(struct sl_consumer *consumer, struct sl_error *err);
	struct sl_consumer *next;
};

typedef SL_VEC(struct sl_capture *) sl_capture_list;

/* For an answer that needs only the later part of what is selected. */
struct sl_late_start {
	/* All zeroes, or a checkpoint of @capture. */
	struct sl_checkpoint (*choose)(struct sl_late_start *late,
				       const struct sl_capture *capture);
};

/* Set .input, and what is wanted of the next five. Leave the rest zero. */
struct sl_analysis {
	const struct sl_input *input;
	struct sl_weighting weighting; /* Only its .wanted is to be set. */
	bool one_weight;	       /* Choose the weighting. Consumers that need it set this. */
	bool with_edges;	       /* In counts. */
	bool keeps_captures;	       /* They stay open, in .captures. */
	struct sl_late_start *late_start;

	struct sl_functions functions; /* Several captures or a profile set its .by_build. */
	struct sl_threads threads;
	struct sl_account account; /* Of the whole captures, whatever is selected. */
	sl_capture_list captures;

	struct sl_consumer *consumers;
	SL_VEC(bool) weighed_events;	 /* Of the current capture. */
	struct sl_checkpoint checkpoint; /* Where its path starts; all zeroes for the beginning. */
};

/* Consumers are called in the order in which they were added. */
void sl_analysis_add_consumer(struct sl_analysis *analysis, struct sl_consumer *consumer);
/* Reads every capture of the input. An empty result is for the consumers to judge. */
enum sl_status sl_analysis_read(struct sl_analysis *analysis, struct sl_error *err);
/* The same for the captures that @earlier has kept, as standard input can be read only once. */
enum sl_status sl_analysis_reread(struct sl_analysis *analysis, const struct sl_analysis *earlier,
				  struct sl_error *err);
/* Always fails: says why nothing of the one weight was counted. */
enum sl_status sl_analysis_explain_nothing(const struct sl_analysis *analysis,
					   struct sl_error *err);
/* To follow the name of the one weight: " (modelled for neoverse-n1)", or nothing. */
struct sl_statement sl_analysis_weight_note(const struct sl_analysis *analysis);
/* Free it even if reading fails, and before the input's images. */
void sl_analysis_free(struct sl_analysis *analysis);

/* Whether a sample is of the event that was chosen as the one weight. */
static inline bool sl_analysis_weighs(const struct sl_analysis *analysis,
				      const struct sl_sample *sample)
{
	return sample->event < analysis->weighed_events.count &&
	       analysis->weighed_events.items[sample->event];
}

#endif
