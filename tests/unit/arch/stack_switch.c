#include "arch/stack_switch.h"

#include "support/test.h"

#define LDR_X30	   0xf940d41e /* ldr x30, [x0, 424] */
#define MOV_SP_X2  0x9100005f
#define BEQ_OVER_2 0x54000060
#define ADD_X2	   0x91002042
#define B_BACK_2   0x17fffffe
#define NOP	   0xd503201f
#define BR_X16	   0xd61f0200

static bool switches(const uint32_t *code, size_t count)
{
	const struct sl_code_site site = { .code = (const uint8_t *)(code + count - 1),
					   .before = (uint32_t)(count - 1) };

	return sl_switches_stack(&site, false);
}

/* glibc's setcontext() has such a loop since it knows of guarded control stacks. */
TEST(a_switch_is_seen_across_a_loop_that_is_branched_over)
{
	static const uint32_t over[] = { LDR_X30, MOV_SP_X2, BEQ_OVER_2, ADD_X2, B_BACK_2, BR_X16 };
	static const uint32_t apart[] = { LDR_X30, MOV_SP_X2, NOP, ADD_X2, B_BACK_2, BR_X16 };

	assert_true(switches(over, SL_COUNT(over)));
	assert_false(switches(apart, SL_COUNT(apart)));
}
