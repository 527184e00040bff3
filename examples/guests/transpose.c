/*
 * A benchmark for a performance gate: see docs/gate.md. -DTILED runs more instructions in fewer
 * cycles, and -DCHECKS=N sets how much of the result is checked.
 */
#include <stdint.h>
#include <stdio.h>

#define SIZE 512
#define TILE 8
#ifndef CHECKS
#define CHECKS 1000
#endif

static uint64_t from[SIZE][SIZE], to[SIZE][SIZE];

#ifdef TILED
__attribute__((noinline)) static void transpose(void)
{
	for (int top = 0; top < SIZE; top += TILE)
		for (int left = 0; left < SIZE; left += TILE)
			for (int row = top; row < top + TILE && row < SIZE; row++)
				for (int column = left; column < left + TILE && column < SIZE;
				     column++)
					to[column][row] = from[row][column];
}
#else
__attribute__((noinline)) static void transpose(void)
{
	for (int row = 0; row < SIZE; row++)
		for (int column = 0; column < SIZE; column++)
			to[column][row] = from[row][column];
}
#endif

static uint64_t checksum(void)
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < CHECKS; i++)
		sum = sum * 1000003 + to[SIZE - 1][i % SIZE];
	return sum;
}

__attribute__((noinline)) uint64_t benchmark(void)
{
	transpose();
	return checksum();
}

int main(void)
{
	for (unsigned int i = 0; i < SIZE * SIZE; i += 61)
		from[i / SIZE][i % SIZE] = i;
	printf("%016llx\n", (unsigned long long)benchmark());
	return 0;
}
