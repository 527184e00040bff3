#include "analysis/profile/estimate.h"

#include <elf.h>

#include "arch/a64.h"

#define LONGEST_STRETCH (1U << 20) /* In bytes. */

static bool is_foreign(const struct sl_image *image)
{
	return image->machine && image->machine != EM_AARCH64;
}

/* If not, its records are taken on trust, so that whoever needs its file can say so. */
static bool can_be_checked(const struct sl_image *image)
{
	return image->elf && sl_elf_is_aarch64(image->elf);
}

/* False if the image has no instruction there. */
static bool flow_at(const struct sl_image *image, uint64_t offset, struct sl_a64_flow *flow)
{
	const struct sl_extent *code = sl_image_code(image, offset);

	if (!code || offset % SL_A64_SIZE || code->size - (offset - code->offset) < SL_A64_SIZE)
		return false;
	*flow = sl_a64_flow(sl_load32(code->bytes + (offset - code->offset)));
	return true;
}

static bool add_block(struct sl_profile *profile, const struct sl_seen_branch *stretch,
		      uint64_t first, uint64_t last, uint32_t class)
{
	const uint32_t instructions = (uint32_t)(last - first) / SL_A64_SIZE + 1;

	return sl_vec_push(
		&profile->blocks,
		(struct sl_counted_block){ stretch->from.image, first, instructions * SL_A64_SIZE,
					   instructions, stretch->count,
					   .taken = last == stretch->to.offset ? stretch->count : 0,
					   .ending = (uint16_t) class });
}

/*
 * Cuts it where a trace would. A stretch that runs across a branch that is always taken, or ends at
 * none, is left out: records are missing there, or an exception came between them.
 */
static bool add_stretch(struct sl_profile *profile, const struct sl_seen_branch *stretch)
{
	const size_t earlier = profile->blocks.count;
	const uint64_t last = stretch->to.offset;
	uint64_t first = stretch->from.offset;
	struct sl_a64_flow flow;

	if (!can_be_checked(stretch->from.image))
		return add_block(profile, stretch, first, last, 0);
	for (uint64_t at = first; at <= last && flow_at(stretch->from.image, at, &flow);
	     at += SL_A64_SIZE) {
		if (!(flow.class & SL_A64_WAYPOINT))
			continue;
		if (!add_block(profile, stretch, first, at, flow.class))
			return false;
		if (flow.class & SL_A64_BRANCH && at == last)
			return true;
		if (flow.class & SL_A64_BRANCH && !(flow.class & SL_A64_CONDITIONAL))
			break;
		first = at + SL_A64_SIZE;
	}
	profile->blocks.count = earlier;
	return true;
}

/* An exception is recorded as a branch from the instruction that it interrupted. */
static bool could_have_branched(const struct sl_seen_branch *seen, struct sl_a64_flow *flow)
{
	if (!flow_at(seen->from.image, seen->from.offset, flow))
		return false;
	if (flow->class & SL_A64_DIRECT && !sl_is_kernel_image(seen->from.image))
		return seen->to.image == seen->from.image &&
		       sl_shown_address(seen->to.image, seen->to.offset) ==
			       sl_shown_address(seen->from.image, seen->from.offset) +
				       (uint64_t)flow->offset;
	return flow->class & SL_A64_BRANCH; /* The kernel relocates and patches its own code. */
}

static bool add_edge(struct sl_profile *profile, const struct sl_seen_branch *seen)
{
	struct sl_a64_flow flow = { 0 };

	if (can_be_checked(seen->from.image) && !could_have_branched(seen, &flow))
		return true;
	return sl_vec_push(&profile->edges,
			   (struct sl_edge){ seen->from.image, seen->to.image, seen->from.offset,
					     seen->to.offset, seen->count, (uint16_t)flow.class,
					     (uint32_t)SL_MIN(seen->mispredicted, UINT32_MAX) });
}

/* SPE */

/* How many records SPE has of the branch at @from, in a sorted list. */
static uint64_t count_records(const sl_seen_branches *list, struct sl_branch_end from)
{
	size_t low = 0, high = list->count;
	uint64_t count = 0;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (sl_branch_end_compare(list->items[middle].from, from) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < list->count && !sl_branch_end_compare(list->items[low].from, from); low++)
		count += list->items[low].by_spe;
	return count;
}

/* The share of @runs in which the branch at @from was taken, going by its own records. */
static uint64_t times_taken(const struct sl_branches *branches, struct sl_branch_end from,
			    uint64_t runs)
{
	const double untaken = (double)count_records(&branches->untaken, from);
	const double all = untaken + (double)count_records(&branches->taken, from);

	return untaken > 0 ? runs - (uint64_t)((double)runs * untaken / all + 0.5) : runs;
}

/* Moves @end on to the next branch. False if the code stops or traps before one. */
static bool find_branch(struct sl_branch_end *end)
{
	const uint64_t last = end->offset + LONGEST_STRETCH;
	struct sl_a64_flow flow;

	for (; end->offset <= last && flow_at(end->image, end->offset, &flow);
	     end->offset += SL_A64_SIZE)
		if (flow.class & (SL_A64_BRANCH | SL_A64_TRAP))
			return flow.class & SL_A64_BRANCH;
	return false;
}

/*
 * A record of SPE does not say what ran before its branch, but the code shows what ran after: all
 * up to the next one. As every branch is as likely to be picked, so is every such stretch.
 */
static bool add_sequel(struct sl_profile *profile, const struct sl_branches *branches,
		       const struct sl_seen_branch *seen)
{
	struct sl_seen_branch stretch = { seen->to, seen->to, .count = seen->by_spe };

	if (can_be_checked(seen->to.image) && !find_branch(&stretch.to))
		return true;
	if (!add_stretch(profile, &stretch))
		return false;
	sl_vec_last(&profile->blocks)->taken = times_taken(branches, stretch.to, stretch.count);
	return true;
}

static enum sl_status add_sequels(struct sl_profile *profile, const struct sl_branches *branches,
				  const sl_seen_branches *list, struct sl_error *err)
{
	SL_VEC_EACH(seen, list) {
		if (!seen->by_spe || !seen->to.image)
			continue;
		SL_TRY(sl_image_load(seen->to.image, err));
		if (!add_sequel(profile, branches, seen))
			return sl_fail_memory(err);
	}
	return SL_OK;
}

/* The profile */

static enum sl_status explain_nothing(const struct sl_branches *branches, struct sl_error *err)
{
	const char *path = branches->analysis->account.path;

	SL_VEC_EACH(seen, &branches->taken)
		if (seen->from.image && is_foreign(seen->from.image))
			return sl_fail(
				err, SL_E_UNSUPPORTED,
				"%s is of another architecture, and this format is made for AArch64 only; "
				"'sightline report -b' shows its branches",
				path);
	return sl_fail(
		err, SL_E_NOT_FOUND,
		"the branch stacks in %s do not show what ran between branches; record with '-j any'",
		path);
}

enum sl_status sl_profile_estimate(struct sl_profile *profile, const struct sl_branches *branches,
				   struct sl_error *err)
{
	if (branches->filtered_stacks)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"some branch stacks hold only certain kinds of branch, and this format needs all; "
			"record with '-j any'");
	if (branches->selected)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"SPE kept only branches with certain events or latencies, and this format needs a fair sample; record with '-e arm_spe/branch_filter=1/'");
	SL_VEC_EACH(stretch, &branches->stretches) {
		if (is_foreign(stretch->from.image) ||
		    stretch->to.offset - stretch->from.offset > LONGEST_STRETCH)
			continue;
		SL_TRY(sl_image_load(stretch->from.image, err));
		if (!add_stretch(profile, stretch))
			return sl_fail_memory(err);
	}
	SL_TRY(add_sequels(profile, branches, &branches->taken, err));
	SL_TRY(add_sequels(profile, branches, &branches->untaken, err));
	if (!profile->blocks.count)
		return explain_nothing(branches, err);
	SL_VEC_EACH(seen, &branches->taken) {
		if (!seen->from.image || !seen->to.image)
			continue;
		SL_TRY(sl_image_load(seen->from.image, err));
		if (!add_edge(profile, seen))
			return sl_fail_memory(err);
	}
	return sl_profile_add_up(profile, err);
}
