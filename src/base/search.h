/* Binary search in arrays that are sorted by an address, a time or a function. */
#ifndef SL_BASE_SEARCH_H
#define SL_BASE_SEARCH_H

#include <stddef.h>
#include <stdint.h>

/* How many elements have at most @key in @member, the uint64_t that they are sorted by. */
#define sl_vec_count_up_to(vec, member, key)                              \
	sl_count_up_to((vec)->items, (vec)->count, sizeof(*(vec)->items), \
		       offsetof(__typeof__(*(vec)->items), member), key)

static inline size_t sl_count_up_to(const void *items, size_t count, size_t item_size,
				    size_t key_offset, uint64_t key)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const void *its_key = (const char *)items + middle * item_size + key_offset;

		if (*(const uint64_t *)its_key <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* How many elements come before *@key, in an array that @compare has sorted. */
#define sl_vec_count_before(vec, key, compare) \
	sl_count_ordered((vec)->items, (vec)->count, sizeof(*(vec)->items), key, compare, 0)
/* The same, with those that equal it. */
#define sl_vec_count_through(vec, key, compare) \
	sl_count_ordered((vec)->items, (vec)->count, sizeof(*(vec)->items), key, compare, 1)

static inline size_t sl_count_ordered(const void *items, size_t count, size_t item_size,
				      const void *key, int (*compare)(const void *, const void *),
				      int limit)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare((const char *)items + middle * item_size, key) < limit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

#endif
