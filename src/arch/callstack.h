/*
 * One thread's call stack, rebuilt from the branches that it took. The board and the analysis of
 * a trace both use it, so sampled and traced stacks follow the same rules.
 *
 * A stack holds what an unwinder would find: the return addresses of the calls still open. So a
 * tail call or a PLT stub changes nothing, and direct jumps need not be reported at all.
 */
#ifndef SL_ARCH_CALLSTACK_H
#define SL_ARCH_CALLSTACK_H

#include "arch/coroutines.h"
#include "base/error.h"
#include "base/map.h"

#define SL_JUMP_PAIR_BITS 9

struct sl_callstack_ops {
	/* Fills in what it can of @site, which starts as zeroes. */
	void (*describe)(void *context, uint64_t address, struct sl_code_site *site);
	/*
	 * A frame whose word is not 0 is gone: it @returned, or was unwound or forgotten. The
	 * frames of a suspended coroutine are not gone. May be NULL; must not change the stack.
	 */
	void (*left)(void *context, const struct sl_frame *frame, bool returned);
	/* Whether an exception out of the call at @call lands at @pad. May be NULL. */
	bool (*lands_at)(void *context, uint64_t call, uint64_t pad);
	/*
	 * The doubt about a resumed stack is over. When it went on it had the first @depth return
	 * addresses of @frames, which is NULL if it stays unknown. May be NULL.
	 */
	void (*identified)(void *context, const struct sl_frames *frames, size_t depth);
};

struct sl_jump {
	uint64_t from, target;
};

struct sl_callstack {
	struct sl_frames live;
	struct sl_coroutines *suspended; /* Its process's. */
	/* Until it is known which of those was resumed, .live holds only the calls made since. */
	bool in_doubt;
	struct sl_resumed resumed;
	uint64_t interrupted; /* Where the latest handler went back to. */
	const struct sl_callstack_ops *ops;
	void *context;
	/* A cache of the branches that are known to be no more than they seem. */
	struct sl_jump plain_jumps[1 << SL_JUMP_PAIR_BITS][2];
};

/* What a branch did to the stack. */
enum sl_stack_change {
	SL_STACK_SAME,
	SL_STACK_RETURNED, /* The top frame is gone. */
	SL_STACK_UNWOUND,  /* Some frames are gone without returning; the rest are as they were. */
	SL_STACK_REPLACED, /* Any frame may differ: a coroutine, or an unknown caller. */
};

/*
 * @complete is false for a start in mid-stack. Nothing after this can fail: short of memory, a
 * stack omits some of its frames.
 */
enum sl_status sl_callstack_init(struct sl_callstack *stack, const struct sl_callstack_ops *ops,
				 void *context, struct sl_coroutines *suspended, bool complete,
				 struct sl_error *err);
/* For fork: gives @stack the frames of @parent, with their words. False when memory runs out. */
bool sl_callstack_inherit(struct sl_callstack *stack, const struct sl_frames *parent);
/* Does not call left(). Accepts all zeroes. */
void sl_callstack_free(struct sl_callstack *stack);

/* Forgets every frame: for a new thread or program if @complete, and otherwise after a gap. */
void sl_callstack_reset(struct sl_callstack *stack, bool complete);
/* A handler starts; the instruction at @interrupted was next. */
void sl_callstack_signal(struct sl_callstack *stack, uint64_t interrupted);
/* rt_sigreturn: drops the newest signal's frame, and any above it. */
enum sl_stack_change sl_callstack_sigreturn(struct sl_callstack *stack);

/*
 * Trace of the kernel stops and starts inside __schedule(), in calls that differ. So in a sleep its
 * callers stay, and the frames above its own call become one unseen frame.
 */
bool sl_callstack_in_scheduler(const struct sl_callstack *stack);
void sl_callstack_sleep(struct sl_callstack *stack);

/* Ends any doubt about a resumed stack with what is known now. True if that changes the frames. */
bool sl_callstack_settle(struct sl_callstack *stack);

static inline size_t sl_callstack_depth(const struct sl_callstack *stack)
{
	return sl_frames_depth(&stack->live);
}

/* The slow paths of the inline functions below. */
void sl_callstack_make_room(struct sl_callstack *stack);
enum sl_stack_change sl_callstack_stray_return(struct sl_callstack *stack, uint64_t target);
enum sl_stack_change sl_callstack_new_jump(struct sl_callstack *stack, uint64_t from,
					   uint64_t target);
enum sl_stack_change sl_callstack_new_step(struct sl_callstack *stack, uint32_t class,
					   uint64_t from, uint64_t next);

static inline struct sl_jump *sl_jump_pair(struct sl_callstack *stack, uint64_t from,
					   uint64_t target)
{
	return stack->plain_jumps[(uint32_t)(from * 33 + target) * 0x9e3779b9U >>
				  (32 - SL_JUMP_PAIR_BITS)];
}

static inline bool sl_is_plain_jump(struct sl_callstack *stack, uint64_t from, uint64_t target)
{
	const struct sl_jump *pair = sl_jump_pair(stack, from, target);

	return (pair[0].target == target && pair[0].from == from) ||
	       (pair[1].target == target && pair[1].from == from);
}

/* These two are for code that cannot switch stacks: see sl_may_switch_stack(). */
static inline void sl_callstack_call(struct sl_callstack *stack, uint64_t return_address)
{
	if (SL_UNLIKELY(stack->live.top + 1 == stack->live.end))
		sl_callstack_make_room(stack);
	*++stack->live.top = (struct sl_frame){ .return_address = return_address };
}

static inline enum sl_stack_change sl_callstack_return(struct sl_callstack *stack, uint64_t target)
{
	const struct sl_frame *top = stack->live.top;

	if (SL_UNLIKELY(top->return_address != target || top->word || top->kind != SL_FRAME_CALL))
		return sl_callstack_stray_return(stack, target);
	(--stack->live.top)->returns_seen |= sl_return_bit(target);
	return SL_STACK_RETURNED;
}

/* An indirect branch at @from that is neither a call nor a return. */
static inline enum sl_stack_change sl_callstack_jump(struct sl_callstack *stack, uint64_t from,
						     uint64_t target)
{
	if (SL_LIKELY(sl_is_plain_jump(stack, from, target)))
		return SL_STACK_SAME;
	return sl_callstack_new_jump(stack, from, target);
}

/*
 * Any instruction, of @class and at @from, after which @next ran. A plain call gives
 * SL_STACK_SAME.
 */
static inline enum sl_stack_change sl_callstack_step(struct sl_callstack *stack, uint32_t class,
						     uint64_t from, uint64_t next)
{
	if (!(class & (SL_A64_CALL | SL_A64_RETURN)))
		return class & SL_A64_INDIRECT ? sl_callstack_jump(stack, from, next)
					       : SL_STACK_SAME;
	if (SL_UNLIKELY(!sl_is_plain_jump(stack, from, 0)))
		return sl_callstack_new_step(stack, class, from, next);
	if (class & SL_A64_RETURN)
		return sl_callstack_return(stack, next);
	sl_callstack_call(stack, from + SL_A64_SIZE);
	return SL_STACK_SAME;
}

#endif
