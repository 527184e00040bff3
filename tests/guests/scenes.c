/* Small plays for the recorder's tests, with parts whose counts are known. build: -O1 -static */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 6

#define FUNCTION(name, body)                                                                   \
	void name(long n);                                                                     \
	__asm__(".text\n.global " #name "\n.type " #name ", %function\n" #name ":\n" body "\n" \
		".size " #name ", . - " #name)
/* 2n + 1 instructions. */
#define SPIN(name) FUNCTION(name, "1: subs x0, x0, 1; b.ne 1b; ret")

SPIN(before);
SPIN(inside);
SPIN(after);
SPIN(leaf);
FUNCTION(begin, "ret");
FUNCTION(end, "ret");
/* 3n + 2 instructions, whose indirect branches make a lot of trace. */
FUNCTION(churn, "adr x1, 2f; 1: br x1; 2: subs x0, x0, 1; b.ne 1b; ret");
/* n levels of 8 instructions, but 7 in the last. Each calls leaf(10) after the one below it. */
FUNCTION(recurse, "stp x29, x30, [sp, -16]!; subs x0, x0, 1; b.eq 1f; bl recurse;"
		  "1: mov x0, 10; bl leaf; ldp x29, x30, [sp], 16; ret");
/* 2 instructions, and then a fault. */
FUNCTION(crash, "mov x0, 0; nop; str x0, [x0]; ret");

static void phases(long rounds)
{
	for (long i = 0; i < rounds; i++) {
		before(1000);
		begin(0);
		inside(2000);
		end(0);
		after(3000);
	}
}

static void syscalls(long n)
{
	before(n);
	getppid();
	inside(n);
	getpgid(0);
	after(n);
}

static void ignore(int signal)
{
	(void)signal;
}

static void signals(long n)
{
	signal(SIGUSR1, ignore);
	signal(SIGALRM, ignore);
	before(n);
	raise(SIGUSR1);
	inside(n);
	raise(SIGALRM);
	after(n);
}

static void *work(void *rounds)
{
	for (long i = 0; i < (long)rounds; i++) {
		before(1000);
		recurse(5);
		after(1000);
	}
	return NULL;
}

static void threads(long rounds)
{
	pthread_t workers[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&workers[i], NULL, work, (void *)rounds);
	inside(1000);
	for (int i = 0; i < THREADS; i++)
		pthread_join(workers[i], NULL);
}

static void family(long n)
{
	if (fork() == 0) {
		execl(program_invocation_name, program_invocation_name, "phases", "1", NULL);
		_exit(1);
	}
	leaf(n);
	wait(NULL);
}

static void flood(long n)
{
	before(1000);
	churn(n);
	inside(1000);
	begin(0);
	churn(n);
	after(1000);
}

static void fault(long n)
{
	flood(n);
	crash(0);
}

/* Says so on standard output, and waits for standard input. */
static void linger(long n)
{
	char byte;

	churn(n);
	inside(1000);
	printf("%d\n", getpid());
	fflush(stdout);
	if (read(STDIN_FILENO, &byte, 1) >= 0)
		flood(n);
}

static void stubborn(long n)
{
	signal(SIGINT, SIG_IGN);
	linger(n);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(long n);
	} scenes[] = {
		{ "phases", phases },	{ "syscalls", syscalls }, { "signals", signals },
		{ "threads", threads }, { "family", family },	  { "flood", flood },
		{ "fault", fault },	{ "linger", linger },	  { "stubborn", stubborn },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(argv[1], scenes[i].name) == 0) {
			scenes[i].play(strtol(argv[2], NULL, 0));
			return 0;
		}
	}
	return 2;
}
