/*
 * Spends its time where frame pointers miss a caller: in leaves, prologues, epilogues and a PLT
 * stub. QEMU takes interrupts only between blocks, so an ISB follows each instruction that matters.
 * build: -O2 -fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-builtin
 */
#include <stdlib.h>

#define FUNCTION(name) ".globl " #name "; .type " #name ", %function; " #name ":\n"
#define END(name)      ".size " #name ", . - " #name "\n"
#define STEP(text)     text "; isb\n"
#define SAVED	       ".cfi_def_cfa_offset 16; .cfi_offset 29, -16; .cfi_offset 30, -8"
#define RESTORED       ".cfi_restore 30; .cfi_restore 29; .cfi_def_cfa_offset 0"

void exact_rules(void), late_rules(void), recurse(int depth);

/* clang-format off */
__asm__(".text\n"
	/* Call-frame rules as GCC writes them, which do not say when x29 is set. */
	FUNCTION(exact_rules) ".cfi_startproc\n"
	STEP("stp x29, x30, [sp, -16]!;" SAVED)
	STEP("mov x29, sp")
	STEP("bl leaf")
	STEP("ldp x29, x30, [sp], 16;" RESTORED)
	"ret; .cfi_endproc\n" END(exact_rules)

	/* As clang 14 writes them: once, after the prologue. */
	FUNCTION(late_rules) ".cfi_startproc\n"
	STEP("stp x29, x30, [sp, -16]!")
	STEP("mov x29, sp")
	STEP("nop;" SAVED)
	STEP("bl leaf")
	STEP("ldp x29, x30, [sp], 16")
	"ret; .cfi_endproc\n" END(late_rules)

	/* The last call makes no frame, and its return address is also that of the call before. */
	FUNCTION(recurse) ".cfi_startproc\n"
	"cbz w0, base_case\n"
	STEP("stp x29, x30, [sp, -16]!;" SAVED)
	STEP("mov x29, sp")
	"sub w0, w0, 1\n"
	STEP("bl recurse")
	STEP("ldp x29, x30, [sp], 16;" RESTORED)
	"ret\n" END(recurse)
	FUNCTION(base_case)
	STEP("nop")
	"ret; .cfi_endproc\n" END(base_case));
/* clang-format on */

__attribute__((noinline)) void leaf(void)
{
	for (volatile int i = 0; i < 4; i++)
		;
}

__attribute__((noinline)) static void outer(void)
{
	leaf();
	exact_rules();
	late_rules();
	recurse(2);
	volatile long kept = labs(1);
	(void)kept;
}

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? atol(argv[1]) : 1; left > 0; left--)
		outer();
	return 0;
}
