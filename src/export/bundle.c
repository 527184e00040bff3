/* A capture and the images that it needs, in one file. */
#include "capture/bundle/bundle.h"

#include "analysis/profile/profile.h"
#include "export/destination.h"
#include "export/formats.h"
#include "image/source.h"

static enum sl_status gather_debug(struct sl_image *image, const struct sl_log *log,
				   struct sl_error *err)
{
	struct sl_dwarf *dwarf;
	struct sl_error why;

	if (sl_image_dwarf(image, &dwarf, &why) != SL_OK)
		return sl_pass_shortage(&why, err);
	if (sl_dwarf_missing(dwarf))
		sl_warn(log,
			"the debug information of %s goes on in %s, which is missing or of another build, so the bundle lacks it",
			image->name, sl_dwarf_missing(dwarf));
	return SL_OK;
}

/* Reading the whole capture once shows which images it needs, and finds them. */
static enum sl_status gather_images(struct sl_analysis *analysis, struct sl_error *err)
{
	const struct sl_input *input = analysis->input;

	SL_TRY(sl_analysis_read(analysis, err));
	SL_TRY(sl_account_check(&analysis->account, err));
	SL_VEC_EACH(image, &input->read.images->all)
		if ((*image)->loaded)
			SL_TRY(gather_debug(*image, input->log, err));
	return SL_OK;
}

static enum sl_status write_file(const struct sl_export *request, struct sl_capture *capture,
				 struct sl_error *err)
{
	struct sl_output out;
	enum sl_status status;

	SL_TRY(sl_output_open(&out, request->output, 0600, err));
	status = sl_bundle_write(capture, out.stream, err);
	if (status == SL_OK)
		return sl_export_commit(request, &out, err);
	sl_output_discard(&out);
	return status;
}

static enum sl_status write_bundle(struct sl_export *request, struct sl_error *err)
{
	struct sl_analysis analysis = { request->input, .keeps_captures = true };
	struct sl_profile profile;
	enum sl_status status;

	sl_profile_init(&profile, &analysis);
	status = gather_images(&analysis, err);
	if (status == SL_OK)
		status = sl_export_check_reach(request, &analysis.account, true, err);
	if (status == SL_OK)
		status = write_file(request, analysis.captures.items[0], err);
	if (status == SL_OK)
		sl_export_note_losses(request, &analysis.account);
	sl_profile_free(&profile);
	sl_analysis_free(&analysis);
	return status;
}

const struct sl_export_format sl_export_bundle = {
	.name = "bundle",
	.summary = "the capture with its images, to be read on any machine",
	.one_capture = true,
	.read_as = "bundle",
	.write = write_bundle,
};
