#include "base/md5.h"

#include <stdio.h>

#include "support/test.h"

/* The lengths lie on both sides of where the padding needs another block. */
TEST(md5_is_that_of_md5sum)
{
	static const struct {
		size_t size;
		const char *sum;
	} cases[] = {
		{ 0, "d41d8cd98f00b204e9800998ecf8427e" },
		{ 55, "6912ee65fff2d9f9ce2508cddf8bcda0" },
		{ 56, "51fdd1acda72405dfdfa03fcb85896d7" },
		{ 64, "b2d3f56bc197fd985d5965079b5e7148" },
		{ 200, "fb7001d34b8e82c9b579be5005d5b0a5" },
	};
	uint8_t bytes[200];

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (uint8_t)i;
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		const struct sl_md5 md5 = sl_md5(bytes, cases[i].size);
		char text[33];

		for (size_t at = 0; at < sizeof(md5.bytes); at++)
			snprintf(text + 2 * at, 3, "%02x", md5.bytes[at]);
		assert_string_equal(text, cases[i].sum);
	}
}
