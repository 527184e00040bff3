#include "base/buffer.h"
#include "base/map.h"
#include "base/vec.h"
#include "support/test.h"

TEST(a_map_agrees_with_an_array_through_inserts_and_removals)
{
	uint64_t expected[500] = { 0 }, seed = 1;
	struct sl_map map = { 0 };

	for (uint64_t step = 1; step < 50000; step++) {
		uint64_t key = test_random(&seed, 500);
		const struct sl_map_entry *entry = sl_map_find(&map, key);

		assert_int_equal(entry ? entry->value : 0, expected[key]);
		expected[key] = test_random(&seed, 2) ? step : 0;
		if (expected[key])
			sl_map_insert(&map, key)->value = step;
		else
			sl_map_remove(&map, key);
	}
	SL_MAP_EACH(entry, &map)
		assert_int_equal(entry->value, expected[entry->key]);
	sl_map_free(&map);
}

TEST(keys_that_hash_alike_stay_apart)
{
	/* The second word undoes the difference that the first one makes. */
	uint64_t undo = sl_hash(16 + 1) - sl_hash(16 + 2);
	struct sl_map map = { 0 };

	assert_int_equal(sl_hash_key(SL_KEY(1, 0)), sl_hash_key(SL_KEY(2, undo)));
	sl_map_insert_key(&map, SL_KEY(1, 0))->value = 1;
	assert_null(sl_map_find_key(&map, SL_KEY(2, undo)));
	sl_map_insert_key(&map, SL_KEY(2, undo))->value = 2;
	assert_int_equal(sl_map_find_key(&map, SL_KEY(1, 0))->value, 1);
	assert_int_equal(sl_map_find_key(&map, SL_KEY(2, undo))->value, 2);
	sl_map_free(&map);
}

TEST(a_map_keeps_its_own_keys_and_its_records_never_move)
{
	struct sl_map map = { 0 };
	char name[] = "first";
	const char *kept = sl_map_insert_key(&map, sl_text_key(name))->bytes;
	uint64_t *record = sl_map_record(&map, SL_KEY(7), 2 * sizeof(*record));

	name[0] = 'F';
	assert_int_equal(record[1], 0);
	for (uint64_t i = 0; i < 1000; i++)
		assert_non_null(sl_map_insert_key(&map, SL_KEY(i, i)));
	assert_ptr_equal(sl_map_record(&map, SL_KEY(7), 2 * sizeof(*record)), record);
	assert_ptr_equal(sl_map_find_key(&map, sl_text_key("first"))->bytes, kept);
	assert_null(sl_map_find_key(&map, sl_text_key(name)));
	sl_map_free(&map);
}

TEST(a_vector_keeps_its_order_and_extends_with_zeroes)
{
	SL_VEC(int) numbers = { 0 };
	int sum = 0;

	for (int i = 1; i <= 100; i++)
		assert_true(sl_vec_push(&numbers, i));
	sl_vec_remove(&numbers, 0);
	assert_true(sl_vec_extend(&numbers, 300));
	SL_VEC_EACH(number, &numbers)
		sum += *number;
	assert_int_equal(numbers.items[0], 2);
	assert_int_equal(sum, 5049);
	sl_vec_free(&numbers);
}

TEST(a_buffer_remembers_a_failed_allocation)
{
	struct sl_buffer buffer = { 0 };

	sl_buffer_printf(&buffer, "%d apples", 3);
	sl_buffer_add(&buffer, NULL, SIZE_MAX);
	sl_buffer_add(&buffer, "more", 4);
	assert_string_equal(sl_buffer_text(&buffer), "3 apples");
	assert_fails(sl_buffer_check(&buffer, &test_error), "out of memory");
	sl_buffer_free(&buffer);
}

static int compare_numbers(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right;
}

TEST(sorting_is_right_however_much_is_in_order_already)
{
	uint64_t seed = 1;

	for (size_t in_order = 0; in_order <= 40; in_order++) {
		int numbers[40], expected[40];

		for (size_t i = 0; i < 40; i++)
			numbers[i] = expected[i] =
				i < in_order ? (int)i + 5 : (int)test_random(&seed, 50);
		qsort(expected, 40, sizeof(int), compare_numbers);
		sl_sort(numbers, 40, sizeof(int), compare_numbers);
		assert_memory_equal(numbers, expected, sizeof(numbers));
	}
}
