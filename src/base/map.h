/* A hash table from 64-bit keys to numbers or pointers. All zeroes is an empty one. */
#ifndef SL_BASE_MAP_H
#define SL_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sl_map_entry {
	uint64_t key;
	union {
		uint64_t value;
		void *pointer;
	};
	bool used;
};

struct sl_map {
	struct sl_map_entry *entries;
	size_t count, capacity;
};

/* Visits the entries in no particular order. The map must not change meanwhile. */
#define SL_MAP_EACH(entry, map) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
	for (struct sl_map_entry *entry = sl_map_next(map, NULL); entry;         \
	     (entry) = sl_map_next(map, entry))

/* Entries move when the map changes. */
struct sl_map_entry *sl_map_find(const struct sl_map *map, uint64_t key);
/* Finds the entry, or adds it with a value of 0. NULL when memory runs out. */
struct sl_map_entry *sl_map_insert(struct sl_map *map, uint64_t key);
void sl_map_remove(struct sl_map *map, uint64_t key);
struct sl_map_entry *sl_map_next(const struct sl_map *map, const struct sl_map_entry *after);
void sl_map_free(struct sl_map *map);

/* The pointer stored under @key, or NULL. */
static inline void *sl_map_pointer(const struct sl_map *map, uint64_t key)
{
	const struct sl_map_entry *entry = sl_map_find(map, key);

	return entry ? entry->pointer : NULL;
}

/* Spreads every bit of @value over the result. */
static inline uint64_t sl_hash(uint64_t value)
{
	value = (value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	return value ^ value >> 32;
}

uint64_t sl_hash_bytes(const void *bytes, size_t size);

#endif
