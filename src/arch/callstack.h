/*
 * One thread's call stack, rebuilt from the branches that it took. The board and the analysis of
 * a trace both use it, so sampled and traced stacks follow the same rules.
 *
 * A stack holds what an unwinder would find: the return addresses of the calls still open. So a
 * tail call or a PLT stub changes nothing, and direct jumps need not be reported at all.
 */
#ifndef SL_ARCH_CALLSTACK_H
#define SL_ARCH_CALLSTACK_H

#include "arch/a64.h"
#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"

#define SL_CALLSTACK_MAX_DEPTH	65536 /* Beyond it, the older half is forgotten. */
#define SL_CALLSTACK_MAX_PARKED 1024  /* Suspended coroutines; the oldest is forgotten. */
#define SL_CALLSTACK_JUMP_SLOTS 1024

enum sl_frame_kind {
	SL_FRAME_CALL,
	SL_FRAME_SIGNAL,     /* A handler runs. */
	SL_FRAME_TRAMPOLINE, /* The handler has returned; rt_sigreturn comes next. */
	SL_FRAME_ROOT,	     /* The oldest function, which has no return address. */
};

struct sl_frame {
	uint64_t return_address; /* For a signal, the instruction that it interrupted. */
	uint64_t word;		 /* The user's. Starts as 0, and survives tail calls. */
	uint64_t returns_seen;	 /* A filter of the addresses in it that calls came back to. */
	enum sl_frame_kind kind;
};

/* What is known about an address of code. */
struct sl_code_site {
	uint64_t start, end; /* Of the function that holds it; both 0 if that is unknown. */
	const char *name;    /* Of that function, or NULL. */
	bool follows_call;   /* The instruction before it is a call. */
};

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
};

/* The frames of a thread, or of one of its coroutines. */
struct sl_frames {
	struct sl_frame *root, *top, *end;
	bool complete; /* The root is known to have no caller. */
	bool guessed;  /* Other coroutines were waiting at the address where this one resumed. */
};

struct sl_jump {
	uint64_t from, target;
};

struct sl_callstack {
	struct sl_frames live;
	SL_VEC(struct sl_frames) parked; /* Longest waiting first. */
	const struct sl_callstack_ops *ops;
	void *context;
	/* A direct-mapped cache of the jumps that are known to leave the stack alone. */
	struct sl_jump plain_jumps[SL_CALLSTACK_JUMP_SLOTS];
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
 * stack forgets its oldest frames and is no longer complete.
 */
enum sl_status sl_callstack_init(struct sl_callstack *stack, const struct sl_callstack_ops *ops,
				 void *context, bool complete, struct sl_error *err);
/* For fork: makes @stack a copy of @parent, with its words and coroutines. */
enum sl_status sl_callstack_copy(struct sl_callstack *stack, const struct sl_callstack *parent,
				 void *context, struct sl_error *err);
/* Does not call left(). Accepts all zeroes. */
void sl_callstack_free(struct sl_callstack *stack);

/* Forgets every frame: after a gap, or (@complete) an exec. */
void sl_callstack_reset(struct sl_callstack *stack, bool complete);
/* A handler starts; the instruction at @interrupted was next. */
void sl_callstack_signal(struct sl_callstack *stack, uint64_t interrupted);
/* rt_sigreturn: drops the newest signal's frame, and any above it. */
enum sl_stack_change sl_callstack_sigreturn(struct sl_callstack *stack);

/* Writes up to @limit return addresses, newest first, and returns how many. */
size_t sl_callstack_list(const struct sl_callstack *stack, uint64_t *addresses, size_t limit);

/* The number of return addresses: live.root[1] is the oldest, and live.top the newest. */
static inline size_t sl_callstack_depth(const struct sl_callstack *stack)
{
	return (size_t)(stack->live.top - stack->live.root);
}

/* The address of the call that made a frame, or of the instruction that a signal interrupted. */
static inline uint64_t sl_frame_site(const struct sl_frame *frame)
{
	return frame->return_address - (frame->kind == SL_FRAME_CALL ? SL_A64_SIZE : 0);
}

/* The slow paths of the inline functions below. */
void sl_callstack_make_room(struct sl_callstack *stack);
enum sl_stack_change sl_callstack_stray_return(struct sl_callstack *stack, uint64_t target);
enum sl_stack_change sl_callstack_new_jump(struct sl_callstack *stack, uint64_t from,
					   uint64_t target);

static inline uint64_t sl_return_bit(uint64_t address)
{
	return SL_BIT64(address / SL_A64_SIZE % 64);
}

static inline struct sl_jump *sl_jump_slot(struct sl_callstack *stack, uint64_t from,
					   uint64_t target)
{
	return &stack->plain_jumps[(sl_hash(from) + target / SL_A64_SIZE) %
				   SL_CALLSTACK_JUMP_SLOTS];
}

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
	const struct sl_jump *known = sl_jump_slot(stack, from, target);

	if (SL_LIKELY(known->from == from && known->target == target))
		return SL_STACK_SAME;
	return sl_callstack_new_jump(stack, from, target);
}

/* Any instruction, of @class and at @from, after which @next ran. A call gives SL_STACK_SAME. */
static inline enum sl_stack_change sl_callstack_step(struct sl_callstack *stack, uint32_t class,
						     uint64_t from, uint64_t next)
{
	if (class & SL_A64_CALL)
		sl_callstack_call(stack, from + SL_A64_SIZE);
	else if (class & SL_A64_RETURN)
		return sl_callstack_return(stack, next);
	else if (class & SL_A64_INDIRECT)
		return sl_callstack_jump(stack, from, next);
	return SL_STACK_SAME;
}

#endif
