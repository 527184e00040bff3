#include "support/test.h"

#include <elf.h>

#include "image/disassembler.h"

TEST(instructions_are_named_and_the_rest_shown_as_numbers)
{
	static const uint32_t code[] = { 0x94000004, 0xd503245f, 0x00010000 };
	static const char *const wanted[] = { "bl      #0x1010", "bti     c",
					      ".inst   0x00010000" };
	const uint8_t *bytes = (const uint8_t *)code;
	struct sl_disassembler *disassembler;

	assert_ok(sl_disassembler_open(EM_AARCH64, &disassembler, &test_error));
	for (size_t i = 0; i < 3; i++) {
		struct sl_instruction_text found =
			sl_disassemble(disassembler, bytes + 4 * i, 4, 0x1000);

		assert_string_equal(found.text, wanted[i]);
		assert_int_equal(found.size, 4);
	}
	assert_int_equal(sl_disassemble(disassembler, bytes, 3, 0).size, 1);
	sl_disassembler_close(disassembler);
	assert_fails(sl_disassembler_open(EM_RISCV, &disassembler, &test_error), "only AArch64");
}
