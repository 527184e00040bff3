/*
 * chase ORDER CHAINS BYTES: follows pointers through an area, and prints how many steps it took
 * between its two calls of getppid(). In a step, each of 1 or 8 chains moves on once.
 *
 * "reversed" is ramlat's order: the words by their bit-reversed index, in rounds that begin again
 * at the start, with chains 512 bytes apart. "random" visits each line once, in huge pages.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROUND	   (1 << 20)
#define LINE_WORDS 8
#define HUGE_PAGE  (2 << 20)

static void link_reversed(void **area, size_t words)
{
	size_t next = words / 2;

	/* Adding one from the top: the first half leads to the second, and so on inwards. */
	for (size_t at = 0; next; next /= 2)
		for (size_t i = 0; i < next; i++)
			area[at++] = &area[next + i];
	area[words - 1] = area;
}

/* Sattolo's shuffle, which leaves a single cycle. */
static void link_randomly(void **area, size_t words)
{
	uint64_t seed = 1;

	for (size_t at = 0; at < words; at += LINE_WORDS)
		area[at] = &area[at];
	for (size_t line = words / LINE_WORDS - 1; line > 0; line--) {
		void **one = &area[line * LINE_WORDS], **other, *held = *one;

		seed = seed * 6364136223846793005 + 1442695040888963407;
		other = &area[(seed >> 33) % line * LINE_WORDS];
		*one = *other;
		*other = held;
	}
}

static inline __attribute__((always_inline)) void **follow(void **start, int chains)
{
	void **at[8];

#pragma GCC unroll 8
	for (int chain = 0; chain < chains; chain++)
		at[chain] = start + (size_t)chain * 64;
#pragma GCC unroll 16
	for (int step = 0; step < ROUND; step++)
#pragma GCC unroll 8
		for (int chain = 0; chain < chains; chain++)
			at[chain] = *(void *volatile *)at[chain];
	return at[0];
}

int main(int argc, char **argv)
{
	size_t size = argc == 4 ? strtoul(argv[3], NULL, 10) : 0;
	/* Both originals use the start of a large area, so even a small one can be in a huge page.
	 */
	size_t room = (size / HUGE_PAGE + 1) * HUGE_PAGE;
	void **area = size ? aligned_alloc(HUGE_PAGE, room) : NULL;
	void **start = area;
	int random;

	if (!area)
		return 2;
	random = strcmp(argv[1], "random") == 0;
	if (random)
		madvise(area, room, MADV_HUGEPAGE);
	(random ? link_randomly : link_reversed)(area, size / sizeof(*area));

	/* The first round warms the caches. */
	for (int round = 0; round < 2; round++) {
		void **end = argv[2][0] == '8' ? follow(start, 8) : follow(start, 1);

		getppid();
		if (random)
			start = end;
	}
	printf("%d\n", ROUND);
	free(area);
	return 0;
}
