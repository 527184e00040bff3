#include "capture/sample_merge.h"

/* Samples in ascending time, or else a whole batch that has not been split into such yet. */
struct sl_sample_sequence {
	struct sl_sample_rank first; /* For a batch, no sample of it ranks lower. */
	uint64_t second, end;	     /* The positions of the rest. */
	uint64_t latest;	     /* Of a batch that is in order; else SL_END_OF_TIME. */
};

static bool is_batch(const struct sl_sample_sequence *sequence)
{
	return sequence->second == sequence->first.position;
}

static bool is_before(struct sl_sample_rank a, struct sl_sample_rank b)
{
	return a.time != b.time ? a.time < b.time : a.position < b.position;
}

static int compare_sequences(const void *left, const void *right)
{
	const struct sl_sample_sequence *a = left, *b = right;

	return is_before(b->first, a->first) - is_before(a->first, b->first);
}

/* A sorted array is a heap. */
static void drop_later_half(struct sl_sample_merge *merge)
{
	sl_vec_sort(&merge->heap, compare_sequences);
	merge->heap.count /= 2;
	merge->until = merge->heap.items[merge->heap.count].first;
}

static bool push(struct sl_sample_merge *merge, struct sl_sample_sequence sequence)
{
	struct sl_sample_sequence *heap;
	size_t at;

	if (merge->heap.count == merge->max_sequences)
		drop_later_half(merge);
	if (!is_before(sequence.first, merge->until))
		return true;
	if (!sl_vec_push(&merge->heap, sequence))
		return false;
	heap = merge->heap.items;
	for (at = merge->heap.count - 1; at && is_before(sequence.first, heap[(at - 1) / 2].first);
	     at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = sequence;
	return true;
}

static void replace_top(struct sl_sample_merge *merge, struct sl_sample_sequence sequence)
{
	struct sl_sample_sequence *heap = merge->heap.items;
	size_t at = 0;

	for (size_t child = 1; child < merge->heap.count; at = child, child = 2 * at + 1) {
		child += child + 1 < merge->heap.count &&
			 is_before(heap[child + 1].first, heap[child].first);
		if (!is_before(heap[child].first, sequence.first))
			break;
		heap[at] = heap[child];
	}
	heap[at] = sequence;
}

static void remove_top(struct sl_sample_merge *merge)
{
	replace_top(merge, merge->heap.items[--merge->heap.count]);
}

/* Takes the first sample of @span. *@sequence becomes that sample and the rest of the span. */
static bool take_sample(const struct sl_capture *capture, struct sl_record_span *span,
			struct sl_sample_sequence *sequence)
{
	sequence->first.position = span->start;
	if (!capture->format->skip_sample(capture, span, &sequence->first.time))
		return false;
	sequence->second = span->start;
	sequence->end = span->end;
	sequence->latest = SL_END_OF_TIME;
	return true;
}

static bool split_batch(struct sl_sample_merge *merge, struct sl_record_span batch)
{
	struct sl_sample_sequence sequence, next;
	bool has_sequence = false;
	uint64_t latest = 0;

	while (take_sample(merge->capture, &batch, &next)) {
		if (has_sequence && next.first.time < latest) {
			sequence.end = next.first.position;
			if (!push(merge, sequence))
				return false;
			has_sequence = false;
		}
		if (!has_sequence && !is_before(next.first, merge->from)) {
			sequence = next;
			has_sequence = true;
		}
		latest = next.first.time;
	}
	return !has_sequence || push(merge, sequence);
}

/* Starts on the samples that were dropped from the heap, or that the capture has gained. */
static bool refill(struct sl_sample_merge *merge)
{
	merge->from = merge->until;
	merge->until = (struct sl_sample_rank){ merge->capture->complete_until, 0 };
	SL_VEC_EACH(batch, &merge->capture->sample_index.batches) {
		const struct sl_sample_sequence whole = { { batch->earliest, batch->span.start },
							  batch->span.start,
							  batch->span.end,
							  batch->out_of_order ? SL_END_OF_TIME
									      : batch->latest };

		if (batch->latest < merge->from.time)
			continue;
		if (is_before(whole.first, merge->from) ? !split_batch(merge, batch->span)
							: !push(merge, whole))
			return false;
	}
	return true;
}

/* Whether the top is a batch that is in order, and that no other sample comes into. */
static bool stands_alone(const struct sl_sample_merge *merge)
{
	const struct sl_sample_sequence *heap = merge->heap.items;
	bool alone = heap->latest < merge->until.time;

	for (size_t child = 1; child <= 2 && child < merge->heap.count; child++)
		alone &= heap->latest < heap[child].first.time;
	return alone;
}

/* Leaves the next sample, or a batch that stands alone, at the top of the heap; or else none. */
static bool bring_up_sample(struct sl_sample_merge *merge)
{
	for (;;) {
		struct sl_sample_sequence top;
		struct sl_record_span batch;

		if (!merge->heap.count) {
			if (merge->until.time >= merge->capture->complete_until)
				return true;
			if (!refill(merge))
				return false;
			continue;
		}
		top = merge->heap.items[0];
		if (!is_batch(&top) || stands_alone(merge))
			return true;
		batch = (struct sl_record_span){ top.second, top.end };
		if (top.latest != SL_END_OF_TIME && take_sample(merge->capture, &batch, &top)) {
			replace_top(merge, top);
			continue;
		}
		remove_top(merge);
		if (!split_batch(merge, batch))
			return false;
	}
}

enum sl_status sl_sample_merge_next(struct sl_sample_merge *merge, struct sl_record_span *next,
				    struct sl_error *err)
{
	struct sl_sample_sequence top;
	struct sl_record_span rest;

	*next = (struct sl_record_span){ 0 };
	if (!bring_up_sample(merge))
		return sl_fail_memory(err);
	if (!merge->heap.count)
		return SL_OK;
	top = merge->heap.items[0];
	if (is_batch(&top)) {
		*next = (struct sl_record_span){ top.second, top.end };
		remove_top(merge);
		return SL_OK;
	}
	*next = (struct sl_record_span){ top.first.position, top.second };
	rest = (struct sl_record_span){ top.second, top.end };
	if (take_sample(merge->capture, &rest, &top) && is_before(top.first, merge->until))
		replace_top(merge, top);
	else
		remove_top(merge);
	return SL_OK;
}

void sl_sample_merge_seek(struct sl_sample_merge *merge, uint64_t time)
{
	merge->heap.count = 0;
	merge->until = (struct sl_sample_rank){ time, 0 };
}

void sl_sample_merge_free(struct sl_sample_merge *merge)
{
	sl_vec_free(&merge->heap);
}
