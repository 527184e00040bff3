/*
 * Recognises the code that switches stacks. A trace does not show the stack pointer, but it does
 * show which instructions ran, and compilers never load it from anything but the frame pointer.
 * Go's runtime changes stacks in more steps than that, so its functions are known by name.
 */
#ifndef SL_ARCH_STACK_SWITCH_H
#define SL_ARCH_STACK_SWITCH_H

#include "arch/code_site.h"

enum sl_go_role {
	SL_GO_OTHER,
	SL_GO_MCALL,	 /* Leaves a goroutine, and calls a function on the scheduler's stack. */
	SL_GO_MORESTACK, /* The same for newstack(). */
	SL_GO_NEWSTACK,	 /* Grows the goroutine's stack and goes back to it, or else preempts it. */
	SL_GO_YIELD,	 /* Lets any thread resume the goroutine. */
	SL_GO_RECOVERY,	 /* Goes back to the goroutine, in a function that has recovered. */
	SL_GO_GOGO,	 /* Jumps into a goroutine. */
	SL_GO_PREEMPT,	 /* A signal handler makes the interrupted instruction call this. */
};

/* @name may be NULL. */
enum sl_go_role sl_go_role_of(const char *name);

/* Whether the indirect branch at @site, which may be a return, goes on with another stack. */
bool sl_switches_stack(const struct sl_code_site *site, bool is_return);
/* For such a branch in an inlined switch: how many bytes later the old stack will go on. Else 0. */
uint64_t sl_switch_label(const struct sl_code_site *site);
/*
 * Whether the call at @site and @address, in code that was itself called and would return to
 * @return_address, is how LuaJIT goes back to its interpreter. Neither of the two calls returns.
 */
bool sl_exits_luajit_trace(const struct sl_code_site *site, uint64_t address,
			   uint64_t return_address);
/* False if no call or matched return in a function, with @size bytes of @code, needs a look. */
bool sl_may_switch_stack(const char *name, const uint8_t *code, size_t size);

/* How many bytes of a function that reads. One that switches by returning is short. */
#define SL_SWITCH_REACH 384U

#endif
