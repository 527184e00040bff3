/* Growable arrays of any type. All zeroes is an empty one. */
#ifndef SL_BASE_VEC_H
#define SL_BASE_VEC_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define SL_VEC(type)                                                  \
	struct {                                                      \
		type *items; /* NOLINT(bugprone-macro-parentheses) */ \
		size_t count, capacity;                               \
	}

/* @item points to each element in turn. */
#define SL_VEC_EACH(item, vec) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
	for (__typeof__(*(vec)->items) *item = (vec)->items;                    \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

/* Makes room for @total elements. These three yield false when memory runs out. */
#define sl_vec_reserve(vec, total)     \
	((total) <= (vec)->capacity || \
	 sl_vec_grow(&(vec)->items, &(vec)->capacity, total, sizeof(*(vec)->items)))
/* The value may be a compound literal. */
#define sl_vec_push(vec, ...)                     \
	(sl_vec_reserve(vec, (vec)->count + 1) && \
	 ((vec)->items[(vec)->count] = (__VA_ARGS__), (vec)->count++, true))
/* Lengthens the array to at least @total elements; the new ones are zero. */
#define sl_vec_extend(vec, total)                                                                  \
	((total) <= (vec)->count ||                                                                \
	 (sl_vec_reserve(vec, total) && (memset((vec)->items + (vec)->count, 0,                    \
						((total) - (vec)->count) * sizeof(*(vec)->items)), \
					 (vec)->count = (total), true)))

#define sl_vec_last(vec) (&(vec)->items[(vec)->count - 1])
/* Keeps the order of the rest. */
#define sl_vec_remove(vec, index)                                          \
	((void)memmove((vec)->items + (index), (vec)->items + (index) + 1, \
		       (--(vec)->count - (index)) * sizeof(*(vec)->items)))
/* Costs little if the array is sorted but for its end. */
#define sl_vec_sort(vec, compare) \
	sl_sort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare)
#define sl_vec_free(vec) \
	(free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* @items is the address of the array's pointer. */
bool sl_vec_grow(void *items, size_t *capacity, size_t total, size_t item_size);
void sl_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#endif
