#include "analysis/profile/ranking.h"

static int compare_threads(const struct sl_thread_entry *a, const struct sl_thread_entry *b)
{
	if (a->pid != b->pid)
		return SL_COMPARE(a->pid, b->pid);
	if (a->tid != b->tid)
		return SL_COMPARE(a->tid, b->tid);
	return a->born != b->born ? SL_COMPARE(a->born, b->born) : strcmp(a->name, b->name);
}

static int compare_ranks(const void *left, const void *right)
{
	const struct sl_rank *a = left, *b = right;

	if (a->share.self.weight != b->share.self.weight)
		return SL_COMPARE(b->share.self.weight, a->share.self.weight);
	if (a->share.self.samples != b->share.self.samples)
		return SL_COMPARE(b->share.self.samples, a->share.self.samples);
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

	if (!share.self.weight && !share.total && !share.self.samples)
		return true;
	if (by == SL_BY_FUNCTION) {
		rank.function = &profile->analysis->functions.all.items[index];
		rank.image = rank.function->image;
	} else if (by == SL_BY_IMAGE && index) {
		rank.image = profile->images->all.items[index - 1];
	} else if (by == SL_BY_THREAD) {
		rank.thread = &profile->analysis->threads.all.items[index];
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

		SL_VEC_EACH(measure, &profile->sampled) {
			const struct sl_share part = sl_measure_get(measure, by, i);

			share.self.samples += part.self.samples - part.repeated;
		}
		if (!add_rank(profile, by, i, share, ranking))
			return sl_fail_memory(err);
	}
	sl_vec_sort(ranking, compare_ranks);
	return SL_OK;
}
