/* The stacks of samples. For a timeline, neighbouring samples that share frames are one call. */
#include "analysis/samples.h"
#include "analysis/stacks.h"

struct moment {
	uint64_t time, end;
	uint32_t node, runner;
	int32_t cpu;
};

struct sampler {
	struct sl_stacks *stacks;
	SL_VEC(bool) wanted; /* By event. */
	uint64_t start, end;
	SL_VEC(struct moment) moments; /* Only if an observer wants calls. */
	bool keeps_moments, failed;

	/* The calls that are open, by their depth in the tree. */
	struct sl_call calls[SL_CALLTREE_MAX_DEPTH + 1];
	uint32_t nodes[SL_CALLTREE_MAX_DEPTH + 1];
	uint32_t depth;
};

static enum sl_status add_sample(void *user, const struct sl_placed_sample *placed,
				 struct sl_error *err)
{
	struct sampler *sampler = user;
	struct sl_calltree *tree = &sampler->stacks->tree;
	const struct sl_sample *sample = placed->sample;
	struct sl_runner runner;
	uint32_t node;

	if (!sampler->wanted.items[sample->event])
		return SL_OK;
	node = sl_calltree_thread(tree, placed->thread);
	for (uint32_t i = placed->depth; i-- > 0;)
		node = sl_calltree_child(tree, node, placed->places[i].function);
	tree->nodes.items[node].self.count++;
	tree->nodes.items[node].self.cost += (double)sample->period;
	sampler->start = SL_MIN(sampler->start, sample->time);
	sampler->end = SL_MAX(sampler->end, sample->time);
	SL_NOTIFY(sampler->failed, sampler->stacks->observers, sample, placed->places->image,
		  placed->places->offset);
	if (sampler->keeps_moments &&
	    (!sl_stacks_runner(sampler->stacks, placed->thread, sample->cpu, &runner) ||
	     !sl_vec_push(&sampler->moments,
			  (struct moment){ sample->time, 0, node, runner.index, sample->cpu })))
		return sl_fail_memory(err);
	return SL_OK;
}

static int by_time(const void *left, const void *right)
{
	const struct moment *a = left, *b = right;

	return a->time != b->time ? SL_COMPARE(a->time, b->time) : SL_COMPARE(a->node, b->node);
}

static int by_runner(const void *left, const void *right)
{
	const struct moment *a = left, *b = right;

	return a->runner != b->runner ? SL_COMPARE(a->runner, b->runner) : by_time(a, b);
}

/* The time from a sample to its thread's next, or 0 if there is none. */
static uint64_t interval_after(const struct sampler *sampler, const struct moment *moment)
{
	return moment < sl_vec_last(&sampler->moments) && moment[1].runner == moment->runner
		       ? moment[1].time - moment->time
		       : 0;
}

/* A sample lasts until the next, unless that is so far off that the thread must have slept. */
static void find_ends(struct sampler *sampler)
{
	size_t by_magnitude[65] = { 0 }, commonest = 64;
	uint64_t usual;

	SL_VEC_EACH(moment, &sampler->moments)
		if (interval_after(sampler, moment))
			by_magnitude[__builtin_clzll(interval_after(sampler, moment))]++;
	for (size_t zeroes = 4; zeroes < 64; zeroes++)
		if (by_magnitude[zeroes] > by_magnitude[commonest])
			commonest = zeroes;
	usual = commonest < 64 ? SL_BIT64(63 - commonest) : 1;
	SL_VEC_EACH(moment, &sampler->moments) {
		uint64_t interval = interval_after(sampler, moment);
		bool last = moment == sl_vec_last(&sampler->moments) ||
			    moment[1].runner != moment->runner;

		moment->end = moment->time + (last || interval > 8 * usual ? usual : interval);
	}
}

static struct sl_runner runner_of(const struct sampler *sampler, const struct moment *moment)
{
	struct sl_runner runner = sampler->stacks->runners.items[moment->runner];

	runner.cpu = moment->cpu;
	return runner;
}

/* Ends the calls deeper than @depth with the sample before @next. */
static void close_calls(struct sampler *sampler, uint32_t depth, const struct moment *next)
{
	for (; sampler->depth > SL_MAX(depth, 1); sampler->depth--) {
		struct sl_call *call = &sampler->calls[sampler->depth];

		call->end = next[-1].end;
		call->instructions = (uint64_t)(next - sampler->moments.items) - call->position;
		SL_NOTIFY(sampler->failed, sampler->stacks->observers, call, call);
	}
}

static void step_to(struct sampler *sampler, const struct moment *moment)
{
	const struct sl_call_node *nodes = sampler->stacks->tree.nodes.items;
	uint32_t shared = moment->node;

	if (moment > sampler->moments.items &&
	    (moment[-1].runner != moment->runner || moment[-1].end != moment->time))
		close_calls(sampler, 0, moment);
	while (nodes[shared].depth > 1 && (nodes[shared].depth > sampler->depth ||
					   sampler->nodes[nodes[shared].depth] != shared))
		shared = nodes[shared].parent;
	close_calls(sampler, nodes[shared].depth, moment);
	for (uint32_t node = moment->node; node != shared; node = nodes[node].parent) {
		sampler->nodes[nodes[node].depth] = node;
		sampler->calls[nodes[node].depth] =
			(struct sl_call){ .runner = runner_of(sampler, moment),
					  .function = nodes[node].function,
					  .depth = nodes[node].depth - 2,
					  .start = moment->time,
					  .position = (uint64_t)(moment - sampler->moments.items) };
	}
	sampler->depth = nodes[moment->node].depth;
}

static void report_moments(struct sampler *sampler)
{
	sl_vec_sort(&sampler->moments, by_runner);
	find_ends(sampler);
	SL_VEC_EACH(moment, &sampler->moments)
		step_to(sampler, moment);
	close_calls(sampler, 0, sampler->moments.items + sampler->moments.count);
	sl_vec_sort(&sampler->moments, by_time);
	SL_VEC_EACH(moment, &sampler->moments) {
		struct sl_stretch stretch = { .runner = runner_of(sampler, moment),
					      .start = moment->time,
					      .end = moment->end };

		SL_NOTIFY(sampler->failed, sampler->stacks->observers, stretch, &stretch);
	}
}

enum sl_status sl_stacks_add_samples(struct sl_stacks *stacks, struct sl_capture *capture,
				     const struct sl_input *input, struct sl_error *err)
{
	struct sampler *sampler = calloc(1, sizeof(*sampler));
	enum sl_status status;

	if (!sampler || !sl_vec_extend(&sampler->wanted, capture->events.count)) {
		free(sampler);
		return sl_fail_memory(err);
	}
	for (size_t i = 0; i < capture->events.count; i++)
		sampler->wanted.items[i] = !strcmp(capture->events.items[i].name, stacks->event);
	sampler->stacks = stacks;
	sampler->start = UINT64_MAX;
	sampler->keeps_moments = capture->timed && sl_observers_want_calls(stacks->observers);
	status =
		sl_place_samples(capture, input, &stacks->tree.functions, add_sample, sampler, err);
	if (status == SL_OK && sampler->moments.count)
		report_moments(sampler);
	if (sampler->failed)
		status = sl_fail_memory(err);
	sl_stacks_add_time(stacks, capture->origin.board ? SL_CLOCK_MODELLED : SL_CLOCK_MEASURED,
			   sampler->start, sampler->end);
	sl_vec_free(&sampler->wanted);
	sl_vec_free(&sampler->moments);
	free(sampler);
	return status;
}
