/* Three instructions run; the fourth, in mid-block, faults. build: -nostdlib -static */
	.globl _start, bad_store
	.type _start, %function
_start:	ldr x1, [sp]
	mov x0, #0
	str x1, [sp]
bad_store:
	str x1, [x0]
	ldr x1, [sp]
	b _start
	.size _start, . - _start
