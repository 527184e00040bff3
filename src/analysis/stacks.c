#include "analysis/stacks.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

enum sl_status sl_stacks_init(struct sl_stacks *stacks, struct sl_error *err)
{
	*stacks = (struct sl_stacks){ .start = UINT64_MAX };
	return sl_calltree_init(&stacks->tree, err);
}

void sl_stacks_watch(struct sl_stacks *stacks, struct sl_observer *observer)
{
	observer->next = stacks->observers;
	stacks->observers = observer;
}

bool sl_stacks_runner(struct sl_stacks *stacks, const struct sl_thread *thread, int cpu,
		      struct sl_runner *runner)
{
	/* No thread is at an odd address. */
	struct sl_map_entry *entry = sl_map_insert(
		&stacks->runner_index, thread ? (uintptr_t)thread : (uint64_t)cpu << 1 | 1);

	*runner = (struct sl_runner){ thread, (uint32_t)stacks->runners.count, cpu };
	if (entry && !entry->value && sl_vec_push(&stacks->runners, *runner))
		entry->value = stacks->runners.count;
	if (!entry || !entry->value)
		return false;
	runner->index = (uint32_t)entry->value - 1;
	return true;
}

void sl_stacks_add_time(struct sl_stacks *stacks, enum sl_clock clock, uint64_t start, uint64_t end)
{
	if (start > end)
		return;
	stacks->clock = SL_MAX(stacks->clock, clock);
	stacks->start = SL_MIN(stacks->start, start);
	stacks->duration += end - start;
}

static enum sl_status choose_event(struct sl_stacks *stacks, const struct sl_capture *capture,
				   const struct sl_log *log, struct sl_error *err)
{
	const char *wanted = stacks->wanted_event, *chosen = NULL, *other = NULL;

	SL_VEC_EACH(event, &capture->events) {
		if (event->samples && !chosen && (!wanted || sl_names_event(wanted, event->name)))
			chosen = event->name;
		else if (event->samples && (!chosen || strcmp(chosen, event->name) != 0))
			other = event->name;
	}
	if (wanted && !chosen)
		return sl_fail(err, SL_E_NOT_FOUND, "%s has no samples of %s; %s%s", capture->path,
			       wanted, other ? "it has some of " : "leave out --event",
			       other ? other : "");
	if (other && !wanted)
		sl_warn(log, "these are the samples of %s; --event picks another, such as %s",
			chosen, other);
	return chosen ? sl_capture_set_text(&stacks->event, chosen, SIZE_MAX, err) : SL_OK;
}

static enum sl_status add_counted(struct sl_stacks *stacks, const struct sl_range_count *range,
				  struct sl_error *err)
{
	struct sl_calltree *tree = &stacks->tree;
	struct sl_code_part rest = { (struct sl_image *)range->image, range->offset, range->size,
				     range->instructions };
	uint32_t thread = sl_calltree_thread(tree, NULL);
	bool failed = false;

	while (rest.instructions) {
		uint32_t function, instructions, node;

		SL_TRY(sl_functions_take(&tree->functions, &rest, &function, &instructions, err));
		node = sl_calltree_child(tree, thread, function);
		tree->nodes.items[node].self.count += instructions * range->runs;
	}
	SL_NOTIFY(failed, stacks->observers, counted, range);
	return failed ? sl_fail_memory(err) : SL_OK;
}

static enum sl_status add_stored(struct sl_stacks *stacks, const struct sl_capture *capture,
				 const struct sl_input *input, struct sl_error *err)
{
	const struct sl_trace_counts *counts = &capture->stored->code;

	if (!stacks->counts_suffice || stacks->event || stacks->wanted_event)
		return sl_fail(err, SL_E_UNSUPPORTED, SL_NEEDS_CAPTURE, capture->path);
	SL_TRY(sl_selection_check(&input->selection, capture, err));
	SL_TRY(sl_account_add_capture(&stacks->account, capture, err));
	sl_account_add_stored(&stacks->account, capture->stored);
	for (size_t i = 0; i < counts->range_count; i++)
		SL_TRY(add_counted(stacks, &counts->ranges[i], err));
	return SL_OK;
}

enum sl_status sl_stacks_add(struct sl_stacks *stacks, struct sl_capture *capture,
			     const struct sl_input *input, struct sl_error *err)
{
	bool use_trace = capture->pieces.count && !stacks->wanted_event;

	if (capture->stored)
		return add_stored(stacks, capture, input, err);
	SL_TRY(sl_account_add_capture(&stacks->account, capture, err));
	sl_map_free(&stacks->runner_index);
	if (!use_trace && !stacks->event)
		SL_TRY(choose_event(stacks, capture, input->log, err));
	if (stacks->event && (use_trace || stacks->account.trace_bytes))
		return sl_fail(
			err, SL_E_INVALID,
			"stacks from trace and from samples do not add up; read %s on its own",
			capture->path);
	if (use_trace)
		return sl_stacks_add_trace(stacks, capture, input, err);
	return stacks->event ? sl_stacks_add_samples(stacks, capture, input, err) : SL_OK;
}

static enum sl_status finish(struct sl_stacks *stacks, const struct sl_input *input,
			     struct sl_error *err)
{
	struct sl_account account = stacks->account;

	SL_TRY(sl_calltree_finish(&stacks->tree, err));
	if (stacks->tree.crowded)
		sl_warn(input->log,
			"there are more than %u different stacks, so later ones have their callers omitted; "
			"select a part with --time",
			SL_CALLTREE_MAX_NODES);
	if (sl_calltree_total(&stacks->tree))
		return SL_OK;
	account.samples = stacks->event ? account.samples : 0;
	return sl_account_explain_nothing(&account, err);
}

static enum sl_status add_path(struct sl_stacks *stacks, const char *path,
			       const struct sl_input *input, struct sl_error *err)
{
	struct sl_capture *capture;
	enum sl_status status;

	SL_TRY(sl_capture_open(path, &input->read, &capture, err));
	status = sl_stacks_add(stacks, capture, input, err);
	if (status == SL_OK && stacks->keeps_captures) {
		if (sl_vec_push(&stacks->captures, capture))
			return SL_OK;
		status = sl_fail_memory(err);
	}
	sl_capture_close(capture);
	return status;
}

enum sl_status sl_stacks_read(struct sl_stacks *stacks, const struct sl_input *input,
			      struct sl_error *err)
{
	for (size_t i = 0; i < input->count; i++)
		SL_TRY(add_path(stacks, input->paths[i], input, err));
	return finish(stacks, input, err);
}

void sl_stacks_free(struct sl_stacks *stacks)
{
	SL_VEC_EACH(capture, &stacks->captures)
		sl_capture_close(*capture);
	sl_vec_free(&stacks->captures);
	sl_vec_free(&stacks->runners);
	sl_map_free(&stacks->runner_index);
	sl_calltree_free(&stacks->tree);
	sl_account_free(&stacks->account);
	free(stacks->event);
}

const char *sl_stacks_unit(const struct sl_stacks *stacks)
{
	return stacks->event ? "samples" : "instructions";
}

void sl_stacks_summarise(const struct sl_stacks *stacks, struct sl_buffer *text)
{
	uint64_t gaps = sl_account_gaps(&stacks->account);

	sl_buffer_printf(text, "%s", sl_text_number(sl_calltree_total(&stacks->tree)).text);
	if (stacks->event)
		sl_buffer_printf(text, " samples of %s", stacks->event);
	else
		sl_buffer_printf(text, " instructions, counted exactly");
	if (stacks->account.any_modelled)
		sl_buffer_printf(text, ", %son a virtual board",
				 stacks->account.any_real ? "partly " : "");
	if (sl_account_has_loss(&stacks->account))
		sl_buffer_printf(text, "; incomplete");
	if (gaps)
		sl_buffer_printf(text, ": the capture has %" PRIu64 " gap%s", gaps,
				 gaps == 1 ? "" : "s");
}

const char *sl_clock_name(enum sl_clock clock)
{
	static const char *const names[] = {
		[SL_CLOCK_MEASURED] = "measured",
		[SL_CLOCK_MODELLED] = "modelled",
		[SL_CLOCK_TICKS] = "uncalibrated",
		[SL_CLOCK_ESTIMATED] = "estimated",
	};

	return names[clock];
}

const char *sl_mark_name(const struct sl_mark *mark)
{
	static const char *const gaps[SL_GAP_CAUSES] = {
		[SL_GAP_OVERFLOW] = "gap: overflow",
		[SL_GAP_LOST] = "gap: lost",
		[SL_GAP_NO_IMAGE] = "gap: no image",
		[SL_GAP_CORRUPT] = "gap: corrupt",
	};

	return mark->kind == SL_MARK_GAP ? gaps[mark->number] : "pause";
}

struct sl_runner_text sl_runner_name(const struct sl_runner *runner)
{
	const struct sl_thread *thread = runner->thread;
	struct sl_runner_text name;

	if (thread)
		snprintf(name.text, sizeof(name.text), "%s (%d)",
			 thread->name[0] ? thread->name : "thread", thread->tid);
	else
		snprintf(name.text, sizeof(name.text),
			 runner->cpu < 0 ? "unknown thread" : "unknown thread on CPU %d",
			 runner->cpu);
	return name;
}
