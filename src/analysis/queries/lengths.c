#include "analysis/queries/lengths.h"

#include "base/bits.h"

static bool measure(struct sl_observer *observer, const struct sl_call *call)
{
	struct sl_lengths *lengths = SL_CONTAINER_OF(observer, struct sl_lengths, observer);
	uint64_t length = lengths->by_time ? call->end - call->start : call->weight;
	struct sl_map_entry *entry;

	if (!sl_function_matches(lengths->match, call->function))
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

void sl_lengths_init(struct sl_lengths *lengths, struct sl_function_match *match, bool by_time)
{
	*lengths =
		(struct sl_lengths){ .observer.call = measure, .match = match, .by_time = by_time };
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
