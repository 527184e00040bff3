#include "analysis/queries/windows.h"

static struct sl_thread_window *window_of(struct sl_trace_windows *windows, uint32_t thread)
{
	return sl_vec_extend(&windows->by_thread, (size_t)thread + 1)
		       ? &windows->by_thread.items[thread]
		       : NULL;
}

/* There is room for another group. */
static void place(struct sl_trace_windows *windows, struct sl_window_group group)
{
	const size_t kind = group.mark.kind == SL_MARK_GAP ? group.mark.number : SL_GAP_CAUSES;
	size_t *latest = &windows->by_thread.items[group.mark.who.thread].latest[kind];

	if (*latest &&
	    group.end - windows->groups.items[*latest - 1].mark.time < windows->resolution) {
		struct sl_window_group *before = &windows->groups.items[*latest - 1];

		before->end = group.end;
		before->count += group.count;
		before->traced += group.traced;
	} else {
		windows->groups.items[windows->groups.count++] = group;
		*latest = windows->groups.count;
	}
}

static void coarsen(struct sl_trace_windows *windows)
{
	const size_t count = windows->groups.count;

	windows->resolution = 2 * windows->resolution + 1;
	SL_VEC_EACH(window, &windows->by_thread)
		memset(window->latest, 0, sizeof(window->latest));
	windows->groups.count = 0;
	for (size_t i = 0; i < count; i++)
		place(windows, windows->groups.items[i]);
}

static bool add(struct sl_trace_windows *windows, struct sl_window_group group)
{
	if (!sl_vec_reserve(&windows->groups, windows->groups.count + 1))
		return false;
	while (windows->groups.count >= windows->most && windows->resolution < UINT64_MAX)
		coarsen(windows);
	place(windows, group);
	return true;
}

static bool close_window(struct sl_trace_windows *windows, struct sl_thread_window *window,
			 uint32_t thread)
{
	const struct sl_mark mark = { { thread, SL_NO_CPU }, window->start, .kind = SL_MARK_PAUSE };

	if (!window->is_open)
		return true;
	window->is_open = false;
	return add(windows,
		   (struct sl_window_group){ mark, window->end, 1, window->end - window->start });
}

static bool on_ran(struct sl_observer *observer, const struct sl_item *item)
{
	struct sl_thread_window *window = window_of(
		SL_CONTAINER_OF(observer, struct sl_trace_windows, observer), item->who.thread);

	if (!window)
		return false;
	if (!window->is_open)
		window->start = SL_MAX(item->time, window->end);
	window->is_open = true;
	window->end = SL_MAX(window->start, item->end);
	return true;
}

static bool on_mark(struct sl_observer *observer, const struct sl_mark *mark)
{
	struct sl_trace_windows *windows =
		SL_CONTAINER_OF(observer, struct sl_trace_windows, observer);
	struct sl_thread_window *window = window_of(windows, mark->who.thread);

	if (!window)
		return false;
	if (mark->kind == SL_MARK_GAP)
		return add(windows, (struct sl_window_group){ *mark, mark->time, 1, 0 });
	if (mark->kind != SL_MARK_PAUSE)
		return true;
	window->has_paused = true;
	return close_window(windows, window, mark->who.thread);
}

void sl_trace_windows_init(struct sl_trace_windows *windows, size_t most)
{
	*windows = (struct sl_trace_windows){ .observer = { .ran = on_ran, .mark = on_mark },
					      .most = most };
}

enum sl_status sl_trace_windows_finish(struct sl_trace_windows *windows, struct sl_error *err)
{
	for (uint32_t i = 0; i < windows->by_thread.count; i++)
		if (windows->by_thread.items[i].has_paused &&
		    !close_window(windows, &windows->by_thread.items[i], i))
			return sl_fail_memory(err);
	return SL_OK;
}

void sl_trace_windows_free(struct sl_trace_windows *windows)
{
	sl_vec_free(&windows->groups);
	sl_vec_free(&windows->by_thread);
}
