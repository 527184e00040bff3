#include "arch/op_encoding.h"

_Static_assert(SL_OP_FORMS <= UINT8_MAX + 1, "a form fits a byte");

#define ZERO_REGISTER 31

/* Where each operand's number is. One with no bits is always the first of its bank. */
static const struct field {
	uint32_t operand;
	uint8_t bank, shift, mask;
} fields[] = {
	{ XD, 0, 0, 31 },
	{ SD, 0, 0, 31 },
	{ VD, SL_OP_V0, 0, 31 },
	{ PD, SL_OP_P0, 0, 15 },
	{ SETS_LINK, SL_OP_LINK, 0, 0 },
	{ SETS_FLAGS, SL_OP_FLAGS, 0, 0 },
	{ XN, 0, 5, 31 },
	{ SN, 0, 5, 31 },
	{ VN, SL_OP_V0, 5, 31 },
	{ PN, SL_OP_P0, 5, 15 },
	{ XM, 0, 16, 31 },
	{ SM, 0, 16, 31 },
	{ VM, SL_OP_V0, 16, 31 },
	{ VM_LOW, SL_OP_V0, 16, 15 },
	{ XT, 0, 0, 31 },
	{ LINK, SL_OP_LINK, 0, 0 },
	{ FLAGS, SL_OP_FLAGS, 0, 0 },
	{ PG, SL_OP_P0, 10, 7 },
	{ XA, 0, 10, 31 },
	{ VA, SL_OP_V0, 10, 31 },
	{ VT, SL_OP_V0, 0, 31 },
};

static void add_operands(uint32_t opcode, uint32_t operands, struct sl_op *op)
{
	size_t sources = 0, results = 0;

	SL_BITS_EACH(bit, operands & (2 * VT - 1)) {
		const struct field *field = &fields[bit];
		const uint8_t number =
			(uint8_t)(field->bank + (opcode >> field->shift & field->mask));

		if (number == ZERO_REGISTER && !(field->operand & (SD | SN | SM)))
			continue;
		if (field->operand <= SETS_FLAGS)
			op->results[results++] = number;
		else if (field->operand >= XA)
			op->sources[SL_OP_ACCUMULATOR] = number;
		else
			op->sources[sources++] = number;
	}
}

static void add_table(uint32_t opcode, struct sl_op *op)
{
	op->sources[1] = sl_op_listed(0, opcode >> 5);
	op->count = (uint8_t)(SL_GET(SL_BITS(14, 13), opcode) + 1);
	op->traits = SL_OP_READS_LIST;
}

static void decode_by(const struct sl_op_encoding *row, uint32_t opcode, struct sl_op *op)
{
	const bool is_vector = !(opcode & SL_BIT(28)), has_q = is_vector && opcode & SL_BIT(30);
	enum sl_op_size size = row == sl_op_sve_encodings ? SL_OP_SCALABLE : SL_OP_NARROW;
	uint32_t operands;

	while ((opcode & row->mask) != row->value)
		row++;
	operands = row->operands;
	if (operands & VT_IF_UPPER && has_q)
		operands |= VT;
	if (operands & ELEMENT)
		operands |= opcode & SL_BIT(23) ? VM : VM_LOW;
	if ((operands & Q && has_q) || (operands & LONG && is_vector))
		size = SL_OP_128_BITS;
	if (!(operands & (VD | VN))) /* SVE's scalars and predicates are no wider for it. */
		size = SL_OP_NARROW;
	op->form = sl_op_form(row->kind, size);
	add_operands(opcode, operands, op);
	if (operands & TABLE)
		add_table(opcode, op);
}

static struct sl_op decode(uint32_t opcode)
{
	struct sl_op op = {
		.form = SL_OP_NOP,
		.sources = { SL_OP_NO_SOURCE, SL_OP_NO_SOURCE, SL_OP_NO_SOURCE },
		.results = { SL_OP_NO_RESULT, SL_OP_NO_RESULT },
		.count = 1,
	};

	if ((opcode & 0x1c000000) == 0x10000000)
		decode_by(sl_op_immediate_encodings, opcode, &op);
	else if ((opcode & 0x1c000000) == 0x14000000)
		decode_by(sl_op_branch_encodings, opcode, &op);
	else if ((opcode & 0x0e000000) == 0x0a000000)
		decode_by(sl_op_register_encodings, opcode, &op);
	else if ((opcode & 0x0a000000) == 0x08000000)
		sl_op_decode_access(opcode, &op);
	else if ((opcode & 0x5e000000) == 0x1e000000)
		decode_by(sl_op_float_encodings, opcode, &op);
	else if ((opcode & 0x0e000000) == 0x0e000000)
		decode_by(sl_op_simd_encodings, opcode, &op);
	else if ((opcode & 0x9e000000) == 0x04000000)
		decode_by(sl_op_sve_encodings, opcode, &op);
	else if ((opcode & 0x9e000000) == 0x84000000 || (opcode & 0xfe000000) == 0xe0000000)
		sl_op_decode_sve_access(opcode, &op);
	return op;
}

/* Many cores take these pairs as one. The second has a kind of its own, which may cost nothing.
 * The result of an AES round counts as an accumulator, so that its mix can start along with it. */
static void fuse(const struct sl_op *first, uint32_t opcode, struct sl_op *second)
{
	const bool compares = first->form == SL_OP_ALU_FLAGS && first->results[0] == SL_OP_FLAGS;
	const bool mixes = (opcode & 0xffffec00) == 0x4e286800; /* AESMC, AESIMC */

	if (compares && second->form == SL_OP_BRANCH && second->sources[0] == SL_OP_FLAGS)
		second->form = SL_OP_BRANCH_FUSED;
	if (mixes && first->form == SL_OP_AES && first->results[0] == second->sources[0] &&
	    first->sources[SL_OP_ACCUMULATOR] != SL_OP_NO_SOURCE) {
		second->form = SL_OP_AES_FUSED;
		second->sources[SL_OP_ACCUMULATOR] = second->sources[0];
		second->sources[0] = SL_OP_NO_SOURCE;
	}
}

void sl_op_decode(const uint32_t *code, size_t count, struct sl_op *ops)
{
	for (size_t i = 0; i < count; i++) {
		ops[i] = decode(code[i]);
		if (i > 0)
			fuse(&ops[i - 1], code[i], &ops[i]);
	}
}
