/* Functions whose instruction counts are known. */
#ifndef SL_TESTS_COUNTED_H
#define SL_TESTS_COUNTED_H

#ifndef COUNTED_PADDING
#define COUNTED_PADDING "0"
#endif

/* NAME(n) runs 2n + 1 instructions, for n > 0, and n times the padding. */
#define COUNTED(name)                                                               \
	void name(long n);                                                          \
	__asm__(".text\n.globl " #name "\n.type " #name ", %function\n" #name ":\n" \
		"1: .rept " COUNTED_PADDING "\n nop\n .endr\n"                      \
		"subs x0, x0, #1\n b.ne 1b\n ret\n.size " #name ", . - " #name)

#endif
