#include "analysis/cursor/cursor.h"

#include "analysis/cursor/counter.h"
#include "analysis/cursor/merger.h"
#include "analysis/cursor/samples.h"
#include "base/search.h"
#include "capture/checkpoints.h"

struct sl_cursor {
	struct sl_capture *capture;
	struct sl_cursor_options options;
	const struct sl_selection *selection;
	struct sl_selection after_checkpoint; /* Borrows the input's lists. */
	uint64_t from;			      /* Where the last seek went. */

	/* Each source's next item, where it has been read and not yet given out; else NULL. */
	struct sl_item *next_trace;
	const struct sl_item *next_sample;
	size_t next_side_band;
	struct sl_item item;		 /* Holds the one given out, unless its source does. */
	SL_VEC(struct sl_range) spelled; /* The ranges of strides that had to be cut. */

	struct sl_merger *merger; /* NULL if the trace is not needed in order. */
	struct sl_sample_source samples;
	struct sl_attribution unordered; /* For the decoder's counting mode. */
	struct sl_range_counter counter, cycle_counter;
	bool has_counts; /* Some are still to be given out. */
};

static bool wants(const struct sl_cursor *cursor, unsigned int kinds)
{
	return cursor->options.kinds & kinds;
}

/* The path */

/* Gives @item ranges in place of its strides. */
static bool spell_out(struct sl_cursor *cursor, struct sl_item *item)
{
	cursor->spelled.count = 0;
	for (const struct sl_placed_stride *at = item->strides;
	     at < item->strides + item->stride_count; at++)
		for (const struct sl_stride *stride = at->stride; stride; stride = stride->next)
			for (size_t i = 0; i < stride->count; i++)
				if (!sl_vec_push(&cursor->spelled,
						 sl_stride_range(stride, at->region, i)))
					return false;
	item->ranges = cursor->spelled.items;
	item->range_count = cursor->spelled.count;
	item->strides = NULL;
	item->stride_count = 0;
	return true;
}

/* Takes the ranges that start before @time off the front of @rest. Some may be left, or none. */
static struct sl_item cut_before(struct sl_item *rest, uint64_t time)
{
	double share = (double)(time - rest->time) / (double)(rest->end - rest->time);
	struct sl_item head = *rest;

	head.end = rest->time = time;
	head.weight = head.range_count = 0;
	do
		head.weight += sl_item_range_weight(rest, head.range_count++);
	while (head.range_count < rest->range_count &&
	       (double)head.weight < share * (double)rest->weight);
	rest->ranges += head.range_count;
	if (rest->cycles)
		rest->cycles += head.range_count;
	rest->range_count -= head.range_count;
	rest->weight -= head.weight;
	return head;
}

/* The first time inside @item at which it must be cut, or its end. */
static uint64_t first_cut(const struct sl_cursor *cursor, const struct sl_item *item)
{
	const uint64_t cuts[] = { cursor->from, cursor->selection->from, cursor->selection->until };
	uint64_t first = item->end;

	for (size_t i = 0; i < SL_COUNT(cuts); i++)
		if (cuts[i] > item->time)
			first = SL_MIN(first, cuts[i]);
	return first;
}

/* Moves the next of the path to .item: as much of it as is all selected, or all not. */
static bool take_trace(struct sl_cursor *cursor)
{
	struct sl_item *rest = cursor->next_trace, *item = &cursor->item;
	uint64_t cut = first_cut(cursor, rest);
	bool is_cut = cut < rest->end;

	if (is_cut && rest->strides && !spell_out(cursor, rest))
		return false;
	*item = is_cut ? cut_before(rest, cut) : *rest;
	item->selected = sl_selects(cursor->selection, item->thread, item->who.cpu, item->time);
	rest->in_doubt = false;
	if (!is_cut || !rest->range_count)
		cursor->next_trace = NULL;
	return true;
}

static enum sl_status give_trace(struct sl_cursor *cursor, const struct sl_item **item,
				 struct sl_error *err)
{
	if (!take_trace(cursor))
		return sl_fail_memory(err);
	if (cursor->item.time < cursor->from)
		return SL_OK;
	if (wants(cursor, SL_BIT(cursor->item.kind)))
		*item = &cursor->item;
	if (!wants(cursor, SL_ITEMS_COUNTS))
		return SL_OK;
	if (!cursor->has_counts) {
		sl_range_counter_free(&cursor->counter);
		sl_range_counter_free(&cursor->cycle_counter);
	}
	cursor->has_counts = true;
	if (cursor->options.with_cycles)
		SL_TRY(sl_range_counter_add(&cursor->cycle_counter, &cursor->item, err));
	return sl_range_counter_add(&cursor->counter, &cursor->item, err);
}

/* Side-band records */

static const struct sl_side_band *peek_side_band(const struct sl_cursor *cursor)
{
	const struct sl_system *system = &cursor->capture->system;

	return wants(cursor, SL_ITEMS_SIDE_BAND) && cursor->next_side_band < system->side_band.count
		       ? &system->side_band.items[cursor->next_side_band]
		       : NULL;
}

/* A record that names no CPU concerns them all. */
static bool selects_side_band(const struct sl_cursor *cursor, const struct sl_item *item)
{
	int32_t any = sl_cpuset_next(&cursor->selection->cpus, -1);

	return sl_selects(cursor->selection, item->thread,
			  item->who.cpu == SL_NO_CPU ? any : item->who.cpu, item->time);
}

static enum sl_status give_side_band(struct sl_cursor *cursor, const struct sl_item **item,
				     struct sl_error *err)
{
	const struct sl_side_band *record = peek_side_band(cursor);
	bool has_cpu = record->kind == SL_SIDE_BAND_SWITCH_IN ||
		       record->kind == SL_SIDE_BAND_SWITCH_OUT || record->kind == SL_SIDE_BAND_LOST;

	cursor->next_side_band++;
	cursor->item = (struct sl_item){
		.kind = SL_ITEM_SIDE_BAND,
		.clock = sl_capture_clock(cursor->capture),
		.time = record->time,
		.end = record->time,
		.thread = sl_system_thread(&cursor->capture->system, record->tid, record->time),
		.who.cpu = has_cpu ? record->cpu : SL_NO_CPU,
		.selected = true,
		.side_band = record,
	};
	if (!selects_side_band(cursor, &cursor->item))
		return SL_OK;
	*item = &cursor->item;
	return sl_threads_number(cursor->options.threads, cursor->item.thread, cursor->item.who.cpu,
				 &cursor->item.who.thread, err);
}

/* Counts */

static enum sl_status count_unordered(struct sl_cursor *cursor, struct sl_error *err)
{
	struct sl_decoder_options options = { .count_edges = cursor->options.with_edges };

	return cursor->unordered.decoder
		       ? SL_OK
		       : sl_attribution_decode(&cursor->unordered, options, NULL, err);
}

static enum sl_status give_counts(struct sl_cursor *cursor, const struct sl_item **item,
				  struct sl_error *err)
{
	struct sl_range_counter *counter = &cursor->counter;

	cursor->has_counts = false;
	if (cursor->capture->stored) {
		SL_TRY(sl_range_counter_from_stored(counter, cursor->capture->stored,
						    cursor->options.threads, err));
	} else if (cursor->merger) {
		SL_TRY(sl_range_counter_close(counter, err));
		SL_TRY(sl_range_counter_close(&cursor->cycle_counter, err));
	} else {
		SL_TRY(count_unordered(cursor, err));
		SL_TRY(sl_range_counter_from_decoder(counter, &cursor->unordered,
						     cursor->options.threads, err));
	}
	cursor->item = (struct sl_item){ .kind = SL_ITEM_COUNTS,
					 .selected = true,
					 .counts = &counter->counts };
	if (cursor->options.with_cycles)
		cursor->item.cycle_counts = &cursor->cycle_counter.counts;
	*item = &cursor->item;
	return SL_OK;
}

/* Merging */

static enum sl_status read_ahead(struct sl_cursor *cursor, struct sl_error *err)
{
	if (cursor->merger && !cursor->next_trace)
		SL_TRY(sl_merger_next(cursor->merger, &cursor->next_trace, err));
	if (cursor->samples.reader && !cursor->next_sample)
		SL_TRY(sl_sample_source_next(&cursor->samples, &cursor->next_sample, err));
	return SL_OK;
}

static bool is_before(uint64_t time, const struct sl_item *other)
{
	return !other || time <= sl_item_due(other);
}

/* At equal times a side-band record goes first, as it may say where the others' code is. */
enum sl_status sl_cursor_next(struct sl_cursor *cursor, const struct sl_item **item,
			      struct sl_error *err)
{
	for (*item = NULL; !*item;) {
		const struct sl_side_band *record = peek_side_band(cursor);

		SL_TRY(read_ahead(cursor, err));
		if (record && is_before(record->time, cursor->next_trace) &&
		    is_before(record->time, cursor->next_sample)) {
			SL_TRY(give_side_band(cursor, item, err));
		} else if (cursor->next_trace &&
			   is_before(sl_item_due(cursor->next_trace), cursor->next_sample)) {
			SL_TRY(give_trace(cursor, item, err));
		} else if (cursor->next_sample) {
			*item = cursor->next_sample;
			cursor->next_sample = NULL;
		} else {
			return cursor->has_counts ? give_counts(cursor, item, err) : SL_OK;
		}
	}
	return SL_OK;
}

static enum sl_path_form form_of(const struct sl_cursor_options *options)
{
	if (options->with_cycles)
		return SL_PATH_IN_CYCLES;
	return options->in_strides && !options->with_edges ? SL_PATH_IN_STRIDES : SL_PATH_IN_RANGES;
}

static enum sl_status start_merger(struct sl_cursor *cursor, struct sl_error *err)
{
	return cursor->merger ? SL_OK
			      : sl_merger_new(cursor->capture, cursor->options.input,
					      cursor->options.threads, form_of(&cursor->options),
					      &cursor->merger, err);
}

enum sl_status sl_cursor_seek(struct sl_cursor *cursor, uint64_t time, struct sl_error *err)
{
	const struct sl_system *system = &cursor->capture->system;

	if (cursor->capture->stored)
		return sl_fail(err, SL_E_UNSUPPORTED, SL_NEEDS_CAPTURE, cursor->capture->path);
	cursor->from = time;
	cursor->next_trace = NULL;
	cursor->next_sample = NULL;
	cursor->next_side_band = time ? sl_vec_count_up_to(&system->side_band, time, time - 1) : 0;
	cursor->has_counts = false;
	if (cursor->samples.reader && !cursor->options.any_order)
		sl_sample_reader_seek(cursor->samples.reader, time);
	if (!wants(cursor, SL_ITEMS_PATH | SL_ITEMS_COUNTS))
		return SL_OK;
	SL_TRY(start_merger(cursor, err));
	return sl_merger_seek(cursor->merger, time, err);
}

enum sl_status sl_cursor_update(struct sl_cursor *cursor, struct sl_error *err)
{
	return cursor->merger ? sl_merger_update(cursor->merger, err) : SL_OK;
}

/* Starting and ending */

/*
 * The counting mode can select by time only at timestamps, or else by whole fragments. That is the
 * best there is without true times; with them, ranges are cut more finely.
 */
static bool needs_order(const struct sl_cursor *cursor)
{
	const struct sl_capture *capture = cursor->capture;

	if (wants(cursor, SL_ITEMS_PATH))
		return true;
	return wants(cursor, SL_ITEMS_COUNTS) &&
	       (cursor->options.with_cycles || capture->complete_until != SL_END_OF_TIME ||
		(sl_selects_by_time(cursor->selection) && sl_capture_traces_time(capture) &&
		 capture->clock.known));
}

static void start_at_checkpoint(struct sl_cursor *cursor)
{
	const struct sl_checkpoint *checkpoint = &cursor->options.checkpoint;

	cursor->after_checkpoint = *cursor->selection;
	cursor->after_checkpoint.from = SL_MAX(cursor->selection->from, checkpoint->latest + 1);
	cursor->selection = &cursor->after_checkpoint;
	cursor->from = checkpoint->earliest;
	sl_merger_skip_to(cursor->merger, *checkpoint);
}

static enum sl_status start(struct sl_cursor *cursor, struct sl_error *err)
{
	struct sl_capture *capture = cursor->capture;
	bool any_order = cursor->options.any_order;

	SL_TRY(sl_selection_check(cursor->selection, capture, err));
	if (wants(cursor, SL_ITEMS_SAMPLES))
		SL_TRY(sl_sample_reader_new(capture, any_order ? SL_STORED_ORDER : SL_TIME_ORDER,
					    &cursor->samples.reader, err));
	if (cursor->samples.reader && cursor->options.ignores_misses)
		sl_sample_reader_ignore_misses(cursor->samples.reader);
	if (capture->stored || !needs_order(cursor)) {
		cursor->has_counts = wants(cursor, SL_ITEMS_COUNTS) &&
				     (capture->stored || capture->pieces.count);
		return SL_OK;
	}
	SL_TRY(start_merger(cursor, err));
	if (wants(cursor, SL_ITEMS_PATH) && cursor->options.checkpoint.latest)
		start_at_checkpoint(cursor);
	/* The path before the selection is given for the sake of stacks. Counts can skip it. */
	if (!wants(cursor, SL_ITEMS_PATH) && cursor->selection->from)
		return sl_merger_seek(cursor->merger, cursor->selection->from, err);
	return SL_OK;
}

enum sl_status sl_cursor_new(struct sl_capture *capture, const struct sl_cursor_options *options,
			     struct sl_cursor **cursor, struct sl_error *err)
{
	struct sl_cursor *made = malloc(sizeof(*made));
	const struct sl_input *input = options->input;
	enum sl_status status;

	if (!made)
		return sl_fail_memory(err);
	*made = (struct sl_cursor){
		.capture = capture,
		.options = *options,
		.selection = &input->selection,
		.samples = { capture, input, options->functions, options->threads,
			     .selects_all = sl_selects_all(&input->selection) },
		.unordered = { .capture = capture, .input = input },
		.counter.with_edges = options->with_edges,
		.cycle_counter.of_cycles = true,
	};
	status = start(made, err);
	if (status == SL_OK)
		*cursor = made;
	else
		sl_cursor_free(made);
	return status;
}

/* The board's word is taken for trace that was skipped, unless the rest shows damage. */
static enum sl_status account_as_stated(struct sl_cursor *cursor, struct sl_account *account,
					bool *stated, struct sl_error *err)
{
	const struct sl_capture *capture = cursor->capture;
	struct sl_stream_account *streams;
	enum sl_status status = SL_OK;

	if (!cursor->merger || cursor->options.input->checks_all ||
	    sl_merger_saw_gaps(cursor->merger))
		return SL_OK;
	SL_TRY(sl_capture_can_skip(capture, stated, err));
	if (!*stated)
		return SL_OK;
	streams = calloc(capture->tracers.count + 1, sizeof(*streams));
	if (!streams)
		return sl_fail_memory(err);
	*stated = sl_capture_traced(capture, streams);
	if (*stated)
		status = sl_account_add_stated(account, capture, streams, err);
	free(streams);
	return status;
}

enum sl_status sl_cursor_finish(struct sl_cursor *cursor, struct sl_account *account,
				struct sl_error *err)
{
	const struct sl_capture *capture = cursor->capture;
	bool stated = false;

	SL_TRY(sl_account_add_capture(account, capture, err));
	sl_account_add_selection(account, &cursor->options.input->selection);
	SL_TRY(sl_account_add_sampled(account, &cursor->samples.missing, err));
	if (!capture->pieces.count || !wants(cursor, SL_ITEMS_PATH | SL_ITEMS_COUNTS))
		return SL_OK;
	if (cursor->merger && sl_merger_saw_all(cursor->merger))
		return sl_merger_account(cursor->merger, account, err);
	SL_TRY(account_as_stated(cursor, account, &stated, err));
	if (stated)
		return SL_OK;
	SL_TRY(count_unordered(cursor, err));
	return sl_account_add_decoders(account, capture, &cursor->unordered.decoder, 1, err);
}

void sl_cursor_free(struct sl_cursor *cursor)
{
	if (!cursor)
		return;
	sl_sample_source_free(&cursor->samples);
	sl_attribution_free(&cursor->unordered);
	sl_range_counter_free(&cursor->counter);
	sl_range_counter_free(&cursor->cycle_counter);
	sl_merger_free(cursor->merger);
	sl_vec_free(&cursor->spelled);
	free(cursor);
}
