/* The code at an address, as a thread sees it now. */
#ifndef SL_ANALYSIS_STACKS_THREAD_CODE_H
#define SL_ANALYSIS_STACKS_THREAD_CODE_H

#include "analysis/stacks/thread_stack.h"

/* All zeroes if nothing holds @address. */
struct sl_mapping sl_thread_stack_mapping(const struct sl_thread_stack *stack, uint64_t address);
/* Whether @address is the entry point of its file. */
bool sl_thread_stack_starts_program(const struct sl_thread_stack *stack, uint64_t address);
bool sl_thread_stack_in_kernel(const struct sl_thread_stack *stack, uint64_t address);

/* For struct sl_callstack_ops, with a thread stack as the context. */
void sl_thread_stack_describe(void *context, uint64_t address, struct sl_code_site *site);
bool sl_thread_stack_lands_at(void *context, uint64_t call, uint64_t pad);

/* The slow path of the next. */
const struct sl_function_bounds *sl_thread_stack_find_bounds(const struct sl_thread_stack *stack,
							     struct sl_known_bounds pair[2],
							     uint64_t address);

/* Valid until the next look-up. */
static inline const struct sl_function_bounds *
sl_thread_stack_bounds(const struct sl_thread_stack *stack, uint64_t address)
{
	struct sl_stack_context *context = stack->context;
	struct sl_known_bounds *pair =
		context->known[(address * UINT64_C(0x9e3779b97f4a7c15) >> 40) % SL_KNOWN_BOUNDS];

	if (SL_LIKELY(pair[0].address == address && pair[0].region == context->region))
		return &pair[0].bounds;
	if (pair[1].address == address && pair[1].region == context->region)
		return &pair[1].bounds;
	return sl_thread_stack_find_bounds(stack, pair, address);
}

#endif
