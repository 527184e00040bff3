/*
 * The accesses that QEMU tells no plugin of: prefetches, DC ZVA, the copies and fills of MOPS and,
 * in early releases, most of SVE's. Their addresses are worked out from the registers.
 */
#include "plugin.h"

#define RD SL_BITS(4, 0)
#define RN SL_BITS(9, 5)
#define RM SL_BITS(20, 16)

#define COPY_STEP 16384U

static uint64_t base_of(uint32_t opcode)
{
	return cpu_base_register(SL_GET(RN, opcode));
}

static void report_scaled_prefetch(uint32_t opcode, unsigned int index)
{
	accesses_report(index, base_of(opcode) + SL_GET(SL_BITS(21, 10), opcode) * UINT64_C(8), 1,
			false);
}

static void report_unscaled_prefetch(uint32_t opcode, unsigned int index)
{
	accesses_report(index, base_of(opcode) + (uint64_t)sl_sign_extend(opcode >> 12, 9), 1,
			false);
}

static void report_indexed_prefetch(uint32_t opcode, unsigned int index)
{
	uint64_t offset = cpu_data_register(SL_GET(RM, opcode));

	if (!(opcode & SL_BIT(13)))
		offset = opcode & SL_BIT(15) ? (uint64_t)(int32_t)offset : (uint32_t)offset;
	accesses_report(index, base_of(opcode) + (opcode & SL_BIT(12) ? offset * 8 : offset), 1,
			false);
}

static void report_zeroing(uint32_t opcode, unsigned int index)
{
	const unsigned int size = cpu_zero_size();

	accesses_report(index, sl_round_down(cpu_data_register(SL_GET(RD, opcode)), size), size,
			true);
}

/* The first of the three instructions still has the whole size, and is charged with all of it. */
static void report_copy_or_fill(uint32_t opcode, unsigned int index)
{
	const bool copies = sl_a64_memory(opcode) & SL_A64_LOAD;
	const uint64_t to = cpu_data_register(SL_GET(RD, opcode)),
		       from = cpu_data_register(SL_GET(RM, opcode));
	const uint64_t size = SL_MIN(cpu_data_register(SL_GET(RN, opcode)),
				     (uint64_t)COPY_STEP * SL_FEED_ACCESSES);

	for (uint64_t done = 0; done < size; done += COPY_STEP) {
		const unsigned int step = (unsigned int)SL_MIN(size - done, COPY_STEP);

		if (copies)
			accesses_report(index, from + done, step, false);
		accesses_report(index, to + done, step, true);
	}
}

static const struct encoding {
	uint32_t mask, value;
	void (*report)(uint32_t opcode, unsigned int index);
} encodings[] = {
	/* Those whose target has bit 3 set are for instructions, or for ranges. */
	{ 0xffc00008, 0xf9800000, report_scaled_prefetch },
	{ 0xffe00c08, 0xf8800000, report_unscaled_prefetch },
	{ 0xffe04c08, 0xf8a04800, report_indexed_prefetch },
	{ 0xffffffe0, 0xd50b7420, report_zeroing },	 /* DC ZVA */
	{ 0xffffffe0, 0xd50b7480, report_zeroing },	 /* DC GZVA */
	{ 0xfbe00c00, 0x19000400, report_copy_or_fill }, /* CPYP, CPYFP */
	{ 0xfbe0cc00, 0x19c00400, report_copy_or_fill }, /* SETP, SETGP */
	{ 0, 0, sve_report },
};

/* A label holds an opcode, and above that its index in the block and its row of the table. */
static void on_instruction(unsigned int vcpu, void *label)
{
	const uintptr_t bits = (uintptr_t)label;

	(void)vcpu;
	if (cpu_registers)
		encodings[bits >> 48].report((uint32_t)bits, (uint16_t)(bits >> 32));
}

/* PRFM with a literal's address, which is its label but for the index. */
static void on_literal(unsigned int vcpu, void *label)
{
	(void)vcpu;
	accesses_report((unsigned int)((uintptr_t)label >> 48), (uintptr_t)label & SL_BITS64(47, 0),
			1, false);
}

bool unreported_instrument(struct qemu_plugin_insn *instruction, uint32_t opcode, uintptr_t index)
{
	uintptr_t row = 0;

	if ((opcode & 0xff000008) == 0xd8000000) {
		const uint64_t address = qemu_plugin_insn_vaddr(instruction) +
					 (uint64_t)sl_sign_extend(opcode >> 5, 19) * SL_A64_SIZE;

		qemu_plugin_register_vcpu_insn_exec_cb(
			instruction, on_literal, QEMU_PLUGIN_CB_NO_REGS,
			(void *)(index << 48 | (address & SL_BITS64(47, 0))));
		return true;
	}
	while ((opcode & encodings[row].mask) != encodings[row].value)
		row++;
	if (encodings[row].report == sve_report && !sve_is_unreported(opcode))
		return false;
	qemu_expect_register_reads();
	qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_instruction, QEMU_PLUGIN_CB_R_REGS,
					       (void *)(row << 48 | index << 32 | opcode));
	return true;
}
