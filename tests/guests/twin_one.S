/* Runs 2,005 instructions, then execs its argument. build: -nostdlib -static */
	.globl _start
	.type _start, %function
_start:	mov x0, #1000
1:	subs x0, x0, #1
	b.ne 1b
	ldp x0, x2, [sp, #16]
	add x1, sp, #16
	mov x8, #221
	svc #0
	.size _start, . - _start
