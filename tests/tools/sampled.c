/* A program of the host's to sample: main calls outer, which calls hot and cold and then touch. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define STEP __attribute__((noinline))

static volatile long sink;

STEP static void spin(long rounds)
{
	sink = rounds;
}

/* Neither is a leaf, because compilers give those no frame. */
STEP static void hot(long rounds)
{
	for (long i = 0; i < 3 * rounds; i++)
		sink += i;
	spin(rounds);
	sink++;
}

STEP static void cold(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sink -= i;
	spin(rounds);
	sink++;
}

/* Takes one page fault for each page. */
STEP static void touch(long pages)
{
	const long size = getpagesize();
	volatile char *memory = mmap(NULL, (size_t)(pages * size), PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, (size_t)(pages * size), MADV_NOHUGEPAGE);
	for (long page = 0; page < pages; page++)
		memory[page * size] = 1;
}

STEP static void outer(long rounds, long pages)
{
	hot(rounds);
	cold(rounds);
	touch(pages);
	sink++;
}

int main(int argc, char **argv)
{
	if (argc == 3)
		outer(strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10));
	return argc != 3;
}
