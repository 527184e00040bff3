#include "capture/apc/format.h"

#define FLAGGED_BYTES 8 /* In the unsigned packing. */

void sl_apc_pack(struct sl_buffer *out, int64_t value)
{
	uint8_t bytes[SL_APC_MAX_PACKED];

	sl_buffer_add(out, bytes, (size_t)(sl_apc_pack_at(bytes, value) - bytes));
}

void sl_apc_pack_text(struct sl_buffer *out, const char *text)
{
	sl_apc_pack(out, (int64_t)strlen(text));
	sl_buffer_add(out, text, strlen(text));
}

struct sl_scanner sl_apc_unpack_text(struct sl_scanner *scanner)
{
	return sl_take_part(scanner, (uint64_t)sl_apc_unpack(scanner));
}

void sl_apc8_pack(struct sl_buffer *out, uint64_t value)
{
	uint8_t bytes[FLAGGED_BYTES + 1];
	size_t size = 0;

	for (; value > 0x7f && size < FLAGGED_BYTES; value >>= 7)
		bytes[size++] = (uint8_t)value | 0x80;
	bytes[size++] = (uint8_t)value;
	sl_buffer_add(out, bytes, size);
}

uint64_t sl_apc8_unpack(struct sl_scanner *scanner)
{
	uint64_t value = 0;
	const uint8_t *byte;

	for (unsigned int i = 0; (byte = sl_take(scanner, 1)); i++) {
		if (i == FLAGGED_BYTES || !(*byte & 0x80))
			return value | (uint64_t)*byte << 7 * i;
		value |= (uint64_t)(*byte & 0x7f) << 7 * i;
	}
	return 0;
}

void sl_apc8_pack_text(struct sl_buffer *out, const char *text)
{
	sl_apc8_pack(out, strlen(text));
	sl_buffer_add(out, text, strlen(text));
}
