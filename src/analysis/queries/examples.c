#include "analysis/queries/examples.h"

#include "base/tuning.h"

#define RING  SL_TUNED(16384, 16) /* The most calls inside an example. */
#define SLACK 4			  /* Until the end, this many times the budget is held. */

static uint32_t bin_of(uint64_t weight)
{
	const uint32_t shift = 61 - (uint32_t)__builtin_clzll(weight | 4);

	return (uint32_t)SL_MIN(4 * shift + (weight >> shift), SL_WEIGHT_BINS - 1);
}

/* The budget */

static size_t size_of(const struct sl_function_calls *calls)
{
	return calls ? calls->slowest.inside.count + calls->typical.inside.count : 0;
}

/* The functions that weigh least for the room that they take lose the insides of their examples. */
static void keep_within(struct sl_examples *examples, size_t budget)
{
	while (examples->held > budget) {
		examples->price += examples->price / 4 + 1;
		SL_VEC_EACH(each, &examples->by_function) {
			struct sl_function_calls *calls = *each;

			if (!size_of(calls) || calls->weight / size_of(calls) >= examples->price)
				continue;
			examples->held -= size_of(calls);
			sl_vec_free(&calls->slowest.inside);
			sl_vec_free(&calls->typical.inside);
		}
	}
}

/* Taking examples */

/* Goes back through the ring until the weight of @call's callees is found, or @most calls are. */
static bool gather(const struct sl_examples *examples, const struct sl_timeline_slice *call,
		   uint64_t most, sl_slice_list *inside)
{
	const struct sl_call_ring *ring = &examples->rings[call->thread % SL_CALL_RINGS];
	uint64_t missing = call->weight - call->self;

	for (uint64_t back = 1; missing && back <= SL_MIN(ring->ended, RING); back++) {
		const struct sl_timeline_slice *other = &ring->calls[(ring->ended - back) % RING];

		if (other->thread != call->thread)
			continue;
		if (other->depth <= call->depth || inside->count == most)
			break;
		if (!sl_vec_push(inside, *other))
			return false;
		missing -= SL_MIN(missing, other->self);
	}
	if (missing)
		sl_vec_free(inside);
	return true;
}

static bool take(struct sl_examples *examples, const struct sl_function_calls *calls,
		 struct sl_example *example, const struct sl_call *call)
{
	examples->held -= example->inside.count;
	example->call = sl_slice_of(call);
	example->inside.count = 0;
	if (!gather(examples, &example->call, calls->weight / SL_MAX(examples->price, 1),
		    &example->inside))
		return false;
	examples->held += example->inside.count;
	keep_within(examples, SLACK * examples->budget);
	return true;
}

static uint32_t distance(uint32_t a, uint32_t b)
{
	return a > b ? a - b : b - a;
}

/* Of two middle calls, this takes the one nearer to the typical call, which then need not change.
 */
static void find_median(struct sl_function_calls *calls)
{
	const uint32_t typical = bin_of(calls->typical.call.weight);
	uint32_t bin = calls->first_bin;

	for (uint64_t within = calls->bins[bin];
	     2 * within < calls->count + (bin < typical && bin < calls->last_bin);)
		within += calls->bins[++bin];
	calls->median = bin;
	calls->distance = calls->count > 1 ? distance(bin, typical) : SL_WEIGHT_BINS;
	calls->next_look = calls->count + calls->count / 16 + 1;
}

static struct sl_function_calls *add_function(struct sl_examples *examples, uint32_t function)
{
	struct sl_function_calls *calls;

	if (!sl_vec_extend(&examples->by_function, (size_t)function + 1))
		return NULL;
	calls = examples->by_function.items[function] = calloc(1, sizeof(*calls));
	if (calls)
		calls->first_bin = SL_WEIGHT_BINS;
	return calls;
}

static bool measure(struct sl_examples *examples, const struct sl_call *call)
{
	const uint32_t bin = bin_of(call->weight);
	struct sl_function_calls *calls = call->function < examples->by_function.count
						  ? examples->by_function.items[call->function]
						  : NULL;

	if (!calls)
		calls = add_function(examples, call->function);
	if (!calls)
		return false;
	calls->count++;
	calls->weight += call->weight;
	if (!calls->bins[bin]++) {
		calls->first_bin = SL_MIN(calls->first_bin, bin);
		calls->last_bin = SL_MAX(calls->last_bin, bin);
	}
	if (calls->count >= calls->next_look)
		find_median(calls);
	if (calls->distance && distance(bin, calls->median) < calls->distance) {
		calls->distance = distance(bin, calls->median);
		if (!take(examples, calls, &calls->typical, call))
			return false;
	}
	return (call->weight <= calls->slowest.call.weight && calls->count > 1) ||
	       take(examples, calls, &calls->slowest, call);
}

static bool on_call(struct sl_observer *observer, const struct sl_call *call)
{
	struct sl_examples *examples = SL_CONTAINER_OF(observer, struct sl_examples, observer);
	struct sl_call_ring *ring = &examples->rings[call->who.thread % SL_CALL_RINGS];

	if (!ring->calls)
		ring->calls = malloc(RING * sizeof(*ring->calls));
	if (!ring->calls || (call->whole && !measure(examples, call)))
		return false;
	ring->calls[ring->ended++ % RING] = sl_slice_of(call);
	return true;
}

void sl_examples_init(struct sl_examples *examples, size_t budget)
{
	*examples = (struct sl_examples){ .observer.call = on_call,
					  .budget = SL_MIN(budget, SIZE_MAX / SLACK) };
}

static bool append(sl_slice_list *calls, const struct sl_example *example)
{
	SL_VEC_EACH(call, &example->inside)
		if (!sl_vec_push(calls, *call))
			return false;
	return sl_vec_push(calls, example->call);
}

enum sl_status sl_examples_finish(struct sl_examples *examples, sl_slice_list *calls,
				  struct sl_error *err)
{
	keep_within(examples, examples->budget);
	SL_VEC_EACH(each, &examples->by_function)
		if (*each &&
		    !(append(calls, &(*each)->slowest) && append(calls, &(*each)->typical)))
			return sl_fail_memory(err);
	return SL_OK;
}

void sl_examples_free(struct sl_examples *examples)
{
	SL_VEC_EACH(each, &examples->by_function) {
		if (!*each)
			continue;
		sl_vec_free(&(*each)->slowest.inside);
		sl_vec_free(&(*each)->typical.inside);
		free(*each);
	}
	sl_vec_free(&examples->by_function);
	for (size_t i = 0; i < SL_CALL_RINGS; i++)
		free(examples->rings[i].calls);
}
