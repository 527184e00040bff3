#include "support/test.h"

#include <elf.h>

#include "base/bits.h"
#include "image/disassembler.h"

#define ADDRESS 0x401234

struct example {
	uint64_t bytes;
	unsigned int size;
	const char *text;
};

static void check(unsigned int machine, const struct example *examples, size_t count)
{
	struct sl_disassembler *disassembler;

	assert_ok(sl_disassembler_open(machine, &disassembler, &test_error));
	for (const struct example *example = examples; example < examples + count; example++) {
		const struct sl_instruction_text found = sl_disassemble(
			disassembler, (const uint8_t *)&example->bytes, example->size, ADDRESS);

		assert_string_equal(found.text, example->text);
		assert_int_equal(found.size, example->size);
	}
	sl_disassembler_close(disassembler);
}

TEST(recent_instructions_are_named_and_the_rest_shown_as_numbers)
{
	static const struct example examples[] = {
		{ 0xd503245f, 4, "bti     c" },
		{ 0xd65f0bff, 4, "retaa" },
		{ 0xf8e00041, 4, "ldaddal x0, x1, [x2]" },
		{ 0x04a0e3e0, 4, "cntw    x0" },
		{ 0x45228020, 4, "match   p0.b, p0/z, z1.b, z2.b" },
		{ 0xd503477f, 4, "smstart" },
		{ 0x19010440, 4, "cpyfp   [x0]!, [x1]!, x2!" },
		{ 0x00010000, 4, ".inst   0x00010000" },
		{ 0x1f, 1, ".byte   0x1f" },
	};
	struct sl_disassembler *disassembler;

	check(EM_AARCH64, examples, SL_COUNT(examples));
	assert_fails(sl_disassembler_open(EM_RISCV, &disassembler, &test_error), "only AArch64");
}

TEST(targets_are_addresses)
{
	static const struct example a64[] = {
		{ 0x94000004, 4, "bl      #0x401244" },
		{ 0x54ffffe1, 4, "b.ne    #0x401230" },
		{ 0x36180040, 4, "tbz     w0, #0x3, #0x40123c" },
		{ 0x58000040, 4, "ldr     x0, #0x40123c" },
		{ 0x10000040, 4, "adr     x0, #0x40123c" },
		{ 0xb0000000, 4, "adrp    x0, #0x402000" },
		{ 0xf0ffffe0, 4, "adrp    x0, #0x400000" },
		{ 0x91004000, 4, "add     x0, x0, #0x10" },
	};
	static const struct example x86[] = {
		{ 0xfc75, 2, "jne     0x401232" },
		{ 0x10e8, 5, "call    0x401249" },
		{ 0x0850ff, 3, "call    qword ptr [rax + 0x8]" },
		{ 0xfa1e0ff3, 4, "endbr64" },
	};

	check(EM_AARCH64, a64, SL_COUNT(a64));
	check(EM_X86_64, x86, SL_COUNT(x86));
}
