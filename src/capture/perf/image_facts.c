#include "capture/perf/image_facts.h"

#include <inttypes.h>

/* "BUILD_ID,DIGEST,SIZE,START,STATE,PATH", where the first two and the state may be empty. */
void sl_image_fact_format(struct sl_buffer *out, const char *path, const struct sl_kept_image *kept)
{
	const struct sl_recorded_file *file = &kept->file;
	const char *state = kept->deleted ? "deleted" : "";

	sl_buffer_printf(out, "%s,%s,%" PRIu64 ",%" PRIu64 ",%s,%s",
			 sl_build_id_hex(&kept->build_id).text, sl_build_id_hex(&file->digest).text,
			 file->size, file->start, file->unread ? "unread" : state, path);
}

const char *sl_image_fact_parse(const char *value, struct sl_kept_image *kept)
{
	char *rest;

	*kept = (struct sl_kept_image){ .build_id = sl_build_id_parse(&value) };
	if (*value++ != ',')
		return NULL;
	kept->file.digest = sl_build_id_parse(&value);
	kept->file.digest.is_digest = kept->file.digest.size;
	if (*value != ',')
		return NULL;
	kept->file.size = strtoull(value + 1, &rest, 10);
	if (*rest != ',')
		return NULL;
	kept->file.start = strtoull(rest + 1, &rest, 10);
	if (*rest != ',')
		return NULL;
	kept->deleted = strncmp(rest, ",deleted,", strlen(",deleted,")) == 0;
	kept->file.unread = strncmp(rest, ",unread,", strlen(",unread,")) == 0;
	rest = strchr(rest + 1, ',');
	return rest ? rest + 1 : NULL;
}
