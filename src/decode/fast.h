/*
 * The hot loops. Nearly all trace is atoms, plain addresses and timing, in code that has been seen
 * before. At anything else a loop stops, with that packet untouched, for the slow path.
 */
#ifndef SL_DECODE_FAST_H
#define SL_DECODE_FAST_H

#include "decode/stream.h"

/* Decodes packets for as long as they are common ones. Returns their size, which is below @size. */
size_t sl_decode_fast(struct sl_trace_stream *stream, const uint8_t *bytes, size_t size);

#endif
