#include "analysis/stacks/sampled_calls.h"

#define ASLEEP 8 /* An interval this many times the usual one is taken for a sleep. */

struct sl_sampled_stack {
	uint64_t time, end, weight;
	struct sl_thread_on_cpu who;
	uint32_t node;
};

struct reporter {
	const struct sl_sampled_calls *calls;
	const struct sl_call_node *nodes;
	struct sl_observer *observers;
	bool failed;
	uint64_t weight; /* Of the samples so far. */

	/* The calls that are open, by their depth in the tree. */
	struct {
		struct sl_call call;
		uint32_t node;
	} open[SL_CALLTREE_MAX_DEPTH + 1];
	uint32_t depth;
};

bool sl_sampled_calls_add(struct sl_sampled_calls *calls, const struct sl_item *item, uint32_t node)
{
	return sl_vec_push(&calls->samples, (struct sl_sampled_stack){ item->time, 0, item->weight,
								       item->who, node });
}

static int by_time(const void *left, const void *right)
{
	const struct sl_sampled_stack *a = left, *b = right;

	return a->time != b->time ? SL_COMPARE(a->time, b->time) : SL_COMPARE(a->node, b->node);
}

static int by_thread(const void *left, const void *right)
{
	const struct sl_sampled_stack *a = left, *b = right;

	return a->who.thread != b->who.thread ? SL_COMPARE(a->who.thread, b->who.thread)
					      : by_time(a, b);
}

static bool is_last_of_thread(const struct sl_sampled_calls *calls,
			      const struct sl_sampled_stack *sample)
{
	return sample == sl_vec_last(&calls->samples) || sample[1].who.thread != sample->who.thread;
}

/* The power of two below the commonest intervals between a thread's samples. */
static uint64_t usual_interval(const struct sl_sampled_calls *calls)
{
	size_t by_magnitude[65] = { 0 }, commonest = 64;

	SL_VEC_EACH(sample, &calls->samples)
		if (!is_last_of_thread(calls, sample) && sample[1].time != sample->time)
			by_magnitude[__builtin_clzll(sample[1].time - sample->time)]++;
	for (size_t zeroes = 4; zeroes < 64; zeroes++)
		if (by_magnitude[zeroes] > by_magnitude[commonest])
			commonest = zeroes;
	return commonest < 64 ? SL_BIT64(63 - commonest) : 1;
}

/* A sample lasts until the next, unless that is so far off that the thread must have slept. */
static void find_ends(struct sl_sampled_calls *calls)
{
	uint64_t usual = usual_interval(calls);

	SL_VEC_EACH(sample, &calls->samples)
		sample->end = is_last_of_thread(calls, sample) ||
					      sample[1].time - sample->time > ASLEEP * usual
				      ? sample->time + usual
				      : sample[1].time;
}

/* Ends the calls deeper than @depth with the sample before @next. */
static void close_calls(struct reporter *reporter, uint32_t depth,
			const struct sl_sampled_stack *next)
{
	for (; reporter->depth > SL_MAX(depth, 1); reporter->depth--) {
		struct sl_call *call = &reporter->open[reporter->depth].call;

		call->end = next[-1].end;
		call->weight = reporter->weight - call->position;
		SL_NOTIFY(reporter->failed, reporter->observers, call, call);
	}
}

static void step_to(struct reporter *reporter, const struct sl_sampled_stack *sample)
{
	const struct sl_call_node *nodes = reporter->nodes;
	uint32_t shared = sample->node;

	if (sample > reporter->calls->samples.items &&
	    (sample[-1].who.thread != sample->who.thread || sample[-1].end != sample->time))
		close_calls(reporter, 0, sample);
	while (nodes[shared].depth > 1 && (nodes[shared].depth > reporter->depth ||
					   reporter->open[nodes[shared].depth].node != shared))
		shared = nodes[shared].parent;
	close_calls(reporter, nodes[shared].depth, sample);
	for (uint32_t node = sample->node; node != shared; node = nodes[node].parent) {
		reporter->open[nodes[node].depth].node = node;
		reporter->open[nodes[node].depth].call =
			(struct sl_call){ .who = sample->who,
					  .function = nodes[node].function,
					  .depth = nodes[node].depth - 2,
					  .start = sample->time,
					  .position = reporter->weight,
					  .capture = reporter->calls->capture };
	}
	reporter->depth = nodes[sample->node].depth;
	reporter->weight = sl_weight_sum(reporter->weight, sample->weight);
}

bool sl_sampled_calls_report(struct sl_sampled_calls *calls, const struct sl_calltree *tree,
			     struct sl_observer *observers)
{
	struct reporter *reporter;
	bool failed;

	if (!calls->samples.count)
		return true;
	reporter = malloc(sizeof(*reporter));
	if (!reporter)
		return false;
	*reporter = (struct reporter){ calls, tree->nodes.items, observers, .failed = false };
	sl_vec_sort(&calls->samples, by_thread);
	find_ends(calls);
	SL_VEC_EACH(sample, &calls->samples)
		step_to(reporter, sample);
	close_calls(reporter, 0, calls->samples.items + calls->samples.count);
	failed = reporter->failed;
	free(reporter);
	sl_vec_sort(&calls->samples, by_time);
	SL_VEC_EACH(sample, &calls->samples)
		SL_NOTIFY(failed, observers, ran,
			  &(struct sl_item){ .kind = SL_ITEM_SAMPLE,
					     .time = sample->time,
					     .end = sample->end,
					     .who = sample->who });
	return !failed;
}

void sl_sampled_calls_free(struct sl_sampled_calls *calls)
{
	sl_vec_free(&calls->samples);
}
