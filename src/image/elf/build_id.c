#include "image/elf/build_id.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/bits.h"
#include "base/digest.h"

_Static_assert(SL_DIGEST_SIZE == SL_BUILD_ID_MAX, "a digest stands in for a build ID");

struct sl_build_id sl_build_id_from(const void *bytes, size_t size)
{
	struct sl_build_id id = { .size = (uint8_t)SL_MIN(size, SL_BUILD_ID_MAX) };

	memcpy(id.bytes, bytes, id.size);
	return id;
}

struct sl_build_id sl_build_id_of_contents(const void *bytes, size_t size)
{
	struct sl_build_id id = { .size = SL_DIGEST_SIZE, .is_digest = true };
	struct sl_digest digest;

	sl_digest_init(&digest);
	sl_digest_add(&digest, bytes, size);
	sl_digest_finish(&digest, id.bytes);
	return id;
}

struct sl_build_id sl_build_id_parse(const char **text)
{
	struct sl_build_id id = { 0 };

	for (; id.size < SL_BUILD_ID_MAX && strspn(*text, "0123456789abcdef") >= 2; *text += 2)
		id.bytes[id.size++] =
			(uint8_t)strtoul((char[]){ (*text)[0], (*text)[1], 0 }, NULL, 16);
	return id;
}

bool sl_build_id_equal(const struct sl_build_id *a, const struct sl_build_id *b)
{
	return memcmp(a->bytes, b->bytes, SL_BUILD_ID_MAX) == 0;
}

struct sl_build_id_text sl_build_id_hex(const struct sl_build_id *id)
{
	struct sl_build_id_text hex = { "" };

	for (size_t i = 0; i < id->size; i++)
		snprintf(hex.text + 2 * i, 3, "%02x", id->bytes[i]);
	return hex;
}
