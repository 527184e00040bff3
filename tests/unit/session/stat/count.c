#include "session/stat/count.h"
#include "support/test.h"

#define TOTAL(...)                                           \
	total_of((const struct sl_reading[]){ __VA_ARGS__ }, \
		 SL_COUNT(((const struct sl_reading[]){ __VA_ARGS__ })))

static struct sl_count total_of(const struct sl_reading *readings, size_t count)
{
	struct sl_count_sum sum = { 0 };

	for (size_t i = 0; i < count; i++)
		sl_count_add(&sum, readings[i]);
	return sl_count_total(&sum);
}

TEST(whole_counts_add_up_to_the_last_bit)
{
	struct sl_count count = TOTAL({ SL_BIT64(63), 10, 10 }, { 1, 70, 70 }, { 0, 0, 0 });

	assert_int_equal(count.state, SL_COUNT_WHOLE);
	assert_int_equal(count.value, SL_BIT64(63) + 1);
}

TEST(each_counter_is_scaled_by_its_own_times)
{
	struct sl_count count = TOTAL({ 1000, 100, 100 }, { 10, 100, 25 });

	assert_int_equal(count.state, SL_COUNT_MULTIPLEXED);
	assert_int_equal(count.value, 1040);
	assert_int_equal(count.sum.count, 1010);
}

TEST(time_that_no_counter_saw_is_estimated_from_the_rest)
{
	assert_int_equal(TOTAL({ 300, 30, 30 }, { 0, 10, 0 }).value, 400);
}

TEST(what_never_ran_is_unknown_and_not_zero)
{
	assert_false(TOTAL({ 0, 100, 0 }).known);
	assert_false(TOTAL({ 0, 0, 0 }).known);
	assert_true(TOTAL({ 0, 100, 100 }).known);
}

TEST(the_spread_is_the_standard_error_of_the_mean)
{
	static const uint64_t values[] = { 90, 100, 110, 100 };
	struct sl_count_mean mean = { 0 };
	struct sl_count count;

	sl_count_sample(&mean, &(struct sl_count){ .state = SL_COUNT_MULTIPLEXED });
	for (size_t i = 0; i < SL_COUNT(values); i++)
		sl_count_sample(&mean,
				&(struct sl_count){ SL_COUNT_WHOLE, true, .value = values[i] });
	count = sl_count_average(&mean);
	assert_int_equal(count.value, 100);
	assert_int_equal(count.state, SL_COUNT_MULTIPLEXED);
	assert_float_equal(count.spread, 0.040825, 1e-6);
}
