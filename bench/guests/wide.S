/*
 * Four megabytes of code, all of it hot, and as hard to predict as code can be: functions are called
 * in random order, and half of their branches go by random bits. About 260 M instructions.
 */
#define FUNCTIONS 16384
#define SIZE_LOG2 8
#ifndef CALLS
#define CALLS 5000000
#endif

	.globl	_start
_start:	ldr	x19, =CALLS
	ldr	x20, =0x9e3779b97f4a7c15
	adr	x21, functions
1:	eor	x20, x20, x20, lsl 13
	eor	x20, x20, x20, lsr 7
	eor	x20, x20, x20, lsl 17
	and	x0, x20, FUNCTIONS - 1
	add	x0, x21, x0, lsl SIZE_LOG2
	blr	x0
	subs	x19, x19, 1
	b.ne	1b
	mov	x0, 0
	mov	x8, 93 /* exit */
	svc	0
	.ltorg

	.balign	1 << SIZE_LOG2
functions:
	.rept	FUNCTIONS
	.irp	bit, 20, 30, 40, 50
	.rept	3
	add	x1, x1, x2
	.endr
	tbz	x20, \bit, 2f
	.rept	8
	eor	x2, x2, x1
	.endr
2:	add	x3, x3, x1
	add	x4, x4, x2
	cbz	x20, 3f
3:
	.endr
	ret
	.balign	1 << SIZE_LOG2
	.endr
