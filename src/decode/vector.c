/* The scalar version, and the choice among them all. */
#include "decode/vector.h"

#ifdef __aarch64__
#include <sys/auxv.h>
#endif

static size_t unpack(const uint8_t *frames, size_t count, unsigned int id, uint8_t **out)
{
	size_t done = 0;

	for (; done < count; done++, frames += SL_FRAME_SIZE) {
		const bool has_id = sl_frame_changes_id(frames);
		uint8_t data[SL_FRAME_SIZE];

		if (has_id && !sl_frame_only_repeats(frames, id))
			break;
		sl_frame_restore(frames, data);
		*out = mempcpy(*out, data + has_id, SL_FRAME_DATA - has_id);
	}
	return done;
}

const struct sl_vector sl_vector_scalar = { "scalar", unpack, sl_find_sync_scalar };

size_t sl_vector_list(const struct sl_vector *list[SL_VECTOR_KINDS])
{
	size_t count = 0;

#if defined(__x86_64__)
	if (__builtin_cpu_supports("ssse3"))
		list[count++] = &sl_vector_ssse3;
#elif defined(__aarch64__)
	if (getauxval(AT_HWCAP) & HWCAP_ASIMD)
		list[count++] = &sl_vector_neon;
#endif
	list[count++] = &sl_vector_scalar;
	return count;
}
