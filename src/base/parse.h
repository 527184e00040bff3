/* Numbers, sizes and times as people type them. Blanks around a value are ignored. */
#ifndef SL_BASE_PARSE_H
#define SL_BASE_PARSE_H

#include <stdint.h>

#include "base/error.h"

#define SL_MICROSECOND UINT64_C(1000)
#define SL_MILLISECOND UINT64_C(1000000)
#define SL_SECOND      UINT64_C(1000000000)

/* Decimal, or hexadecimal after 0x. */
enum sl_status sl_parse_number(const char *text, uint64_t *number, struct sl_error *err);
/* 4096, 64K, 1.5MiB: every multiple is a power of 1024. */
enum sl_status sl_parse_size(const char *text, uint64_t *bytes, struct sl_error *err);
/* A number with ns, us, ms or s. */
enum sl_status sl_parse_time(const char *text, uint64_t *nanoseconds, struct sl_error *err);

#endif
