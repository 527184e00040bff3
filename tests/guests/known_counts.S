/*
 * Every event of this program can be counted from its text. build: -nostdlib -static
 *
 *			before	each round	after
 *	instructions	4	17		3
 *	loads		0	3		0
 *	stores		0	3		0
 *	branches	0	4		0	(3 direct; 3 taken, but 2 in the last round)
 *	system calls	0	0		1
 */
#define ROUNDS 100000

	.globl _start
	.type _start, %function
_start:	movz x19, #(ROUNDS & 0xffff)
	movk x19, #(ROUNDS >> 16), lsl #16
	adrp x20, data
	add x20, x20, :lo12:data
1:	ldr x0, [x20]
	ldp x1, x2, [x20, #16]
	add x0, x0, #1
	str x0, [x20]
	stp x1, x2, [x20, #32]
	bl leaf
	cbz x20, 1b
	subs x19, x19, #1
	b.ne 1b
	mov x0, #0
	mov x8, #94
	svc #0
	.size _start, . - _start

	.type leaf, %function
leaf:	ldxr x3, [x20]
	stxr w4, x3, [x20]
	clrex
	dmb ish
	dsb sy
	prfm pldl1keep, [x20]
	udiv x5, x0, x20
	ret
	.size leaf, . - leaf

	.bss
	.balign 64
data:	.zero 64
