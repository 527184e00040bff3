/* Foreign streams: ETMv3, PTM and those with 32-bit code, which OpenCSD decodes for us. */
#ifndef SL_DECODE_OPENCSD_H
#define SL_DECODE_OPENCSD_H

#include "decode/stream.h"

#define SL_OPENCSD_LIBRARY "libopencsd_c_api.so.1"

/* A failure's message says that @source is why. free() releases *@opencsd. */
enum sl_status sl_opencsd_open(const char *library, const struct sl_trace_source *source,
			       struct sl_opencsd **opencsd, struct sl_error *err);

void sl_foreign_feed(struct sl_trace_stream *stream, const uint8_t *bytes, size_t size);
void sl_foreign_close(struct sl_trace_stream *stream);
/* Accepts NULL. */
void sl_foreign_free(struct sl_foreign *foreign);

#endif
