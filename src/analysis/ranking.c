#include "analysis/ranking.h"

static int compare_threads(const struct sl_profile_thread *a, const struct sl_profile_thread *b)
{
	if (a->pid != b->pid)
		return SL_COMPARE(a->pid, b->pid);
	return a->tid != b->tid ? SL_COMPARE(a->tid, b->tid) : strcmp(a->name, b->name);
}

static int compare_ranks(const void *left, const void *right)
{
	const struct sl_rank *a = left, *b = right;

	if (a->share.self != b->share.self)
		return SL_COMPARE(b->share.self, a->share.self);
	if (a->share.samples != b->share.samples)
		return SL_COMPARE(b->share.samples, a->share.samples);
	if (a->share.total != b->share.total)
		return SL_COMPARE(b->share.total, a->share.total);
	if (a->function)
		return sl_function_compare(a->function, b->function);
	if (a->thread)
		return compare_threads(a->thread, b->thread);
	return a->image != b->image ? sl_image_compare(a->image, b->image)
				    : SL_COMPARE(a->cpu, b->cpu);
}

static bool add_rank(const struct sl_profile *profile, enum sl_grouping by, size_t index,
		     struct sl_share share, sl_ranking *ranking)
{
	struct sl_rank rank = { index, share,
				.cpu = by == SL_BY_CPU ? (int32_t)index - 1 : SL_NO_CPU };

	if (!share.self && !share.total && !share.samples)
		return true;
	if (by == SL_BY_FUNCTION) {
		rank.function = &profile->functions.all.items[index];
		rank.image = rank.function->image;
	} else if (by == SL_BY_IMAGE && index) {
		rank.image = profile->images->all.items[index - 1];
	} else if (by == SL_BY_THREAD) {
		rank.thread = &profile->threads.items[index];
	}
	return sl_vec_push(ranking, rank);
}

enum sl_status sl_rank_measure(const struct sl_profile *profile, const struct sl_measure *measure,
			       enum sl_grouping by, sl_ranking *ranking, struct sl_error *err)
{
	ranking->count = 0;
	for (size_t i = 0; i < measure->by[by].count; i++)
		if (!add_rank(profile, by, i, measure->by[by].items[i], ranking))
			return sl_fail_memory(err);
	sl_vec_sort(ranking, compare_ranks);
	return SL_OK;
}

enum sl_status sl_rank_overall(const struct sl_profile *profile, enum sl_grouping by,
			       sl_ranking *ranking, struct sl_error *err)
{
	size_t count = profile->traced.by[by].count;

	SL_VEC_EACH(measure, &profile->sampled)
		count = SL_MAX(count, measure->by[by].count);
	ranking->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct sl_share share = sl_measure_get(&profile->traced, by, i);

		SL_VEC_EACH(measure, &profile->sampled)
			share.samples += sl_measure_get(measure, by, i).samples;
		if (!add_rank(profile, by, i, share, ranking))
			return sl_fail_memory(err);
	}
	sl_vec_sort(ranking, compare_ranks);
	return SL_OK;
}
