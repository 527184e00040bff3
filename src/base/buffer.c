#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/bits.h"
#include "base/bytes.h"
#include "base/vec.h"

static bool make_room(struct sl_buffer *buffer, size_t size)
{
	if (!buffer->failed && size >= buffer->capacity - buffer->size)
		buffer->failed =
			size >= SIZE_MAX - buffer->size ||
			!sl_vec_grow(&buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
	return !buffer->failed;
}

void sl_buffer_add(struct sl_buffer *buffer, const void *bytes, size_t size)
{
	if (!make_room(buffer, size))
		return;
	if (bytes)
		memcpy(buffer->data + buffer->size, bytes, size);
	else
		memset(buffer->data + buffer->size, 0, size);
	buffer->size += size;
	buffer->data[buffer->size] = '\0';
}

void sl_buffer_add32(struct sl_buffer *buffer, uint32_t value)
{
	sl_buffer_add(buffer, &value, sizeof(value));
}

void sl_buffer_add64(struct sl_buffer *buffer, uint64_t value)
{
	sl_buffer_add(buffer, &value, sizeof(value));
}

void sl_buffer_align(struct sl_buffer *buffer, size_t unit)
{
	sl_buffer_add(buffer, NULL, sl_round_up(buffer->size, unit) - buffer->size);
}

void sl_buffer_printf(struct sl_buffer *buffer, const char *format, ...)
{
	va_list values;
	int length;

	va_start(values, format);
	length = vsnprintf(NULL, 0, format, values);
	va_end(values);
	if (length < 0 || !make_room(buffer, (size_t)length)) {
		buffer->failed = true;
		return;
	}
	va_start(values, format);
	vsnprintf(buffer->data + buffer->size, (size_t)length + 1, format, values);
	va_end(values);
	buffer->size += (size_t)length;
}

const char *sl_buffer_text(const struct sl_buffer *buffer)
{
	return buffer->data ? buffer->data : "";
}

enum sl_status sl_buffer_check(const struct sl_buffer *buffer, struct sl_error *err)
{
	return buffer->failed ? sl_fail_memory(err) : SL_OK;
}

void sl_buffer_clear(struct sl_buffer *buffer)
{
	buffer->size = 0;
	if (buffer->data)
		buffer->data[0] = '\0';
}

void sl_buffer_free(struct sl_buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct sl_buffer){ 0 };
}

void sl_buffer_add_varint(struct sl_buffer *buffer, uint64_t value)
{
	uint8_t bytes[SL_MAX_VARINT];

	sl_buffer_add(buffer, bytes, sl_store_varint(bytes, value));
}
