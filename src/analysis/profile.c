#include "analysis/profile.h"

#include "analysis/attribution.h"

/* Lists are merged whenever they have doubled: linear time, and no more room than needed. */
#define MERGE_FLOOR 65536

static int compare_blocks(const void *left, const void *right)
{
	const struct sl_counted_block *a = left, *b = right;

	if (a->image != b->image)
		return sl_image_compare(a->image, b->image);
	if (a->offset != b->offset)
		return SL_COMPARE(a->offset, b->offset);
	if (a->size != b->size)
		return SL_COMPARE(a->size, b->size);
	return a->instructions != b->instructions ? SL_COMPARE(a->instructions, b->instructions)
						  : SL_COMPARE(a->ending, b->ending);
}

static int compare_edges(const void *left, const void *right)
{
	const struct sl_edge *a = left, *b = right;

	if (a->from_image != b->from_image)
		return sl_image_compare(a->from_image, b->from_image);
	if (a->from != b->from)
		return SL_COMPARE(a->from, b->from);
	if (a->to_image != b->to_image)
		return sl_image_compare(a->to_image, b->to_image);
	return a->to != b->to ? SL_COMPARE(a->to, b->to) : SL_COMPARE(a->ending, b->ending);
}

static void merge_blocks(struct sl_profile *profile)
{
	struct sl_counted_block *kept = NULL;

	sl_vec_sort(&profile->blocks, compare_blocks);
	profile->blocks_merged = 0;
	SL_VEC_EACH(block, &profile->blocks) {
		if (kept && compare_blocks(kept, block) == 0) {
			kept->runs += block->runs;
			kept->taken += block->taken;
		} else {
			kept = &profile->blocks.items[profile->blocks_merged++];
			*kept = *block;
		}
	}
	profile->blocks.count = profile->blocks_merged;
}

static void merge_edges(struct sl_profile *profile)
{
	struct sl_edge *kept = NULL;

	sl_vec_sort(&profile->edges, compare_edges);
	profile->edges_merged = 0;
	SL_VEC_EACH(edge, &profile->edges) {
		if (kept && compare_edges(kept, edge) == 0) {
			kept->count += edge->count;
		} else {
			kept = &profile->edges.items[profile->edges_merged++];
			*kept = *edge;
		}
	}
	profile->edges.count = profile->edges_merged;
}

static enum sl_status add_block(struct sl_profile *profile, struct sl_counted_block block,
				struct sl_error *err)
{
	if (profile->by_build)
		SL_TRY(sl_builds_unite(&profile->builds, &block.image, err));
	if (profile->blocks.count > 2 * profile->blocks_merged + MERGE_FLOOR)
		merge_blocks(profile);
	return sl_vec_push(&profile->blocks, block) ? SL_OK : sl_fail_memory(err);
}

static enum sl_status add_edge(struct sl_profile *profile, struct sl_edge edge,
			       struct sl_error *err)
{
	if (profile->by_build) {
		SL_TRY(sl_builds_unite(&profile->builds, &edge.from_image, err));
		SL_TRY(sl_builds_unite(&profile->builds, &edge.to_image, err));
	}
	if (profile->edges.count > 2 * profile->edges_merged + MERGE_FLOOR)
		merge_edges(profile);
	return sl_vec_push(&profile->edges, edge) ? SL_OK : sl_fail_memory(err);
}

enum sl_status sl_profile_thread(struct sl_profile *profile, const struct sl_thread *thread,
				 uint32_t *index, struct sl_error *err)
{
	struct sl_profile_thread key = { SL_NO_THREAD, SL_NO_THREAD, "" };
	struct sl_map_entry *entry;

	if (thread) {
		key.pid = thread->process->pid;
		key.tid = thread->tid;
		memcpy(key.name, thread->name, sizeof(key.name));
	}
	entry = sl_map_insert(&profile->thread_numbers, sl_hash_bytes(&key, sizeof(key)));
	if (!entry || (!entry->value && !sl_vec_push(&profile->threads, key)))
		return sl_fail_memory(err);
	if (!entry->value)
		entry->value = profile->threads.count;
	*index = (uint32_t)entry->value - 1;
	return SL_OK;
}

static enum sl_status credit(struct sl_profile *profile, enum sl_grouping by, size_t index,
			     uint64_t instructions, struct sl_error *err)
{
	struct sl_share *share = sl_measure_share(&profile->traced, by, index);

	if (!share)
		return sl_fail_memory(err);
	share->self += instructions;
	return SL_OK;
}

static enum sl_status add_code(struct sl_profile *profile, const struct sl_trace_counts *counts,
			       struct sl_error *err)
{
	for (size_t i = 0; i < counts->range_count; i++) {
		const struct sl_range_count *range = &counts->ranges[i];
		struct sl_counted_block block = { (struct sl_image *)range->image,
						  range->offset,
						  range->size,
						  range->instructions,
						  range->runs,
						  range->taken,
						  range->ending };

		if (range->owner == SL_OWNER_WANTED)
			SL_TRY(add_block(profile, block, err));
	}
	for (size_t i = 0; profile->with_edges && i < counts->edge_count; i++) {
		const struct sl_edge_count *taken = &counts->edges[i];
		struct sl_edge edge = { (struct sl_image *)taken->from_image,
					(struct sl_image *)taken->to_image,
					taken->from,
					taken->to,
					taken->count,
					taken->ending };

		if (taken->owner == SL_OWNER_WANTED)
			SL_TRY(add_edge(profile, edge, err));
	}
	return SL_OK;
}

static enum sl_status add_spaces(struct sl_profile *profile,
				 const struct sl_attribution *attribution,
				 const struct sl_trace_counts *counts, struct sl_error *err)
{
	for (size_t i = 0; i < counts->space_count; i++) {
		const struct sl_traced_space *space =
			&attribution->spaces.items[counts->spaces[i].space];
		uint64_t instructions = counts->spaces[i].instructions;
		uint32_t thread;

		if (space->owner != SL_OWNER_WANTED || !instructions)
			continue;
		SL_TRY(sl_profile_thread(profile, space->thread, &thread, err));
		SL_TRY(credit(profile, SL_BY_THREAD, thread, instructions, err));
		if (!attribution->selects_all)
			SL_TRY(credit(profile, SL_BY_CPU, (size_t)space->cpu + 1, instructions,
				      err));
	}
	return SL_OK;
}

static enum sl_status add_results(struct sl_profile *profile,
				  const struct sl_attribution *attribution,
				  struct sl_decoder *decoder, struct sl_error *err)
{
	const struct sl_capture *capture = attribution->capture;
	const struct sl_trace_counts *counts;

	SL_TRY(sl_account_add_decoder(&profile->account, capture, decoder, err));
	for (size_t i = 0; attribution->selects_all && i < capture->tracers.count; i++)
		SL_TRY(credit(profile, SL_BY_CPU, (size_t)capture->tracers.items[i].cpu + 1,
			      sl_decoder_account(decoder)->streams[i]->instructions, err));
	SL_TRY(sl_decoder_counts(decoder, &counts, err));
	SL_TRY(add_spaces(profile, attribution, counts, err));
	return add_code(profile, counts, err);
}

static enum sl_status add_trace(struct sl_profile *profile, struct sl_capture *capture,
				const struct sl_input *input, struct sl_error *err)
{
	struct sl_decoder_options options = { .count_edges = profile->with_edges };
	struct sl_attribution attribution;
	struct sl_decoder *decoder = NULL;
	enum sl_status status = sl_attribution_start(&attribution, capture, input, &options, err);

	if (status == SL_OK)
		status = sl_attribution_decode(&attribution, &options, &decoder, err);
	if (status == SL_OK)
		status = add_results(profile, &attribution, decoder, err);
	sl_decoder_free(decoder);
	sl_attribution_free(&attribution);
	return status;
}

static enum sl_status add_stored(struct sl_profile *profile, const struct sl_stored_counts *stored,
				 struct sl_error *err)
{
	uint64_t instructions = 0;
	uint32_t nobody;

	for (size_t i = 0; i < stored->code.range_count; i++)
		instructions += stored->code.ranges[i].runs * stored->code.ranges[i].instructions;
	sl_account_add_stored(&profile->account, stored);
	SL_TRY(sl_profile_thread(profile, NULL, &nobody, err));
	SL_TRY(credit(profile, SL_BY_THREAD, nobody, instructions, err));
	SL_TRY(credit(profile, SL_BY_CPU, 0, instructions, err));
	return add_code(profile, &stored->code, err);
}

enum sl_status sl_profile_add(struct sl_profile *profile, struct sl_capture *capture,
			      const struct sl_input *input, struct sl_error *err)
{
	profile->images = input->read.images;
	SL_TRY(sl_account_add_capture(&profile->account, capture, err));
	SL_TRY(sl_selection_check(&input->selection, capture, err));
	if (capture->stored)
		return add_stored(profile, capture->stored, err);
	if (capture->pieces.count)
		SL_TRY(add_trace(profile, capture, input, err));
	return capture->samples ? sl_profile_add_samples(profile, capture, input, err) : SL_OK;
}

static enum sl_status credit_functions(struct sl_profile *profile,
				       const struct sl_counted_block *block, struct sl_error *err)
{
	struct sl_code_part rest = { block->image, block->offset, block->size,
				     block->instructions };

	while (rest.instructions) {
		uint32_t function, instructions;

		SL_TRY(sl_functions_take(&profile->functions, &rest, &function, &instructions,
					 err));
		SL_TRY(credit(profile, SL_BY_FUNCTION, function, instructions * block->runs, err));
	}
	return SL_OK;
}

/* Whichever copy of a build was met first has stood for it so far. */
static enum sl_status settle_builds(struct sl_profile *profile, struct sl_error *err)
{
	SL_VEC_EACH(block, &profile->blocks)
		block->image = sl_builds_chosen(&profile->builds, block->image);
	SL_VEC_EACH(edge, &profile->edges) {
		edge->from_image = sl_builds_chosen(&profile->builds, edge->from_image);
		edge->to_image = sl_builds_chosen(&profile->builds, edge->to_image);
	}
	return sl_builds_share_files(&profile->builds, err);
}

enum sl_status sl_profile_finish(struct sl_profile *profile, struct sl_error *err)
{
	if (profile->by_build)
		SL_TRY(settle_builds(profile, err));
	merge_blocks(profile);
	merge_edges(profile);
	SL_VEC_EACH(block, &profile->blocks) {
		uint64_t instructions = block->runs * block->instructions;

		profile->traced.sum += instructions;
		profile->taken_branches += block->taken;
		SL_TRY(credit(profile, SL_BY_IMAGE, block->image->index + 1, instructions, err));
		SL_TRY(credit_functions(profile, block, err));
	}
	return SL_OK;
}

static enum sl_status add_capture(void *profile, struct sl_capture *capture,
				  const struct sl_input *input, struct sl_error *err)
{
	return sl_profile_add(profile, capture, input, err);
}

enum sl_status sl_profile_read(struct sl_profile *profile, const struct sl_input *input,
			       struct sl_error *err)
{
	profile->by_build |= input->count > 1;
	SL_TRY(sl_input_each(input, add_capture, profile, err));
	return sl_profile_finish(profile, err);
}

enum sl_status sl_profile_check(const struct sl_profile *profile, struct sl_error *err)
{
	if (profile->traced.sum)
		return SL_OK;
	SL_VEC_EACH(measure, &profile->sampled)
		if (measure->samples)
			return SL_OK;
	return sl_account_explain_nothing(&profile->account, err);
}

static void free_measure(struct sl_measure *measure)
{
	free(measure->event);
	for (size_t by = 0; by < SL_GROUPINGS; by++)
		sl_vec_free(&measure->by[by]);
}

void sl_profile_free(struct sl_profile *profile)
{
	SL_VEC_EACH(measure, &profile->sampled)
		free_measure(measure);
	free_measure(&profile->traced);
	sl_vec_free(&profile->sampled);
	sl_vec_free(&profile->blocks);
	sl_vec_free(&profile->edges);
	sl_vec_free(&profile->threads);
	sl_builds_free(&profile->builds);
	sl_map_free(&profile->thread_numbers);
	sl_functions_free(&profile->functions);
	sl_account_free(&profile->account);
}
