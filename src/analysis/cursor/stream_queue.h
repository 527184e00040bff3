/*
 * Each stream has a queue, which holds its ranges and events until a timestamp dates them, and then
 * until no other queue can have earlier ones.
 */
#ifndef SL_ANALYSIS_CURSOR_STREAM_QUEUE_H
#define SL_ANALYSIS_CURSOR_STREAM_QUEUE_H

#include "analysis/cursor/item.h"

struct sl_queued_item {
	struct sl_item item; /* Its .ranges and .strides are set only once it is taken. */
	size_t first_range, first_stride; /* In the queue's. */
};

/* All zeroes is an empty one. It is given either ranges or strides. */
struct sl_stream_queue {
	SL_VEC(struct sl_range) ranges;
	SL_VEC(struct sl_placed_stride) strides;
	/* Those that follow. They are left where they are, and .strides has room for them. */
	const struct sl_placed_stride *borrowed;
	size_t borrowed_count;
	size_t ranges_in_strides;
	struct sl_range first_taken; /* Of the strides that were taken last. */
	SL_VEC(struct sl_queued_item) items;
	/* If they are to be the weight, the owner keeps as many of these as there are ranges. */
	SL_VEC(uint64_t) cycles;
	size_t counted;	      /* The ranges before this one have had their cycles. */
	uint64_t cycles_owed; /* They were counted when no range was here to take them. */
	size_t taken, dated;  /* How many of the items have been taken, and have their times. */
	uint64_t clock;	      /* Where the dated items end. */
	double pace;  /* Nanoseconds for each instruction, as last measured in this fragment; or 0.
		       */
	bool running; /* The clock has been set, and there has been no break since. */
	bool sealed;  /* The next ranges start an item of their own. */
	size_t resumed; /* If not running: the first item after the last break. */
};

/* @origin gives the thread, CPU and stream. These three return false when memory runs out. */
bool sl_queue_add_ranges(struct sl_stream_queue *queue, const struct sl_item *origin,
			 const struct sl_range *ranges, size_t count);
bool sl_queue_add_strides(struct sl_stream_queue *queue, const struct sl_item *origin,
			  const struct sl_stride_batch *batch);
bool sl_queue_add_event(struct sl_stream_queue *queue, const struct sl_item *origin,
			struct sl_trace_event event);
/* The strides that are added are only borrowed. This copies those that still are. */
void sl_queue_keep_strides(struct sl_stream_queue *queue);
/* An unknown time passes here. */
void sl_queue_break(struct sl_stream_queue *queue);
/* Shares out a cycle count among the ranges since the last one. @threshold is 0 if unknown. */
void sl_queue_cycles(struct sl_stream_queue *queue, uint64_t cycles, uint32_t threshold);

/* It is now @time: shares out the time since the last timestamp. The clock never goes back. */
void sl_queue_timestamp(struct sl_stream_queue *queue, uint64_t time);
/* Dates what waits for a timestamp that is not coming, if it can between the two times. */
void sl_queue_estimate(struct sl_stream_queue *queue, uint64_t earliest, uint64_t latest);

static inline bool sl_queue_has_undated(const struct sl_stream_queue *queue)
{
	return queue->dated < queue->items.count;
}

/* In ranges and items. */
static inline size_t sl_queue_length(const struct sl_stream_queue *queue)
{
	return queue->ranges.count + queue->ranges_in_strides + queue->items.count;
}

/* Takes the earliest dated item of all, unless it starts after @horizon. NULL if there is none. */
struct sl_item *sl_queues_take(struct sl_stream_queue *queues, size_t count, uint64_t horizon);
/* Makes room by dropping the items that have been taken. */
void sl_queue_compact(struct sl_stream_queue *queue);
/* Leaves it empty. */
void sl_queue_free(struct sl_stream_queue *queue);

#endif
