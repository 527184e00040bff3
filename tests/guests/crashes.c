/* Ways to crash, by name, while another thread spins. build: -O1 -g -static -pthread */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLED __attribute__((noipa))

static int *volatile place;
static void (*volatile nowhere)(void);
static volatile int spins;
static sigjmp_buf escape;

CALLED static void store(void)
{
	*place = 1;
}

CALLED static void first_fault(void)
{
	store();
	spins++;
}

static void raise_again(int number)
{
	signal(number, SIG_DFL);
	raise(number);
}

static void fault_again(int number)
{
	signal(number, SIG_DFL);
}

static void abort_instead(int number __attribute__((unused)))
{
	abort();
}

static void exit_instead(int number __attribute__((unused)))
{
	_exit(3);
}

static void jump_out(int number __attribute__((unused)))
{
	siglongjmp(escape, 1);
}

static void repair(int number __attribute__((unused)))
{
	mprotect(place, 4096, PROT_WRITE);
}

CALLED static void give_up(void)
{
	abort();
}

CALLED static void call_nowhere(void)
{
	nowhere();
	spins++;
}

CALLED static void *worker(void *argument)
{
	static const struct {
		const char *name;
		void (*handler)(int);
	} handlers[] = { { "raise-again", raise_again },
			 { "fault-again", fault_again },
			 { "abort-instead", abort_instead },
			 { "exit-instead", exit_instead },
			 { "jump-out", jump_out },
			 { "repair", repair },
			 { "bad-call-raise-again", raise_again } };
	const char *how = argument;

	pthread_setname_np(pthread_self(), "worker");
	for (size_t i = 0; i < sizeof(handlers) / sizeof(*handlers); i++)
		if (strcmp(how, handlers[i].name) == 0)
			signal(SIGSEGV, handlers[i].handler);
	if (strcmp(how, "repair") == 0)
		place = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (strcmp(how, "abort-raise-again") == 0)
		signal(SIGABRT, raise_again);
	if (strcmp(how, "exit") == 0)
		_exit(2);
	if (strcmp(how, "kill") == 0)
		raise(SIGKILL);
	if (strcmp(how, "trap") == 0)
		__builtin_trap();
	if (strncmp(how, "bad-call", 8) == 0)
		call_nowhere();
	if (strcmp(how, "abort") != 0 && strcmp(how, "abort-raise-again") != 0 &&
	    !sigsetjmp(escape, 1))
		first_fault();
	give_up();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc > 2 && fork())
		return wait(NULL) < 0;
	pthread_create(&thread, NULL, worker, argv[1]);
	for (;;)
		if (++spins % 1000 == 0)
			sched_yield();
}
