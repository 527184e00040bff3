/* Signals of each kind, named by the argument. build: -O1 -static */
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "counted.h"

COUNTED(work);
COUNTED(in_handler);

/* Runs 2 instructions if the address is bad, and 5 if not. */
void touch(long *address);
__asm__(".globl touch\n.type touch, %function\ntouch: ldr x1, [sp]\n nop\n ldr x1, [x0]\n nop\n ret\n"
	".size touch, . - touch");
/* 3 instructions and a return. */
void write_nothing(void);
__asm__(".globl write_nothing\n.type write_nothing, %function\n"
	"write_nothing: mov x0, #-1\n mov x8, #64\n svc #0\n ret\n"
	".size write_nothing, . - write_nothing");

static volatile sig_atomic_t signals;
static int timer_signal = SIGALRM;
static sigjmp_buf escape;

static void count(int signal)
{
	(void)signal;
	in_handler(5);
	__atomic_fetch_add(&signals, 1, __ATOMIC_RELAXED);
}

static void jump_out(int signal)
{
	siglongjmp(escape, signal);
}

static void start_timer(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = timer_signal };
	timer_t timer;

	signal(timer_signal, count);
	timer_create(CLOCK_MONOTONIC, &event, &timer);
	timer_settime(timer, 0, &(struct itimerspec){ { 0, 500000 }, { 0, 500000 } }, NULL);
}

/* Prints how many rounds it took to be interrupted 200 times, and how many signals came. */
static void timer(void)
{
	long rounds = 0;

	start_timer();
	for (; signals < 200; rounds++) {
		work(100);
		write_nothing();
	}
	signal(timer_signal, SIG_IGN);
	printf("%ld %d\n", rounds, signals);
}

/* QEMU translates the handler before it is known to be one. */
static void late_timer(void)
{
	void (*volatile pointer)(int) = count;

	pointer(0);
	timer();
}

/* Later QEMUs give SIGABRT another number on the host. */
static void late_abort_timer(void)
{
	timer_signal = SIGABRT;
	late_timer();
}

static void faults(void)
{
	signal(SIGSEGV, jump_out);
	for (volatile int i = 0; i < 100; i++)
		if (!sigsetjmp(escape, 1))
			touch(NULL);
}

/* The handler is first raised, then simply called, directly and through a pointer. */
static void called(void)
{
	void (*volatile pointer)(int) = count;

	signal(SIGUSR1, count);
	raise(SIGUSR1);
	count(0);
	pointer(0);
}

static void never_returns(void)
{
	if (sigsetjmp(escape, 1))
		return;
	signal(SIGALRM, jump_out);
	ualarm(20000, 0);
	work(1L << 40);
}

static void late_never_returns(void)
{
	void (*volatile pointer)(int) = jump_out;

	if (!sigsetjmp(escape, 1))
		pointer(1);
	never_returns();
}

static void spin(void)
{
	work(1L << 40);
}

static void leave(void)
{
	_exit(0);
}

/* As Go's does to preempt a goroutine, it returns to another place than it interrupted. */
static void redirect(int signal, siginfo_t *info, void *context)
{
	(void)signal, (void)info;
	if (++signals < 20)
		ualarm(500, 0);
	((ucontext_t *)context)->uc_mcontext.pc = (uintptr_t)(signals < 20 ? spin : leave);
}

static void redirected(void)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_sigaction = redirect, .sa_flags = SA_SIGINFO },
		  NULL);
	ualarm(20000, 0);
	spin();
}

static void (*volatile replaced)(int);

__attribute__((optimize("O2"))) static void chain(int signal)
{
	replaced(signal);
}

/* Two timers expire together, and one's handler ends with a jump to the one that it replaced. */
static void together(void)
{
	start_timer();
	signal(SIGUSR1, count);
	replaced = signal(SIGUSR1, chain);
	timer_signal = SIGUSR2;
	start_timer();
	raise(SIGUSR1);
	while (signals < 100)
		work(100000);
	signal(SIGALRM, SIG_IGN);
	signal(SIGUSR2, SIG_IGN);
	printf("%d\n", signals);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { { "timer", timer },
		      { "late-timer", late_timer },
		      { "late-abort-timer", late_abort_timer },
		      { "faults", faults },
		      { "called", called },
		      { "redirected", redirected },
		      { "together", together },
		      { "late-never-returns", late_never_returns },
		      { "never-returns", never_returns } };

	for (size_t i = 0; argc > 1 && i < sizeof(cases) / sizeof(*cases); i++)
		if (strcmp(argv[1], cases[i].name) == 0)
			return cases[i].run(), 0;
	return 2;
}
