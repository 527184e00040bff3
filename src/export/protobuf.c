#include "export/protobuf.h"

#include <string.h>

#include "base/bytes.h"
#include "base/text.h"

enum wire_type {
	VARINT = 0,
	DELIMITED = 2,
};

void sl_proto_number(struct sl_buffer *out, unsigned int field, uint64_t value)
{
	sl_buffer_add_varint(out, field << 3 | VARINT);
	sl_buffer_add_varint(out, value);
}

void sl_proto_text(struct sl_buffer *out, unsigned int field, const char *text)
{
	size_t start = sl_proto_begin(out, field);

	sl_text_escape(out, text);
	sl_proto_end(out, start);
}

size_t sl_proto_begin(struct sl_buffer *out, unsigned int field)
{
	sl_buffer_add_varint(out, field << 3 | DELIMITED);
	return out->size;
}

/* The contents move up to make room for their length. */
void sl_proto_end(struct sl_buffer *out, size_t start)
{
	uint8_t length[SL_MAX_VARINT];
	size_t size = out->size - start, room = sl_store_varint(length, size);

	sl_buffer_add(out, NULL, room);
	if (out->failed)
		return;
	memmove(out->data + start + room, out->data + start, size);
	memcpy(out->data + start, length, room);
}

void sl_proto_numbers(struct sl_buffer *out, unsigned int field, unsigned int first_field,
		      uint64_t first, unsigned int second_field, uint64_t second)
{
	size_t start = sl_proto_begin(out, field);

	sl_proto_number(out, first_field, first);
	sl_proto_number(out, second_field, second);
	sl_proto_end(out, start);
}
