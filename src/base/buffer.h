/*
 * Bytes or text, built up piece by piece. All zeroes is an empty buffer. A failed allocation is
 * remembered, so a writer checks once, at the end.
 */
#ifndef SL_BASE_BUFFER_H
#define SL_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct sl_buffer {
	char *data; /* A NUL always follows the contents. */
	size_t size, capacity;
	bool failed;
};

/* @bytes may be NULL, for zeroes. */
void sl_buffer_add(struct sl_buffer *buffer, const void *bytes, size_t size);
void sl_buffer_add32(struct sl_buffer *buffer, uint32_t value);
void sl_buffer_add64(struct sl_buffer *buffer, uint64_t value);
/* Seven bits to a byte, the low ones first. */
void sl_buffer_add_varint(struct sl_buffer *buffer, uint64_t value);
/* Adds zeroes up to a multiple of @unit, a power of two. */
void sl_buffer_align(struct sl_buffer *buffer, size_t unit);
SL_PRINTF(2, 3) void sl_buffer_printf(struct sl_buffer *buffer, const char *format, ...);
/* Never NULL. */
const char *sl_buffer_text(const struct sl_buffer *buffer);
enum sl_status sl_buffer_check(const struct sl_buffer *buffer, struct sl_error *err);
/* Empties the buffer and keeps its memory. */
void sl_buffer_clear(struct sl_buffer *buffer);
void sl_buffer_free(struct sl_buffer *buffer);

#endif
