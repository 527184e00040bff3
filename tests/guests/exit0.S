/* Three instructions. build: -nostdlib -static */
	.globl _start
	.type _start, %function
_start:	mov x0, #0
	mov x8, #94
	svc #0
	.size _start, . - _start
