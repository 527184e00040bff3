#include "analysis/cursor/migrations.h"

#include "base/search.h"

/* A thread's time on one CPU. */
struct stay {
	struct sl_keyed_time start; /* By thread ID. It is first, so that stays sort like times. */
	uint64_t end;
	int32_t cpu;
};

typedef SL_VEC(struct stay) stay_list;

static int compare(const void *left, const void *right)
{
	const struct sl_keyed_time *a = left, *b = right;

	return a->key != b->key ? SL_COMPARE(a->key, b->key) : SL_COMPARE(a->time, b->time);
}

static bool any_between(const sl_keyed_times *sorted, int32_t key, uint64_t from, uint64_t until)
{
	const struct sl_keyed_time first = { key, from };
	const size_t low = sl_vec_count_before(sorted, &first, compare);

	return low < sorted->count && sorted->items[low].key == key &&
	       sorted->items[low].time <= until;
}

static bool list_stays(const struct sl_system *system, stay_list *stays)
{
	for (int32_t cpu = 0; (size_t)cpu < system->switches.count; cpu++)
		SL_VEC_EACH(in, sl_system_switches(system, cpu))
			if (!sl_vec_push(stays,
					 (struct stay){ { in->tid, in->time }, in->end, cpu }))
				return false;
	sl_vec_sort(stays, compare);
	return true;
}

/* By CPU: when a fragment came through its ring. */
static bool list_drains(const struct sl_capture *capture, sl_keyed_times *drains)
{
	SL_VEC_EACH(fragment, &capture->fragments)
		if (!sl_vec_push(drains, (struct sl_keyed_time){ fragment->cpu, fragment->time }))
			return false;
	sl_vec_sort(drains, compare);
	return true;
}

static bool list_undrained(const stay_list *stays, const sl_keyed_times *drains,
			   sl_keyed_times *undrained)
{
	for (size_t i = 1; i < stays->count; i++) {
		const struct stay *from = &stays->items[i - 1], *to = &stays->items[i];
		const struct sl_keyed_time left = { from->start.key,
						    SL_MIN(from->end, to->start.time) };

		if (left.key != to->start.key || from->cpu == to->cpu ||
		    any_between(drains, from->cpu, left.time, to->start.time))
			continue;
		if (!sl_vec_push(undrained, left) || !sl_vec_push(undrained, to->start))
			return false;
	}
	return true;
}

enum sl_status sl_migrations_find(struct sl_migrations *migrations,
				  const struct sl_capture *capture, struct sl_error *err)
{
	sl_keyed_times drains = { 0 };
	stay_list stays = { 0 };
	bool stored;

	migrations->undrained.count = 0;
	stored = list_stays(&capture->system, &stays) && list_drains(capture, &drains) &&
		 list_undrained(&stays, &drains, &migrations->undrained) &&
		 sl_vec_extend(&migrations->threads, capture->system.threads.count);
	sl_vec_free(&stays);
	sl_vec_free(&drains);
	return stored ? SL_OK : sl_fail_memory(err);
}

void sl_migrations_rewind(struct sl_migrations *migrations)
{
	SL_VEC_EACH(last, &migrations->threads)
		*last = (struct sl_last_seen){ 0 };
}

void sl_migrations_free(struct sl_migrations *migrations)
{
	sl_vec_free(&migrations->undrained);
	sl_vec_free(&migrations->threads);
}

bool sl_migrations_step(struct sl_migrations *migrations, const struct sl_item *item,
			const struct sl_fragment *fragment)
{
	const bool is_break =
		item->kind == SL_ITEM_TRACE_EVENT && item->event.kind == SL_TRACE_BREAK;
	const struct sl_thread *thread = item->thread;
	struct sl_last_seen *last;
	bool was_in_doubt;

	/* A ring that follows one thread has all its trace in order. */
	if (!thread || thread->index >= migrations->threads.count || fragment->cpu == SL_NO_CPU)
		return false;
	last = &migrations->threads.items[thread->index];
	if (!is_break && last->stream == item->stream)
		return false;
	was_in_doubt = last->in_doubt;
	last->stream = item->stream;
	last->in_doubt =
		any_between(&migrations->undrained, thread->tid, fragment->after, fragment->time);
	return last->in_doubt || was_in_doubt;
}
