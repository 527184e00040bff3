#include "export/per_binary.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/profile/estimate.h"
#include "analysis/source/unplaced.h"
#include "export/destination.h"

struct job {
	const struct sl_export *request;
	const struct sl_export_format *format;
	struct sl_analysis analysis;
	struct sl_profile profile;
	struct sl_branches branches;
	bool estimated; /* The profile is made of those. */
};

void sl_export_put_text(FILE *out, const char *text, size_t length)
{
	for (size_t i = 0; i < length && text[i]; i++) {
		if ((unsigned char)text[i] < ' ')
			fprintf(out, "\\x%02x", text[i]);
		else
			fputc(text[i], out);
	}
}

static enum sl_status write_one(const struct job *job, struct sl_image *image, const char *path,
				struct sl_error *err)
{
	struct sl_binary_profile binary;
	struct sl_output out = { 0 };
	enum sl_status status = sl_binary_profile_init(&binary, &job->profile, image, err);

	if (status == SL_OK)
		status = sl_output_open(&out, path, 0666, err);
	if (status == SL_OK)
		status = job->format->write_binary(&binary, job->request, out.stream, err);
	if (status == SL_E_NOT_FOUND && out.stream && job->format->takes_allow_missing)
		sl_blame_hottest(&binary, err);
	if (status == SL_OK)
		status = sl_export_commit(job->request, &out, err);
	sl_output_discard(&out);
	sl_binary_profile_free(&binary);
	return status;
}

static bool shares_its_name(const struct job *job, const struct sl_image *image)
{
	SL_VEC_EACH(other, &job->profile.images->all)
		if (*other != image && sl_binary_ran(&job->profile, *other) &&
		    strcmp((*other)->name, image->name) == 0)
			return true;
	return false;
}

static enum sl_status write_into_folder(const struct job *job, struct sl_image *image,
					struct sl_error *err)
{
	struct sl_buffer path = { 0 };
	enum sl_status status;

	sl_buffer_printf(&path, "%s/%s", job->request->output, image->name);
	if (shares_its_name(job, image) && image->elf->build_id.size)
		sl_buffer_printf(&path, "-%s", sl_build_id_hex(&image->elf->build_id).text);
	else if (shares_its_name(job, image))
		sl_buffer_printf(&path, "-%u", image->index);
	sl_buffer_printf(&path, ".%s", job->format->extension);
	status = sl_buffer_check(&path, err);
	if (status == SL_OK)
		status = write_one(job, image, path.data, err);
	sl_buffer_free(&path);
	return status;
}

/* Most libraries have no debug information, which is worth a word only at the end. */
static enum sl_status write_all(const struct job *job, struct sl_error *err)
{
	struct sl_error why = { 0 };
	size_t written = 0, skipped = 0;

	SL_VEC_EACH(image, &job->profile.images->all) {
		enum sl_status status;

		if (!sl_binary_ran(&job->profile, *image))
			continue;
		status = write_into_folder(job, *image, &why);
		if (status != SL_OK && status != SL_E_NOT_FOUND && status != SL_E_UNSUPPORTED)
			return sl_fail(err, status, "%s", why.message);
		written += status == SL_OK;
		skipped += status != SL_OK;
	}
	if (!written)
		return sl_fail(err, SL_E_NOT_FOUND, "%s",
			       skipped ? why.message
				       : "no ELF file was traced; record with 'sightline trace'");
	if (skipped)
		sl_warn(job->request->input->log, "%zu of %zu binaries are left out; for one: %s",
			skipped, skipped + written, why.message);
	return SL_OK;
}

static bool names_folder(const char *path)
{
	struct stat info;

	return (*path && path[strlen(path) - 1] == '/') ||
	       (stat(path, &info) == 0 && S_ISDIR(info.st_mode));
}

/* Writes @image's file, or if that is NULL all of them. */
static enum sl_status write_folder(const struct job *job, struct sl_image *image,
				   struct sl_error *err)
{
	const char *path = job->request->output;
	bool made = mkdir(path, 0777) == 0;
	enum sl_status status;

	if (!made && errno != EEXIST)
		return sl_fail_errno(err, "cannot make %s", path);
	status = image ? write_into_folder(job, image, err) : write_all(job, err);
	if (status != SL_OK && made)
		rmdir(path);
	return status;
}

/* Exact counts and estimates do not add up, so any trace wins over all branch stacks. */
static enum sl_status read_profile(struct job *job, struct sl_error *err)
{
	if (job->format->takes_estimates) {
		sl_branches_init(&job->branches, &job->analysis);
		job->branches.with_stretches = true;
	}
	SL_TRY(sl_profile_read(&job->profile, &job->analysis, err));
	job->estimated = job->branches.count && !job->profile.blocks.count;
	return job->estimated ? sl_profile_estimate(&job->profile, &job->branches, err) : SL_OK;
}

static void warn_of_branch_stacks(const struct job *job)
{
	const struct sl_log *log = job->request->input->log;

	if (job->estimated && !job->branches.stacks)
		sl_warn(log,
			"the counts are estimates, from %" PRIu64 " of SPE's records of branches",
			job->branches.by_spe);
	else if (job->estimated)
		sl_warn(log,
			"the counts are estimates, from the branch stacks of %" PRIu64 " sample%s",
			job->branches.stacks, job->branches.stacks == 1 ? "" : "s");
	else if (job->branches.count)
		sl_warn(log,
			"branch stacks are left out, as they do not add up with a trace's counts");
}

static enum sl_status run(struct job *job, struct sl_error *err)
{
	const struct sl_export *request = job->request;
	bool to_folder = names_folder(request->output);
	struct sl_images *images = request->input->read.images;
	struct sl_image *image = NULL;

	images->named_file = request->binary;
	if (request->binary)
		SL_TRY(sl_elf_read_build_id(request->binary, &images->named_build, err));
	SL_TRY(read_profile(job, err));
	if (request->binary || !to_folder)
		SL_TRY(sl_binary_choose(&job->profile, request->binary, &image, err));
	return to_folder ? write_folder(job, image, err)
			 : write_one(job, image, request->output, err);
}

enum sl_status sl_export_binaries(struct sl_export *request, const struct sl_export_format *format,
				  struct sl_error *err)
{
	struct job job = { request, format, .analysis = { request->input, .with_edges = true } };
	enum sl_status status = run(&job, err);

	if (status == SL_OK) {
		warn_of_branch_stacks(&job);
		sl_export_note_losses(request, &job.analysis.account);
	}
	sl_branches_free(&job.branches);
	sl_profile_free(&job.profile);
	sl_analysis_free(&job.analysis);
	return status;
}
