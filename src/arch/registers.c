#include "arch/registers.h"

#include <string.h>

#include "base/bits.h"

/* x0 to x30, sp, pc */
static const int8_t aarch64[] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
				  11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				  22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 };
/* ax, bx, cx, dx, si, di, bp, sp, ip; the flags and six segments; r8 to r15 */
static const int8_t x86_64[] = { 0,  3,	 2,  1,	 4, 5, 6,  7,  16, -1, -1, -1,
				 -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15 };

static const struct sl_register_set sets[] = {
	{ "aarch64", SL_BITS64(32, 0), SL_BIT64(30), aarch64, .pc = 32, .stack_pointer = 31,
	  .preserved = SL_BITS64(30, 19), .address_bits = SL_BITS64(47, 0) },
	{ "x86_64", SL_BITS64(23, 16) | SL_BITS64(8, 0), 0, x86_64, .pc = 16, .stack_pointer = 7,
	  .preserved = SL_BITS64(15, 12) | SL_BIT64(6) | SL_BIT64(3), .address_bits = UINT64_MAX },
};

const struct sl_register_set *sl_registers_of(const char *machine)
{
	for (size_t i = 0; machine && i < SL_COUNT(sets); i++)
		if (strcmp(sets[i].machine, machine) == 0)
			return &sets[i];
	return NULL;
}
