/* Undoing zstd, gzip and xz. Damaged or cut input gives what comes before the damage. */
#ifndef SL_BASE_UNPACK_H
#define SL_BASE_UNPACK_H

#include <zstd.h>

#include "base/bits.h"
#include "base/spool.h"

/* The most that @size packed bytes may unpack to. Real captures stay under a tenth of this. */
static inline uint64_t sl_unpack_limit(uint64_t size)
{
	return 64 * SL_MIB + 4096 * size;
}

/* Maps the contents of @packed, which is in any of the three formats. */
enum sl_status sl_unpack(const struct sl_file *packed, struct sl_file *plain, struct sl_error *err);
/* Replaces a mapped file by its contents, if it is packed. */
enum sl_status sl_unpack_in_place(struct sl_file *file, struct sl_error *err);
/* Continues a zstd stream. SL_E_FORMAT, with no message, if it is damaged. */
enum sl_status sl_unpack_zstd(ZSTD_DStream *stream, const void *packed, size_t size,
			      struct sl_spool *plain, struct sl_error *err);

#endif
