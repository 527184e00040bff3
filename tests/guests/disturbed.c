/*
 * disturbed ROUNDS [COPIES]: known counts, which a real kernel disturbs with page faults,
 * interrupts and context switches. Each copy is loaded at another address. build: -O1 -pie
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counted.h"

#define PAGE  4096
#define PAGES 100
#define NAPS  10

COUNTED(spin);
COUNTED(between_naps);

/* 5n + 1 instructions, of which the store faults in the middle of a block. */
void touch(long n, char *pages);
__asm__(".text\n.globl touch\n.type touch, %function\ntouch:\n"
	"1: nop\n str x0, [x1]\n add x1, x1, #4096\n subs x0, x0, #1\n b.ne 1b\n ret\n"
	".size touch, . - touch");

/* 3n + 2 instructions, so that some interrupts come straight after an indirect branch. */
void hop(long n);
__asm__(".text\n.globl hop\n.type hop, %function\nhop:\n"
	"adr x1, 2f\n 1: br x1\n 2: subs x0, x0, #1\n b.ne 1b\n ret\n.size hop, . - hop");

int main(int argc, char **argv)
{
	long rounds = strtol(argv[1], NULL, 0), copies = argc > 2 ? strtol(argv[2], NULL, 0) : 0;
	char *pages = mmap(NULL, (size_t)PAGES * PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (long i = 0; i < copies; i++)
		if (fork() == 0)
			return execl(argv[0], argv[0], argv[1], NULL);
	touch(PAGES, pages);
	spin(rounds);
	hop(rounds / 10);
	for (int i = 0; i < NAPS; i++) {
		between_naps(10);
		usleep(100);
	}
	while (wait(NULL) > 0)
		;
	return 0;
}
