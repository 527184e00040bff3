#include "arch/frame_record.h"

#include "support/test.h"

#define PUSH	  0xa9bf7bfd /* stp x29, x30, [sp, -16]! */
#define SAVE	  0xa9017bfd /* stp x29, x30, [sp, 16] */
#define LINK	  0x910003fd /* mov x29, sp */
#define LINK_16	  0x910043fd /* add x29, sp, 16 */
#define POP	  0xa8c17bfd /* ldp x29, x30, [sp], 16 */
#define LONGJMP	  0xa945781d /* ldp x29, x30, [x0, 80] */
#define SCRATCH	  0xd280003e /* mov x30, 1 */
#define LOAD_PAIR 0xa9407801 /* ldp x1, x30, [x0] */
#define CALL	  0x94000000
#define OTHER	  0x52800040 /* mov w0, 2 */
#define RET	  0xd65f03c0

/* @states has a letter for each instruction: Linked, Unlinked, or ? for unknown. */
#define assert_states(states, ...)                                          \
	do {                                                                \
		const uint32_t code[] = { __VA_ARGS__ };                    \
		assert_string_equal(states_of(code, sizeof(code)), states); \
	} while (0)

static const char *states_of(const uint32_t *code, size_t size)
{
	static char states[32];

	memset(states, 0, sizeof(states));
	for (size_t i = 0; i < size / sizeof(*code); i++)
		states[i] =
			"?LU"[sl_frame_record_at((const uint8_t *)code, size, i * sizeof(*code))];
	return states;
}

TEST(a_frame_record_is_linked_from_the_end_of_the_prologue_to_the_epilogue)
{
	assert_states("?UULL?UU?", PUSH, OTHER, LINK, OTHER, CALL, POP, OTHER, RET, OTHER);
	assert_states("?UL", SAVE, LINK_16, OTHER);
}

TEST(a_link_register_that_may_have_changed_since_it_was_saved_is_not_trusted)
{
	assert_states("?U?", PUSH, SCRATCH, OTHER);
	assert_states("?U?", PUSH, LOAD_PAIR, OTHER);
	assert_states("?U?", PUSH, CALL, OTHER);
	assert_states("??", LONGJMP, RET);
}

TEST(a_plt_stub_has_no_frame_record_but_another_jump_through_x17_may)
{
	assert_states("?UUUU?", RET, 0x90000110, 0xf9400a11, 0x91004210, 0xd61f0220, OTHER);
	assert_states("??", OTHER, 0xd61f0220);
}
