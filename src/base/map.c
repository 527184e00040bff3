#include "base/map.h"

#include <stdlib.h>

#include "base/bits.h"
#include "base/bytes.h"

#define FIRST_CAPACITY 16
#define USED	       (UINT32_C(1) << 31) /* In every stored hash, so that none is 0. */

uint64_t sl_hash_key(struct sl_key key)
{
	const uint8_t *bytes = key.bytes;
	uint64_t hash = key.size, rest = 0;
	size_t at = 0;

	for (; at + sizeof(hash) <= key.size; at += sizeof(hash))
		hash = sl_hash(hash + sl_load64(bytes + at));
	for (; at < key.size; at++)
		rest = rest << 8 | bytes[at];
	return sl_hash(hash + rest);
}

static struct sl_map_entry *first_slot(const struct sl_map *map, uint32_t hash)
{
	return &map->entries[hash & (map->capacity - 1)];
}

static struct sl_map_entry *following(const struct sl_map *map, const struct sl_map_entry *entry)
{
	return &map->entries[(size_t)(entry - map->entries + 1) & (map->capacity - 1)];
}

static inline struct sl_map_entry *find(const struct sl_map *map, uint64_t key)
{
	if (!map->count)
		return NULL;
	for (struct sl_map_entry *entry = first_slot(map, (uint32_t)sl_hash(key)); entry->hash;
	     entry = following(map, entry))
		if (entry->key == key)
			return entry;
	return NULL;
}

struct sl_map_entry *sl_map_find(const struct sl_map *map, uint64_t key)
{
	return find(map, key);
}

static struct sl_map_entry *find_hashed(const struct sl_map *map, struct sl_key key, uint32_t hash)
{
	if (!map->count)
		return NULL;
	for (struct sl_map_entry *entry = first_slot(map, hash); entry->hash;
	     entry = following(map, entry))
		if (entry->hash == (hash | USED) && entry->size == key.size &&
		    memcmp(entry->bytes, key.bytes, key.size) == 0)
			return entry;
	return NULL;
}

struct sl_map_entry *sl_map_find_key(const struct sl_map *map, struct sl_key key)
{
	return find_hashed(map, key, (uint32_t)sl_hash_key(key));
}

/* Stores an entry whose key is not in the map. There must be room. */
static struct sl_map_entry *place(struct sl_map *map, struct sl_map_entry new)
{
	struct sl_map_entry *entry = first_slot(map, new.hash);

	while (entry->hash)
		entry = following(map, entry);
	*entry = new;
	entry->hash |= USED;
	map->count++;
	return entry;
}

static bool make_room(struct sl_map *map)
{
	struct sl_map larger = { .owns_keys = map->owns_keys };

	if (map->count < map->capacity / 4 * 3)
		return true;
	larger.capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY;
	larger.entries =
		larger.capacity <= USED ? calloc(larger.capacity, sizeof(*larger.entries)) : NULL;
	if (!larger.entries)
		return false;
	SL_MAP_EACH(entry, map)
		place(&larger, *entry);
	free(map->entries);
	*map = larger;
	return true;
}

/* Out of line, so that finding a key that is there saves no registers. */
static __attribute__((noinline)) struct sl_map_entry *add(struct sl_map *map, uint64_t key)
{
	if (!make_room(map))
		return NULL;
	return place(map, (struct sl_map_entry){ .key = key, .hash = (uint32_t)sl_hash(key) });
}

struct sl_map_entry *sl_map_insert(struct sl_map *map, uint64_t key)
{
	struct sl_map_entry *entry = find(map, key);

	return entry ? entry : add(map, key);
}

/* The copy of a new key begins a zeroed block of @room bytes. */
static struct sl_map_entry *insert_copy(struct sl_map *map, struct sl_key key, size_t room)
{
	uint32_t hash = (uint32_t)sl_hash_key(key);
	struct sl_map_entry *entry = find_hashed(map, key, hash);
	void *copy;

	if (entry || key.size > UINT32_MAX || !make_room(map))
		return entry;
	copy = calloc(1, SL_MAX(room, 1));
	if (!copy)
		return NULL;
	map->owns_keys = true;
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses the copy in the entry's union. */
	return place(map, (struct sl_map_entry){ .bytes = memcpy(copy, key.bytes, key.size),
						 .hash = hash,
						 .size = (uint32_t)key.size });
}

struct sl_map_entry *sl_map_insert_key(struct sl_map *map, struct sl_key key)
{
	return insert_copy(map, key, key.size);
}

void *sl_map_record(struct sl_map *map, struct sl_key key, size_t size)
{
	const struct sl_map_entry *entry = insert_copy(map, key, size);

	return entry ? entry->bytes : NULL;
}

static size_t distance(const struct sl_map *map, const struct sl_map_entry *from,
		       const struct sl_map_entry *to)
{
	return (size_t)(to - from) & (map->capacity - 1);
}

void sl_map_remove(struct sl_map *map, uint64_t key)
{
	struct sl_map_entry *hole = sl_map_find(map, key);

	if (!hole)
		return;
	/* Later entries of the same run move up, so that no search stops short at the hole. */
	for (struct sl_map_entry *entry = following(map, hole); entry->hash;
	     entry = following(map, entry)) {
		if (distance(map, first_slot(map, entry->hash), entry) >=
		    distance(map, hole, entry)) {
			*hole = *entry;
			hole = entry;
		}
	}
	hole->hash = 0;
	map->count--;
}

struct sl_map_entry *sl_map_next(const struct sl_map *map, const struct sl_map_entry *after)
{
	for (size_t at = after ? (size_t)(after - map->entries) + 1 : 0; at < map->capacity; at++)
		if (map->entries[at].hash)
			return &map->entries[at];
	return NULL;
}

void sl_map_free(struct sl_map *map)
{
	if (map->owns_keys)
		SL_MAP_EACH(entry, map)
			free(entry->bytes);
	free(map->entries);
	*map = (struct sl_map){ 0 };
}
