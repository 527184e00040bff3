#include "image/address_space.h"

#include "base/bits.h"
#include "support/test.h"

#define SIZE	 256
#define VERSIONS 64

/* The plainest model there is: the offset that each address has, or 0. */
struct model {
	uint64_t offsets[SIZE];
	sl_address_space space;
};

static void add_at_random(struct sl_address_spaces *spaces, struct model *model, uint64_t *seed)
{
	uint64_t start = test_random(seed, SIZE), size = 1 + test_random(seed, 24);
	struct sl_mapping mapping = { start, SL_MIN(start + size, SIZE),
				      .offset = 1 + test_random(seed, 1000000) };

	model->space = sl_address_space_add(spaces, model->space, &mapping);
	for (uint64_t address = start; address < mapping.end; address++)
		model->offsets[address] = mapping.offset + address - start;
}

static void assert_agrees(const struct sl_address_spaces *spaces, const struct model *model)
{
	for (uint64_t address = 0; address < SIZE; address++) {
		const struct sl_mapping *found = sl_address_space_at(spaces, model->space, address);

		assert_int_equal(found ? found->offset + address - found->start : 0,
				 model->offsets[address]);
	}
}

TEST(every_frozen_address_space_stays_as_it_was_whatever_is_built_on_it)
{
	static struct model models[VERSIONS];

	for (uint64_t round = 1; round <= 20; round++) {
		struct sl_address_spaces spaces = { 0 };
		uint64_t seed = round;

		for (size_t i = 1; i < VERSIONS; i++) {
			sl_address_spaces_freeze(&spaces);
			models[i] = models[test_random(&seed, i)];
			for (uint64_t additions = test_random(&seed, 12); additions; additions--)
				add_at_random(&spaces, &models[i], &seed);
		}
		assert_false(spaces.failed);
		for (size_t i = 0; i < VERSIONS; i++)
			assert_agrees(&spaces, &models[i]);
		sl_address_spaces_free(&spaces);
	}
}
