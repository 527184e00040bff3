/* Public structs that come with their size, so that they can grow. */
#ifndef SL_BASE_SIZED_H
#define SL_BASE_SIZED_H

#include <stddef.h>

#include "base/error.h"

/* How big a struct was while @member was its last. None has padding at its end. */
#define SL_SIZE_UP_TO(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

/*
 * Copies a caller's struct, or NULL, into @ours, of @size. What an older caller lacks is zero. What
 * a newer one adds must be zero, or it is asking for something that this version cannot do.
 */
enum sl_status sl_sized_import(void *ours, size_t size, const void *theirs, struct sl_error *err);
/*
 * The same for an array of @count, whose elements are @their_size apart. None can be smaller than
 * in the first release: @first_size. Free *@ours even if this fails.
 */
enum sl_status sl_sized_import_array(void **ours, size_t size, size_t first_size,
				     const void *theirs, size_t their_size, size_t count,
				     struct sl_error *err);
/* The other way: fills in as much as both sides know of, and zeroes the rest. */
enum sl_status sl_sized_export(void *theirs, const void *ours, size_t size, struct sl_error *err);

#endif
