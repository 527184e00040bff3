/* A capture and the images that it needs, in one file. */
#include "capture/bundle.h"

#include "analysis/profile.h"
#include "base/output.h"
#include "export/formats.h"
#include "image/source.h"

static enum sl_status gather_debug(struct sl_image *image, const struct sl_log *log,
				   struct sl_error *err)
{
	struct sl_dwarf *dwarf;
	struct sl_error why;

	if (sl_image_dwarf(image, &dwarf, &why) != SL_OK)
		return sl_pass_shortage(&why, err);
	if (sl_dwarf_is_split(dwarf))
		sl_warn(log,
			"a bundle cannot hold the .dwo files of %s, so elsewhere its inlined calls "
			"are unknown; build without -gsplit-dwarf to have them",
			image->name);
	return SL_OK;
}

/* Reading the whole capture once shows which images it needs, and finds them. */
static enum sl_status gather_images(const struct sl_input *input, struct sl_capture *capture,
				    struct sl_profile *profile, struct sl_error *err)
{
	SL_TRY(sl_profile_add(profile, capture, input, err));
	SL_TRY(sl_profile_finish(profile, err));
	SL_TRY(sl_account_check(&profile->account, err));
	SL_VEC_EACH(image, &capture->system.images->all)
		if ((*image)->loaded)
			SL_TRY(gather_debug(*image, input->log, err));
	return SL_OK;
}

static enum sl_status write_file(struct sl_capture *capture, const char *path, struct sl_error *err)
{
	struct sl_output out;
	enum sl_status status;

	SL_TRY(sl_output_open(&out, path, 0600, err));
	status = sl_bundle_write(capture, out.stream, err);
	if (status == SL_OK)
		return sl_output_commit(&out, err);
	sl_output_discard(&out);
	return status;
}

static enum sl_status pack_capture(void *user, struct sl_capture *capture,
				   const struct sl_input *input, struct sl_error *err)
{
	struct sl_export *request = user;
	struct sl_profile profile = { 0 };
	enum sl_status status = gather_images(input, capture, &profile, err);

	if (status == SL_OK)
		status = write_file(capture, request->output, err);
	if (status == SL_OK)
		sl_export_note_losses(request, &profile.account);
	sl_profile_free(&profile);
	return status;
}

static enum sl_status write_bundle(struct sl_export *request, struct sl_error *err)
{
	return sl_input_each(request->input, pack_capture, request, err);
}

const struct sl_export_format sl_export_bundle = {
	.name = "bundle",
	.summary = "the capture with its images, to be read on any machine",
	.one_capture = true,
	.write = write_bundle,
};
