/* The tables from which op.c decodes all but the loads and stores. */
#ifndef SL_ARCH_OP_ENCODING_H
#define SL_ARCH_OP_ENCODING_H

#include "arch/op.h"

/*
 * An instruction's operands are a set of these. Each names a bank (X, V or P, or S for X with the
 * stack pointer as number 31) and a field of the opcode. D is written, and the others are read.
 */
enum {
	XD = SL_BIT(0),
	SD = SL_BIT(1),
	VD = SL_BIT(2),
	PD = SL_BIT(3),
	SETS_LINK = SL_BIT(4),
	SETS_FLAGS = SL_BIT(5),

	XN = SL_BIT(6),
	SN = SL_BIT(7),
	VN = SL_BIT(8),
	PN = SL_BIT(9),
	XM = SL_BIT(10),
	SM = SL_BIT(11),
	VM = SL_BIT(12),
	VM_LOW = SL_BIT(13), /* Of four bits. */
	XT = SL_BIT(14),     /* T is the field of D, read. */
	LINK = SL_BIT(15),
	FLAGS = SL_BIT(16),
	PG = SL_BIT(17),

	/* Accumulators. */
	XA = SL_BIT(18),
	VA = SL_BIT(19),
	VT = SL_BIT(20),

	/* These stand for others, which depend on the opcode. */
	VT_IF_UPPER = SL_BIT(21), /* The form that fills the upper half keeps the lower. */
	ELEMENT = SL_BIT(22),	  /* VM, or VM_LOW if the elements have 16 bits. */
	TABLE = SL_BIT(23),	  /* N starts a list. */
	Q = SL_BIT(24),		  /* It has 128 bits, if its Q bit says so. */
	LONG = SL_BIT(25),	  /* It always has, unless it is scalar. */
};

/* The first row that matches an opcode describes it. A table's last row matches all. */
struct sl_op_encoding {
	uint32_t mask, value;
	enum sl_op_kind kind;
	uint32_t operands;
};

extern const struct sl_op_encoding sl_op_immediate_encodings[], sl_op_branch_encodings[],
	sl_op_register_encodings[], sl_op_float_encodings[], sl_op_simd_encodings[],
	sl_op_sve_encodings[];

/* Describes what sl_a64_memory() takes for a load or store, and prefetches. @op starts as a NOP. */
void sl_op_decode_access(uint32_t opcode, struct sl_op *op);
void sl_op_decode_sve_access(uint32_t opcode, struct sl_op *op);

#endif
