/* Saved profiles. The checksum is made right, or no change to the input would get past it. */
#include <zlib.h>

#include "analysis/profile.h"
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
	const char *path = "capture";
	struct sl_images images = { 0 };
	struct sl_input input = { .paths = &path, .count = 1, .read.images = &images };
	struct sl_profile profile = { .with_edges = true };
	enum sl_status status;

	SL_TRY(write_with_checksum(path, trial));
	status = sl_profile_read(&profile, &input, &trial->err);
	if (status == SL_OK)
		trial->found = profile.traced.sum;
	sl_profile_free(&profile);
	sl_images_free(&images);
	return status;
}
