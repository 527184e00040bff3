/* Public structs that begin with their own size, so that they can grow. */
#ifndef SL_BASE_SIZED_H
#define SL_BASE_SIZED_H

#include <stddef.h>

#include "base/error.h"

/*
 * Copies a caller's struct, or NULL, into @ours, of @size. What an older caller lacks is zero. What
 * a newer one adds must be zero, or it is asking for something that this version cannot do.
 */
enum sl_status sl_sized_import(void *ours, size_t size, const void *theirs, struct sl_error *err);
/* The other way: fills in as much as both sides know of, and zeroes the rest. */
enum sl_status sl_sized_export(void *theirs, const void *ours, size_t size, struct sl_error *err);

#endif
