/* Finding the functions of allocators in a guest's image, by their names. */
#ifndef SL_BOARD_PROCESS_ALLOCATORS_H
#define SL_BOARD_PROCESS_ALLOCATORS_H

#include "arch/feed.h"
#include "image/symbols.h"

/* Adds to @answer those that its mapping holds. That starts at @offset in the image. */
void sl_find_allocators(const struct sl_symbols *symbols, uint64_t offset,
			struct sl_feed_file_request *answer);

#endif
