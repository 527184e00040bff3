#include "timing/cost.h"

#define LOAD_CYCLES 2

/* The first row that matches an opcode gives its cycles. */
static const struct {
	uint32_t mask, value, cycles;
} slow_encodings[] = {
	{ 0x7fe0f800, 0x1ac00800, 12 }, /* UDIV, SDIV */
	{ 0xff20fc00, 0x1e201800, 16 }, /* FDIV */
	{ 0xff3ffc00, 0x1e21c000, 16 }, /* FSQRT */
	{ 0x1f000000, 0x1b000000, 3 },	/* Integer multiplies */
	{ 0x0e000000, 0x0e000000, 2 },	/* Other floating point and SIMD */
};

static unsigned int cycles_of(uint32_t opcode)
{
	if (sl_a64_memory(opcode) & SL_A64_LOAD)
		return LOAD_CYCLES;
	for (size_t i = 0; i < SL_COUNT(slow_encodings); i++)
		if ((opcode & slow_encodings[i].mask) == slow_encodings[i].value)
			return slow_encodings[i].cycles;
	return 1;
}

unsigned int sl_cost_of_instructions(const struct sl_block *block, unsigned int from,
				     unsigned int to)
{
	unsigned int cycles = 0;

	for (unsigned int i = from; i < to; i++)
		cycles += cycles_of(block->code[i]);
	return cycles;
}
