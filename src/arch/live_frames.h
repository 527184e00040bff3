/* For callstack.c and resumption.c: changes to a thread's own frames, of which its user hears. */
#ifndef SL_ARCH_LIVE_FRAMES_H
#define SL_ARCH_LIVE_FRAMES_H

#include "arch/callstack.h"

static inline void sl_live_announce(const struct sl_callstack *stack, struct sl_frame *frame,
				    bool returned)
{
	if (frame->word && stack->ops->left)
		stack->ops->left(stack->context, frame, returned);
	frame->word = 0;
}

static inline enum sl_stack_change sl_live_unwind_to(struct sl_callstack *stack,
						     const struct sl_frame *keep)
{
	for (; stack->live.top > keep; stack->live.top--)
		sl_live_announce(stack, stack->live.top, false);
	return SL_STACK_UNWOUND;
}

static inline void sl_live_clear(struct sl_callstack *stack, bool complete)
{
	sl_live_unwind_to(stack, stack->live.root);
	sl_live_announce(stack, stack->live.root, false);
	stack->live.root->returns_seen = 0;
	stack->live.complete = complete;
}

static inline enum sl_stack_change sl_live_pop(struct sl_callstack *stack)
{
	struct sl_frame *top = stack->live.top;

	sl_live_announce(stack, top, true);
	(--stack->live.top)->returns_seen |= sl_return_bit(top->return_address);
	return SL_STACK_RETURNED;
}

static inline struct sl_code_site sl_live_describe(const struct sl_callstack *stack,
						   uint64_t address)
{
	struct sl_code_site site = { 0 };

	stack->ops->describe(stack->context, address, &site);
	return site;
}

#endif
