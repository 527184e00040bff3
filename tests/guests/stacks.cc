/*
 * Leaves functions in every way but by returning, and then works in a function that is named after
 * what has just happened. It has no frame pointers. build: -O2 -static -fomit-frame-pointer
 */
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

// Only GCC builds this.
#define STEP extern "C" __attribute__((noipa)) void
/* Keeps the call before it from becoming a jump. */
#define STAY __asm__ volatile("")

#define WORK(name)                                            \
	STEP name(void)                                       \
	{                                                     \
		for (volatile int i = 0; i < 2000; i = i + 1) \
			;                                     \
	}

WORK(after_tail_call)
WORK(after_longjmp)
WORK(after_exception)
WORK(in_handler)
WORK(after_handler)
WORK(at_the_bottom)

static jmp_buf escape;

STEP jumps(void)
{
	after_tail_call();
}

STEP escapes(void)
{
	longjmp(escape, 1);
}

STEP throws(void)
{
	throw 1;
}

STEP handler(int)
{
	in_handler();
	STAY;
}

STEP descend(int depth, void (*bottom)(void))
{
	if (depth)
		descend(depth - 1, bottom);
	else
		bottom();
	STAY;
}

STEP scenes(void)
{
	jumps();
	if (!setjmp(escape))
		descend(3, escapes);
	after_longjmp();
	try {
		descend(3, throws);
	} catch (int) {
	}
	after_exception();
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	after_handler();
	STAY;
}

/* With an argument, it works at each depth up to that one instead. */
int main(int argc, char **argv)
{
	if (argc == 1)
		scenes();
	for (int depth = 0; argc > 1 && depth < atoi(argv[1]); depth++)
		descend(depth, at_the_bottom);
	return 0;
}
