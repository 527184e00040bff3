/* operands: for each opcode on stdin, in hexadecimal, prints the registers that it reads and
 * writes. */
#include <stdio.h>
#include <stdlib.h>

#include "arch/op.h"

static void print(uint8_t number)
{
	if (number >= SL_OP_NO_SOURCE)
		return;
	if (number == SL_OP_FLAGS || number == SL_OP_SP)
		printf(" %s", number == SL_OP_SP ? "sp" : "flags");
	else
		printf(" %c%d", "xvp"[number / 32], number % 32);
}

static void print_list(const struct sl_op *op, enum sl_op_trait trait, uint8_t first)
{
	for (unsigned int i = 1; op->traits & trait && i < op->count; i++)
		print(sl_op_listed(first, i));
}

int main(void)
{
	for (char line[32]; fgets(line, sizeof(line), stdin);) {
		const uint32_t opcode = (uint32_t)strtoul(line, NULL, 16);
		struct sl_op op;

		sl_op_decode(&opcode, 1, &op);
		printf("%08x\t", opcode);
		for (size_t i = 0; i < SL_COUNT(op.sources); i++)
			print(op.sources[i]);
		print_list(&op, SL_OP_READS_LIST, op.sources[1]);
		putchar('\t');
		print(op.results[0]);
		print(op.results[1]);
		print_list(&op, SL_OP_WRITES_LIST, op.results[0]);
		if (op.traits & SL_OP_UPDATES_BASE)
			print(op.sources[0]);
		putchar('\n');
	}
	return 0;
}
