/*
 * The one hash table. It maps keys to numbers or pointers, and all zeroes is an empty one.
 *
 * A map's keys are either all numbers or all strings of bytes. It keeps its own copy of a string of
 * bytes, and compares the whole of it, so two keys are never confused because they hash alike.
 *
 *	sl_map_insert(&by_tid, tid);
 *	sl_map_insert_key(&by_path, sl_text_key(path));
 *	sl_map_insert_key(&by_place, SL_KEY((uintptr_t)image, offset));
 */
#ifndef SL_BASE_MAP_H
#define SL_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Every byte counts, so a struct that serves as a key must have no padding. */
struct sl_key {
	const void *bytes;
	size_t size; /* Under 4 GB. */
};

/* Several numbers as one key. */
#define SL_KEY(...)                                          \
	((struct sl_key){ (const uint64_t[]){ __VA_ARGS__ }, \
			  sizeof((const uint64_t[]){ __VA_ARGS__ }) })

/* With its NUL, so that the map's copy is a string too. */
static inline struct sl_key sl_text_key(const char *text)
{
	return (struct sl_key){ text, strlen(text) + 1 };
}

struct sl_map_entry {
	union {
		uint64_t key;
		void *bytes; /* The map's copy of the key, which never moves. */
	};
	union {
		uint64_t value;
		void *pointer;
	};
	uint32_t hash; /* 0 if the entry is free. */
	uint32_t size; /* Of .bytes. */
};

struct sl_map {
	struct sl_map_entry *entries;
	size_t count, capacity;
	bool owns_keys;
};

/* Visits the entries in no particular order. The map must not change meanwhile. */
#define SL_MAP_EACH(entry, map) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
	for (struct sl_map_entry *entry = sl_map_next(map, NULL); entry;         \
	     (entry) = sl_map_next(map, entry))

/* These two give NULL if there is no such entry. Entries move when the map changes. */
struct sl_map_entry *sl_map_find(const struct sl_map *map, uint64_t key);
struct sl_map_entry *sl_map_find_key(const struct sl_map *map, struct sl_key key);
/* These two find the entry, or add it with a value of 0. NULL when memory runs out. */
struct sl_map_entry *sl_map_insert(struct sl_map *map, uint64_t key);
struct sl_map_entry *sl_map_insert_key(struct sl_map *map, struct sl_key key);
/*
 * Finds or adds a record of @size bytes that begins with @key. The map owns it, and it never moves.
 * A new one is zero after the key. NULL when memory runs out.
 */
void *sl_map_record(struct sl_map *map, struct sl_key key, size_t size);
/* Accepts a key that is not there. */
void sl_map_remove(struct sl_map *map, uint64_t key);
struct sl_map_entry *sl_map_next(const struct sl_map *map, const struct sl_map_entry *after);
void sl_map_free(struct sl_map *map);

/* The pointer stored under @key, or NULL. */
static inline void *sl_map_pointer(const struct sl_map *map, uint64_t key)
{
	const struct sl_map_entry *entry = sl_map_find(map, key);

	return entry ? entry->pointer : NULL;
}

/* Spreads every bit of @value over the result. A hash picks a place; it never identifies. */
static inline uint64_t sl_hash(uint64_t value)
{
	value = (value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	return value ^ value >> 32;
}

uint64_t sl_hash_key(struct sl_key key);

#endif
