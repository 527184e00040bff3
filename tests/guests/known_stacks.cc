/* build: -O2 -pthread -fno-ipa-icf */
/*
 * known_stacks CASE: leaves the stack in one of the hard ways, ROUNDS times, and calls here() at
 * the places whose stacks tests/cli/stacks.sh knows.
 */
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define FUNCTION extern "C" __attribute__((noinline))
/* After a call, keeps it from being a tail call. */
#define STAY() __asm__ volatile("" ::: "memory")

static const int ROUNDS = 1000, FEW = 20;
static volatile int deepest = 3;

FUNCTION void here()
{
	STAY();
}

#define HERE() (here(), [] { STAY(); }())

FUNCTION void tail_end()
{
	HERE();
}

static void (*volatile tail_pointer)() = tail_end;

FUNCTION void tail_indirect()
{
	HERE();
	tail_pointer();
}

FUNCTION void tail_direct()
{
	HERE();
	tail_indirect();
}

FUNCTION int compare(const void *, const void *)
{
	HERE();
	return 0;
}

/* The C library calls back, from behind a PLT stub that is bound at its first use. */
FUNCTION void through_plt()
{
	static void *(*volatile search)(const void *, const void *, size_t, size_t,
					int (*)(const void *, const void *)) = bsearch;
	char one = 0;

	search(&one, &one, 1, 1, compare);
	if (getpid())
		HERE();
}

static jmp_buf outer_instance;

FUNCTION void jumping(int depth)
{
	if (depth == 1 && setjmp(outer_instance)) {
		HERE();
		return;
	}
	if (depth == deepest)
		longjmp(outer_instance, 1);
	if (depth < deepest)
		jumping(depth + 1);
	STAY();
}

struct cleanup {
	__attribute__((always_inline)) ~cleanup()
	{
		HERE();
	}
};

FUNCTION void throwing(int depth)
{
	cleanup on_the_way_out;

	if (depth == deepest)
		throw depth;
	if (depth < deepest)
		throwing(depth + 1);
}

FUNCTION void catching()
{
	try {
		throwing(2);
	} catch (int) {
		HERE();
	}
}

/* Only the outermost instance has a handler. */
FUNCTION void nesting(int depth)
{
	if (depth == deepest)
		throw depth;
	if (depth > 0 && depth < deepest) {
		nesting(depth + 1);
		STAY();
	} else if (depth == 0) {
		try {
			nesting(1);
		} catch (int) {
			HERE();
		}
	}
}

static sigjmp_buf before_fault;
static int *volatile nowhere;

FUNCTION void returning_handler(int)
{
	HERE();
}

FUNCTION void leaving_handler(int)
{
	HERE();
	siglongjmp(before_fault, 1);
}

FUNCTION void faulting()
{
	*nowhere = 1;
}

FUNCTION void signalled()
{
	kill(getpid(), SIGUSR1);
	if (!sigsetjmp(before_fault, 1))
		faulting();
	HERE();
}

static ucontext_t scheduler, coroutines[2];

FUNCTION void yield(int who)
{
	swapcontext(&coroutines[who], &scheduler);
	STAY();
}

FUNCTION void first_coroutine()
{
	for (int i = 0; i < ROUNDS; i++) {
		yield(0);
		HERE();
	}
}

FUNCTION void second_coroutine()
{
	for (int i = 0; i < 2 * ROUNDS; i++) {
		yield(1);
		HERE();
	}
}

/* The second runs twice as often, so it is not always the one whose turn it seems to be. */
FUNCTION void scheduling()
{
	static char stacks[2][65536];

	for (int who = 0; who < 2; who++) {
		getcontext(&coroutines[who]);
		coroutines[who].uc_stack = { stacks[who], 0, sizeof(stacks[who]) };
		coroutines[who].uc_link = &scheduler;
		makecontext(&coroutines[who], who ? second_coroutine : first_coroutine, 0);
	}
	for (int turn = 0; turn < 3 * ROUNDS + 2; turn++) {
		swapcontext(&scheduler, &coroutines[turn % 3 != 0]);
		HERE();
	}
}

FUNCTION void busy()
{
	for (int i = 0; i < FEW; i++)
		HERE();
}

FUNCTION void *worker(void *)
{
	for (int i = 0; i < ROUNDS; i++)
		busy();
	return nullptr;
}

FUNCTION void spawning()
{
	pthread_t threads[2];

	for (pthread_t &thread : threads)
		pthread_create(&thread, nullptr, worker, nullptr);
	for (pthread_t thread : threads)
		pthread_join(thread, nullptr);
	if (!fork()) {
		HERE();
		_exit(0);
	}
	wait(nullptr);
	STAY();
}

FUNCTION void recursing(int depth)
{
	if (depth)
		recursing(depth - 1);
	else
		here();
	STAY();
}

int main(int argc, char **argv) /* NOLINT(bugprone-exception-escape): nesting(0) catches. */
{
	const auto is = [&](const char *name) { return argc > 1 && !strcmp(argv[1], name); };
	const bool tail = is("tail"), plt = is("plt"), jump = is("longjmp"),
		   signals = is("signals");

	signal(SIGUSR1, returning_handler);
	signal(SIGSEGV, leaving_handler);
	for (int i = 0; i < ROUNDS; i++) {
		if (tail)
			tail_direct();
		if (plt)
			through_plt();
		if (jump)
			jumping(0);
		if (signals)
			signalled();
	}
	for (int i = 0; i < FEW && is("exceptions"); i++) {
		catching();
		nesting(0);
	}
	if (is("coroutines"))
		scheduling();
	if (is("threads"))
		spawning();
	if (is("deep"))
		recursing(100000);
	HERE();
	return 0;
}
