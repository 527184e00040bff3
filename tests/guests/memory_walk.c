/*
 * memory_walk chase|read|write|pairs BYTES STRIDE ROUNDS: visits the same places in each round.
 * build: -O1 -static
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MOST_BYTES (16 << 20)

static _Alignas(4096) char memory[MOST_BYTES];

/* An odd step visits all of a power of two of places, in an order that is far from theirs. */
static void chase(size_t places, size_t stride, size_t rounds)
{
	void *volatile *at = (void *volatile *)memory;

	for (size_t i = 0; i < places; i++)
		*(void **)&memory[i * stride] = &memory[(i * 5 + 7919) % places * stride];
	for (size_t i = 0; i < places * rounds; i++)
		at = *at;
}

static void stream(char mode, size_t places, size_t stride)
{
	uint64_t first, second;

	for (char *at = memory; at < memory + places * stride; at += stride)
		if (mode == 'r')
			(void)*(volatile uint64_t *)at;
		else if (mode == 'w')
			*(volatile uint64_t *)at = 1;
		else /* The pair lies across two lines. */
			__asm__ volatile("ldp %0, %1, [%2, #56]"
					 : "=r"(first), "=r"(second)
					 : "r"(at));
}

int main(int argc, char **argv)
{
	size_t bytes, stride, rounds;

	if (argc != 5)
		return 2;
	bytes = strtoul(argv[2], NULL, 0);
	stride = strtoul(argv[3], NULL, 0);
	rounds = strtoul(argv[4], NULL, 0);
	if (bytes > MOST_BYTES / 2 || stride < sizeof(void *))
		return 2;
	if (strcmp(argv[1], "chase") == 0)
		chase(bytes / stride, stride, rounds);
	else
		while (rounds--)
			stream(argv[1][0], bytes / stride, stride);
	return 0;
}
