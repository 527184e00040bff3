#include "analysis/queries/examples.h"

#include "support/test.h"

enum {
	OUTER = 3,
	INNER
};

static void end_call(struct sl_examples *examples, uint32_t thread, uint32_t function,
		     uint64_t weight)
{
	const struct sl_call call = { .who.thread = thread,
				      .function = function,
				      .depth = function == INNER,
				      .weight = weight,
				      .self = function == INNER ? weight : 1,
				      .whole = true };

	assert_true(examples->observer.call(&examples->observer, &call));
}

/* Each of its @callees weighs 10. */
static void call_outer(struct sl_examples *examples, uint64_t callees, size_t of_another_thread)
{
	for (uint64_t i = 0; i < callees; i++)
		end_call(examples, 0, INNER, 10);
	while (of_another_thread--)
		end_call(examples, 1, INNER, 10);
	end_call(examples, 0, OUTER, 10 * callees + 1);
}

TEST(the_slowest_and_a_typical_call_are_kept_whole_whatever_other_threads_do)
{
	struct sl_examples examples;
	const struct sl_function_calls *calls;

	sl_examples_init(&examples, 1000);
	call_outer(&examples, 1, 0);
	call_outer(&examples, 300, 20000);
	for (uint64_t i = 0; i < 99; i++)
		call_outer(&examples, i % 3 ? 20 : i % 2 * 100, 0);
	calls = examples.by_function.items[OUTER];
	assert_int_equal(calls->count, 101);
	assert_int_equal(calls->slowest.inside.count, 300);
	assert_int_equal(calls->typical.call.weight, 201);
	assert_int_equal(calls->typical.inside.count, 20);
	sl_examples_free(&examples);
}

TEST(an_example_that_does_not_fit_loses_all_of_its_inside)
{
	struct sl_examples examples;
	sl_slice_list kept = { 0 };

	sl_examples_init(&examples, 100);
	call_outer(&examples, 150, 0);
	assert_ok(sl_examples_finish(&examples, &kept, &test_error));
	assert_int_equal(kept.count, 4); /* Two examples of each function. */
	sl_vec_free(&kept);
	sl_examples_free(&examples);
}
