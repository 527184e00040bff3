#include "analysis/queries/baseline.h"

#include "analysis/profile/profile.h"
#include "analysis/queries/baseline_file.h"
#include "analysis/source/frames.h"
#include "base/parse.h"
#include "capture/formats.h"
#include "image/source.h"

/* One pass over the capture. The event's rows borrow from it. */
struct sl_baseline_reading {
	struct sl_consumer consumer;
	struct sl_baseline *baseline;
	struct sl_baseline_event *event;
	unsigned int parts;

	struct sl_analysis analysis;
	struct sl_stacks stacks;
	struct sl_profile profile;
	struct sl_inline_chains chains;
	SL_VEC(uint32_t) function_of_line; /* The function table moves until it is finished. */
};

/* Opening */

static bool add_event(struct sl_baseline *baseline, const char *name, enum sl_figure_kind kind)
{
	SL_VEC_EACH(event, &baseline->events)
		if (event->kind == kind && strcmp(event->name, name) == 0)
			return true;
	return sl_vec_push(&baseline->events,
			   (struct sl_baseline_event){ .name = name, .kind = kind });
}

static bool list_events(struct sl_baseline *baseline)
{
	const struct sl_capture *capture = baseline->capture;
	bool added = true;

	/* If it has nothing at all, counting its trace will say why. */
	if (capture->stored || capture->pieces.count || !capture->samples)
		added &= add_event(baseline, SL_INSTRUCTIONS, SL_TRACED);
	if (sl_weighting_wants_cycles(&(struct sl_weighting){ .wanted = SL_CYCLES }, capture))
		added &= add_event(baseline, SL_CYCLES, SL_TRACED);
	SL_VEC_EACH(event, &capture->events)
		if (event->samples)
			added &= add_event(baseline, event->name, SL_SAMPLED);
	return added;
}

static void find_seed(struct sl_baseline *baseline)
{
	const char *seed = sl_facts_find(&baseline->capture->facts, SL_FACT_SEED);

	baseline->has_seed = seed && sl_parse_number(seed, &baseline->seed, NULL) == SL_OK;
	baseline->seed = SL_MIN(baseline->seed, (uint64_t)INT64_MAX);
}

enum sl_status sl_baseline_open(struct sl_baseline *baseline, const struct sl_input *input,
				struct sl_error *err)
{
	struct sl_read_options options = input->read;

	options.takes_baselines = true;
	baseline->input = *input;
	SL_TRY(sl_capture_open(input->paths[0], &options, &baseline->capture, err));
	find_seed(baseline);
	if (baseline->capture->format != &sl_baseline_format)
		return list_events(baseline) ? SL_OK : sl_fail_memory(err);
	if (!sl_selects_all(&input->selection))
		return sl_fail(err, SL_E_INVALID,
			       "%s has no threads, CPUs or times to select from; compare captures",
			       baseline->capture->path);
	return sl_baseline_parse(baseline, err);
}

/* Counting. Until the end, a function's row is at its number. */

static struct sl_baseline_row *row_of(struct sl_baseline_event *event, uint32_t function)
{
	return sl_vec_extend(&event->functions, (size_t)function + 1)
		       ? &event->functions.items[function]
		       : NULL;
}

/* In inlined code it is the user's own line, and not one deep in a library's headers. */
static enum sl_status add_line(struct sl_baseline_reading *reading, const struct sl_hit *hit,
			       uint32_t function, struct sl_error *err)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	const size_t depth = sl_image_frames(hit->image, hit->offset, frames);
	struct sl_baseline_row row = { .self = hit->cost.weight };

	if (depth) {
		const size_t level = reading->baseline->input.no_inline
					     ? depth - 1
					     : sl_leading_frame(frames, depth);
		const struct sl_source_frame *frame = &frames[level];

		if (level < depth - 1)
			SL_TRY(sl_functions_inlined(&reading->analysis.functions, hit->image,
						    &frame->function, &function, err));
		if (frame->at.file && frame->at.line) {
			row.at = frame->at;
			row.place = (int64_t)frame->at.line - frame->function.declared.line;
		}
	}
	return sl_vec_push(&reading->event->lines, row) &&
			       sl_vec_push(&reading->function_of_line, function)
		       ? SL_OK
		       : sl_fail_memory(err);
}

static uint32_t innermost_at(struct sl_baseline_reading *reading, const struct sl_hit *hit,
			     uint32_t real)
{
	struct sl_inline_chains *chains = &reading->chains;
	uint32_t chain;

	if (!hit->image || !chains->with_inlined ||
	    !sl_inline_chains_cover(chains, hit->image, real))
		return real;
	chains->failed |=
		!sl_map_insert_key(&reading->baseline->described, sl_text_key(hit->image->name));
	chain = sl_inline_chain_at(chains, hit->image, hit->offset, &(uint32_t){ 1 });
	return chain == SL_EMPTY_CHAIN ? real : chains->all.items[chain].function;
}

static enum sl_status add_hit(struct sl_baseline_reading *reading, const struct sl_hit *hit,
			      struct sl_error *err)
{
	struct sl_baseline_event *event = reading->event;
	struct sl_baseline_row *rows;
	uint32_t real, innermost;

	SL_TRY(sl_functions_at(&reading->analysis.functions, hit->image, hit->offset, &real, NULL,
			       err));
	innermost = innermost_at(reading, hit, real);
	if (reading->chains.failed || !row_of(event, SL_MAX(real, innermost)))
		return sl_fail_memory(err);
	rows = event->functions.items;
	rows[real].flat = sl_weight_sum(rows[real].flat, hit->cost.weight);
	rows[innermost].self = sl_weight_sum(rows[innermost].self, hit->cost.weight);
	return reading->parts & SL_WITH_LINES ? add_line(reading, hit, real, err) : SL_OK;
}

/* As a consumer, so that the inlined functions that it meets get their titles. */
static enum sl_status add_hits(struct sl_consumer *consumer, struct sl_error *err)
{
	struct sl_baseline_reading *reading =
		SL_CONTAINER_OF(consumer, struct sl_baseline_reading, consumer);

	SL_VEC_EACH(hit, &reading->profile.hits.all)
		if (hit->cost.weight)
			SL_TRY(add_hit(reading, hit, err));
	return sl_images_check(reading->baseline->input.read.images, err);
}

static void name_row(struct sl_baseline_row *row, const struct sl_function *function)
{
	row->function = function;
	row->image = sl_image_name(function->image);
	row->name = function->name;
	row->title = function->whole_title;
	row->inlined = function->inlined;
}

/* The nodes come depth first, so one lies under another if it begins before that has ended. */
static bool add_totals(struct sl_baseline_event *event, const struct sl_calltree *tree)
{
	uint64_t starts[SL_CALLTREE_MAX_DEPTH + 2] = { 0 };
	struct sl_map end_by_title = { 0 };
	struct sl_buffer key = { 0 };
	bool added = true;

	for (size_t i = 0; added && i < tree->nodes.count; i++) {
		const struct sl_call_node *node = &tree->nodes.items[i];
		struct sl_baseline_row *row = &event->functions.items[node->function];
		const uint64_t start = starts[node->depth], weight = node->tally.total.weight;
		struct sl_map_entry *end;

		starts[node->depth] += weight;
		starts[node->depth + 1] = start;
		if (node->depth <= 1)
			continue;
		sl_buffer_clear(&key);
		sl_buffer_printf(&key, "%s/%s", row->image, row->title);
		end = key.failed ? NULL : sl_map_insert_key(&end_by_title, sl_text_key(key.data));
		added = end;
		if (end && start >= end->value) {
			row->total += weight;
			end->value = start + weight;
		}
	}
	sl_buffer_free(&key);
	sl_map_free(&end_by_title);
	return added;
}

static bool finish_rows(struct sl_baseline_reading *reading)
{
	const struct sl_functions *functions = &reading->analysis.functions;
	struct sl_baseline_event *event = reading->event;
	size_t kept = 0;

	if (!sl_vec_extend(&event->functions, functions->all.count))
		return false;
	for (uint32_t i = 0; i < functions->all.count; i++)
		name_row(&event->functions.items[i], sl_function_numbered(functions, i));
	for (size_t i = 0; i < event->lines.count; i++)
		name_row(&event->lines.items[i],
			 sl_function_numbered(functions, reading->function_of_line.items[i]));
	if (event->stacks && !add_totals(event, &event->stacks->tree))
		return false;
	SL_VEC_EACH(row, &event->functions)
		if (row->self || row->flat || row->total)
			event->functions.items[kept++] = *row;
	event->functions.count = kept;
	return true;
}

static enum sl_status read_capture(struct sl_baseline_reading *reading, struct sl_error *err)
{
	struct sl_analysis *analysis = &reading->analysis;
	struct sl_baseline_event *event = reading->event;
	const struct sl_analysis opened = { .captures = { .items = &reading->baseline->capture,
							  .count = 1 } };

	if (event->kind != SL_TRACED || strcmp(event->name, SL_INSTRUCTIONS) != 0)
		analysis->weighting.wanted = event->name;
	event->has_totals = reading->parts & SL_WITH_TOTALS && !reading->baseline->capture->stored;
	if (event->has_totals) {
		SL_TRY(sl_stacks_init(&reading->stacks, analysis, err));
		event->stacks = &reading->stacks;
	}
	sl_profile_init(&reading->profile, analysis);
	sl_profile_want_hits(&reading->profile);
	sl_analysis_add_consumer(analysis, &reading->consumer);
	SL_TRY(sl_analysis_reread(analysis, &opened, err));
	event->count = sl_profile_weighed(&reading->profile)->sum.weight;
	event->modelled = analysis->weighting.modelled;
	return event->count ? SL_OK : sl_analysis_explain_nothing(analysis, err);
}

enum sl_status sl_baseline_count(struct sl_baseline *baseline, struct sl_baseline_event *event,
				 unsigned int parts, struct sl_error *err)
{
	struct sl_baseline_reading *reading;

	if (baseline->file || event->reading)
		return SL_OK;
	event->reading = reading = malloc(sizeof(*reading));
	if (!reading)
		return sl_fail_memory(err);
	*reading = (struct sl_baseline_reading){
		.consumer.finish = add_hits,
		.baseline = baseline,
		.event = event,
		.parts = parts,
		.analysis.input = &baseline->input,
		.chains = { .functions = &reading->analysis.functions,
			    .with_inlined = !baseline->input.no_inline },
	};
	SL_TRY(read_capture(reading, err));
	if (!baseline->account)
		baseline->account = &reading->analysis.account;
	return finish_rows(reading) ? SL_OK : sl_fail_memory(err);
}

/*
 * How much a duty cycle or a snapshot keeps says little about how much ran. A count with gaps in it
 * is too low, which could hide a regression or invent one.
 */
enum sl_status sl_baseline_check(const struct sl_baseline *baseline, const char *judge,
				 struct sl_error *err)
{
	const struct sl_account *account = baseline->account;
	const bool periodic = sl_completeness_has(&account->stated, SL_REASON_DUTY);

	if (periodic || sl_completeness_has(&account->stated, SL_REASON_SNAPSHOT))
		return sl_fail(
			err, SL_E_LIMIT,
			"%s holds only %s of the run, so %s cannot judge it; trace all of it, "
			"or one function with --only",
			account->path, periodic ? "periodic windows" : "a snapshot", judge);
	if (sl_account_has_loss(account))
		return sl_fail(err, SL_E_LIMIT, "%s is incomplete, so %s cannot judge it; %s",
			       account->path, judge, sl_account_advice(account));
	return SL_OK;
}

static void free_reading(struct sl_baseline_reading *reading)
{
	if (!reading)
		return;
	sl_vec_free(&reading->function_of_line);
	sl_inline_chains_free(&reading->chains);
	sl_profile_free(&reading->profile);
	sl_stacks_free(&reading->stacks);
	sl_analysis_free(&reading->analysis);
	free(reading);
}

void sl_baseline_free(struct sl_baseline *baseline)
{
	SL_VEC_EACH(event, &baseline->events) {
		sl_vec_free(&event->functions);
		sl_vec_free(&event->lines);
		free_reading(event->reading);
	}
	sl_vec_free(&baseline->events);
	sl_map_free(&baseline->described);
	sl_account_free(&baseline->stated);
	json_decref(baseline->file);
	sl_capture_close(baseline->capture);
}
