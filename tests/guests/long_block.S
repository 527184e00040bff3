/* Straight code, longer than any block of QEMU's: 3,003 instructions. build: -nostdlib -static */
	.globl _start
	.type _start, %function
_start:
	.rept 3000
	add x1, x1, #1
	.endr
	mov x0, #0
	mov x8, #94
	svc #0
	.size _start, . - _start
