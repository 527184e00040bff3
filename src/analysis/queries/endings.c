#include "analysis/queries/endings.h"

#include "analysis/cursor/ranges.h"
#include "arch/run.h"

static struct sl_endings *endings_of(struct sl_observer *observer)
{
	return SL_CONTAINER_OF(observer, struct sl_endings, observer);
}

static struct sl_thread_ending *find_ending(struct sl_endings *endings, struct sl_thread_on_cpu who)
{
	if (!sl_vec_extend(&endings->threads, (size_t)who.thread + 1))
		return NULL;
	return &endings->threads.items[who.thread];
}

static bool add_step(struct sl_thread_ending *ending, struct sl_last_step step, size_t wanted)
{
	size_t enough = 2 * wanted; /* At least every other step has an instruction. */

	if (ending->steps.count == 2 * enough) {
		memcpy(ending->steps.items, ending->steps.items + enough, enough * sizeof(step));
		ending->steps.count = enough;
	}
	return sl_vec_push(&ending->steps, step);
}

static struct sl_last_step step_of(const struct sl_range *range)
{
	struct sl_mapping code = sl_mapping_clip(sl_mapping_of_region(range->region), range->start,
						 range->start + range->size);

	return (struct sl_last_step){ code, .instructions = range->instructions };
}

static bool on_ranges(struct sl_observer *observer, const struct sl_item *item)
{
	size_t wanted = endings_of(observer)->wanted;
	struct sl_thread_ending *ending = find_ending(endings_of(observer), item->who);

	if (!ending)
		return false;
	ending->who = item->who;
	ending->time = item->end;
	ending->exception = (struct sl_mark){ 0 };
	for (size_t i = item->range_count - SL_MIN(item->range_count, wanted);
	     i < item->range_count; i++)
		if (!add_step(ending, step_of(&item->ranges[i]), wanted))
			return false;
	return true;
}

static bool on_mark(struct sl_observer *observer, const struct sl_mark *mark)
{
	struct sl_thread_ending *ending = find_ending(endings_of(observer), mark->who);
	struct sl_last_step step = { .mark = (uint16_t)mark->kind,
				     .cause = (uint16_t)mark->number };

	if (!ending)
		return false;
	if (mark->kind == SL_MARK_EXCEPTION) {
		if (!sl_ending_fault(ending))
			ending->exception = *mark;
		return true;
	}
	if (!ending->steps.count || !sl_vec_last(&ending->steps)->instructions)
		return true;
	return add_step(ending, step, endings_of(observer)->wanted);
}

static bool on_stop(struct sl_observer *observer, struct sl_thread_on_cpu who,
		    const struct sl_stack_entry *stack, size_t depth)
{
	struct sl_thread_ending *ending = find_ending(endings_of(observer), who);

	if (!ending || !sl_vec_reserve(&ending->stack, depth))
		return false;
	memcpy(ending->stack.items, stack, depth * sizeof(*stack));
	ending->stack.count = depth;
	return true;
}

void sl_endings_init(struct sl_endings *endings, size_t instructions)
{
	*endings = (struct sl_endings){
		.observer = { .ran = on_ranges, .mark = on_mark, .stopped = on_stop },
		.wanted = instructions,
	};
}

const char *sl_ending_fault(const struct sl_thread_ending *ending)
{
	static const char *const names[] = {
		[SL_EXCEPTION_TRAP] = "a trap",
		[SL_EXCEPTION_INSTRUCTION_DEBUG] = "a breakpoint",
		[SL_EXCEPTION_DATA_DEBUG] = "a watchpoint",
		[SL_EXCEPTION_ALIGNMENT] = "an alignment fault",
		[SL_EXCEPTION_INSTRUCTION_FAULT] = "an instruction fault",
		[SL_EXCEPTION_DATA_FAULT] = "a data fault",
	};
	const struct sl_mark *mark = &ending->exception;

	return mark->kind == SL_MARK_EXCEPTION && mark->number < SL_COUNT(names)
		       ? names[mark->number]
		       : NULL;
}

static bool says_more(const struct sl_thread_ending *a, const struct sl_thread_ending *b)
{
	bool faulted = sl_ending_fault(a);

	if (faulted != (bool)sl_ending_fault(b))
		return faulted;
	return faulted ? a->time < b->time : a->time > b->time;
}

const struct sl_thread_ending *sl_endings_choose(const struct sl_endings *endings)
{
	const struct sl_thread_ending *chosen = NULL;

	SL_VEC_EACH(ending, &endings->threads)
		if (ending->steps.count && (!chosen || says_more(ending, chosen)))
			chosen = ending;
	return chosen;
}

void sl_endings_free(struct sl_endings *endings)
{
	SL_VEC_EACH(ending, &endings->threads) {
		sl_vec_free(&ending->steps);
		sl_vec_free(&ending->stack);
	}
	sl_vec_free(&endings->threads);
}
