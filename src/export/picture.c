#include "export/picture.h"

#include "export/destination.h"

/* A kernel keeps only the start of a thread's name. */
static bool ran(const struct sl_picture *picture, const char *name, size_t length)
{
	SL_VEC_EACH(image, &picture->request->input->read.images->all)
		if (strlen((*image)->name) == length && memcmp((*image)->name, name, length) == 0)
			return true;
	SL_VEC_EACH(thread, &picture->analysis.threads.all)
		if (strlen(thread->name) == SL_MIN(length, sizeof(thread->name) - 1) &&
		    memcmp(thread->name, name, strlen(thread->name)) == 0)
			return true;
	return false;
}

/*
 * Of "/usr/bin/ls -l", that is "ls", since arguments can hold secrets. Where the program begins in
 * perf's command line is a guess, so the word must also be the name of something that ran.
 */
static void set_title(struct sl_picture *picture)
{
	const struct sl_account *account = &picture->analysis.account;
	const char *program = account->captures > 1 ? NULL : account->origin.program;
	const char *slash = program ? memrchr(program, '/', strcspn(program, " ")) : NULL;
	const char *name = slash ? slash + 1 : program;
	const size_t length = name ? strcspn(name, " ") : 0;

	picture->title = account->path;
	if (name && picture->request->with_arguments) {
		picture->title = name;
	} else if (length && ran(picture, name, length)) {
		snprintf(picture->program, sizeof(picture->program), "%.*s", (int)length, name);
		picture->title = picture->program;
	}
}

enum sl_status sl_picture_init(struct sl_picture *picture, struct sl_export *request,
			       const struct sl_export_format *format, const char *event,
			       struct sl_error *err)
{
	struct sl_stacks *stacks = &picture->stacks;

	*picture = (struct sl_picture){ request,
					.analysis = { request->input, .weighting.wanted = event } };
	sl_timeline_init(&picture->timeline,
			 request->max_calls ? request->max_calls : format->max_calls);
	SL_TRY(sl_stacks_init(stacks, &picture->analysis, err));
	stacks->with_lines = format->has_lines;
	/* Each capture has a clock of its own, so several have no timeline. */
	if (format->max_calls && request->input->count == 1)
		sl_stacks_watch(stacks, &picture->timeline.observer);
	if (format->has_listings) {
		sl_profile_init(&picture->profile, &picture->analysis);
		sl_profile_want_hits(&picture->profile);
	}
	return SL_OK;
}

enum sl_status sl_picture_read(struct sl_picture *picture, const struct sl_picture *earlier,
			       struct sl_error *err)
{
	SL_TRY(earlier ? sl_analysis_reread(&picture->analysis, &earlier->analysis, err)
		       : sl_analysis_read(&picture->analysis, err));
	SL_TRY(sl_export_check_reach(picture->request, &picture->analysis.account, false, err));
	set_title(picture);
	return sl_timeline_finish(&picture->timeline, err);
}

void sl_picture_free(struct sl_picture *picture)
{
	sl_profile_free(&picture->profile);
	sl_timeline_free(&picture->timeline);
	sl_stacks_free(&picture->stacks);
	sl_analysis_free(&picture->analysis);
}

enum sl_status sl_export_picture(struct sl_export *request, const struct sl_export_format *format,
				 struct sl_error *err)
{
	struct sl_picture picture;
	struct sl_output out;
	enum sl_status status;

	SL_TRY(sl_output_open(&out, request->output, 0666, err));
	status = sl_picture_init(&picture, request, format, request->event, err);
	if (status == SL_OK)
		status = sl_picture_read(&picture, NULL, err);
	if (status == SL_OK)
		status = format->draw(&picture, out.stream, err);
	if (status == SL_OK)
		status = sl_images_check(request->input->read.images, err);
	if (status == SL_OK)
		status = sl_export_commit(request, &out, err);
	if (status == SL_OK)
		sl_export_note_losses(request, &picture.analysis.account);
	sl_output_discard(&out);
	sl_picture_free(&picture);
	return status;
}
