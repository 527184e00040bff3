/* build: -O1 -g -static -pthread */
/*
 * Runs past several checkpoints, with all that a reader who starts at one must be told: sleeping
 * threads, children, handlers, and a longjmp to the outermost of several instances of a function.
 *
 * long_run [fault | early-fault | killed | coroutine | exec PROGRAM]
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noipa))

static volatile int sum;
static int *volatile nowhere;
static int bell[2];
static jmp_buf outermost;
static ucontext_t caller, coroutine;

APART static void leaf(int n)
{
	sum += n;
}

/* About half a million instructions. */
APART static void work(void)
{
	for (int i = 0; i < 50000; i++)
		leaf(i);
}

APART static void nest(int depth)
{
	if (depth == 3 && setjmp(outermost)) {
		work();
		return;
	}
	work();
	if (depth)
		nest(depth - 1);
	else
		longjmp(outermost, 1);
	sum++;
}

APART static void on_signal(int signal)
{
	for (int i = 0; i < 3; i++)
		work();
	leaf(signal);
}

APART static void *sleeper(void *unused)
{
	char byte;

	while (read(bell[0], &byte, 1) == 1)
		work();
	return unused;
}

APART static void in_child(int faults)
{
	if (!fork()) {
		work();
		work();
		if (faults)
			*nowhere = 1;
		_exit(0);
	}
	work();
	wait(NULL);
}

APART static void in_coroutine(void)
{
	for (;;) {
		work();
		swapcontext(&coroutine, &caller);
	}
}

static void make_coroutine(void)
{
	static char stack[65536];

	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&coroutine, in_coroutine, 0);
}

int main(int argc, char **argv)
{
	const char *how = argc > 1 ? argv[1] : "";
	pthread_t thread;

	if (!strcmp(how, "exec"))
		return execl(argv[2], argv[2], NULL);
	signal(SIGUSR1, on_signal);
	make_coroutine();
	if (pipe(bell) || pthread_create(&thread, NULL, sleeper, NULL))
		return 1;
	for (int round = 0; round < 2; round++) {
		nest(3);
		raise(SIGUSR1);
		sum += (int)write(bell[1], "", 1);
		in_child(!round && !strcmp(how, "early-fault"));
		if (!strcmp(how, "coroutine"))
			swapcontext(&caller, &coroutine);
	}
	nest(3);
	if (!strcmp(how, "fault"))
		*nowhere = 1;
	if (!strcmp(how, "killed"))
		pthread_kill(thread, SIGUSR2);
	close(bell[1]);
	return pthread_join(thread, NULL);
}
