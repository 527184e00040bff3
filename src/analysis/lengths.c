#include "analysis/lengths.h"

#include "base/bits.h"

static bool measure(struct sl_observer *observer, const struct sl_call *call)
{
	struct sl_lengths *lengths = SL_CONTAINER_OF(observer, struct sl_lengths, observer);
	uint64_t length = lengths->by_time ? call->end - call->start : call->instructions;
	struct sl_map_entry *entry;

	if (!sl_is_sought(lengths->sought, call->function))
		return true;
	if (!call->whole) {
		lengths->partial++;
		return true;
	}
	entry = sl_map_insert(&lengths->by_length, length);
	if (entry && !entry->value &&
	    sl_vec_push(&lengths->distinct, (struct sl_length){ length, 0, *call }))
		entry->value = lengths->distinct.count;
	if (!entry || !entry->value)
		return false;
	lengths->distinct.items[entry->value - 1].calls++;
	lengths->calls++;
	return true;
}

void sl_lengths_init(struct sl_lengths *lengths, struct sl_sought *sought, bool by_time)
{
	*lengths = (struct sl_lengths){ .observer.call = measure,
					.sought = sought,
					.by_time = by_time };
}

static int shortest_first(const void *left, const void *right)
{
	const struct sl_length *a = left, *b = right;

	return SL_COMPARE(a->length, b->length);
}

void sl_lengths_finish(struct sl_lengths *lengths)
{
	sl_map_free(&lengths->by_length);
	sl_vec_sort(&lengths->distinct, shortest_first);
}

const struct sl_length *sl_lengths_rank(const struct sl_lengths *lengths, unsigned int permille)
{
	const struct sl_length *length = lengths->distinct.items;

	for (uint64_t within = length->calls; within * 1000 < lengths->calls * permille;)
		within += (++length)->calls;
	return length;
}

void sl_lengths_free(struct sl_lengths *lengths)
{
	sl_map_free(&lengths->by_length);
	sl_vec_free(&lengths->distinct);
}

static bool is_inside(const struct sl_call *call, const struct sl_call *outer)
{
	return call->runner.index == outer->runner.index && call->depth >= outer->depth &&
	       call->position - outer->position < outer->instructions;
}

static bool compare_call(struct sl_observer *observer, const struct sl_call *call)
{
	struct sl_contrast *contrast = SL_CONTAINER_OF(observer, struct sl_contrast, observer);

	for (int side = 0; side < SL_SIDES; side++) {
		struct sl_difference *difference;

		if (!is_inside(call, &contrast->calls[side]))
			continue;
		if (!sl_vec_extend(&contrast->differences, (size_t)call->function + 1))
			return false;
		difference = &contrast->differences.items[call->function];
		difference->function = call->function;
		difference->calls[side]++;
		difference->self[side] += call->self;
	}
	return true;
}

void sl_contrast_init(struct sl_contrast *contrast, const struct sl_call *typical,
		      const struct sl_call *slowest)
{
	*contrast = (struct sl_contrast){ .observer.call = compare_call,
					  .calls = { *typical, *slowest } };
}

static int64_t extra(const struct sl_difference *difference)
{
	return (int64_t)(difference->self[SL_SLOWEST] - difference->self[SL_TYPICAL]);
}

static int most_extra_first(const void *left, const void *right)
{
	const struct sl_difference *a = left, *b = right;

	return extra(a) != extra(b) ? SL_COMPARE(extra(b), extra(a))
				    : SL_COMPARE(a->function, b->function);
}

void sl_contrast_finish(struct sl_contrast *contrast)
{
	size_t kept = 0;

	SL_VEC_EACH(difference, &contrast->differences)
		if (extra(difference))
			contrast->differences.items[kept++] = *difference;
	contrast->differences.count = kept;
	sl_vec_sort(&contrast->differences, most_extra_first);
}

void sl_contrast_free(struct sl_contrast *contrast)
{
	sl_vec_free(&contrast->differences);
}
