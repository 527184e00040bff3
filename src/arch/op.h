/* An A64 instruction as a pipeline sees it: its kind, and the registers that it reads and writes.
 */
#ifndef SL_ARCH_OP_H
#define SL_ARCH_OP_H

#include "arch/op_kinds.h"
#include "base/bits.h"

/* X0 to X30 are numbered as they are named. */
enum sl_op_register {
	SL_OP_LINK = 30,
	SL_OP_SP,
	SL_OP_V0,
	SL_OP_P0 = SL_OP_V0 + 32,
	SL_OP_FLAGS = SL_OP_P0 + 16,
	SL_OP_NO_SOURCE, /* Nothing writes this one... */
	SL_OP_NO_RESULT, /* ...and nothing reads this. */
	SL_OP_REGISTERS
};

enum sl_op_size {
	SL_OP_NARROW,
	SL_OP_128_BITS,
	SL_OP_SCALABLE,
	SL_OP_SIZES
};

/* A form is a kind at a size. */
#define SL_OP_FORMS (SL_OP_SIZES * SL_OP_KIND_COUNT)

/* The last source is the accumulator, if there is one. The first of an access is its base. */
#define SL_OP_ACCUMULATOR 2

enum sl_op_trait {
	SL_OP_UPDATES_BASE = SL_BIT(0),
	SL_OP_READS_LIST = SL_BIT(1),  /* Of .count vector registers, from the second source on. */
	SL_OP_WRITES_LIST = SL_BIT(2), /* The same, from the first result on. */
};

struct sl_op {
	uint8_t form;
	uint8_t sources[3], results[2];
	uint8_t traits;
	uint8_t count; /* How many times it does the work of its form: once for each vector. */
};

static inline enum sl_op_kind sl_op_kind(const struct sl_op *op)
{
	return op->form % SL_OP_KIND_COUNT;
}

static inline uint8_t sl_op_form(enum sl_op_kind kind, enum sl_op_size size)
{
	return (uint8_t)(size * SL_OP_KIND_COUNT + kind);
}

/* The register @n places after @first in a list, which wraps around. */
static inline uint8_t sl_op_listed(uint8_t first, unsigned int n)
{
	return (uint8_t)(SL_OP_V0 + (first + n) % 32);
}

/* Fills in an op for each of @count instructions that follow each other. Any opcode is accepted. */
void sl_op_decode(const uint32_t *code, size_t count, struct sl_op *ops);

#endif
