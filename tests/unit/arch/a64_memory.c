#include "arch/a64.h"
#include "support/test.h"

TEST(a_load_or_store_has_its_size_and_knows_the_stack_pointer)
{
	static const struct {
		uint32_t opcode;
		unsigned int size;
		bool on_stack;
	} cases[] = {
		{ 0x39400020, 1, false },  /* ldrb w0, [x1] */
		{ 0x79000420, 2, false },  /* strh w0, [x1, #2] */
		{ 0xb9800be0, 4, true },   /* ldrsw x0, [sp, #8] */
		{ 0xf8626820, 8, false },  /* ldr x0, [x1, x2] */
		{ 0x3dc003e0, 16, true },  /* ldr q0, [sp] */
		{ 0xfd000020, 8, false },  /* str d0, [x1] */
		{ 0x29400440, 8, false },  /* ldp w0, w1, [x2] */
		{ 0xa9bf7bfd, 16, true },  /* stp x29, x30, [sp, #-16]! */
		{ 0x69400440, 8, false },  /* ldpsw x0, x1, [x2] */
		{ 0xad400440, 32, false }, /* ldp q0, q1, [x2] */
		{ 0xb8e00041, 4, false },  /* ldaddal w0, w1, [x2] */
		{ 0xc8a07c41, 8, false },  /* cas x0, x1, [x2] */
		{ 0x48207c82, 16, false }, /* casp x0, x1, x2, x3, [x4] */
		{ 0x887f0440, 8, false },  /* ldxp w0, w1, [x2] */
		{ 0x08dffc20, 1, false },  /* ldarb w0, [x1] */
		{ 0xc800fc41, 8, false },  /* stlxr w0, x1, [x2] */
		{ 0xd9400020, 8, false },  /* ldapur x0, [x1] */
		{ 0x580003e0, 8, false },  /* ldr x0, .+124 */
		{ 0x910003e0, 0, false },  /* add x0, sp, #0 */
	};

	for (size_t i = 0; i < SL_COUNT(cases); i++) {
		assert_int_equal(sl_a64_access_size(cases[i].opcode), cases[i].size);
		assert_int_equal(sl_a64_is_on_stack(cases[i].opcode), cases[i].on_stack);
	}
}
