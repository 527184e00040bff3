/* Saved profiles. The checksum is made right, or no change to the input would get past it. */
#include <zlib.h>

#include "base/bits.h"
#include "fuzz.h"

static enum sl_status write_with_checksum(const char *path, struct trial *trial)
{
	size_t checked = trial->input.size - SL_MIN(trial->input.size, sizeof(uint32_t));
	struct sl_buffer file = { 0 };
	enum sl_status status;

	sl_buffer_add(&file, trial->input.data, checked);
	sl_buffer_add32(&file, (uint32_t)crc32_z(0, trial->input.data, checked));
	status = sl_buffer_check(&file, &trial->err);
	if (status == SL_OK)
		write_file(path, (const uint8_t *)file.data, file.size);
	sl_buffer_free(&file);
	return status;
}

enum sl_status fuzz_profile(struct trial *trial)
{
	SL_TRY(write_with_checksum("capture", trial));
	return read_capture(trial, "capture");
}
