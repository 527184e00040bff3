/* Timestamps that damage has put centuries apart. */
#include "analysis/lanes.h"
#include "analysis/strand.h"
#include "support/test.h"

TEST(a_stretch_at_the_end_of_time_does_not_wrap_round_to_its_start)
{
	const struct sl_range range = { .instructions = 1000 };
	const struct sl_runner runner = { 0 };
	struct sl_lane lane = { 0 };

	sl_lane_stamp(&lane, 0);
	assert_true(sl_lane_add_ranges(&lane, &runner, &range, 1));
	assert_true(sl_lane_add_event(&lane, &runner, (struct sl_trace_event){ 0 }));
	sl_lane_stamp(&lane, UINT64_MAX);
	assert_int_equal(lane.items.items[0].stretch.end, UINT64_MAX);
	assert_int_equal(lane.items.items[1].stretch.start, UINT64_MAX);
	sl_lane_free(&lane);
}

TEST(a_threads_time_stops_where_an_integer_does)
{
	static struct sl_follower follower = { .origin = 5 };
	static struct sl_strand strand = { .follower = &follower, .time = 1e19 };

	assert_int_equal(sl_strand_time(&strand), 5 + (uint64_t)INT64_MAX);
}
