/* Functions whose instruction counts are known. */
#ifndef SL_TESTS_COUNTED_H
#define SL_TESTS_COUNTED_H

/* NAME(n) runs 2n + 1 instructions, for n > 0. */
#define COUNTED(name)                                                               \
	void name(long n);                                                          \
	__asm__(".text\n.globl " #name "\n.type " #name ", %function\n" #name ":\n" \
		"1: subs x0, x0, #1\n b.ne 1b\n ret\n.size " #name ", . - " #name)

#endif
