/* divide TURNS: a chain of divides through memory, in a loop of nine instructions. */
#include <stdlib.h>

int main(int argc, char **argv)
{
	volatile double quotient = 1.23456789, divisor = 1.00000001;
	long turns = argc == 2 ? strtol(argv[1], NULL, 10) : 0;

	for (long turn = 0; turn < turns; turn++) {
		quotient /= divisor;
		if (turn % (1 << 22) == 0)
			__asm__ volatile("nop" ::: "memory");
	}
	return 0;
}
