/* Decoding loads and stores. The first source is the base, and the second the index, if any. */
#include "arch/a64.h"
#include "arch/op_encoding.h"

#define IS_VECTOR SL_BIT(26)
#define RT	  SL_BITS(4, 0)
#define RN	  SL_BITS(9, 5)
#define RT2	  SL_BITS(14, 10)
#define RM	  SL_BITS(20, 16)

static uint8_t source(uint32_t number)
{
	return number == 31 ? SL_OP_NO_SOURCE : (uint8_t)number;
}

static uint8_t result(uint32_t number)
{
	return number == 31 ? SL_OP_NO_RESULT : (uint8_t)number;
}

static bool loads(uint32_t opcode)
{
	return sl_a64_memory(opcode) & SL_A64_LOAD;
}

/* Adds the first or second (@nth) register that is loaded or stored. */
static void transfer(uint32_t opcode, uint32_t number, size_t nth, struct sl_op *op)
{
	const uint8_t vector = sl_op_listed(0, number);

	if (loads(opcode))
		op->results[nth] = opcode & IS_VECTOR ? vector : result(number);
	else
		op->sources[2 - nth] = opcode & IS_VECTOR ? vector : source(number);
}

static void decode_single(uint32_t opcode, bool has_128_bits, struct sl_op *op)
{
	if (!sl_a64_memory(opcode)) {
		op->form = SL_OP_PREFETCH;
		return;
	}
	if (opcode & IS_VECTOR && has_128_bits)
		op->form = sl_op_form(loads(opcode) ? SL_OP_LOAD_VECTOR : SL_OP_STORE_VECTOR,
				      SL_OP_128_BITS);
	else if (opcode & IS_VECTOR)
		op->form = loads(opcode) ? SL_OP_LOAD_FLOAT : SL_OP_STORE_FLOAT;
	else
		op->form = loads(opcode) ? SL_OP_LOAD : SL_OP_STORE;
	transfer(opcode, opcode & RT, 0, op);
}

static void decode_register(uint32_t opcode, struct sl_op *op)
{
	if ((opcode & 0x01200c00) == 0x00200800)
		op->sources[1] = source(SL_GET(RM, opcode));
	if ((opcode & 0x01200400) == 0x00000400 || (opcode & 0x01200c00) == 0x00200c00)
		op->traits = SL_OP_UPDATES_BASE;
	decode_single(opcode, opcode & SL_BIT(23), op);
}

/* A pair of 32-bit registers, or of 64-bit vectors, moves as one of twice the size. */
static void decode_pair(uint32_t opcode, struct sl_op *op)
{
	const unsigned int size = opcode >> 30;

	decode_single(opcode, size > 0, op);
	transfer(opcode, SL_GET(RT2, opcode), 1, op);
	if (opcode & IS_VECTOR)
		op->count = size == 2 ? 2 : 1;
	else if (size > 0)
		op->form = loads(opcode) ? SL_OP_LOAD_PAIR : SL_OP_STORE_PAIR;
}

static void transfer_list(uint32_t opcode, unsigned int count, struct sl_op *op)
{
	op->count = (uint8_t)count;
	op->traits |= loads(opcode) ? SL_OP_WRITES_LIST : SL_OP_READS_LIST;
	*(loads(opcode) ? &op->results[0] : &op->sources[1]) = sl_op_listed(0, opcode & RT);
}

/* LD1 to LD4 and ST1 to ST4, of whole registers. */
static void decode_structures(uint32_t opcode, struct sl_op *op)
{
	static const uint8_t counts[16] = { 4, 1, 4, 1, 3, 1, 3, 1, 2, 1, 2, 1, 1, 1, 1, 1 };
	const enum sl_op_size size = opcode & SL_BIT(30) ? SL_OP_128_BITS : SL_OP_NARROW;

	if (opcode & SL_BIT(13))
		op->form = sl_op_form(loads(opcode) ? SL_OP_LOAD_VECTOR : SL_OP_STORE_VECTOR, size);
	else
		op->form = sl_op_form(loads(opcode) ? SL_OP_LOAD_STRUCTURE : SL_OP_STORE_STRUCTURE,
				      size);
	transfer_list(opcode, counts[SL_GET(SL_BITS(15, 12), opcode)], op);
}

/* The same of one element. A load keeps the other elements, unless it replicates. */
static void decode_elements(uint32_t opcode, struct sl_op *op)
{
	const bool replicates = SL_GET(SL_BITS(15, 14), opcode) == 3;

	op->form = loads(opcode) ? SL_OP_LOAD_ELEMENT : SL_OP_STORE_FLOAT;
	transfer_list(opcode, 1 + 2 * SL_GET(SL_BIT(13), opcode) + SL_GET(SL_BIT(21), opcode), op);
	if (loads(opcode) && !replicates)
		op->sources[SL_OP_ACCUMULATOR] = op->results[0];
}

/* The field of an index holds a value to compare or add, or else where the status goes. */
static void decode_atomic(uint32_t opcode, struct sl_op *op)
{
	const uint32_t rs = SL_GET(RM, opcode), rt = opcode & RT;

	op->form = SL_OP_ATOMIC;
	if (opcode & SL_BIT(29)) { /* LDADD, SWP */
		op->sources[1] = source(rs);
		op->results[0] = result(rt);
		return;
	}
	op->sources[2] = source(rt);
	op->results[0] = result(rs);
	if (loads(opcode)) /* CAS */
		op->sources[1] = source(rs);
	else if (opcode & SL_BIT(21)) /* STXP */
		op->sources[1] = source(SL_GET(RT2, opcode));
}

/* CPY and SET, whose cost is that of their accesses. */
static void decode_bulk(uint32_t opcode, struct sl_op *op)
{
	op->form = SL_OP_BULK;
	op->sources[1] = source(SL_GET(RM, opcode));
	op->sources[2] = source(opcode & RT);
}

void sl_op_decode_access(uint32_t opcode, struct sl_op *op)
{
	op->sources[0] = (uint8_t)SL_GET(RN, opcode);
	if (!(opcode & SL_BIT(28)) && opcode & (SL_BIT(29) | IS_VECTOR) && opcode & SL_BIT(23))
		op->traits = SL_OP_UPDATES_BASE;

	if ((opcode & 0x3b200c00) == 0x19000400) {
		decode_bulk(opcode, op);
	} else if (sl_a64_memory(opcode) == (SL_A64_LOAD | SL_A64_STORE) ||
		   (opcode & 0x3fc00000) == 0x08000000) {
		decode_atomic(opcode, op);
	} else if ((opcode & 0x38000000) == 0x38000000) {
		decode_register(opcode, op);
	} else if ((opcode & 0x38000000) == 0x28000000 ||
		   (opcode & 0x3fe00000) == 0x08600000) { /* With LDXP */
		decode_pair(opcode, op);
	} else if ((opcode & 0x3d000000) == 0x0c000000) {
		decode_structures(opcode, op);
	} else if ((opcode & 0x3d000000) == 0x0d000000) {
		decode_elements(opcode, op);
	} else if ((opcode & 0x3b000000) == 0x18000000) { /* A literal */
		op->sources[0] = SL_OP_NO_SOURCE;
		decode_single(opcode, opcode >> 31, op);
	} else {
		decode_single(opcode, false, op);
	}
}

static bool is_sve_prefetch(uint32_t opcode)
{
	return (opcode & 0xffc08000) == 0x85c00000 || (opcode & 0xbe60e000) == 0x8400c000 ||
	       (opcode & 0xbe60e000) == 0x8400e000 || (opcode & 0xbfa08000) == 0x84200000 ||
	       (opcode & 0xffe08000) == 0xc4608000;
}

/* A vector of addresses, or a base and a vector of offsets. */
static void decode_scattered(uint32_t opcode, struct sl_op *op)
{
	const bool has_no_base = loads(opcode) ? (opcode & 0x00608000) == 0x00208000
					       : (opcode & 0x0040e000) == 0x0040a000;

	op->form = sl_op_form(loads(opcode) ? SL_OP_GATHER : SL_OP_SCATTER, SL_OP_SCALABLE);
	if (has_no_base)
		op->sources[0] = sl_op_listed(0, SL_GET(RN, opcode));
	else
		op->sources[1] = sl_op_listed(0, SL_GET(RM, opcode));
}

/* A load waits for its governing predicate. A store has no room for it, and nor has a list. */
void sl_op_decode_sve_access(uint32_t opcode, struct sl_op *op)
{
	const bool spills =
		(opcode & 0x9fc0a000) == 0x85800000 && (opcode >> 29 == 4 || !loads(opcode));
	const bool replicates = (opcode & 0xfe408000) == 0x84408000;
	const bool is_contiguous = loads(opcode) ? opcode >> 29 == 5 : (opcode & 0xc000) != 0x8000;
	const bool has_index = loads(opcode)
				       ? (opcode & 0x6000) == 0x4000 || (opcode & 0xe000) == 0x6000
				       : (opcode & 0xc000) == 0x4000;

	op->sources[0] = (uint8_t)SL_GET(RN, opcode);
	if (is_sve_prefetch(opcode)) {
		op->form = SL_OP_PREFETCH;
		return;
	}
	op->form =
		sl_op_form(loads(opcode) ? SL_OP_LOAD_VECTOR : SL_OP_STORE_VECTOR, SL_OP_SCALABLE);
	*(loads(opcode) ? &op->results[0] : &op->sources[2]) =
		spills && !(opcode & SL_BIT(14)) ? (uint8_t)(SL_OP_P0 + (opcode & 15))
						 : sl_op_listed(0, opcode & RT);
	if (spills)
		return;
	if (loads(opcode))
		op->sources[2] = (uint8_t)(SL_OP_P0 + SL_GET(SL_BITS(12, 10), opcode));
	if (is_contiguous && has_index)
		op->sources[1] = source(SL_GET(RM, opcode));
	else if (!is_contiguous && !replicates)
		decode_scattered(opcode, op);
}
