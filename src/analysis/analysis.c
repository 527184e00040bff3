#include "analysis/analysis.h"

#include <stdio.h>

#include "analysis/input/titles.h"
#include "capture/checkpoints.h"

#define STEPS_PER_CAPTURE 1000

#define EACH_CONSUMER(consumer, analysis) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
	for (struct sl_consumer *consumer = (analysis)->consumers; consumer;               \
	     (consumer) = (consumer)->next)

void sl_analysis_add_consumer(struct sl_analysis *analysis, struct sl_consumer *consumer)
{
	struct sl_consumer **last = &analysis->consumers;

	while (*last)
		last = &(*last)->next;
	*last = consumer;
}

static enum sl_status choose_weight(struct sl_analysis *analysis, const struct sl_capture *capture,
				    struct sl_error *err)
{
	SL_TRY(sl_weighting_choose(&analysis->weighting, capture, analysis->input->log, err));
	analysis->weighed_events.count = 0;
	SL_VEC_EACH(event, &capture->events)
		if (!sl_vec_push(&analysis->weighed_events,
				 sl_weighting_takes(&analysis->weighting, event)))
			return sl_fail_memory(err);
	return SL_OK;
}

static enum sl_status choose_checkpoint(struct sl_analysis *analysis,
					const struct sl_capture *capture, struct sl_error *err)
{
	struct sl_late_start *late = analysis->late_start;
	struct sl_checkpoint chosen =
		sl_checkpoint_before(capture, analysis->input->selection.from, 0);
	const struct sl_checkpoint later = late ? late->choose(late, capture) : chosen;
	bool can_skip = false;

	if (later.latest > chosen.latest)
		chosen = later;
	if (chosen.latest)
		SL_TRY(sl_capture_can_skip(capture, &can_skip, err));
	analysis->checkpoint = can_skip ? chosen : (struct sl_checkpoint){ 0 };
	return SL_OK;
}

static enum sl_status walk(struct sl_analysis *analysis, struct sl_cursor *cursor,
			   struct sl_error *err)
{
	for (;;) {
		const struct sl_item *item;

		SL_TRY(sl_cursor_next(cursor, &item, err));
		if (!item)
			break;
		EACH_CONSUMER(consumer, analysis)
			if (consumer->kinds & SL_BIT(item->kind))
				SL_TRY(consumer->take(consumer, item, err));
	}
	EACH_CONSUMER(consumer, analysis)
		if (consumer->end)
			SL_TRY(consumer->end(consumer, err));
	return sl_cursor_finish(cursor, &analysis->account, err);
}

/* Makes one capture's progress a part of the whole input's. */
struct part {
	const struct sl_input *whole;
	size_t index;
};

static void show_part(void *context, uint64_t done, uint64_t total)
{
	const struct part *part = context;
	uint64_t steps = done < total ? done / (total / STEPS_PER_CAPTURE + 1) : STEPS_PER_CAPTURE;

	sl_progress_show(&part->whole->progress, part->index * STEPS_PER_CAPTURE + steps,
			 part->whole->count * STEPS_PER_CAPTURE);
}

static enum sl_status add_capture(struct sl_analysis *analysis, struct sl_capture *capture,
				  struct sl_error *err)
{
	struct part part = { analysis->input, analysis->account.captures };
	struct sl_input input = *analysis->input;
	struct sl_cursor_options options = { .with_edges = analysis->with_edges,
					     .any_order = true,
					     .in_strides = true,
					     .ignores_misses = true,
					     .input = &input,
					     .functions = &analysis->functions,
					     .threads = &analysis->threads };
	struct sl_cursor *cursor;
	enum sl_status status;

	if (input.progress.show)
		input.progress = (struct sl_progress){ show_part, &part };
	/* A profile has one build twice if it was merged without the file that shows them equal. */
	analysis->functions.by_build |= input.count > 1 || capture->stored;
	if (analysis->one_weight || sl_weighting_wants_cycles(&analysis->weighting, capture))
		SL_TRY(choose_weight(analysis, capture, err));
	options.with_cycles = analysis->weighting.by_cycles;
	SL_TRY(choose_checkpoint(analysis, capture, err));
	options.checkpoint = analysis->checkpoint;
	EACH_CONSUMER(consumer, analysis) {
		if (consumer->begin)
			SL_TRY(consumer->begin(consumer, capture, err));
		options.kinds |= consumer->kinds;
		options.ignores_misses &= consumer->ignores_misses;
		options.any_order &= !consumer->needs_sample_order;
		options.in_strides &= consumer->takes_strides || !(consumer->kinds & SL_ITEMS_PATH);
	}
	SL_TRY(sl_cursor_new(capture, &options, &cursor, err));
	status = walk(analysis, cursor, err);
	sl_cursor_free(cursor);
	sl_progress_show(&input.progress, 1, 1);
	return status;
}

static enum sl_status add_path(struct sl_analysis *analysis, const char *path, struct sl_error *err)
{
	struct sl_capture *capture;
	enum sl_status status;

	SL_TRY(sl_capture_open(path, &analysis->input->read, &capture, err));
	status = add_capture(analysis, capture, err);
	if (status == SL_OK && analysis->keeps_captures) {
		if (sl_vec_push(&analysis->captures, capture))
			return SL_OK;
		status = sl_fail_memory(err);
	}
	sl_capture_close(capture);
	return status;
}

static enum sl_status finish(struct sl_analysis *analysis, struct sl_error *err)
{
	SL_TRY(sl_functions_finish(&analysis->functions, err));
	EACH_CONSUMER(consumer, analysis)
		if (consumer->finish)
			SL_TRY(consumer->finish(consumer, err));
	return sl_titles_tell_apart(&analysis->functions, err);
}

enum sl_status sl_analysis_read(struct sl_analysis *analysis, struct sl_error *err)
{
	for (size_t i = 0; i < analysis->input->count; i++)
		SL_TRY(add_path(analysis, analysis->input->paths[i], err));
	return finish(analysis, err);
}

enum sl_status sl_analysis_reread(struct sl_analysis *analysis, const struct sl_analysis *earlier,
				  struct sl_error *err)
{
	SL_VEC_EACH(capture, &earlier->captures)
		SL_TRY(add_capture(analysis, *capture, err));
	return finish(analysis, err);
}

enum sl_status sl_analysis_explain_nothing(const struct sl_analysis *analysis, struct sl_error *err)
{
	struct sl_account account = analysis->account;

	if (analysis->weighting.by_cycles && account.total.instructions &&
	    sl_selects_all(&analysis->input->selection))
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"the trace in %s is too short to have a cycle count; lower cc_threshold",
			account.path);
	account.samples = analysis->weighting.event ? account.samples : 0;
	return sl_account_explain_nothing(&account, err);
}

struct sl_statement sl_analysis_weight_note(const struct sl_analysis *analysis)
{
	struct sl_statement note = { "" };

	if (analysis->weighting.modelled)
		snprintf(note.text, sizeof(note.text), " (%.500s)",
			 sl_statement_of_model(&analysis->account, "modelled").text);
	return note;
}

void sl_analysis_free(struct sl_analysis *analysis)
{
	SL_VEC_EACH(capture, &analysis->captures)
		sl_capture_close(*capture);
	sl_vec_free(&analysis->captures);
	sl_vec_free(&analysis->weighed_events);
	sl_weighting_free(&analysis->weighting);
	sl_functions_free(&analysis->functions);
	sl_threads_free(&analysis->threads);
	sl_account_free(&analysis->account);
}
