#include "base/vec.h"

#include "base/bits.h"

bool sl_vec_grow(void *items, size_t *capacity, size_t total, size_t item_size)
{
	size_t wanted = SL_MAX(total, *capacity ? *capacity * 2 : 8);
	void *array;

	memcpy(&array, items, sizeof(array));
	array = reallocarray(array, wanted, item_size);
	if (!array)
		return false;
	memcpy(items, &array, sizeof(array));
	*capacity = wanted;
	return true;
}
