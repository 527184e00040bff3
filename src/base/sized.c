#include "base/sized.h"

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

enum sl_status sl_sized_import(void *ours, size_t size, const void *theirs, struct sl_error *err)
{
	size_t given;

	memset(ours, 0, size);
	if (!theirs)
		return SL_OK;
	SL_TRY(size_of(theirs, &given, err));
	for (size_t i = size; i < given; i++)
		if (((const char *)theirs)[i])
			return sl_fail(err, SL_E_UNSUPPORTED,
				       "an option is set that Sightline " SL_VERSION
				       " does not have; use a newer library");
	memcpy(ours, theirs, SL_MIN(size, given));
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
