/* Call frames of three kinds, for the unwinder. It is never run. build: -nostdlib -static */
	.globl _start, outer, in_outer, leaf
_start:	.cfi_startproc
	.cfi_undefined x30
	bl outer
	.cfi_endproc

/* Signs its return address, and finds its frame through x19, which the leaf leaves alone. */
outer:	.cfi_startproc
	hint #25
	.cfi_negate_ra_state
	stp x19, x30, [sp, #-32]!
	.cfi_offset x19, -32
	.cfi_offset x30, -24
	mov x19, sp
	.cfi_def_cfa x19, 32
	sub sp, sp, x0
	bl leaf
in_outer:
	nop
	.cfi_endproc

leaf:	.cfi_startproc
	ret
	.cfi_endproc
