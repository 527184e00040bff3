/* Writing protocol buffers, which is all that pprof and Perfetto need of them. */
#ifndef SL_EXPORT_PROTOBUF_H
#define SL_EXPORT_PROTOBUF_H

#include "base/buffer.h"

void sl_proto_number(struct sl_buffer *out, unsigned int field, uint64_t value);
/* A string field must be UTF-8, so @text goes through sl_text_escape(). */
void sl_proto_text(struct sl_buffer *out, unsigned int field, const char *text);
/* A message of two numbers. */
void sl_proto_numbers(struct sl_buffer *out, unsigned int field, unsigned int first_field,
		      uint64_t first, unsigned int second_field, uint64_t second);

/* Around the contents of a message or a packed field: end takes what begin returned. */
size_t sl_proto_begin(struct sl_buffer *out, unsigned int field);
void sl_proto_end(struct sl_buffer *out, size_t start);

#endif
