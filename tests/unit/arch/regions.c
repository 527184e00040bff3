#include "arch/regions.h"

#include "support/test.h"

#define PAGES 64

static uint64_t page(uint64_t number)
{
	return (number + 1) * SL_PAGE_SIZE;
}

TEST(each_page_is_what_it_was_last_made)
{
	static const struct {
		enum sl_region_change change;
		enum sl_region_kind kind;
	} changes[] = { { SL_CHANGE_UNMAP, SL_REGION_NONE },
			{ SL_CHANGE_ANONYMOUS, SL_REGION_ANONYMOUS },
			{ SL_CHANGE_SHARE_ANONYMOUS, SL_REGION_SHARED } };
	enum sl_region_kind kinds[PAGES] = { 0 };
	struct sl_regions regions = { 0 };
	uint64_t seed = 1;

	for (int step = 0; step < 2000; step++) {
		seed = seed * 6364136223846793005 + 1442695040888963407;
		const uint64_t first = (seed >> 20) % 48, count = (seed >> 30) % 16,
			       row = (seed >> 40) % 3;
		const struct sl_region_range range = { page(first), count * SL_PAGE_SIZE, 0 };

		assert_true(sl_regions_change(&regions, changes[row].change, &range, 1));
		for (uint64_t i = 0; i < PAGES; i++) {
			const struct sl_region *region = sl_regions_find(&regions, page(i));

			if (i - first < count)
				kinds[i] = changes[row].kind;
			assert_int_equal(region ? region->kind : SL_REGION_NONE, kinds[i]);
		}
	}
	sl_vec_free(&regions.list);
}

TEST(shared_memory_keeps_its_identity_when_it_is_moved_advised_or_inherited)
{
	struct sl_regions regions = { 0 }, child = { 0 };

	assert_true(sl_regions_change(&regions, SL_CHANGE_SHARE,
				      &(struct sl_region_range){ page(0), 8192, 0x7000000 }, 1));
	assert_true(sl_regions_change(&regions, SL_CHANGE_MOVE,
				      &(struct sl_region_range){ page(8), 8192, page(1) }, 1));
	assert_true(sl_regions_change(&regions, SL_CHANGE_ADVISE_HUGE,
				      &(struct sl_region_range){ page(8), 8192, 0 }, 1));
	assert_true(sl_regions_copy(&child, &regions));
	assert_int_equal(sl_regions_find(&child, page(9))->offset + page(9), 0x7002000);
	assert_true(sl_regions_change(&child, SL_CHANGE_DETACH,
				      &(struct sl_region_range){ page(8), 0, 0 }, 2));
	assert_null(sl_regions_find(&child, page(9)));
	sl_vec_free(&regions.list);
	sl_vec_free(&child.list);
}
