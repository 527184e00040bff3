#include "analysis/profile/branches.h"

#include "arch/a64.h"
#include "arch/spe.h"

static struct sl_branches *branches_of(struct sl_consumer *consumer)
{
	return SL_CONTAINER_OF(consumer, struct sl_branches, consumer);
}

static enum sl_status begin(struct sl_consumer *consumer, const struct sl_capture *capture,
			    struct sl_error *err)
{
	(void)err;
	branches_of(consumer)->capture = capture;
	return SL_OK;
}

static bool is_mapped(const struct sl_system *system, const struct sl_process *process,
		      uint64_t time, uint64_t address, struct sl_mapping *mapping)
{
	return process &&
	       sl_system_find(system, sl_process_version(process, time, NULL), address, mapping);
}

/* One stack can hold both sides of a system call. An end that was withheld is 0. */
static enum sl_status find_end(struct sl_branches *branches, const struct sl_item *item,
			       uint64_t address, struct sl_branch_end *end, struct sl_error *err)
{
	const struct sl_system *system = &branches->capture->system;
	const struct sl_process *process =
		item->thread ? item->thread->process : system->only_process;
	struct sl_functions *functions = &branches->analysis->functions;
	struct sl_mapping mapping;

	*end = (struct sl_branch_end){ NULL, address };
	if (!address || !(is_mapped(system, process, item->time, address, &mapping) ||
			  is_mapped(system, system->kernel, item->time, address, &mapping)))
		return SL_OK;
	*end = (struct sl_branch_end){ mapping.image, address - mapping.start + mapping.offset };
	return functions->by_build && end->image
		       ? sl_builds_unite(&functions->builds, &end->image, err)
		       : SL_OK;
}

/* NULL if there is no memory. */
static struct sl_seen_branch *add_seen(struct sl_map *map, struct sl_branch_end from,
				       struct sl_branch_end to, bool mispredicted)
{
	const struct sl_branch_end ends[] = { from, to };
	struct sl_seen_branch *seen =
		sl_map_record(map, (struct sl_key){ ends, sizeof(ends) }, sizeof(*seen));

	if (!seen)
		return NULL;
	seen->count++;
	seen->mispredicted += mispredicted;
	return seen;
}

static enum sl_status add_stack(struct sl_branches *branches, const struct sl_item *item,
				struct sl_error *err)
{
	const struct sl_branch_stack stack = item->sample->branches;
	const bool has_stretches = branches->with_stretches && !stack.filtered;
	struct sl_branch_end from, to, next = { 0 };

	for (uint32_t i = 0; i < stack.count; i++, next = from) {
		const struct sl_branch_entry entry = sl_branch_at(stack, i);
		const bool mispredicted = entry.flags & SL_BRANCH_MISPREDICTED;

		SL_TRY(find_end(branches, item, entry.from, &from, err));
		SL_TRY(find_end(branches, item, entry.to, &to, err));
		if (!entry.from && !entry.to) /* Hardware pads a stack that is not yet full. */
			continue;
		branches->count++;
		branches->mispredicted += mispredicted;
		if (!add_seen(&branches->seen_taken, from, to, mispredicted) ||
		    (has_stretches && to.image && to.image == next.image &&
		     to.offset <= next.offset &&
		     !add_seen(&branches->seen_stretches, to, next, false)))
			return sl_fail_memory(err);
	}
	return SL_OK;
}

static bool fell_through(const struct sl_sample *sample)
{
	return sample->spe_events & SL_SPE_NOT_TAKEN && sample->spe_events & SL_SPE_RETIRED;
}

static enum sl_status add_spe_record(struct sl_branches *branches, const struct sl_item *item,
				     struct sl_error *err)
{
	const struct sl_sample *sample = item->sample;
	const bool untaken = fell_through(sample);
	const bool mispredicted = sample->spe_events & SL_SPE_MISPREDICTED;
	struct sl_branch_end from, to;
	struct sl_seen_branch *seen;

	SL_TRY(find_end(branches, item, sample->ip, &from, err));
	SL_TRY(find_end(branches, item,
			untaken ? sample->ip + SL_A64_SIZE : sl_branch_at(sample->branches, 0).to,
			&to, err));
	seen = add_seen(untaken ? &branches->seen_untaken : &branches->seen_taken, from, to,
			mispredicted);
	if (!seen)
		return sl_fail_memory(err);
	seen->untaken = untaken;
	seen->by_spe++;
	branches->count++;
	branches->by_spe++;
	branches->selected += branches->capture->spe.selective;
	branches->mispredicted += mispredicted;
	return SL_OK;
}

static enum sl_status take(struct sl_consumer *consumer, const struct sl_item *item,
			   struct sl_error *err)
{
	struct sl_branches *branches = branches_of(consumer);
	const struct sl_analysis *analysis = branches->analysis;
	const struct sl_sample *sample = item->sample;

	if (!(sample->branches.count || fell_through(sample)) ||
	    (analysis->weighting.wanted ? !sl_analysis_weighs(analysis, sample) : sample->repeated))
		return SL_OK;
	if (sample->spe_events)
		return add_spe_record(branches, item, err);
	branches->stacks++;
	branches->filtered_stacks += sample->branches.filtered;
	return add_stack(branches, item, err);
}

int sl_branch_end_compare(struct sl_branch_end a, struct sl_branch_end b)
{
	if (a.image == b.image)
		return SL_COMPARE(a.offset, b.offset);
	return a.image && b.image ? sl_image_compare(a.image, b.image) : a.image ? -1 : 1;
}

int sl_seen_branch_compare(const void *left, const void *right)
{
	const struct sl_seen_branch *a = left, *b = right;
	const int order = sl_branch_end_compare(a->from, b->from);

	return order ? order : sl_branch_end_compare(a->to, b->to);
}

static void move_to_build(const struct sl_functions *functions, struct sl_branch_end *end)
{
	if (functions->by_build && end->image)
		end->image = sl_builds_chosen(&functions->builds, end->image);
}

static bool list_seen(const struct sl_functions *functions, const struct sl_map *map,
		      sl_seen_branches *list)
{
	SL_MAP_EACH(entry, map) {
		struct sl_seen_branch seen = *(const struct sl_seen_branch *)entry->bytes;

		move_to_build(functions, &seen.from);
		move_to_build(functions, &seen.to);
		if (!sl_vec_push(list, seen))
			return false;
	}
	sl_vec_sort(list, sl_seen_branch_compare);
	return true;
}

static enum sl_status name_ends(struct sl_functions *functions, sl_seen_branches *list,
				struct sl_error *err)
{
	SL_VEC_EACH(seen, list) {
		SL_TRY(sl_functions_at(functions, seen->from.image, seen->from.offset,
				       &seen->from_function, NULL, err));
		SL_TRY(sl_functions_at(functions, seen->to.image, seen->to.offset,
				       &seen->to_function, NULL, err));
	}
	return SL_OK;
}

static enum sl_status finish(struct sl_consumer *consumer, struct sl_error *err)
{
	struct sl_branches *branches = branches_of(consumer);
	struct sl_functions *functions = &branches->analysis->functions;

	if (!list_seen(functions, &branches->seen_taken, &branches->taken) ||
	    !list_seen(functions, &branches->seen_untaken, &branches->untaken) ||
	    !list_seen(functions, &branches->seen_stretches, &branches->stretches))
		return sl_fail_memory(err);
	SL_TRY(name_ends(functions, &branches->taken, err));
	return name_ends(functions, &branches->untaken, err);
}

void sl_branches_init(struct sl_branches *branches, struct sl_analysis *analysis)
{
	*branches = (struct sl_branches){
		.consumer = { SL_ITEMS_SAMPLES, .begin = begin, .take = take, .finish = finish },
		.analysis = analysis,
	};
	sl_analysis_add_consumer(analysis, &branches->consumer);
}

void sl_branches_free(struct sl_branches *branches)
{
	sl_vec_free(&branches->taken);
	sl_vec_free(&branches->untaken);
	sl_vec_free(&branches->stretches);
	sl_map_free(&branches->seen_taken);
	sl_map_free(&branches->seen_untaken);
	sl_map_free(&branches->seen_stretches);
}
