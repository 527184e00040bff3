#include "analysis/cursor/stream_queue.h"

#define ASSUMED_PACE	   1.0
#define LEAST_MEASURED_RUN 1000 /* Instructions. Fewer say little about the pace. */

static size_t count_strides(const struct sl_stream_queue *queue)
{
	return queue->strides.count + queue->borrowed_count;
}

static void keep_first(struct sl_stream_queue *queue, size_t count)
{
	if (!count)
		return;
	memcpy(queue->strides.items + queue->strides.count, queue->borrowed,
	       count * sizeof(*queue->borrowed));
	queue->strides.count += count;
	queue->borrowed += count;
	queue->borrowed_count -= count;
}

void sl_queue_keep_strides(struct sl_stream_queue *queue)
{
	keep_first(queue, queue->borrowed_count);
}

static struct sl_item *add_item(struct sl_stream_queue *queue, const struct sl_item *origin,
				enum sl_item_kind kind)
{
	if (!sl_vec_push(&queue->items, (struct sl_queued_item){ *origin, queue->ranges.count,
								 count_strides(queue) }))
		return NULL;
	sl_vec_last(&queue->items)->item.kind = kind;
	queue->sealed = kind != SL_ITEM_RANGES;
	return &sl_vec_last(&queue->items)->item;
}

/* The item to which more of the path belongs. */
static struct sl_item *open_item(struct sl_stream_queue *queue, const struct sl_item *origin)
{
	return sl_queue_has_undated(queue) && !queue->sealed
		       ? &sl_vec_last(&queue->items)->item
		       : add_item(queue, origin, SL_ITEM_RANGES);
}

bool sl_queue_add_ranges(struct sl_stream_queue *queue, const struct sl_item *origin,
			 const struct sl_range *ranges, size_t count)
{
	uint64_t instructions = 0;
	struct sl_item *item;

	if (!sl_vec_reserve(&queue->ranges, queue->ranges.count + count))
		return false;
	item = open_item(queue, origin);
	if (!item)
		return false;
	for (size_t i = 0; i < count; i++)
		instructions += ranges[i].instructions;
	memcpy(queue->ranges.items + queue->ranges.count, ranges, count * sizeof(*ranges));
	queue->ranges.count += count;
	item->range_count += count;
	item->weight += instructions;
	return true;
}

bool sl_queue_add_strides(struct sl_stream_queue *queue, const struct sl_item *origin,
			  const struct sl_stride_batch *batch)
{
	struct sl_item *item;

	if (!sl_vec_reserve(&queue->strides, count_strides(queue) + batch->count))
		return false;
	item = open_item(queue, origin);
	if (!item)
		return false;
	if (!queue->borrowed_count || batch->strides != queue->borrowed + queue->borrowed_count) {
		sl_queue_keep_strides(queue);
		queue->borrowed = batch->strides;
	}
	queue->borrowed_count += batch->count;
	queue->ranges_in_strides += batch->ranges;
	item->stride_count += batch->count;
	item->range_count += batch->ranges;
	item->weight += batch->instructions;
	return true;
}

bool sl_queue_add_event(struct sl_stream_queue *queue, const struct sl_item *origin,
			struct sl_trace_event event)
{
	struct sl_item *item = add_item(queue, origin, SL_ITEM_TRACE_EVENT);

	event.context = NULL;
	if (item)
		item->event = event;
	return item;
}

void sl_queue_break(struct sl_stream_queue *queue)
{
	queue->sealed = true;
	queue->running = false;
	queue->resumed = queue->items.count;
}

/*
 * A tracer gives a count at the first waypoint that reaches its threshold, so all ranges but the
 * last took less than that together. Nothing more is known, so the rest goes by instructions.
 * Ranges do not wait for their count: those that have left the queue got none.
 */
void sl_queue_cycles(struct sl_stream_queue *queue, uint64_t cycles, uint32_t threshold)
{
	const size_t last = queue->ranges.count - 1;
	uint64_t instructions = 0, done = 0, given = 0, early;

	queue->cycles_owed += cycles;
	if (!queue->ranges.count)
		return;
	for (size_t i = queue->counted; i < last; i++)
		instructions += queue->ranges.items[i].instructions;
	early = cycles * instructions /
		SL_MAX(instructions + queue->ranges.items[last].instructions, 1);
	if (threshold)
		early = SL_MIN(early, threshold - 1);
	for (size_t i = queue->counted; i < last && early; i++) {
		done += queue->ranges.items[i].instructions;
		queue->cycles.items[i] = early * done / instructions - given;
		given += queue->cycles.items[i];
	}
	queue->cycles.items[last] += queue->cycles_owed - given;
	queue->cycles_owed = 0;
	queue->counted = queue->ranges.count;
}

static uint64_t waiting_instructions(const struct sl_stream_queue *queue)
{
	uint64_t sum = 0;

	for (size_t i = queue->dated; i < queue->items.count; i++)
		sum += queue->items.items[i].item.weight;
	return sum;
}

static double likely_pace(const struct sl_stream_queue *queue)
{
	return queue->pace > 0 ? queue->pace : ASSUMED_PACE;
}

static uint64_t at_most(double time, uint64_t limit)
{
	return time < (double)limit ? (uint64_t)time : limit;
}

/* Dates the waiting items so that they end at @end, and take @busy in all. The rest is a break. */
static void share_out(struct sl_stream_queue *queue, uint64_t end, uint64_t busy,
		      uint64_t instructions)
{
	uint64_t start = queue->clock, done = 0;
	double pace = (double)busy / (double)SL_MAX(instructions, 1);

	for (; queue->dated < queue->items.count; queue->dated++) {
		struct sl_item *item = &queue->items.items[queue->dated].item;

		if (queue->dated >= queue->resumed)
			start = end - busy;
		item->time = start + at_most((double)done * pace, busy);
		done += item->weight;
		item->end =
			start + (done < instructions ? at_most((double)done * pace, busy) : busy);
	}
	queue->clock = end;
}

void sl_queue_timestamp(struct sl_stream_queue *queue, uint64_t time)
{
	uint64_t instructions = waiting_instructions(queue);
	uint64_t end = SL_MAX(time, queue->clock), busy = end - queue->clock;

	if (!queue->running)
		busy = at_most((double)instructions * likely_pace(queue), busy);
	else if (instructions >= LEAST_MEASURED_RUN)
		queue->pace = (double)busy / (double)instructions;
	share_out(queue, end, busy, instructions);
	queue->running = true;
}

void sl_queue_estimate(struct sl_stream_queue *queue, uint64_t earliest, uint64_t latest)
{
	uint64_t instructions = waiting_instructions(queue);
	uint64_t busy = (uint64_t)SL_MIN((double)instructions * likely_pace(queue), UINT32_MAX);

	if (!sl_queue_has_undated(queue))
		return;
	queue->clock = SL_MAX(queue->clock, earliest);
	busy = SL_MIN(busy, latest - SL_MIN(latest, queue->clock));
	share_out(queue, queue->clock + busy, busy, instructions);
}

static void weigh_in_cycles(struct sl_item *item, const uint64_t *cycles)
{
	item->cycles = cycles;
	item->weight = 0;
	for (size_t i = 0; i < item->range_count; i++)
		item->weight += cycles[i];
}

static struct sl_item *take_strides(struct sl_stream_queue *queue, struct sl_queued_item *next)
{
	struct sl_item *item = &next->item;
	const size_t kept = queue->strides.count, end = next->first_stride + item->stride_count;

	if (next->first_stride >= kept) {
		item->strides = queue->borrowed + (next->first_stride - kept);
	} else {
		keep_first(queue, end - SL_MIN(end, kept));
		item->strides = queue->strides.items + next->first_stride;
	}
	queue->first_taken = sl_stride_range(item->strides->stride, item->strides->region, 0);
	queue->ranges_in_strides -= item->range_count;
	item->ranges = &queue->first_taken;
	item->range_count = 1;
	return item;
}

struct sl_item *sl_queues_take(struct sl_stream_queue *queues, size_t count, uint64_t horizon)
{
	struct sl_stream_queue *first = NULL;
	struct sl_queued_item *next;

	for (size_t i = 0; i < count; i++) {
		struct sl_stream_queue *queue = &queues[i];
		uint64_t due;

		if (queue->taken == queue->dated)
			continue;
		due = sl_item_due(&queue->items.items[queue->taken].item);
		if (first ? due < horizon : due <= horizon) {
			first = queue;
			horizon = due;
		}
	}
	if (!first)
		return NULL;
	next = &first->items.items[first->taken++];
	if (next->item.kind != SL_ITEM_RANGES)
		return &next->item;
	if (next->item.stride_count)
		return take_strides(first, next);
	next->item.ranges = first->ranges.items + next->first_range;
	if (first->cycles.count)
		weigh_in_cycles(&next->item, first->cycles.items + next->first_range);
	return &next->item;
}

#define DROP_FIRST(vec, number)                                                       \
	((number) ? (void)memmove((vec)->items, (vec)->items + (number),              \
				  ((vec)->count -= (number)) * sizeof(*(vec)->items)) \
		  : (void)0)

static void drop_strides(struct sl_stream_queue *queue, size_t count)
{
	const size_t kept = SL_MIN(count, queue->strides.count);

	DROP_FIRST(&queue->strides, kept);
	if (count == kept)
		return;
	queue->borrowed += count - kept;
	queue->borrowed_count -= count - kept;
}

void sl_queue_compact(struct sl_stream_queue *queue)
{
	const size_t items = queue->taken;
	const bool is_all = items == queue->items.count;
	const size_t ranges = is_all ? queue->ranges.count : queue->items.items[items].first_range;
	const size_t strides =
		is_all ? count_strides(queue) : queue->items.items[items].first_stride;

	if (!items)
		return;
	DROP_FIRST(&queue->items, items);
	DROP_FIRST(&queue->ranges, ranges);
	drop_strides(queue, strides);
	if (queue->cycles.count) {
		DROP_FIRST(&queue->cycles, ranges);
		queue->counted -= SL_MIN(queue->counted, ranges);
	}
	SL_VEC_EACH(item, &queue->items) {
		item->first_range -= ranges;
		item->first_stride -= strides;
	}
	queue->resumed -= SL_MIN(queue->resumed, items);
	queue->dated -= items;
	queue->taken = 0;
}

void sl_queue_free(struct sl_stream_queue *queue)
{
	sl_vec_free(&queue->ranges);
	sl_vec_free(&queue->strides);
	sl_vec_free(&queue->items);
	sl_vec_free(&queue->cycles);
	*queue = (struct sl_stream_queue){ 0 };
}
