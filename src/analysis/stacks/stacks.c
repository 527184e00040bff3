#include "analysis/stacks/stacks.h"

#include "analysis/input/statement.h"
#include "analysis/stacks/builder.h"
#include "analysis/stacks/intervals.h"
#include "base/text.h"

static struct sl_stacks *stacks_of(struct sl_consumer *consumer)
{
	return SL_CONTAINER_OF(consumer, struct sl_stacks, consumer);
}

static enum sl_status begin(struct sl_consumer *consumer, const struct sl_capture *capture,
			    struct sl_error *err)
{
	struct sl_stacks *stacks = stacks_of(consumer);
	uint32_t index = (uint32_t)stacks->analysis->account.captures;

	if (capture->stored && !stacks->optional)
		return sl_fail(err, SL_E_UNSUPPORTED, SL_NEEDS_CAPTURE, capture->path);
	if (!stacks->inlining.tree)
		sl_inlining_init(&stacks->inlining, &stacks->tree,
				 !stacks->no_inline && !stacks->analysis->input->no_inline,
				 stacks->with_lines);
	stacks->start = UINT64_MAX;
	stacks->end = 0;
	stacks->keeps_samples = capture->timed && sl_observers_want_calls(stacks->observers);
	stacks->sampled.capture = index;
	consumer->kinds = sl_stacks_event(stacks) ? SL_ITEMS_SAMPLES : 0;
	consumer->needs_sample_order = stacks->intervals && stacks->intervals->most_sampled;
	if (sl_stacks_event(stacks) || !capture->pieces.count)
		return SL_OK;
	stacks->tree.notes_all = stacks->intervals;
	if (stacks->intervals)
		sl_intervals_begin_trace(stacks->intervals, capture);
	consumer->kinds = SL_ITEMS_PATH;
	consumer->takes_strides = !sl_observers_need_ranges(stacks->observers);
	stacks->builder = sl_stack_builder_new(&stacks->tree, stacks->observers, capture, index);
	if (!stacks->builder)
		return sl_fail_memory(err);
	sl_stack_builder_start_at(stacks->builder, stacks->analysis->checkpoint);
	return SL_OK;
}

static bool take_sample(struct sl_stacks *stacks, const struct sl_item *item)
{
	struct sl_calltree *tree = &stacks->tree;
	uint32_t node = sl_calltree_thread(tree, item->thread, item->who.thread);

	if (item->sample->cut_short)
		node = sl_calltree_child(tree, node, SL_LABEL_UNKNOWN_CALLER);
	for (uint32_t i = item->sample->depth; i-- > 0;) {
		node = sl_calltree_child(tree, node, item->frames[i].function);
		if (tree->inlining)
			node = sl_inlining_frame(tree->inlining, node, &item->frames[i], i > 0);
	}
	sl_cost_add(&tree->nodes.items[node].tally.self, (struct sl_cost){ item->weight, 1 });
	if (stacks->intervals)
		sl_intervals_add_sample(stacks->intervals, item, node);
	return !stacks->keeps_samples || sl_sampled_calls_add(&stacks->sampled, item, node);
}

static void fill_intervals(struct sl_stacks *stacks, const struct sl_item *item)
{
	if (sl_intervals_are_due(stacks->intervals, &stacks->tree, item)) {
		sl_inlining_flush(&stacks->inlining); /* It remembers a failure. */
		sl_stack_builder_lend(stacks->builder, 1);
		sl_intervals_cut(stacks->intervals, &stacks->tree);
		sl_stack_builder_lend(stacks->builder, -1);
	}
	sl_intervals_add_ranges(stacks->intervals, &stacks->tree, item);
}

static enum sl_status take(struct sl_consumer *consumer, const struct sl_item *item,
			   struct sl_error *err)
{
	struct sl_stacks *stacks = stacks_of(consumer);

	if (stacks->intervals && item->kind == SL_ITEM_RANGES && item->selected)
		fill_intervals(stacks, item);
	if (item->kind != SL_ITEM_SAMPLE)
		sl_stack_builder_take(stacks->builder, item);
	else if (!sl_analysis_weighs(stacks->analysis, item->sample))
		return SL_OK;
	else if (!take_sample(stacks, item))
		return sl_fail_memory(err);
	stacks->current_clock = item->clock;
	if (item->selected && item->weight) {
		stacks->start = SL_MIN(stacks->start, item->time);
		stacks->end = SL_MAX(stacks->end, item->end);
	}
	return SL_OK;
}

static enum sl_status end(struct sl_consumer *consumer, struct sl_error *err)
{
	struct sl_stacks *stacks = stacks_of(consumer);
	bool ended = stacks->builder ? sl_stack_builder_finish(stacks->builder)
				     : sl_sampled_calls_report(&stacks->sampled, &stacks->tree,
							       stacks->observers);

	sl_stack_builder_free(stacks->builder);
	stacks->builder = NULL;
	sl_sampled_calls_free(&stacks->sampled);
	if (stacks->start <= stacks->end) {
		stacks->clock = SL_MAX(stacks->clock, stacks->current_clock);
		stacks->duration += stacks->end - stacks->start;
	}
	return ended && sl_inlining_flush(&stacks->inlining) ? SL_OK : sl_fail_memory(err);
}

static enum sl_status finish(struct sl_consumer *consumer, struct sl_error *err)
{
	struct sl_stacks *stacks = stacks_of(consumer);

	if (stacks->intervals)
		sl_intervals_end(stacks->intervals, &stacks->tree, sl_stacks_event(stacks));
	SL_TRY(sl_calltree_finish(&stacks->tree, err));
	if (stacks->intervals)
		SL_TRY(sl_intervals_finish(stacks->intervals, &stacks->tree, err));
	if (stacks->tree.crowded)
		sl_warn(stacks->analysis->input->log,
			"there are more than %u different stacks, so later ones have their callers omitted; "
			"select a part with --time",
			SL_CALLTREE_MAX_NODES);
	if (sl_calltree_total(&stacks->tree) || stacks->optional)
		return SL_OK;
	return sl_analysis_explain_nothing(stacks->analysis, err);
}

enum sl_status sl_stacks_init(struct sl_stacks *stacks, struct sl_analysis *analysis,
			      struct sl_error *err)
{
	*stacks = (struct sl_stacks){
		.consumer = { .begin = begin, .take = take, .end = end, .finish = finish },
		.analysis = analysis,
	};
	analysis->one_weight = true;
	sl_analysis_add_consumer(analysis, &stacks->consumer);
	return sl_calltree_init(&stacks->tree, &analysis->functions, err);
}

void sl_stacks_watch(struct sl_stacks *stacks, struct sl_observer *observer)
{
	observer->next = stacks->observers;
	stacks->observers = observer;
}

void sl_stacks_free(struct sl_stacks *stacks)
{
	sl_stack_builder_free(stacks->builder);
	sl_sampled_calls_free(&stacks->sampled);
	sl_inlining_free(&stacks->inlining);
	sl_calltree_free(&stacks->tree);
}

void sl_stacks_summarise(const struct sl_stacks *stacks, struct sl_buffer *text)
{
	const struct sl_account *account = &stacks->analysis->account;
	struct sl_cost all = stacks->tree.nodes.items[SL_CALLTREE_ROOT].tally.total;

	if (sl_stacks_event(stacks))
		sl_buffer_printf(text, "%s samples of %s, standing for %s",
				 sl_text_number(all.samples).text, sl_stacks_event(stacks),
				 sl_text_number(all.weight).text);
	else if (stacks->analysis->weighting.by_cycles)
		sl_buffer_printf(text, "%s cycles, as the trace counts them",
				 sl_text_number(all.weight).text);
	else
		sl_buffer_printf(text, "%s instructions%s", sl_text_number(all.weight).text,
				 sl_account_reasons(account) ? "" : ", counted exactly");
	if (stacks->analysis->weighting.modelled)
		sl_buffer_printf(text, " (modelled)");
	if (account->any_modelled)
		sl_buffer_printf(text, ", %son a virtual board",
				 account->any_real ? "partly " : "");
	if (account->origin.core)
		sl_buffer_printf(text, " with %s cores", account->origin.core);
	sl_buffer_printf(text, "; the capture is %s", sl_statement_of(account).text);
}
