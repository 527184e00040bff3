#include "arch/resumption.h"

#include "arch/live_frames.h"

/* Which stack was resumed */

void sl_end_doubt(struct sl_callstack *stack, const struct sl_frames *frames, size_t depth)
{
	if (stack->in_doubt && stack->ops->identified)
		stack->ops->identified(stack->context, frames, depth);
	stack->in_doubt = false;
}

/* The frame of @candidate that has become the root of the live ones. */
static struct sl_frame *frame_reached(const struct sl_callstack *stack,
				      struct sl_candidate candidate)
{
	return stack->suspended->all.items[candidate.index].frames.root + candidate.depth -
	       SL_MIN(sl_resumed_frames_left(&stack->resumed), candidate.depth);
}

/* Makes @joined of the live frames, on top of what is left of @candidate. */
static bool join(const struct sl_callstack *stack, struct sl_candidate candidate,
		 struct sl_frames *joined)
{
	const struct sl_coroutine *waiting = &stack->suspended->all.items[candidate.index];

	if (!sl_frames_copy(joined, &waiting->frames, frame_reached(stack, candidate)))
		return false;
	for (struct sl_frame *frame = joined->root;
	     waiting->thread != stack && frame <= joined->top; frame++)
		frame->word = 0;
	if (sl_frames_append(joined, &stack->live, stack->live.root))
		return true;
	free(joined->root);
	return false;
}

static bool adopt(struct sl_callstack *stack, struct sl_candidate candidate)
{
	struct sl_coroutine *waiting = &stack->suspended->all.items[candidate.index];
	struct sl_frames joined;

	if (!join(stack, candidate, &joined))
		return false;
	for (struct sl_frame *frame = waiting->frames.top;
	     waiting->thread == stack && frame > frame_reached(stack, candidate); frame--)
		sl_live_announce(stack, frame, true);
	sl_live_announce(stack, stack->live.root, false);
	free(stack->live.root);
	stack->live = joined;
	sl_end_doubt(stack, &waiting->frames, candidate.depth);
	sl_coroutines_take(stack->suspended, candidate.index, stack);
	return true;
}

static bool adopt_if_certain(struct sl_callstack *stack)
{
	struct sl_candidates found;

	sl_coroutines_find(stack->suspended, &stack->resumed, false, &found);
	return found.count && !found.differ && adopt(stack, found.first[0]);
}

/* By now, another thread that suspended this stack has been seen to. */
static bool settle(struct sl_callstack *stack, struct sl_candidates *found)
{
	found->count = 0;
	if (!stack->in_doubt)
		return false;
	sl_coroutines_find(stack->suspended, &stack->resumed, true, found);
	if (!found->count)
		sl_coroutines_find(stack->suspended, &stack->resumed, false, found);
	if (found->count && !found->differ && adopt(stack, found->first[0])) {
		found->count = 0;
		return true;
	}
	sl_end_doubt(stack, NULL, 0);
	return false;
}

bool sl_callstack_settle(struct sl_callstack *stack)
{
	struct sl_candidates found;

	return settle(stack, &found);
}

enum sl_stack_change sl_return_in_doubt(struct sl_callstack *stack, uint64_t target)
{
	sl_live_clear(stack, false);
	if (stack->resumed.returns.count == SL_MAX_RETURNS_SEEN ||
	    !sl_vec_push(&stack->resumed.returns, target))
		sl_end_doubt(stack, NULL, 0);
	else if (target)
		adopt_if_certain(stack);
	else if (sl_callstack_settle(stack) && stack->live.top->kind == SL_FRAME_SIGNAL)
		stack->live.top->kind = SL_FRAME_TRAMPOLINE;
	return SL_STACK_REPLACED;
}

/* Suspending and resuming */

/* A stack that is still in doubt waits as each of those that it may be. */
static bool suspend_as_each(struct sl_callstack *stack, const struct sl_candidates *found)
{
	struct sl_frames joined[SL_MAX_CANDIDATES];
	size_t count = 0;

	while (count < SL_MIN(found->count, SL_MAX_CANDIDATES) &&
	       join(stack, found->first[count], &joined[count]))
		count++;
	for (size_t i = 0; i < count; i++)
		sl_coroutines_add(stack->suspended, joined[i], NULL, stack);
	return count && count == found->count;
}

void sl_suspend(struct sl_callstack *stack)
{
	struct sl_candidates found;
	struct sl_frames copy;
	bool is_early = stack->in_doubt;

	/* If nothing fits, the thread that suspended this stack before has yet to be seen to. */
	is_early &= !settle(stack, &found) && !found.count;
	if (sl_callstack_depth(stack) && !suspend_as_each(stack, &found)) {
		if (sl_frames_copy(&copy, &stack->live, stack->live.top))
			sl_coroutines_add(stack->suspended, copy, is_early ? &stack->resumed : NULL,
					  stack);
		else
			sl_coroutines_lose_track(stack->suspended);
	}
	if (sl_callstack_depth(stack))
		stack->live.root->word = 0;
	stack->live.top = stack->live.root;
	sl_live_clear(stack, false);
}

enum sl_stack_change sl_start_afresh(struct sl_callstack *stack, bool complete)
{
	sl_suspend(stack);
	stack->live.complete = complete;
	return SL_STACK_REPLACED;
}

bool sl_any_waits(const struct sl_callstack *stack, const struct sl_resumed *wanted)
{
	struct sl_candidates found;

	sl_coroutines_find(stack->suspended, wanted, false, &found);
	return found.count;
}

bool sl_may_wait_unseen(const struct sl_callstack *stack, const struct sl_resumed *wanted)
{
	const uint64_t unseen = stack->suspended->unseen;

	return wanted->point == SL_RESUME_AT_RETURN ? unseen & sl_return_bit(wanted->target)
						    : unseen;
}

enum sl_stack_change sl_resume(struct sl_callstack *stack, struct sl_resumed wanted)
{
	sl_suspend(stack);
	wanted.returns = stack->resumed.returns;
	wanted.returns.count = 0;
	stack->resumed = wanted;
	stack->in_doubt = !sl_may_wait_unseen(stack, &wanted) && !adopt_if_certain(stack);
	return SL_STACK_REPLACED;
}
