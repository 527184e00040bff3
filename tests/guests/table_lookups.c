/*
 * Reads and writes tables in patterns that depend on no instruction set, so that a simulator of the
 * host's caches can be set beside the board's. build: -O1 -static
 */
#include <stdint.h>

#define SIDE 384

static _Alignas(65536) volatile uint32_t counts[1 << 16], matrix[SIDE][SIDE];

int main(void)
{
	uint32_t seed = 1;

	/* Small indexes are the most common, so the order of eviction matters. */
	for (int i = 0; i < 1000000; i++) {
		seed = seed * 1664525 + 1013904223;
		counts[seed >> 16 >> (seed >> 8 & 3)]++;
	}
	for (int row = 0; row < SIDE; row++)
		for (int column = 0; column < SIDE; column++)
			matrix[row][column] += matrix[column][row];
	return 0;
}
