#include "image/build_id.h"

#include <stdio.h>
#include <string.h>

#include "base/bits.h"

struct sl_build_id sl_build_id_from(const void *bytes, size_t size)
{
	struct sl_build_id id = { .size = (uint8_t)SL_MIN(size, SL_BUILD_ID_MAX) };

	memcpy(id.bytes, bytes, id.size);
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
