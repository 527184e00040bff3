#include "base/map.h"

#include <stdlib.h>

static size_t home_of(const struct sl_map *map, uint64_t key)
{
	return sl_hash(key) & (map->capacity - 1);
}

/* The entry that holds @key, or the free one where it belongs. */
static struct sl_map_entry *probe(const struct sl_map *map, uint64_t key)
{
	size_t at = home_of(map, key);

	while (map->entries[at].used && map->entries[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return &map->entries[at];
}

static bool grow(struct sl_map *map)
{
	struct sl_map larger = { .count = map->count };

	larger.capacity = map->capacity ? map->capacity * 2 : 16;
	larger.entries = calloc(larger.capacity, sizeof(*larger.entries));
	if (!larger.entries)
		return false;
	SL_MAP_EACH(entry, map)
		*probe(&larger, entry->key) = *entry;
	free(map->entries);
	*map = larger;
	return true;
}

struct sl_map_entry *sl_map_find(const struct sl_map *map, uint64_t key)
{
	struct sl_map_entry *entry = map->count ? probe(map, key) : NULL;

	return entry && entry->used ? entry : NULL;
}

struct sl_map_entry *sl_map_insert(struct sl_map *map, uint64_t key)
{
	struct sl_map_entry *entry = sl_map_find(map, key);

	if (entry)
		return entry;
	if (map->count >= map->capacity / 4 * 3 && !grow(map))
		return NULL;
	entry = probe(map, key);
	*entry = (struct sl_map_entry){ .key = key, .used = true };
	map->count++;
	return entry;
}

void sl_map_remove(struct sl_map *map, uint64_t key)
{
	const struct sl_map_entry *entry = sl_map_find(map, key);
	size_t mask = map->capacity - 1, hole;

	if (!entry)
		return;
	/* Later entries of the same run move up, so that no search stops short at the hole. */
	hole = (size_t)(entry - map->entries);
	for (size_t at = (hole + 1) & mask; map->entries[at].used; at = (at + 1) & mask) {
		if (((at - home_of(map, map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
			map->entries[hole] = map->entries[at];
			hole = at;
		}
	}
	map->entries[hole].used = false;
	map->count--;
}

struct sl_map_entry *sl_map_next(const struct sl_map *map, const struct sl_map_entry *after)
{
	for (size_t at = after ? (size_t)(after - map->entries) + 1 : 0; at < map->capacity; at++)
		if (map->entries[at].used)
			return &map->entries[at];
	return NULL;
}

void sl_map_free(struct sl_map *map)
{
	free(map->entries);
	*map = (struct sl_map){ 0 };
}

uint64_t sl_hash_bytes(const void *bytes, size_t size)
{
	const uint8_t *byte = bytes;
	uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ byte[i]) * UINT64_C(0x100000001b3);
	return hash;
}
