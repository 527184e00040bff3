/*
 * The rules for branches that are not a plain call or its return. Neither a trace nor the board
 * sees the stack pointer, so they go by the branch's target. Where that leaves a choice, the
 * likeliest is taken, and the first return that contradicts it puts the stack right.
 */
#include "arch/callstack.h"

#define FIRST_CAPACITY 32
/* In code with no symbols and no unwind table, how far a function is taken to reach. */
#define ASSUMED_REACH 2048

static size_t count_of(const struct sl_frames *frames)
{
	return (size_t)(frames->top - frames->root) + 1;
}

/* Makes @frames, which may be all zeroes, hold @capacity frames. */
static bool resize(struct sl_frames *frames, size_t capacity)
{
	size_t depth = frames->root ? count_of(frames) - 1 : 0;
	struct sl_frame *root = realloc(frames->root, capacity * sizeof(*root));

	if (!root)
		return false;
	if (!frames->root)
		*root = (struct sl_frame){ .kind = SL_FRAME_ROOT };
	frames->root = root;
	frames->top = root + depth;
	frames->end = root + capacity;
	return true;
}

/* Adds to @frames those of @source that lie above @below. */
static bool append_above(struct sl_frames *frames, const struct sl_frames *source,
			 const struct sl_frame *below)
{
	size_t count = (size_t)(source->top - below);
	size_t total = (frames->root ? count_of(frames) : 1) + count;

	if (total > SL_CALLSTACK_MAX_DEPTH || !resize(frames, SL_MAX(total, FIRST_CAPACITY)))
		return false;
	while (below < source->top)
		*++frames->top = *++below;
	return true;
}

static void announce(const struct sl_callstack *stack, struct sl_frame *frame, bool returned)
{
	if (frame->word && stack->ops->left)
		stack->ops->left(stack->context, frame, returned);
	frame->word = 0;
}

static void unwind_to(const struct sl_callstack *stack, struct sl_frames *frames,
		      const struct sl_frame *keep)
{
	for (; frames->top > keep; frames->top--)
		announce(stack, frames->top, false);
}

static void clear(const struct sl_callstack *stack, struct sl_frames *frames, bool complete)
{
	unwind_to(stack, frames, frames->root);
	announce(stack, frames->root, false);
	frames->root->returns_seen = 0;
	frames->complete = complete;
	frames->guessed = false;
}

static void discard(const struct sl_callstack *stack, struct sl_frames *frames)
{
	clear(stack, frames, false);
	free(frames->root);
}

static void pop(struct sl_callstack *stack)
{
	struct sl_frame *top = stack->live.top;

	announce(stack, top, true);
	(--stack->live.top)->returns_seen |= sl_return_bit(top->return_address);
}

static bool returns_to(const struct sl_frame *frame, uint64_t target)
{
	return frame->kind == SL_FRAME_CALL && frame->return_address == target;
}

static struct sl_frame *find_return(const struct sl_frames *frames, uint64_t target)
{
	for (struct sl_frame *frame = frames->top; frame > frames->root; frame--)
		if (returns_to(frame, target))
			return frame;
	return NULL;
}

static struct sl_code_site describe(const struct sl_callstack *stack, uint64_t address)
{
	struct sl_code_site site = { 0 };

	stack->ops->describe(stack->context, address, &site);
	return site;
}

static bool holds(const struct sl_code_site *function, uint64_t address)
{
	return address >= function->start && address < function->end;
}

/* Coroutines */

/* Takes over @frames. With no call open, nothing could resume them. */
static void park(struct sl_callstack *stack, struct sl_frames frames)
{
	if (frames.top == frames.root) {
		discard(stack, &frames);
		return;
	}
	if (stack->parked.count == SL_CALLSTACK_MAX_PARKED) {
		discard(stack, &stack->parked.items[0]);
		sl_vec_remove(&stack->parked, 0);
	}
	if (!sl_vec_push(&stack->parked, frames))
		discard(stack, &frames);
}

static void switch_to(struct sl_callstack *stack, struct sl_frames *parked)
{
	struct sl_frames previous = stack->live;

	stack->live = *parked;
	sl_vec_remove(&stack->parked, (size_t)(parked - stack->parked.items));
	park(stack, previous);
}

static enum sl_stack_change start_afresh(struct sl_callstack *stack, bool complete)
{
	struct sl_frames fresh = { .complete = complete };

	if (sl_callstack_depth(stack) && resize(&fresh, FIRST_CAPACITY)) {
		park(stack, stack->live);
		stack->live = fresh;
	} else {
		clear(stack, &stack->live, complete);
	}
	return SL_STACK_REPLACED;
}

/* Resumes a coroutine that waits at @target: of several, the one that has waited longest. */
static bool resume(struct sl_callstack *stack, uint64_t target)
{
	struct sl_frames *chosen = NULL;

	SL_VEC_EACH(parked, &stack->parked) {
		if (!returns_to(parked->top, target))
			continue;
		if (chosen) {
			chosen->guessed = true;
			break;
		}
		chosen = parked;
	}
	if (!chosen)
		return false;
	switch_to(stack, chosen);
	pop(stack);
	return true;
}

/*
 * A return into the depths of a parked stack shows that it was the one running. If the live one
 * was a wrong guess, it gets back the frames that the two had in common, and waits again.
 */
static bool correct_guess(struct sl_callstack *stack, uint64_t target)
{
	SL_VEC_EACH(parked, &stack->parked) {
		struct sl_frame *frame = find_return(parked, target);

		if (!frame)
			continue;
		if (stack->live.guessed && append_above(&stack->live, parked, frame)) {
			parked->top = frame;
		} else {
			unwind_to(stack, parked, frame);
			clear(stack, &stack->live, false);
		}
		parked->guessed = stack->live.guessed;
		switch_to(stack, parked);
		pop(stack);
		return true;
	}
	return false;
}

/* A jump to an outer return address: a coroutine whose start looked like a tail call yields. */
static enum sl_stack_change yield_to(struct sl_callstack *stack, struct sl_frame *frame)
{
	struct sl_frames coroutine = { 0 };

	if (append_above(&coroutine, &stack->live, frame)) {
		stack->live.top = frame;
		park(stack, coroutine);
	}
	unwind_to(stack, &stack->live, frame);
	pop(stack);
	return SL_STACK_REPLACED;
}

static bool switches_context(const struct sl_code_site *function)
{
	static const char *const names[] = { "setcontext", "swapcontext", "jump_fcontext" };
	const char *name = function->name;

	for (size_t i = 0; name && i < SL_COUNT(names); i++)
		if (!strcmp(name + strspn(name, "_"), names[i]))
			return true;
	return false;
}

/* longjmp and exceptions */

/* The newest live instance of @function below @above that has @seen in its filter. */
static struct sl_frame *find_instance(const struct sl_frames *frames, struct sl_frame *above,
				      const struct sl_code_site *function, uint64_t seen)
{
	for (struct sl_frame *callee = above; callee > frames->root; callee--)
		if (holds(function, sl_frame_site(callee)) &&
		    (callee[-1].returns_seen & seen) == seen)
			return callee - 1;
	return NULL;
}

/* The newest instance of @function whose open call has its landing pad at @pad. */
static struct sl_frame *find_by_pad(const struct sl_callstack *stack,
				    const struct sl_code_site *function, uint64_t pad)
{
	struct sl_frame *frame = stack->live.top;
	uint64_t refused = 0;

	while (stack->ops->lands_at && (frame = find_instance(&stack->live, frame, function, 0))) {
		uint64_t call = sl_frame_site(frame + 1);

		if (call != refused && stack->ops->lands_at(stack->context, call, pad))
			return frame;
		refused = call;
	}
	return NULL;
}

/*
 * The frame that catches an exception. Without the tables, an unwinder that was called directly by
 * its destination is _Unwind_Resume(), which leaves that instance for an outer one.
 */
static struct sl_frame *find_catcher(const struct sl_callstack *stack,
				     const struct sl_code_site *function, uint64_t pad)
{
	const struct sl_frames *live = &stack->live;
	struct sl_frame *newest = find_instance(live, live->top, function, 0);
	struct sl_frame *next = newest ? find_instance(live, newest, function, 0) : NULL;
	struct sl_frame *listed = next ? find_by_pad(stack, function, pad) : NULL;

	if (listed)
		return listed;
	return next && newest + 1 == live->top ? next : newest;
}

/* The frame that a jump into the middle of @site's function lands in: the one that ran setjmp. */
static struct sl_frame *find_setjmp_frame(const struct sl_callstack *stack,
					  const struct sl_code_site *site, uint64_t target)
{
	struct sl_frame *frame;

	if (!site->follows_call)
		return find_catcher(stack, site, target);
	frame = find_instance(&stack->live, stack->live.top, site, sl_return_bit(target));
	if (frame)
		return frame;
	/* Where older frames are unknown, so may be the one that ran setjmp. */
	return stack->live.complete ? find_catcher(stack, site, target)
				    : find_by_pad(stack, site, target);
}

static enum sl_stack_change resume_in(struct sl_callstack *stack, const struct sl_frame *frame)
{
	unwind_to(stack, &stack->live, frame);
	return SL_STACK_UNWOUND;
}

/* With no bounds to go by, only what has every sign of a longjmp counts as one. */
static enum sl_stack_change jump_in_unknown_code(struct sl_callstack *stack, uint64_t from,
						 uint64_t target)
{
	struct sl_code_site near = { .start = target - SL_MIN(target, ASSUMED_REACH),
				     .end = target + ASSUMED_REACH };
	struct sl_frame *frame =
		find_instance(&stack->live, stack->live.top, &near, sl_return_bit(target));

	return frame && !holds(&near, from) ? resume_in(stack, frame) : SL_STACK_SAME;
}

static enum sl_stack_change jump_away(struct sl_callstack *stack, const struct sl_code_site *site,
				      uint64_t from, uint64_t target)
{
	struct sl_frame *frame = find_return(&stack->live, target), *catcher;

	if (returns_to(stack->live.top, target)) {
		pop(stack);
		return SL_STACK_RETURNED;
	}
	if (resume(stack, target))
		return SL_STACK_REPLACED;
	if (frame) {
		catcher = find_by_pad(stack, site, target);
		return catcher ? resume_in(stack, catcher) : yield_to(stack, frame);
	}
	if (!site->end)
		return jump_in_unknown_code(stack, from, target);
	frame = find_setjmp_frame(stack, site, target);
	if (frame)
		return resume_in(stack, frame);
	/* A longjmp to before the start of the trace, or else assembly with several entries. */
	return site->follows_call ? start_afresh(stack, false) : SL_STACK_SAME;
}

static enum sl_stack_change switch_context(struct sl_callstack *stack,
					   const struct sl_code_site *site, uint64_t from,
					   uint64_t target)
{
	const struct sl_frame *frame;

	/* glibc resumes inside swapcontext(): only the return from that shows who it was. */
	if (switches_context(site)) {
		stack->live.guessed = true;
		frame = find_instance(&stack->live, stack->live.top, site, 0);
		return frame ? resume_in(stack, frame) : SL_STACK_SAME;
	}
	if (target == site->start || !site->follows_call)
		return start_afresh(stack, true);
	return resume(stack, target) ? SL_STACK_REPLACED : jump_away(stack, site, from, target);
}

enum sl_stack_change sl_callstack_new_jump(struct sl_callstack *stack, uint64_t from,
					   uint64_t target)
{
	struct sl_code_site source = describe(stack, from), site = describe(stack, target);

	if (switches_context(&source))
		return switch_context(stack, &site, from, target);
	if (target != site.start && !holds(&site, from) && (site.end || site.follows_call))
		return jump_away(stack, &site, from, target);
	/* A tail call, a PLT stub or a switch statement. */
	*sl_jump_slot(stack, from, target) = (struct sl_jump){ from, target };
	return SL_STACK_SAME;
}

static enum sl_stack_change return_elsewhere(struct sl_callstack *stack, uint64_t target)
{
	struct sl_code_site site = describe(stack, target);
	struct sl_frame *frame = find_return(&stack->live, target), *catcher;

	/* A landing pad often follows the call of __cxa_throw(), and so looks like its return. */
	if (frame) {
		catcher = find_by_pad(stack, &site, target);
		return resume_in(stack, catcher ? catcher : frame - 1);
	}
	if (resume(stack, target) || correct_guess(stack, target))
		return SL_STACK_REPLACED;
	if (!sl_callstack_depth(stack)) {
		announce(stack, stack->live.root, true);
		return start_afresh(stack, stack->live.complete);
	}
	catcher = target == site.start ? NULL : find_catcher(stack, &site, target);
	return catcher ? resume_in(stack, catcher) : start_afresh(stack, false);
}

enum sl_stack_change sl_callstack_stray_return(struct sl_callstack *stack, uint64_t target)
{
	struct sl_frame *top = stack->live.top;

	if (returns_to(top, target)) {
		pop(stack);
		return SL_STACK_RETURNED;
	}
	if (top->kind != SL_FRAME_SIGNAL)
		return return_elsewhere(stack, target);
	announce(stack, top, true);
	top->kind = SL_FRAME_TRAMPOLINE;
	return SL_STACK_SAME;
}

void sl_callstack_signal(struct sl_callstack *stack, uint64_t interrupted)
{
	sl_callstack_call(stack, interrupted);
	stack->live.top->kind = SL_FRAME_SIGNAL;
}

enum sl_stack_change sl_callstack_sigreturn(struct sl_callstack *stack)
{
	struct sl_frame *frame = stack->live.top;

	while (frame->kind == SL_FRAME_CALL)
		frame--;
	if (frame->kind != SL_FRAME_ROOT)
		return resume_in(stack, frame - 1);
	clear(stack, &stack->live, false);
	return SL_STACK_REPLACED;
}

void sl_callstack_make_room(struct sl_callstack *stack)
{
	struct sl_frames *live = &stack->live;
	size_t count = count_of(live), half = count / 2;

	if (count < SL_CALLSTACK_MAX_DEPTH &&
	    resize(live, SL_MIN(2 * count, SL_CALLSTACK_MAX_DEPTH)))
		return;
	for (size_t i = half; i-- > 0;)
		announce(stack, &live->root[i], false);
	memmove(live->root, live->root + half, (count - half) * sizeof(*live->root));
	live->root->kind = SL_FRAME_ROOT;
	live->top -= half;
	live->complete = false;
}

void sl_callstack_reset(struct sl_callstack *stack, bool complete)
{
	clear(stack, &stack->live, complete);
	SL_VEC_EACH(parked, &stack->parked)
		discard(stack, parked);
	stack->parked.count = 0;
	if (complete)
		memset(stack->plain_jumps, 0, sizeof(stack->plain_jumps));
}

size_t sl_callstack_list(const struct sl_callstack *stack, uint64_t *addresses, size_t limit)
{
	size_t count = SL_MIN(sl_callstack_depth(stack), limit);

	for (size_t i = 0; i < count; i++)
		addresses[i] = (stack->live.top - i)->return_address;
	return count;
}

enum sl_status sl_callstack_init(struct sl_callstack *stack, const struct sl_callstack_ops *ops,
				 void *context, bool complete, struct sl_error *err)
{
	*stack = (struct sl_callstack){ .live.complete = complete, .ops = ops, .context = context };
	return resize(&stack->live, FIRST_CAPACITY) ? SL_OK : sl_fail_memory(err);
}

static bool copy_frames(struct sl_frames *copy, const struct sl_frames *frames)
{
	*copy = (struct sl_frames){ .complete = frames->complete, .guessed = frames->guessed };
	if (!append_above(copy, frames, frames->root))
		return false;
	*copy->root = *frames->root;
	return true;
}

enum sl_status sl_callstack_copy(struct sl_callstack *stack, const struct sl_callstack *parent,
				 void *context, struct sl_error *err)
{
	bool copied;

	*stack = (struct sl_callstack){ .ops = parent->ops, .context = context };
	copied = copy_frames(&stack->live, &parent->live) &&
		 sl_vec_extend(&stack->parked, parent->parked.count);
	for (size_t i = 0; copied && i < parent->parked.count; i++)
		copied = copy_frames(&stack->parked.items[i], &parent->parked.items[i]);
	if (copied)
		return SL_OK;
	sl_callstack_free(stack);
	return sl_fail_memory(err);
}

void sl_callstack_free(struct sl_callstack *stack)
{
	SL_VEC_EACH(parked, &stack->parked)
		free(parked->root);
	sl_vec_free(&stack->parked);
	free(stack->live.root);
	stack->live = (struct sl_frames){ 0 };
}
