/* A capture and the images that it needs, in one file. */
#include "capture/bundle.h"

#include "analysis/profile.h"
#include "base/output.h"
#include "export/formats.h"

/* Reading the whole capture once shows which images it needs, and finds them. */
static enum sl_status gather_images(struct sl_export *request, struct sl_capture *capture,
				    struct sl_error *err)
{
	struct sl_profile profile = { 0 };
	enum sl_status status = sl_profile_add(&profile, capture, request->input, err);

	if (status == SL_OK)
		status = sl_profile_finish(&profile, err);
	if (status == SL_OK)
		status = sl_account_check(&profile.account, err);
	if (status == SL_OK)
		sl_account_warn(&profile.account, request->input->log);
	request->lost = sl_account_has_loss(&profile.account);
	sl_profile_free(&profile);
	SL_VEC_EACH(image, &capture->system.images->all)
		if (status == SL_OK && (*image)->loaded)
			status = sl_image_load_debug(*image, err);
	return status;
}

static enum sl_status write_capture(struct sl_export *request, struct sl_capture *capture,
				    struct sl_error *err)
{
	struct sl_output out;
	enum sl_status status;

	SL_TRY(gather_images(request, capture, err));
	SL_TRY(sl_output_open(&out, request->output, 0600, err));
	status = sl_bundle_write(capture, out.stream, err);
	if (status == SL_OK)
		return sl_output_commit(&out, err);
	sl_output_discard(&out);
	return status;
}

static enum sl_status write_bundle(struct sl_export *request, struct sl_error *err)
{
	struct sl_capture *capture;
	enum sl_status status;

	SL_TRY(sl_export_open_one(request, &capture, err));
	status = write_capture(request, capture, err);
	sl_capture_close(capture);
	return status;
}

const struct sl_export_format sl_export_bundle = {
	.name = "bundle",
	.summary = "the capture with its images, to be read on any machine",
	.write = write_bundle,
};
