#include "arch/frame_record.h"

#include "arch/a64.h"
#include "base/bytes.h"

#define FRAME_POINTER 29
#define LINK_REGISTER 30
#define LOOK_BACK     32 /* Instructions. Compilers move a few others into a prologue. */
#define PLT_STUB      4	 /* adrp, ldr, add, br */

#define FIRST_REGISTER	SL_BITS(4, 0)
#define SECOND_REGISTER SL_BITS(14, 10) /* Of a pair. */

/* stp or ldp x29, x30, [sp...], in any addressing mode. */
static bool moves_frame_record(uint32_t opcode)
{
	return (opcode & 0xfe007fff) == 0xa8007bfd;
}

/* add x29, sp, #N, which with 0 is also mov x29, sp. */
static bool links_frame_record(uint32_t opcode)
{
	return (opcode & 0xff8003ff) == 0x910003fd;
}

static bool is_x29_or_x30(uint32_t number)
{
	return number == FRAME_POINTER || number == LINK_REGISTER;
}

/* Also true of some that only read them, or that use a vector register of the same number. */
static bool may_write_x29_or_x30(uint32_t opcode)
{
	const bool loads_pair = (opcode & 0x3a400000) == 0x28400000;

	return is_x29_or_x30(SL_GET(FIRST_REGISTER, opcode)) ||
	       (loads_pair && is_x29_or_x30(SL_GET(SECOND_REGISTER, opcode)));
}

/* A stub ends with add x16, x16, #N and br x17. */
static bool is_in_plt_stub(const uint8_t *code, size_t size, size_t offset)
{
	for (size_t i = 0; i < PLT_STUB && sl_fits(offset, SL_A64_SIZE, size); i++) {
		const uint32_t opcode = sl_load32(code + offset);

		if (sl_a64_flow(opcode).class)
			return opcode == 0xd61f0220 && offset >= SL_A64_SIZE &&
			       (sl_load32(code + offset - SL_A64_SIZE) & 0xffc003ff) == 0x91000210;
		offset += SL_A64_SIZE;
	}
	return false;
}

enum sl_frame_record sl_frame_record_at(const uint8_t *code, size_t size, size_t offset)
{
	if (is_in_plt_stub(code, size, offset))
		return SL_FRAME_RECORD_UNLINKED;
	for (size_t back = 1; back <= LOOK_BACK && back * SL_A64_SIZE <= offset; back++) {
		const uint32_t opcode = sl_load32(code + offset - back * SL_A64_SIZE);

		if (moves_frame_record(opcode))
			return SL_FRAME_RECORD_UNLINKED;
		if (links_frame_record(opcode))
			return SL_FRAME_RECORD_LINKED;
		if (sl_a64_flow(opcode).class & (SL_A64_BRANCH | SL_A64_TRAP) ||
		    may_write_x29_or_x30(opcode))
			break;
	}
	return SL_FRAME_RECORD_UNKNOWN;
}
