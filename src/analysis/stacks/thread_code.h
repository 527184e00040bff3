/* The code at an address, as a thread sees it now. */
#ifndef SL_ANALYSIS_STACKS_THREAD_CODE_H
#define SL_ANALYSIS_STACKS_THREAD_CODE_H

#include "analysis/stacks/thread_stack.h"

/* All zeroes if nothing holds @address. */
struct sl_mapping sl_thread_stack_mapping(const struct sl_thread_stack *stack, uint64_t address);
struct sl_function_bounds sl_thread_stack_bounds(const struct sl_thread_stack *stack,
						 uint64_t address);
/* Whether @address is the entry point of its file. */
bool sl_thread_stack_starts_program(const struct sl_thread_stack *stack, uint64_t address);
bool sl_thread_stack_in_kernel(const struct sl_thread_stack *stack, uint64_t address);

/* For struct sl_callstack_ops, with a thread stack as the context. */
void sl_thread_stack_describe(void *context, uint64_t address, struct sl_code_site *site);
bool sl_thread_stack_lands_at(void *context, uint64_t call, uint64_t pad);

#endif
