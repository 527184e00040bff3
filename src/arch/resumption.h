/* For callstack.c: moves a thread from one of its process's stacks to another. */
#ifndef SL_ARCH_RESUMPTION_H
#define SL_ARCH_RESUMPTION_H

#include "arch/callstack.h"

/* Leaves no frames. With no call open, nothing could resume them. */
void sl_suspend(struct sl_callstack *stack);
/* Suspends the live stack for a new one. */
enum sl_stack_change sl_start_afresh(struct sl_callstack *stack, bool complete);
/* Whether a suspended stack that is known, or else one that is not, could be @wanted. */
bool sl_any_waits(const struct sl_callstack *stack, const struct sl_resumed *wanted);
bool sl_may_wait_unseen(const struct sl_callstack *stack, const struct sl_resumed *wanted);
/* Suspends the live stack, which may be the very one that is @wanted, and goes on with that. */
enum sl_stack_change sl_resume(struct sl_callstack *stack, struct sl_resumed wanted);

/* Tells the user, if there was any: see .identified. */
void sl_end_doubt(struct sl_callstack *stack, const struct sl_frames *frames, size_t depth);
/* The oldest function that is known has returned to @target, which is 0 if it follows no call. */
enum sl_stack_change sl_return_in_doubt(struct sl_callstack *stack, uint64_t target);

#endif
