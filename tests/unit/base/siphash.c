#include "base/siphash.h"

#include "support/test.h"

/* The key is the bytes 0 to 15, and so is the message, as far as it goes. */
TEST(siphash_gives_the_published_values)
{
	uint8_t bytes[SL_SIPHASH_KEY_SIZE];

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (uint8_t)i;
	assert_true(sl_siphash(bytes, bytes, 0) == UINT64_C(0x726fdb47dd0e0e31));
	assert_true(sl_siphash(bytes, bytes, 15) == UINT64_C(0xa129ca6149be45e5));
}
