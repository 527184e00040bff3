/* ROUNDS: runs 100 instructions a round, in lap() and stride(), and 5 more. build: -O1 -static */
#include <stdlib.h>

void lap(long rounds);

/* The branch in stride() follows a xorshift generator, so no two stretches of trace are alike. */
__asm__(".text\n.globl lap\n.type lap, %function\n"
	"lap: mov x9, x30; mov x1, 1; mov x2, 0\n"
	"1: bl stride; subs x0, x0, 1; b.ne 1b\n"
	"mov x30, x9; ret\n.size lap, . - lap\n"
	".type stride, %function\n"
	"stride: mov x3, 3\n"
	"2: eor x1, x1, x1, lsl 13; eor x1, x1, x1, lsr 7; eor x1, x1, x1, lsl 17\n"
	".rept 26; add x2, x2, x1; .endr\n"
	"subs x3, x3, 1; b.ne 2b\n"
	"tbz x1, 0, 3f; add x2, x2, 1; ret\n"
	"3: sub x2, x2, 1; ret\n.size stride, . - stride");

int main(int argc, char **argv)
{
	lap(argc > 1 ? strtol(argv[1], NULL, 0) : 1);
	return 0;
}
