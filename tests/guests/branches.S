/* Every kind of waypoint, in a known count. build: -nostdlib -static */
#define FUNCTION(name) .globl name; .type name, %function; name:
#define END(name) .size name, . - name

/* 1 + 1,000 x 4 + 3 = 4,004 */
FUNCTION(_start)
	mov x19, #1000
1:	mov x0, x19
	bl choose
	subs x19, x19, #1
	b.ne 1b
	mov x0, #0
	mov x8, #94
	svc #0
END(_start)

/* Odd: 4 instructions. Even: 8. So 6,000. */
FUNCTION(choose)
	tbz x0, #0, 1f
	isb
	cbnz x0, 2f
	udf #0
2:	b leaf
1:	mov x20, x30
	adr x1, leaf
	blr x1
	mov x30, x20
	adr x1, ask_pid
	cbz x1, 2b
	br x1
END(choose)

/* 1,000 */
FUNCTION(leaf)
	ret
END(leaf)

/* 500 x 3 = 1,500 */
FUNCTION(ask_pid)
	mov x8, #172
	svc #0
	ret
END(ask_pid)
