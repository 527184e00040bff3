#include "base/sized.h"

#include <stdlib.h>
#include <string.h>

#include "base/bits.h"

#define LARGEST 4096

static enum sl_status size_of(const void *theirs, size_t *size, struct sl_error *err)
{
	memcpy(size, theirs, sizeof(*size));
	if (*size < sizeof(*size) || *size > LARGEST)
		return sl_fail(err, SL_E_INVALID,
			       "a struct's size field is %zu; set it to sizeof the struct", *size);
	return SL_OK;
}

/* @ours is all zeroes. */
static enum sl_status import(void *ours, size_t size, const char *theirs, size_t their_size,
			     struct sl_error *err)
{
	for (size_t i = size; i < their_size; i++)
		if (theirs[i])
			return sl_fail(err, SL_E_UNSUPPORTED,
				       "a field is set that Sightline " SL_VERSION
				       " does not have; use a newer library");
	memcpy(ours, theirs, SL_MIN(size, their_size));
	return SL_OK;
}

enum sl_status sl_sized_import(void *ours, size_t size, const void *theirs, struct sl_error *err)
{
	size_t given;

	memset(ours, 0, size);
	if (!theirs)
		return SL_OK;
	SL_TRY(size_of(theirs, &given, err));
	return import(ours, size, theirs, given, err);
}

enum sl_status sl_sized_import_array(void **ours, size_t size, size_t first_size,
				     const void *theirs, size_t their_size, size_t count,
				     struct sl_error *err)
{
	*ours = NULL;
	if (!count)
		return SL_OK;
	if (!theirs)
		return sl_fail(err, SL_E_INVALID, "an array of %zu is NULL", count);
	if (their_size < first_size || their_size > LARGEST)
		return sl_fail(err, SL_E_INVALID,
			       "an array's elements have a size of %zu; give sizeof one element",
			       their_size);
	*ours = calloc(count, size);
	if (!*ours)
		return sl_fail_memory(err);
	for (size_t i = 0; i < count; i++)
		SL_TRY(import((char *)*ours + i * size, size, (const char *)theirs + i * their_size,
			      their_size, err));
	return SL_OK;
}

enum sl_status sl_sized_export(void *theirs, const void *ours, size_t size, struct sl_error *err)
{
	size_t given;

	SL_TRY(size_of(theirs, &given, err));
	memset(theirs, 0, given);
	memcpy(theirs, ours, SL_MIN(size, given));
	memcpy(theirs, &given, sizeof(given));
	return SL_OK;
}
