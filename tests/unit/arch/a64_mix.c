#include "arch/a64_mix.h"

#include "support/test.h"

#define IS(name) SL_SIGNAL_BIT(name)

TEST(each_instruction_is_in_its_class)
{
	static const struct {
		uint32_t opcode;
		uint64_t signals;
	} cases[] = {
		{ 0x91000420, IS(INTEGER) },	       /* add x0, x1, #1 */
		{ 0xd2800020, IS(INTEGER) },	       /* movz x0, #1 */
		{ 0xca020020, IS(INTEGER) },	       /* eor x0, x1, x2 */
		{ 0x9ac20820, IS(INTEGER) },	       /* udiv x0, x1, x2 */
		{ 0x1e622820, IS(FLOAT) },	       /* fadd d0, d1, d2 */
		{ 0x1f020c20, IS(FLOAT) },	       /* fmadd s0, s1, s2, s3 */
		{ 0x9e620020, IS(FLOAT) },	       /* scvtf d0, x1 */
		{ 0x4e22d420, IS(SIMD) },	       /* fadd v0.4s, v1.4s, v2.4s */
		{ 0x5ee28420, IS(SIMD) },	       /* add d0, d1, d2 */
		{ 0x0e22e020, IS(SIMD) },	       /* pmull v0.8h, v1.8b, v2.8b */
		{ 0x4ee2e020, IS(CRYPTO) },	       /* pmull2 v0.1q, v1.2d, v2.2d */
		{ 0x4e284820, IS(CRYPTO) },	       /* aese v0.16b, v1.16b */
		{ 0x5e024020, IS(CRYPTO) },	       /* sha256h q0, q1, v2.4s */
		{ 0x5e280820, IS(CRYPTO) },	       /* sha1h s0, s1 */
		{ 0xce628020, IS(CRYPTO) },	       /* sha512h q0, q1, v2.2d */
		{ 0x04a20020, IS(SVE) },	       /* add z0.s, z1.s, z2.s */
		{ 0xd5033bbf, IS(DMB) | IS(BARRIER) }, /* dmb ish */
		{ 0xd5033f9f, IS(DSB) | IS(BARRIER) }, /* dsb sy */
		{ 0xd5033fdf, IS(ISB) },	       /* isb */
		{ 0xd5033f5f, IS(CLEAR_EXCLUSIVE) },   /* clrex */
		{ 0xc85ffc20, IS(LOAD_EXCLUSIVE) },    /* ldaxr x0, [x1] */
		{ 0xc8027c20, IS(STORE_EXCLUSIVE) },   /* stxr w2, x0, [x1] */
		{ 0x48207c82, 0 },		       /* casp x0, x1, x2, x3, [x4] */
		{ 0x3dc00020, 0 },		       /* ldr q0, [x1] */
		{ 0xd65f03c0, 0 },		       /* ret */
	};

	for (size_t i = 0; i < SL_COUNT(cases); i++)
		assert_int_equal(sl_a64_signals(cases[i].opcode), cases[i].signals);
}
