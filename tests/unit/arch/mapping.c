#include "arch/mapping.h"

#include "support/test.h"

static void assert_mappings(const sl_task_mappings *mappings,
			    const struct sl_task_mapping *expected, size_t count)
{
	assert_int_equal(mappings->count, count);
	assert_memory_equal(mappings->items, expected, count * sizeof(*expected));
}

TEST(a_mapping_replaces_what_it_covers_and_the_rest_keeps_its_offsets)
{
	static const struct sl_mapped_file file = { .path = "a" };
	const struct sl_task_mapping split[] = { { 10, 20, 100, &file },
						 { 20, 30, 0, NULL },
						 { 30, 50, 120, &file } };
	const struct sl_task_mapping trimmed[] = { { 10, 15, 100, &file }, { 35, 50, 125, &file } };
	sl_task_mappings mappings = { 0 };

	assert_true(
		sl_task_mappings_map(&mappings, (struct sl_task_mapping){ 10, 50, 100, &file }));
	assert_true(sl_task_mappings_map(&mappings, split[1]));
	assert_mappings(&mappings, split, SL_COUNT(split));
	assert_true(sl_task_mappings_unmap(&mappings, 15, 35));
	assert_mappings(&mappings, trimmed, SL_COUNT(trimmed));
	assert_null(sl_task_mappings_find(&mappings, 15));
	assert_ptr_equal(sl_task_mappings_find(&mappings, 35), &mappings.items[1]);
	sl_vec_free(&mappings);
}
