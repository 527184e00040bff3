/* What abidiff cannot hold the library to. */
#include <stdio.h>

#include <sightline/sightline.h>

#include "base/bits.h"
#include "support/test.h"

/* No field or parameter has these types, so they are not in the recorded ABI. */
TEST(public_constants_keep_their_values)
{
	static const unsigned int endings[] = { SL_ENDS_DIRECT,	     SL_ENDS_INDIRECT,
						SL_ENDS_CONDITIONAL, SL_ENDS_CALL,
						SL_ENDS_RETURN,	     SL_ENDS_ERET,
						SL_ENDS_ISB,	     SL_ENDS_WAIT,
						SL_ENDS_TSTART };

	for (size_t i = 0; i < SL_COUNT(endings); i++)
		assert_int_equal(endings[i], 1U << i);
	assert_true(SL_GAP_OVERFLOW == 0 && SL_GAP_LOST == 1 && SL_GAP_NO_IMAGE == 2 &&
		    SL_GAP_CORRUPT == 3 && SL_GAP_CAUSES == 4);
	assert_true(SL_TRANSACTION_START == 0 && SL_TRANSACTION_COMMIT == 1 &&
		    SL_TRANSACTION_FAIL == 2);
	assert_int_equal(SL_VERSION_OF(1, 2, 3), 0x010203);
}

TEST(the_library_and_the_command_have_one_version)
{
	uint32_t number = sl_version_number();
	char text[16];

	snprintf(text, sizeof(text), "%u.%u.%u", number >> 16, number >> 8 & 0xff, number & 0xff);
	assert_string_equal(text, SL_VERSION);
}
