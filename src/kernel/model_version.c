#include "kernel/model_version.h"

#include <stdio.h>

#include "arch/tree.h"
#include "base/digest.h"
#include "base/file.h"

#include SL_MODEL_SOURCES_HEADER /* From cmake/model_version.cmake. */

/* A built-in core is among the sources, and no file has its name. */
static enum sl_status add_core_file(struct sl_digest *digest, const char *core,
				    struct sl_error *err)
{
	struct sl_buffer text = { 0 };
	struct sl_error why;
	const enum sl_status status = sl_file_read(core, &text, &why);

	if (status == SL_OK)
		sl_digest_add(digest, sl_buffer_text(&text), text.size);
	sl_buffer_free(&text);
	return status == SL_OK ? SL_OK : sl_pass_shortage(&why, err);
}

enum sl_status sl_model_version_of(const struct sl_platform *platform, const char *core,
				   struct sl_model_version *version, struct sl_error *err)
{
	uint8_t bytes[SL_DIGEST_SIZE];
	struct sl_digest digest;

	sl_digest_init(&digest);
	sl_digest_add(&digest, MODEL_SOURCES, strlen(MODEL_SOURCES));
	sl_digest_add(&digest, platform->tree->blob, fdt_totalsize(platform->tree->blob));
	if (core)
		SL_TRY(add_core_file(&digest, core, err));
	sl_digest_finish(&digest, bytes);
	for (size_t i = 0; i < sizeof(version->text) / 2; i++)
		snprintf(version->text + 2 * i, 3, "%02x", bytes[i]);
	return SL_OK;
}
