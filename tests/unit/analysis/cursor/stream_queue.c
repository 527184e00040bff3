/* How timestamps date the ranges that wait in a stream's queue. */
#include "analysis/cursor/stream_queue.h"

#include "support/test.h"

static const struct sl_item origin;

/* Adds an item of its own. */
static void run(struct sl_stream_queue *queue, uint32_t instructions)
{
	queue->sealed = true;
	assert_true(sl_queue_add_ranges(queue, &origin,
					&(struct sl_range){ .instructions = instructions }, 1));
}

static void assert_next(struct sl_stream_queue *queues, size_t count, uint64_t time, uint64_t end)
{
	const struct sl_item *item = sl_queues_take(queues, count, UINT64_MAX);

	assert_non_null(item);
	assert_int_equal(item->time, time);
	assert_int_equal(item->end, end);
}

TEST(the_time_between_two_timestamps_is_shared_out_by_instructions)
{
	struct sl_stream_queue queue = { 0 };

	sl_queue_timestamp(&queue, 1000);
	run(&queue, 10);
	run(&queue, 30);
	assert_null(sl_queues_take(&queue, 1, UINT64_MAX));
	sl_queue_timestamp(&queue, 1400);
	assert_next(&queue, 1, 1000, 1100);
	assert_next(&queue, 1, 1100, 1400);
	sl_queue_free(&queue);
}

TEST(a_break_takes_the_time_that_the_measured_pace_leaves_over)
{
	struct sl_stream_queue queue = { 0 };

	sl_queue_timestamp(&queue, 1000);
	run(&queue, 1000);
	sl_queue_timestamp(&queue, 3000);
	run(&queue, 10);
	sl_queue_break(&queue);
	run(&queue, 20);
	sl_queue_timestamp(&queue, 9000);
	assert_next(&queue, 1, 1000, 3000);
	assert_next(&queue, 1, 3000, 3020);
	assert_next(&queue, 1, 8960, 9000);
	sl_queue_free(&queue);
}

TEST(queues_give_their_items_in_one_order_up_to_the_horizon)
{
	struct sl_stream_queue queues[2] = { 0 };

	sl_queue_timestamp(&queues[0], 100);
	run(&queues[0], 1);
	run(&queues[0], 1);
	sl_queue_timestamp(&queues[0], 300);
	sl_queue_timestamp(&queues[1], 150);
	run(&queues[1], 1);
	sl_queue_timestamp(&queues[1], 160);
	assert_null(sl_queues_take(queues, 2, 99));
	assert_next(queues, 2, 100, 200);
	sl_queue_compact(&queues[0]);
	assert_next(queues, 2, 150, 160);
	assert_next(queues, 2, 200, 300);
	sl_queue_free(&queues[0]);
	sl_queue_free(&queues[1]);
}

TEST(ranges_at_the_end_of_time_do_not_wrap_round_to_its_start)
{
	struct sl_stream_queue queue = { 0 };

	sl_queue_timestamp(&queue, 0);
	run(&queue, 1000);
	assert_true(sl_queue_add_event(&queue, &origin, (struct sl_trace_event){ 0 }));
	sl_queue_timestamp(&queue, UINT64_MAX);
	assert_next(&queue, 1, 0, UINT64_MAX);
	assert_next(&queue, 1, UINT64_MAX, UINT64_MAX);
	sl_queue_free(&queue);
}

TEST(an_estimate_is_squeezed_into_the_time_that_there_was)
{
	struct sl_stream_queue queue = { 0 };

	sl_queue_timestamp(&queue, 1000);
	run(&queue, 100);
	run(&queue, 300);
	sl_queue_estimate(&queue, 0, 1200);
	assert_next(&queue, 1, 1000, 1050);
	assert_next(&queue, 1, 1050, 1200);
	sl_queue_free(&queue);
}
