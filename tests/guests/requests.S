/* build: -nostdlib -static */
/*
 * 100 calls of serve: 7 instructions each, but every 25th also calls slow_path, which runs 2,002.
 * With an argument, every 10th does.
 */
	.macro function name
	.type \name, %function
\name:
	.endm

	.globl _start
function _start
	ldr x0, [sp]
	mov x20, #25
	mov x1, #10
	cmp x0, #1
	csel x20, x20, x1, eq
	mov x19, #100
1:	bl serve
	subs x19, x19, #1
	b.ne 1b
	mov x0, #0
	mov x8, #93
	svc #0
	.size _start, . - _start

function serve
	mov x21, x30
	udiv x0, x19, x20
	msub x0, x0, x20, x19
	cbnz x0, 1f
	bl slow_path
1:	mov x30, x21
	nop
	ret
	.size serve, . - serve

function slow_path
	mov x0, #1000
1:	subs x0, x0, #1
	b.ne 1b
	ret
	.size slow_path, . - slow_path
