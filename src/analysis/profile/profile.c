#include "analysis/profile/profile.h"

#include "arch/a64.h"

/* Lists are merged whenever they have doubled: linear time, and no more room than needed. */
#define MERGE_FLOOR 65536

static struct sl_profile *profile_of(struct sl_consumer *consumer)
{
	return SL_CONTAINER_OF(consumer, struct sl_profile, consumer);
}

/* Blocks and edges */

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
			kept->cycles += block->cycles;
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
			kept->mispredicted += edge->mispredicted;
		} else {
			kept = &profile->edges.items[profile->edges_merged++];
			*kept = *edge;
		}
	}
	profile->edges.count = profile->edges_merged;
}

/* Until the end, whichever copy of a build was met first stands for it. */
static enum sl_status unite(struct sl_profile *profile, struct sl_image **image,
			    struct sl_error *err)
{
	struct sl_functions *functions = &profile->analysis->functions;

	return functions->by_build ? sl_builds_unite(&functions->builds, image, err) : SL_OK;
}

static enum sl_status add_block(struct sl_profile *profile, const struct sl_range_count *range,
				bool of_cycles, struct sl_error *err)
{
	struct sl_counted_block block = { (struct sl_image *)range->image, range->offset,
					  range->size, range->instructions,
					  .ending = range->ending };

	if (of_cycles) {
		block.cycles = range->runs;
	} else {
		block.runs = range->runs;
		block.taken = range->taken;
	}
	SL_TRY(unite(profile, &block.image, err));
	return sl_vec_push(&profile->blocks, block) ? SL_OK : sl_fail_memory(err);
}

/* Counted ranges that follow each other in one image. */
struct image_ranges {
	const struct sl_range_count *first, *end;
};

typedef SL_VEC(struct image_ranges) image_ranges_list;

static int compare_image_ranges(const void *left, const void *right)
{
	const struct image_ranges *a = left, *b = right;

	return a->first->image != b->first->image
		       ? sl_image_compare(a->first->image, b->first->image)
		       : SL_COMPARE(a->first, b->first);
}

static bool group_by_image(const struct sl_trace_counts *code, image_ranges_list *groups)
{
	for (size_t i = 0; i < code->range_count; i++) {
		const struct sl_range_count *range = &code->ranges[i];

		if ((!i || range->image != range[-1].image) &&
		    !sl_vec_push(groups, (struct image_ranges){ .first = range }))
			return false;
		sl_vec_last(groups)->end = range + 1;
	}
	sl_vec_sort(groups, compare_image_ranges);
	return true;
}

/* A decoder has each image's ranges in order, so with the images in order nothing needs sorting. */
static enum sl_status add_blocks(struct sl_profile *profile, const struct sl_trace_counts *code,
				 bool of_cycles, struct sl_error *err)
{
	image_ranges_list groups = { 0 };
	enum sl_status status;

	if (profile->blocks.count > 2 * profile->blocks_merged + MERGE_FLOOR)
		merge_blocks(profile);
	status = sl_vec_reserve(&profile->blocks, profile->blocks.count + code->range_count) &&
				 group_by_image(code, &groups)
			 ? SL_OK
			 : sl_fail_memory(err);
	SL_VEC_EACH(group, &groups)
		for (const struct sl_range_count *range = group->first;
		     status == SL_OK && range < group->end; range++)
			if (range->owner == SL_OWNER_SELECTED)
				status = add_block(profile, range, of_cycles, err);
	sl_vec_free(&groups);
	return status;
}

static enum sl_status add_edge(struct sl_profile *profile, const struct sl_edge_count *taken,
			       struct sl_error *err)
{
	struct sl_edge edge = { (struct sl_image *)taken->from_image,
				(struct sl_image *)taken->to_image,
				taken->from,
				taken->to,
				taken->count,
				.ending = taken->ending };

	SL_TRY(unite(profile, &edge.from_image, err));
	SL_TRY(unite(profile, &edge.to_image, err));
	if (profile->edges.count > 2 * profile->edges_merged + MERGE_FLOOR)
		merge_edges(profile);
	return sl_vec_push(&profile->edges, edge) ? SL_OK : sl_fail_memory(err);
}

/* Taking items */

static enum sl_status add_weight(struct sl_measure *measure, enum sl_grouping by, size_t index,
				 uint64_t weight, struct sl_error *err)
{
	return sl_measure_add(measure, by, index, (struct sl_cost){ weight, 0 })
		       ? SL_OK
		       : sl_fail_memory(err);
}

static uint32_t thread_of(const struct sl_profile *profile, uint32_t number)
{
	return profile->analysis->threads.all.items[number].tid == SL_NO_THREAD
		       ? profile->unknown_thread
		       : number;
}

static enum sl_status take_counts(struct sl_profile *profile, struct sl_measure *measure,
				  const struct sl_counted_trace *counts, struct sl_error *err)
{
	const struct sl_trace_counts *code = &counts->code;

	for (uint32_t i = 0; i < counts->by_thread.count; i++)
		if (counts->by_thread.items[i])
			SL_TRY(add_weight(measure, SL_BY_THREAD, thread_of(profile, i),
					  counts->by_thread.items[i], err));
	for (size_t i = 0; i < counts->by_cpu.count; i++)
		SL_TRY(add_weight(measure, SL_BY_CPU, i, counts->by_cpu.items[i], err));
	SL_TRY(add_blocks(profile, code, measure == &profile->cycles, err));
	for (size_t i = 0; profile->analysis->with_edges && i < code->edge_count; i++)
		if (code->edges[i].owner == SL_OWNER_SELECTED)
			SL_TRY(add_edge(profile, &code->edges[i], err));
	return SL_OK;
}

static bool add_sample_to_hits(struct sl_profile *profile, const struct sl_item *item,
			       uint32_t measure)
{
	const bool weighs = sl_analysis_weighs(profile->analysis, item->sample);
	struct sl_hit hit = { .image = item->frames->image, .offset = item->frames->offset };
	struct sl_columns columns = { 0 };

	if (weighs)
		hit.cost = (struct sl_cost){ item->weight, 1 };
	if (!profile->with_columns || measure >= SL_MAX_COLUMNS)
		return !weighs || sl_hits_add(&profile->hits, hit);
	columns.weights[measure] = item->weight;
	if (item->sample->latency && !item->sample->repeated) {
		columns.timed = 1;
		columns.latency = item->sample->latency;
		columns.issue = sl_issue_latency(item->sample);
	}
	return sl_hits_add_columns(&profile->hits, hit, &columns);
}

static bool take_sample(struct sl_profile *profile, const struct sl_item *item)
{
	uint32_t measure = profile->measure_of_event.items[item->sample->event];

	profile->samples += !item->sample->repeated;
	if (profile->with_hits && !add_sample_to_hits(profile, item, measure))
		return false;
	return sl_measure_add_sample(&profile->sampled.items[measure], item,
				     thread_of(profile, item->who.thread));
}

static enum sl_status take(struct sl_consumer *consumer, const struct sl_item *item,
			   struct sl_error *err)
{
	struct sl_profile *profile = profile_of(consumer);

	if (item->kind == SL_ITEM_SAMPLE)
		return take_sample(profile, item) ? SL_OK : sl_fail_memory(err);
	if (item->cycle_counts)
		SL_TRY(take_counts(profile, &profile->cycles, item->cycle_counts, err));
	return take_counts(profile, &profile->traced, item->counts, err);
}

/* The index of the measure of @event, or their count if there is none. */
static uint32_t find_measure(const struct sl_profile *profile, const char *event)
{
	uint32_t index = 0;

	while (index < profile->sampled.count &&
	       strcmp(profile->sampled.items[index].event, event) != 0)
		index++;
	return index;
}

static bool add_event(struct sl_profile *profile, const struct sl_capture_event *event)
{
	uint32_t index = event->samples ? find_measure(profile, event->name) : 0;

	if (event->samples && index == profile->sampled.count) {
		char *name = strdup(event->name);

		if (!name ||
		    !sl_vec_push(&profile->sampled, (struct sl_measure){ .event = name })) {
			free(name);
			return false;
		}
	}
	if (event->samples)
		profile->sampled.items[index].modelled |= event->modelled;
	return sl_vec_push(&profile->measure_of_event, index);
}

static enum sl_status begin(struct sl_consumer *consumer, const struct sl_capture *capture,
			    struct sl_error *err)
{
	struct sl_profile *profile = profile_of(consumer);

	profile->measure_of_event.count = 0;
	SL_VEC_EACH(event, &capture->events)
		if (!add_event(profile, event))
			return sl_fail_memory(err);
	return sl_threads_number(&profile->analysis->threads, NULL, SL_NO_CPU,
				 &profile->unknown_thread, err);
}

/* Finishing */

static bool move_samples_to_builds(struct sl_profile *profile, const struct sl_builds *builds)
{
	struct sl_hits by_copy = profile->hits;
	bool moved = true;

	profile->hits = (struct sl_hits){ 0 };
	SL_VEC_EACH(hit, &by_copy.all) {
		const struct sl_columns *columns =
			sl_hits_columns_at(&by_copy, hit->image, hit->offset);

		hit->image = hit->image ? sl_builds_chosen(builds, hit->image) : NULL;
		moved = moved && sl_hits_add_columns(&profile->hits, *hit, columns);
	}
	sl_hits_free(&by_copy);
	SL_VEC_EACH(measure, &profile->sampled)
		SL_VEC_EACH(member, &builds->members)
			if (member->image)
				moved = moved && sl_measure_move(measure, SL_BY_IMAGE,
								 sl_image_slot(member->image),
								 sl_image_slot(sl_builds_chosen(
									 builds, member->image)));
	return moved;
}

static bool move_to_builds(struct sl_profile *profile, const struct sl_builds *builds)
{
	SL_VEC_EACH(block, &profile->blocks)
		block->image = sl_builds_chosen(builds, block->image);
	SL_VEC_EACH(edge, &profile->edges) {
		edge->from_image = sl_builds_chosen(builds, edge->from_image);
		edge->to_image = sl_builds_chosen(builds, edge->to_image);
	}
	return move_samples_to_builds(profile, builds);
}

/* Shares out the @weight of all of the block's runs. */
static enum sl_status give_to_measure(struct sl_profile *profile, struct sl_measure *measure,
				      const struct sl_counted_block *block, uint64_t weight,
				      struct sl_error *err)
{
	struct sl_code_part rest = { block->image, block->offset, block->size,
				     block->instructions };

	measure->sum.weight += weight;
	while (rest.instructions) {
		const uint32_t first = block->instructions - rest.instructions;
		uint32_t function, count;

		SL_TRY(sl_functions_take(&profile->analysis->functions, &rest, &function, &count,
					 err));
		SL_TRY(add_weight(measure, SL_BY_FUNCTION, function,
				  sl_weight_part(weight, first, count, block->instructions), err));
	}
	return add_weight(measure, SL_BY_IMAGE, sl_image_slot(block->image), weight, err);
}

static bool give_to_hits(struct sl_hits *hits, const struct sl_counted_block *block,
			 uint64_t weight)
{
	struct sl_hit hit = { block->image, block->offset, { weight, 0 }, .runs = block->runs };

	/* Thumb instructions differ in size, so there the first stands for them all. */
	if (block->size != block->instructions * SL_A64_SIZE)
		return sl_hits_add(hits, hit);
	for (uint32_t i = 0; i < block->instructions; i++, hit.offset += SL_A64_SIZE) {
		hit.cost.weight = sl_weight_part(weight, i, 1, block->instructions);
		hit.taken = i + 1 < block->instructions ? 0 : block->taken;
		if (!sl_hits_add(hits, hit))
			return false;
	}
	return true;
}

/* Gives out the blocks from *@at on that lie in one function, or else the one that runs out of it.
 */
static enum sl_status give_to_function(struct sl_profile *profile, size_t *at, struct sl_error *err)
{
	const struct sl_counted_block *blocks = profile->blocks.items;
	struct sl_counted_block all = blocks[*at];
	uint64_t instructions = all.runs * all.instructions, end;
	uint32_t function;

	SL_TRY(sl_functions_at(&profile->analysis->functions, all.image, all.offset, &function,
			       &end, err));
	for (++*at; all.size <= end - all.offset && *at < profile->blocks.count &&
		    blocks[*at].image == all.image && blocks[*at].offset < end &&
		    blocks[*at].size <= end - blocks[*at].offset;
	     ++*at) {
		instructions += blocks[*at].runs * blocks[*at].instructions;
		all.cycles += blocks[*at].cycles;
	}
	SL_TRY(give_to_measure(profile, &profile->traced, &all, instructions, err));
	return all.cycles ? give_to_measure(profile, &profile->cycles, &all, all.cycles, err)
			  : SL_OK;
}

enum sl_status sl_profile_add_up(struct sl_profile *profile, struct sl_error *err)
{
	merge_blocks(profile);
	merge_edges(profile);
	for (size_t at = 0; at < profile->blocks.count;)
		SL_TRY(give_to_function(profile, &at, err));
	SL_VEC_EACH(block, &profile->blocks) {
		profile->taken_branches += block->taken;
		if (profile->hits.exact &&
		    !give_to_hits(&profile->hits, block,
				  profile->cycles.event ? block->cycles
							: block->runs * block->instructions))
			return sl_fail_memory(err);
	}
	return SL_OK;
}

static enum sl_status finish(struct sl_consumer *consumer, struct sl_error *err)
{
	struct sl_profile *profile = profile_of(consumer);
	const struct sl_analysis *analysis = profile->analysis;

	if (analysis->functions.by_build && !move_to_builds(profile, &analysis->functions.builds))
		return sl_fail_memory(err);
	profile->hits.exact = profile->with_hits && !analysis->weighting.event;
	if (analysis->weighting.by_cycles) {
		SL_TRY(sl_capture_set_text(&profile->cycles.event, SL_CYCLES, SIZE_MAX, err));
		profile->cycles.modelled = analysis->weighting.modelled;
	}
	return sl_profile_add_up(profile, err);
}

void sl_profile_init(struct sl_profile *profile, struct sl_analysis *analysis)
{
	*profile = (struct sl_profile){
		.consumer = { SL_ITEMS_COUNTS | SL_ITEMS_SAMPLES, .begin = begin, .take = take,
			      .finish = finish },
		.analysis = analysis,
		.images = analysis->input->read.images,
	};
	sl_analysis_add_consumer(analysis, &profile->consumer);
}

void sl_profile_want_hits(struct sl_profile *profile)
{
	profile->with_hits = profile->analysis->one_weight = true;
}

enum sl_status sl_profile_check(const struct sl_profile *profile, struct sl_error *err)
{
	if (profile->traced.sum.weight)
		return SL_OK;
	SL_VEC_EACH(measure, &profile->sampled)
		if (measure->sum.weight)
			return SL_OK;
	return sl_account_explain_nothing(&profile->analysis->account, err);
}

enum sl_status sl_profile_read(struct sl_profile *profile, struct sl_analysis *analysis,
			       struct sl_error *err)
{
	sl_profile_init(profile, analysis);
	SL_TRY(sl_analysis_read(analysis, err));
	return sl_profile_check(profile, err);
}

const struct sl_measure *sl_profile_weighed(const struct sl_profile *profile)
{
	const char *event = profile->analysis->weighting.event;

	if (profile->analysis->weighting.by_cycles)
		return &profile->cycles;
	return event ? &profile->sampled.items[find_measure(profile, event)] : &profile->traced;
}

size_t sl_profile_columns(const struct sl_profile *profile)
{
	const size_t count = profile->sampled.count;

	return count > 1 || profile->traced.sum.weight ? SL_MIN(count, (size_t)SL_MAX_COLUMNS) : 0;
}

struct sl_columns sl_profile_columns_at(const struct sl_profile *profile, enum sl_grouping by,
					size_t index)
{
	struct sl_columns columns = { 0 };

	for (size_t i = 0; i < sl_profile_columns(profile); i++)
		columns.weights[i] =
			sl_measure_get(&profile->sampled.items[i], by, index).self.weight;
	return columns;
}

void sl_profile_free(struct sl_profile *profile)
{
	SL_VEC_EACH(measure, &profile->sampled)
		sl_measure_free(measure);
	sl_measure_free(&profile->traced);
	sl_measure_free(&profile->cycles);
	sl_vec_free(&profile->sampled);
	sl_vec_free(&profile->blocks);
	sl_vec_free(&profile->edges);
	sl_vec_free(&profile->measure_of_event);
	sl_hits_free(&profile->hits);
}
