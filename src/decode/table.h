/* Records that never move, found by their first bytes. */
#ifndef SL_DECODE_TABLE_H
#define SL_DECODE_TABLE_H

#include "base/map.h"

/*
 * The record that begins with @key, which has no padding and is a whole number of 64-bit words. A
 * new one is zero after the key. NULL when memory runs out.
 */
void *sl_table_get(struct sl_map *table, const void *key, size_t key_size, size_t record_size);
void sl_table_free(struct sl_map *table);

#endif
