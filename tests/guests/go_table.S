/*
 * A program with a table like Go's, small enough to be fuzzed. GO picks the layout: 2, 16, 18 or 20.
 * In /p.go, main.main (line 10) has main.spin (line 3) inlined at line 11, and calls main.exit.
 * build: -nostdlib -static
 */
#ifndef GO
#define GO 20
#endif

#if GO >= 18
#define ENTRY(label) .long label - _start
#define PLACE	     .long
#define DATA(label)  .long label - .Lcalls
#define NO_DATA	     .long -1
#else
#define ENTRY(label) .quad label
#define PLACE	     .quad
#define DATA(label)  .quad label
#define NO_DATA	     .quad 0
#endif

#if GO >= 16
#define IN(part, label) (label - part)
#else
#define IN(part, label) (label - .Ltable)
#endif

	.globl _start
_start:	mov x0, #3
1:	subs x0, x0, #1
	b.ne 1b
	bl .Lexit
.Lexit:	mov x8, #93
	svc #0
.Lend:

	.section .go.buildinfo, "aw"
	.quad 0

	.data
	.balign 8
	.quad .Ltable, .Lnames
	.fill 20, 8
	.quad _start
	.fill 15 + 2 * (GO / 20), 8
	.quad .Lcalls
	.fill 8, 8

#ifdef MERGED
	.section .data.rel.ro, "aw"
#else
	.section .gopclntab, "aw"
#endif
	.balign 8
.Ltable:
#if GO == 2
	.long 0xfffffffb
#elif GO == 16
	.long 0xfffffffa
#else
	.long 0xfffffff0 + GO / 20
#endif
	.byte 0, 0, 4, 8
	.quad 2
#if GO >= 16
	.quad 1
#if GO >= 18
	.quad _start
#endif
	.quad .Lnames - .Ltable, .Lunits - .Ltable, .Lfiles - .Ltable, .Llists - .Ltable
	.quad .Lindex - .Ltable
#endif

.Lindex:
	ENTRY(_start)
	PLACE IN(.Lindex, .Lmain_record)
	ENTRY(.Lexit)
	PLACE IN(.Lindex, .Lexit_record)
	ENTRY(.Lend)
	.long .Lunits - .Ltable

.macro fields name, sizes, lines, line, lists, data
	.long IN(.Lnames, \name), 0, 0
	.long IN(.Llists, \sizes), IN(.Llists, .Lfile_list), IN(.Llists, \lines), \lists
#if GO >= 16
	.long 0
#endif
#if GO >= 20
	.long \line
#endif
	.byte 0, 0, 0, \data
.endm

	.balign 8
.Lmain_record:
	ENTRY(_start)
	fields .Lmain_name, .Lmain_sizes, .Lmain_lines, 10, 3, 5
	.long 0, 0, IN(.Llists, .Lmain_calls)
#if GO < 18
	.balign 8
#endif
	NO_DATA
	NO_DATA
	NO_DATA
	DATA(.Lcalls)
	DATA(.Lcalls)
	.balign 8
.Lexit_record:
	ENTRY(.Lexit)
	fields .Lexit_name, .Lexit_sizes, .Lexit_lines, 20, 0, 0

.Lunits:
	.long 2, IN(.Lfiles, .Lfiles)
.Lnames:
.Lmain_name:
	.asciz "main.main"
.Lspin_name:
	.asciz "main.spin"
.Lexit_name:
	.asciz "main.exit"
.Lfiles:
	.asciz "/p.go"

.Llists:
	.byte 0
.Lfile_list:
	.byte 4, 4, 0
.Lmain_sizes:
	.byte 2, 4, 0
.Lmain_lines:
	.byte 24, 1, 13, 2, 16, 1, 0
.Lmain_calls:
	.byte 0, 1, 2, 2, 1, 1, 0
.Lexit_sizes:
	.byte 2, 2, 0
.Lexit_lines:
	.byte 42, 2, 0

	.balign 4
.Lcalls:
#if GO >= 20
	.long 0, IN(.Lnames, .Lspin_name), 0, 3
#else
	.long 0xffff, 1, 11, IN(.Lnames, .Lspin_name), 0
#endif
