#include "decode/table.h"

#include <stdlib.h>

#include "base/bytes.h"

static uint64_t hash_words(const uint8_t *key, size_t size)
{
	uint64_t hash = 0;

	for (size_t at = 0; at < size; at += sizeof(hash))
		hash = sl_hash(hash + sl_load64(key + at));
	return hash;
}

void *sl_table_get(struct sl_map *table, const void *key, size_t key_size, size_t record_size)
{
	uint64_t slot = hash_words(key, key_size);
	struct sl_map_entry *entry;
	void *record;

	for (; (record = sl_map_pointer(table, slot)); slot++)
		if (memcmp(record, key, key_size) == 0)
			return record;
	record = calloc(1, record_size);
	entry = record ? sl_map_insert(table, slot) : NULL;
	if (!entry) {
		free(record);
		return NULL;
	}
	entry->pointer = memcpy(record, key, key_size);
	return record;
}

void sl_table_free(struct sl_map *table)
{
	SL_MAP_EACH(entry, table)
		free(entry->pointer);
	sl_map_free(table);
}
