/* The scalar version, and the choice among them all. */
#include "decode/vector.h"

#ifdef __aarch64__
#include <sys/auxv.h>
#endif

static size_t unpack(const uint8_t *frames, size_t count, uint8_t *out)
{
	size_t done = 0;

	for (; done < count && !sl_frame_changes_id(frames + done * SL_FRAME_SIZE); done++)
		sl_frame_restore(frames + done * SL_FRAME_SIZE, out + done * SL_FRAME_DATA);
	return done;
}

const struct sl_vector sl_vector_scalar = { "scalar", unpack, sl_find_sync_scalar };

size_t sl_vector_list(const struct sl_vector *list[SL_VECTOR_KINDS])
{
	size_t count = 0;

#if defined(__x86_64__)
	if (__builtin_cpu_supports("avx2"))
		list[count++] = &sl_vector_avx2;
	if (__builtin_cpu_supports("ssse3"))
		list[count++] = &sl_vector_ssse3;
#elif defined(__aarch64__)
	if (getauxval(AT_HWCAP) & HWCAP_ASIMD)
		list[count++] = &sl_vector_neon;
#endif
	list[count++] = &sl_vector_scalar;
	return count;
}
