#include "analysis/queries/timeline.h"

#include <inttypes.h>

#include "base/text.h"

/* An absence shorter than this share of the time so far does not end a thread's time on a CPU. */
#define CPU_RESOLUTION 4096

int sl_slices_in_order(const void *left, const void *right)
{
	const struct sl_timeline_slice *a = left, *b = right;

	if (a->thread != b->thread)
		return SL_COMPARE(a->thread, b->thread);
	if (a->position != b->position)
		return SL_COMPARE(a->position, b->position);
	return a->depth != b->depth ? SL_COMPARE(a->depth, b->depth)
				    : SL_COMPARE(a->start, b->start);
}

/* The length that has @rank longer ones before it, found a byte at a time. Sorting takes longer. */
static uint64_t length_at(const sl_slice_list *slices, size_t rank)
{
	uint64_t found = 0, any = 0;

	SL_VEC_EACH(slice, slices)
		any |= slice->length;
	for (int shift = (63 - __builtin_clzll(any | 1)) / 8 * 8; shift >= 0; shift -= 8) {
		size_t counts[256] = { 0 }, byte = 255;

		SL_VEC_EACH(slice, slices)
			counts[slice->length >> shift & 255] +=
				slice->length >> shift >> 8 == found;
		for (; rank >= counts[byte]; byte--)
			rank -= counts[byte];
		found = found << 8 | byte;
	}
	return found;
}

/* A caller is never shorter than its callee, so what is kept still nests. */
static void keep_to_budget(struct sl_slices *slices)
{
	size_t kept = 0;

	if (slices->kept.count <= slices->budget)
		return;
	slices->least = length_at(&slices->kept, slices->budget) + 1;
	SL_VEC_EACH(slice, &slices->kept)
		if (slice->length >= slices->least)
			slices->kept.items[kept++] = *slice;
	slices->left_out += slices->kept.count - kept;
	slices->kept.count = kept;
}

/* If not, it is counted as left out. */
static inline bool is_kept(struct sl_slices *slices, uint64_t length)
{
	if (SL_UNLIKELY(slices->kept.count > 2 * slices->budget))
		keep_to_budget(slices);
	slices->left_out += length < slices->least;
	return length >= slices->least;
}

static bool add_slice(struct sl_slices *slices, struct sl_timeline_slice slice)
{
	return !is_kept(slices, slice.length) || sl_vec_push(&slices->kept, slice);
}

static struct sl_timeline *timeline_of(struct sl_observer *observer)
{
	return SL_CONTAINER_OF(observer, struct sl_timeline, observer);
}

static bool note_thread(struct sl_timeline *timeline, uint32_t thread)
{
	if (!sl_vec_extend(&timeline->seen, (size_t)thread + 1))
		return false;
	timeline->seen.items[thread] = true;
	return true;
}

bool sl_timeline_has(const struct sl_timeline *timeline, uint32_t thread)
{
	return thread < timeline->seen.count && timeline->seen.items[thread];
}

static bool on_call(struct sl_observer *observer, const struct sl_call *call)
{
	struct sl_timeline *timeline = timeline_of(observer);

	if (call->depth >= SL_TIMELINE_MAX_DEPTH) {
		timeline->too_deep++;
		return true;
	}
	return !is_kept(&timeline->calls, call->end - call->start) ||
	       sl_vec_push(&timeline->calls.kept, sl_slice_of(call));
}

static bool on_ran(struct sl_observer *observer, const struct sl_item *item)
{
	struct sl_timeline *timeline = timeline_of(observer);
	uint32_t thread = item->who.thread;
	size_t cpu = sl_cpu_slot(item->who.cpu);
	struct sl_timeline_slice *slice;

	if (!note_thread(timeline, thread) || !sl_vec_extend(&timeline->open_on_cpu, cpu + 1))
		return false;
	timeline->start = SL_MIN(timeline->start, item->time);
	timeline->end = SL_MAX(timeline->end, item->end);
	slice = &timeline->open_on_cpu.items[cpu];
	if (!slice->length || slice->thread != thread ||
	    item->time > slice->start + slice->length +
				 (timeline->end - timeline->start) / CPU_RESOLUTION) {
		if (slice->length && !add_slice(&timeline->on_cpu, *slice))
			return false;
		*slice = (struct sl_timeline_slice){ .start = item->time,
						     .thread = thread,
						     .cpu = (int32_t)cpu - 1 };
	}
	slice->length = SL_MAX(item->end, slice->start) - slice->start;
	return true;
}

static bool on_mark(struct sl_observer *observer, const struct sl_mark *mark)
{
	struct sl_timeline *timeline = timeline_of(observer);

	if (mark->kind == SL_MARK_EXCEPTION)
		return true;
	if (timeline->marks.count == SL_TIMELINE_MAX_MARKS) {
		timeline->marks_left_out++;
		return true;
	}
	timeline->start = SL_MIN(timeline->start, mark->time);
	timeline->end = SL_MAX(timeline->end, mark->time);
	return note_thread(timeline, mark->who.thread) && sl_vec_push(&timeline->marks, *mark);
}

void sl_timeline_init(struct sl_timeline *timeline, size_t max_calls)
{
	*timeline = (struct sl_timeline){
		.observer = { .ran = on_ran, .mark = on_mark, .call = on_call },
		.calls.budget = max_calls,
		.on_cpu.budget = SL_TIMELINE_MAX_ON_CPU,
		.start = UINT64_MAX,
	};
}

enum sl_status sl_timeline_finish(struct sl_timeline *timeline, struct sl_error *err)
{
	SL_VEC_EACH(slice, &timeline->open_on_cpu)
		if (slice->length && !add_slice(&timeline->on_cpu, *slice))
			return sl_fail_memory(err);
	keep_to_budget(&timeline->calls);
	keep_to_budget(&timeline->on_cpu);
	sl_vec_sort(&timeline->calls.kept, sl_slices_in_order);
	sl_vec_sort(&timeline->on_cpu.kept, sl_slices_in_order);
	timeline->start = SL_MIN(timeline->start, timeline->end);
	return SL_OK;
}

static void describe_left_out(const struct sl_slices *slices, const char *what,
			      struct sl_buffer *text)
{
	if (slices->left_out)
		sl_buffer_printf(text, "%s %s shorter than %s ns, ",
				 sl_text_number(slices->left_out).text, what,
				 sl_text_number(slices->least).text);
}

void sl_timeline_omissions(const struct sl_timeline *timeline, struct sl_buffer *text)
{
	if (!timeline->calls.left_out && !timeline->on_cpu.left_out && !timeline->too_deep &&
	    !timeline->marks_left_out)
		return;
	sl_buffer_printf(text, "the timeline leaves out ");
	describe_left_out(&timeline->calls, "calls", text);
	describe_left_out(&timeline->on_cpu, "turns on a CPU", text);
	if (timeline->too_deep)
		sl_buffer_printf(text, "%" PRIu64 " calls more than %d deep, ", timeline->too_deep,
				 SL_TIMELINE_MAX_DEPTH);
	if (timeline->marks_left_out)
		sl_buffer_printf(text, "the last %" PRIu64 " gaps and pauses, ",
				 timeline->marks_left_out);
	sl_buffer_printf(text, "to stay small; narrow it with --time, or raise --max-calls");
}

void sl_timeline_free(struct sl_timeline *timeline)
{
	sl_vec_free(&timeline->calls.kept);
	sl_vec_free(&timeline->on_cpu.kept);
	sl_vec_free(&timeline->marks);
	sl_vec_free(&timeline->seen);
	sl_vec_free(&timeline->open_on_cpu);
}
