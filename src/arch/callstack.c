/*
 * The rules for branches that are not a plain call or its return. Neither a trace nor the board
 * sees the stack pointer, so they go by the code that branches and by its target.
 */
#include "arch/callstack.h"

#include "arch/live_frames.h"
#include "arch/resumption.h"
#include "arch/stack_switch.h"

/* In code with no symbols and no unwind table, how far a function is taken to reach. */
#define ASSUMED_REACH 2048
/* How many frames Go's runtime can have between morestack() and the scheduler. */
#define MORESTACK_REACH 5
/* How many a virtual machine's own functions can have on top of generated code. */
#define MACHINE_REACH 32

/* longjmp and exceptions */

static struct sl_frame *find_instance(const struct sl_callstack *stack,
				      const struct sl_code_site *function, uint64_t seen)
{
	return sl_frames_find_instance(&stack->live, stack->live.top, function, seen);
}

/* The newest instance of @function whose open call has its landing pad at @pad. */
static struct sl_frame *find_by_pad(const struct sl_callstack *stack,
				    const struct sl_code_site *function, uint64_t pad)
{
	struct sl_frame *frame = stack->live.top;
	uint64_t refused = 0;

	while (stack->ops->lands_at &&
	       (frame = sl_frames_find_instance(&stack->live, frame, function, 0))) {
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
	struct sl_frame *newest = find_instance(stack, function, 0);
	struct sl_frame *next = newest ? sl_frames_find_instance(live, newest, function, 0) : NULL;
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

	if (!sl_site_follows_call(site))
		return find_catcher(stack, site, target);
	frame = find_instance(stack, site, sl_return_bit(target));
	if (frame)
		return frame;
	/* Where older frames are unknown, so may be the one that ran setjmp. */
	return stack->live.complete ? find_catcher(stack, site, target)
				    : find_by_pad(stack, site, target);
}

/* With no bounds to go by, only what has every sign of a longjmp counts as one. */
static enum sl_stack_change jump_in_unknown_code(struct sl_callstack *stack, uint64_t from,
						 uint64_t target)
{
	const struct sl_code_site near = { .parts = { { target - SL_MIN(target, ASSUMED_REACH),
							2 * ASSUMED_REACH } } };
	struct sl_frame *frame = find_instance(stack, &near, sl_return_bit(target));

	return frame && !sl_site_holds(&near, from) ? sl_live_unwind_to(stack, frame)
						    : SL_STACK_SAME;
}

static bool is_generated_or_nameless(const struct sl_code_site *site)
{
	return site->is_generated || (site->code && !site->parts->size);
}

/*
 * A virtual machine calls by jumping, and rewrites its frames, so its returns need not match. Its
 * newest call is as near as can be told, and the callers of the machine are not affected.
 */
static const struct sl_frame *find_machine(const struct sl_callstack *stack,
					   const struct sl_code_site *target)
{
	const struct sl_frame *frame = stack->live.top;

	for (; frame->kind == SL_FRAME_CALL && stack->live.top - frame < MACHINE_REACH; frame--) {
		const struct sl_code_site caller = sl_live_describe(stack, sl_frame_site(frame));

		if (is_generated_or_nameless(&caller) &&
		    (is_generated_or_nameless(target) || caller.is_generated))
			return frame;
	}
	return NULL;
}

/* A jump to an outer return address: a coroutine whose start looked like a tail call yields. */
static enum sl_stack_change yield_to(struct sl_callstack *stack, struct sl_frame *frame)
{
	struct sl_frames coroutine = { 0 };

	if (sl_frames_append(&coroutine, &stack->live, frame)) {
		stack->live.top = frame;
		sl_coroutines_add(stack->suspended, coroutine, NULL, stack);
	}
	sl_live_unwind_to(stack, frame);
	sl_live_pop(stack);
	return SL_STACK_UNWOUND;
}

/* A jump to @to, in another function, by code that is not known to change stacks. */
static enum sl_stack_change jump_away(struct sl_callstack *stack, uint64_t from,
				      const struct sl_resumed *to)
{
	const struct sl_code_site *site = &to->site;
	struct sl_frame *frame, *catcher;

	if (sl_frame_returns_to(stack->live.top, to->target))
		return sl_live_pop(stack);
	if (sl_any_waits(stack, to))
		return sl_resume(stack, *to);
	frame = sl_frames_find_return(&stack->live, to->target);
	if (frame) {
		catcher = find_by_pad(stack, site, to->target);
		return catcher ? sl_live_unwind_to(stack, catcher) : yield_to(stack, frame);
	}
	if (!site->parts->size)
		return jump_in_unknown_code(stack, from, to->target);
	frame = find_setjmp_frame(stack, site, to->target);
	if (frame)
		return sl_live_unwind_to(stack, frame);
	/* A longjmp to before the start of the trace, or else assembly with several entries. */
	return sl_site_follows_call(site) ? sl_start_afresh(stack, false) : SL_STACK_SAME;
}

static enum sl_stack_change return_elsewhere(struct sl_callstack *stack, uint64_t target)
{
	struct sl_resumed to = { .target = target, .site = sl_live_describe(stack, target) };
	struct sl_frame *frame = sl_frames_find_return(&stack->live, target), *catcher;
	const struct sl_frame *machine;

	/* A landing pad often follows the call of __cxa_throw(), and so looks like its return. */
	if (frame) {
		catcher = find_by_pad(stack, &to.site, target);
		return sl_live_unwind_to(stack, catcher ? catcher : frame - 1);
	}
	if (!sl_callstack_depth(stack))
		sl_live_announce(stack, stack->live.root, true);
	if (stack->in_doubt && !sl_callstack_depth(stack))
		return sl_return_in_doubt(stack, sl_site_follows_call(&to.site) ? target : 0);
	if (sl_any_waits(stack, &to))
		return sl_resume(stack, to);
	machine = find_machine(stack, &to.site);
	if (machine == stack->live.top && to.site.is_generated)
		return SL_STACK_SAME;
	catcher = to.site.is_entry ? NULL : find_catcher(stack, &to.site, target);
	if (catcher)
		return sl_live_unwind_to(stack, catcher);
	to.point = SL_RESUME_FURTHER_OUT;
	if (sl_any_waits(stack, &to))
		return sl_resume(stack, to);
	if (machine)
		return sl_live_unwind_to(stack, machine);
	/* A coroutine's first function returns to code that was put there to end it. */
	return sl_start_afresh(stack, !sl_callstack_depth(stack) && stack->live.complete &&
					      !sl_site_follows_call(&to.site));
}

/* Code that loads the stack pointer */

/* To just after a call: it is a switch if a stack waits there, and may be a longjmp if not. */
static enum sl_stack_change switch_to_return(struct sl_callstack *stack, uint64_t from,
					     struct sl_resumed to, bool is_return)
{
	const bool is_own = sl_frame_returns_to(stack->live.top, to.target);

	if (sl_any_waits(stack, &to) || (sl_may_wait_unseen(stack, &to) && (is_return || is_own)))
		return sl_resume(stack, to);
	if (is_own)
		return sl_live_pop(stack);
	if (is_return)
		return sl_resume(stack, to);
	to.point = SL_RESUME_AT_SETJMP;
	if (sl_any_waits(stack, &to))
		return sl_resume(stack, to);
	to.point = SL_RESUME_AT_RETURN;
	return jump_away(stack, from, &to);
}

static enum sl_stack_change switch_stack(struct sl_callstack *stack,
					 const struct sl_code_site *source, uint64_t from,
					 uint64_t target, bool is_return)
{
	struct sl_resumed to = { .target = target, .site = sl_live_describe(stack, target) };
	const uint64_t label = sl_switch_label(source);
	const struct sl_frame *catcher;

	if (label) /* It will go on as if a call had returned there. */
		sl_callstack_call(stack, from + label);
	if (to.site.is_entry)
		return sl_start_afresh(stack, true);
	if (sl_site_follows_call(&to.site) && !label)
		return switch_to_return(stack, from, to, is_return);
	if (sl_any_waits(stack, &to) || sl_frame_returns_to(stack->live.top, target))
		return sl_resume(stack, to);
	if (is_return || label)
		return sl_start_afresh(stack, !stack->suspended->unseen);
	to.point = SL_RESUME_IN_SWITCH;
	if (sl_any_waits(stack, &to) || sl_site_holds(&to.site, sl_frame_site(stack->live.top)))
		return sl_resume(stack, to);
	catcher = find_catcher(stack, &to.site, target);
	if (catcher)
		return sl_live_unwind_to(stack, catcher);
	return sl_start_afresh(stack, to.site.parts->size && !stack->suspended->unseen);
}

/* Go */

static enum sl_go_role go_role_at(const struct sl_callstack *stack, uint64_t address)
{
	return sl_go_role_of(sl_live_describe(stack, address).name);
}

/* A goroutine that morestack() has preempted is suspended only now. The rest is the scheduler's. */
static enum sl_stack_change leave_preempted(struct sl_callstack *stack)
{
	struct sl_frames *live = &stack->live, scheduler = { 0 };
	struct sl_frame *frame = live->top;

	for (; go_role_at(stack, sl_frame_site(frame)) != SL_GO_MORESTACK; frame--)
		if (frame <= live->root + 1 || live->top - frame == MORESTACK_REACH)
			return SL_STACK_SAME;
	if (frame == live->root + 1 || !sl_frames_append(&scheduler, live, frame - 1))
		return SL_STACK_SAME;
	live->top = frame - 1;
	sl_suspend(stack);
	live->complete = sl_frames_append(live, &scheduler, scheduler.root);
	free(scheduler.root);
	return SL_STACK_REPLACED;
}

/* What comes before a call by a function with @role. */
static enum sl_stack_change call_in_go(struct sl_callstack *stack, enum sl_go_role role,
				       uint32_t class, uint64_t target)
{
	if (role == SL_GO_MCALL && class & SL_A64_INDIRECT &&
	    go_role_at(stack, target) != SL_GO_RECOVERY)
		return sl_start_afresh(stack, true);
	return role == SL_GO_YIELD ? leave_preempted(stack) : SL_STACK_SAME;
}

/* The scheduler's own stack is never resumed. */
static enum sl_stack_change enter_goroutine(struct sl_callstack *stack, uint64_t target)
{
	const struct sl_resumed to = { .target = target, .site = sl_live_describe(stack, target) };
	const enum sl_go_role caller = go_role_at(stack, sl_frame_site(stack->live.top));
	struct sl_frame *frame = NULL;

	if (caller == SL_GO_NEWSTACK && (frame = sl_frames_find_return(&stack->live, target)))
		return sl_live_unwind_to(stack, frame - 1);
	if (caller == SL_GO_RECOVERY && (frame = find_setjmp_frame(stack, &to.site, target)))
		return sl_live_unwind_to(stack, frame);
	sl_callstack_settle(stack);
	sl_live_clear(stack, to.site.is_entry);
	return to.site.is_entry || caller == SL_GO_RECOVERY ? SL_STACK_REPLACED
							    : sl_resume(stack, to);
}

static enum sl_stack_change end_preemption(struct sl_callstack *stack, uint64_t target)
{
	if (stack->live.top->kind == SL_FRAME_SIGNAL)
		return sl_live_pop(stack);
	if (stack->in_doubt && !sl_callstack_depth(stack))
		return sl_return_in_doubt(stack, target);
	return sl_start_afresh(stack, false);
}

/* The kernel's scheduler */

static bool is_scheduler(const struct sl_callstack *stack, uint64_t address)
{
	const char *name = sl_live_describe(stack, address).name;

	return name && strcmp(name, "__schedule") == 0;
}

/* The frame of the call that it has open, unless an interrupt has come since. */
static const struct sl_frame *find_scheduler(const struct sl_callstack *stack)
{
	for (const struct sl_frame *frame = stack->live.top; frame->kind == SL_FRAME_CALL; frame--)
		if (is_scheduler(stack, sl_frame_site(frame)))
			return frame;
	return NULL;
}

bool sl_callstack_in_scheduler(const struct sl_callstack *stack)
{
	return find_scheduler(stack);
}

void sl_callstack_sleep(struct sl_callstack *stack)
{
	sl_live_unwind_to(stack, find_scheduler(stack));
	sl_callstack_call(stack, SL_FRAMES_OMITTED);
	stack->live.top->kind = SL_FRAME_UNSEEN;
}

static enum sl_stack_change return_unseen(struct sl_callstack *stack, uint64_t target)
{
	return sl_callstack_depth(stack) > 1 && is_scheduler(stack, target)
		       ? sl_live_unwind_to(stack, stack->live.top - 2)
		       : SL_STACK_SAME;
}

/* The slow paths */

static void note_plain_jump(struct sl_callstack *stack, uint64_t from, uint64_t target)
{
	struct sl_jump *pair = sl_jump_pair(stack, from, target);

	pair[1] = pair[0];
	pair[0] = (struct sl_jump){ from, target };
}

enum sl_stack_change sl_callstack_new_jump(struct sl_callstack *stack, uint64_t from,
					   uint64_t target)
{
	const struct sl_code_site source = sl_live_describe(stack, from);
	const enum sl_go_role role = sl_go_role_of(source.name);
	struct sl_resumed to = { .target = target };

	if (role == SL_GO_GOGO)
		return enter_goroutine(stack, target);
	if (role == SL_GO_PREEMPT)
		return end_preemption(stack, target);
	if (sl_switches_stack(&source, false) &&
	    (!sl_site_holds(&source, target) || sl_switch_label(&source)))
		return switch_stack(stack, &source, from, target, false);
	to.site = sl_live_describe(stack, target);
	if (!to.site.is_entry && !sl_site_holds(&to.site, from) &&
	    (to.site.parts->size || sl_site_follows_call(&to.site)))
		return jump_away(stack, from, &to);
	/* A tail call, a PLT stub or a switch statement. */
	note_plain_jump(stack, from, target);
	return SL_STACK_SAME;
}

enum sl_stack_change sl_callstack_new_step(struct sl_callstack *stack, uint32_t class,
					   uint64_t from, uint64_t next)
{
	const struct sl_code_site source = sl_live_describe(stack, from);
	const enum sl_go_role role = sl_go_role_of(source.name);
	enum sl_stack_change change;

	if (class & SL_A64_RETURN && role == SL_GO_PREEMPT)
		return end_preemption(stack, next);
	if (class & SL_A64_RETURN && sl_switches_stack(&source, true))
		return switch_stack(stack, &source, from, next, true);
	if (class & SL_A64_CALL && sl_callstack_depth(stack) &&
	    sl_exits_luajit_trace(&source, from, stack->live.top->return_address))
		return sl_live_unwind_to(stack, stack->live.top - 1);
	if (role == SL_GO_OTHER)
		note_plain_jump(stack, from, 0);
	if (class & SL_A64_RETURN)
		return sl_callstack_return(stack, next);
	change = call_in_go(stack, role, class, next);
	sl_callstack_call(stack, from + SL_A64_SIZE);
	return change;
}

enum sl_stack_change sl_callstack_stray_return(struct sl_callstack *stack, uint64_t target)
{
	struct sl_frame *top = stack->live.top;

	if (sl_frame_returns_to(top, target))
		return sl_live_pop(stack);
	if (top->kind == SL_FRAME_OMITTED && top->returns_seen & sl_return_bit(target))
		return stack->live.omitted-- > 1 ? SL_STACK_SAME : sl_live_pop(stack);
	if (top->kind == SL_FRAME_UNSEEN)
		return return_unseen(stack, target);
	if (top->kind != SL_FRAME_SIGNAL)
		return return_elsewhere(stack, target);
	sl_live_announce(stack, top, true);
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

	while (frame->kind == SL_FRAME_CALL || frame->kind == SL_FRAME_OMITTED)
		frame--;
	if (frame->kind == SL_FRAME_SIGNAL || frame->kind == SL_FRAME_TRAMPOLINE) {
		stack->interrupted = frame->return_address;
		return sl_live_unwind_to(stack, frame - 1);
	}
	stack->interrupted = 0;
	sl_end_doubt(stack, NULL, 0);
	sl_live_clear(stack, false);
	return SL_STACK_REPLACED;
}

void sl_callstack_make_room(struct sl_callstack *stack)
{
	struct sl_frames *live = &stack->live;
	const size_t depth = sl_frames_depth(live);
	struct sl_frame *first = live->root + 1, *last = live->root + depth / 2;

	if (sl_frames_reserve(live, depth + 1))
		return;
	while (first < live->root + depth / 4 && first->kind != SL_FRAME_OMITTED)
		first++;
	for (struct sl_frame *frame = last; frame >= first; frame--)
		sl_live_announce(stack, frame, false);
	sl_frames_omit(live, first, last);
}

/* Whole stacks */

void sl_callstack_reset(struct sl_callstack *stack, bool complete)
{
	sl_callstack_settle(stack);
	sl_live_clear(stack, complete);
	stack->interrupted = 0;
	if (complete)
		memset(stack->plain_jumps, 0, sizeof(stack->plain_jumps));
	else
		sl_coroutines_lose_track(stack->suspended);
}

enum sl_status sl_callstack_init(struct sl_callstack *stack, const struct sl_callstack_ops *ops,
				 void *context, struct sl_coroutines *suspended, bool complete,
				 struct sl_error *err)
{
	*stack = (struct sl_callstack){
		.live.complete = complete, .suspended = suspended, .ops = ops, .context = context
	};
	return sl_frames_reserve(&stack->live, 0) ? SL_OK : sl_fail_memory(err);
}

bool sl_callstack_inherit(struct sl_callstack *stack, const struct sl_frames *parent)
{
	struct sl_frames copy;

	if (!sl_frames_copy(&copy, parent, parent->top))
		return false;
	free(stack->live.root);
	stack->live = copy;
	return true;
}

void sl_callstack_free(struct sl_callstack *stack)
{
	sl_vec_free(&stack->resumed.returns);
	free(stack->live.root);
	stack->live = (struct sl_frames){ 0 };
}
