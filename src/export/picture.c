#include "export/picture.h"

#include "base/output.h"

/* Of "sightline trace -o x -- /usr/bin/ls -l", that is "ls -l". */
static const char *title_of(const struct sl_account *account)
{
	const char *program =
		account->origin.command ? strstr(account->origin.command, " -- ") : NULL;
	const char *slash;

	if (!program || account->captures > 1)
		return account->path;
	program += strlen(" -- ");
	slash = memrchr(program, '/', strcspn(program, " "));
	return slash ? slash + 1 : program;
}

static enum sl_status gather(struct sl_picture *picture, const struct sl_export_format *format,
			     struct sl_error *err)
{
	const struct sl_export *request = picture->request;
	struct sl_stacks *stacks = &picture->stacks;

	sl_timeline_init(&picture->timeline,
			 request->max_calls ? request->max_calls : format->max_calls);
	sl_hits_init(&picture->hits);
	SL_TRY(sl_stacks_init(stacks, err));
	stacks->wanted_event = request->event;
	/* Each capture has a clock of its own, so several have no timeline. */
	if (format->max_calls && request->input->count == 1) {
		stacks->keeps_captures = true;
		sl_stacks_watch(stacks, &picture->timeline.observer);
	}
	if (format->has_listings)
		sl_stacks_watch(stacks, &picture->hits.observer);
	SL_TRY(sl_stacks_read(stacks, request->input, err));
	picture->title = title_of(&stacks->account);
	SL_TRY(sl_hits_finish(&picture->hits, err));
	return sl_timeline_finish(&picture->timeline, err);
}

enum sl_status sl_export_picture(struct sl_export *request, const struct sl_export_format *format,
				 struct sl_error *err)
{
	struct sl_picture picture = { .request = request };
	struct sl_output out;
	enum sl_status status;

	SL_TRY(sl_output_open(&out, request->output, 0666, err));
	status = gather(&picture, format, err);
	if (status == SL_OK)
		status = format->draw(&picture, out.stream, err);
	if (status == SL_OK)
		status = sl_images_check(request->input->read.images, err);
	if (status == SL_OK)
		status = sl_output_commit(&out, err);
	if (status == SL_OK)
		sl_export_note_losses(request, &picture.stacks.account);
	sl_output_discard(&out);
	sl_hits_free(&picture.hits);
	sl_timeline_free(&picture.timeline);
	sl_stacks_free(&picture.stacks);
	return status;
}
