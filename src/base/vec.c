#include "base/vec.h"

#include <sys/mman.h>

#include "base/bits.h"

#define PAGE_ALIGNMENT (64 * SL_KIB) /* The largest that Linux's pages have. */

/* Pages cost half as much when they are asked for together as when each faults. It is only a hint.
 */
static void populate(char *start, size_t size)
{
#ifdef MADV_POPULATE_WRITE
	const size_t skipped = -(uintptr_t)start % PAGE_ALIGNMENT;

	if (size >= SL_MIB && size <= 64 * SL_MIB)
		madvise(start + skipped, sl_round_down(size - skipped, PAGE_ALIGNMENT),
			MADV_POPULATE_WRITE);
#else
	(void)start, (void)size;
#endif
}

bool sl_vec_grow(void *items, size_t *capacity, size_t total, size_t item_size)
{
	size_t wanted = SL_MAX(total, *capacity ? *capacity * 2 : 8);
	void *array;

	memcpy(&array, items, sizeof(array));
	array = reallocarray(array, wanted, item_size);
	if (!array)
		return false;
	populate((char *)array + *capacity * item_size, (total - *capacity) * item_size);
	memcpy(items, &array, sizeof(array));
	*capacity = wanted;
	return true;
}

/* Merges the @rest that follow the @sorted first items in among them, from the back. */
static bool merge_rest(char *items, size_t sorted, size_t rest, size_t size,
		       int (*compare)(const void *, const void *))
{
	char *spare = malloc(rest * size);

	if (!spare)
		return false;
	memcpy(spare, items + sorted * size, rest * size);
	qsort(spare, rest, size, compare);
	while (rest) {
		char *to = items + (sorted + rest - 1) * size;

		if (sorted && compare(items + (sorted - 1) * size, spare + (rest - 1) * size) > 0)
			memcpy(to, items + --sorted * size, size);
		else
			memcpy(to, spare + --rest * size, size);
	}
	free(spare);
	return true;
}

void sl_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	char *bytes = items;
	size_t sorted = 1;

	while (sorted < count && compare(bytes + (sorted - 1) * size, bytes + sorted * size) <= 0)
		sorted++;
	if (sorted >= count)
		return;
	if (sorted < count / 2 || !merge_rest(bytes, sorted, count - sorted, size, compare))
		qsort(items, count, size, compare);
}
