/* Prints how often it called move(), which runs 10 instructions. build: -O1 -static -pthread */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIZE (1 << 20)

/* Clears @from and copies it. */
void move(char *to, char *from, long size);
__asm__(".globl move\n.type move, %function\nmove: mov x3, x1\n mov x4, x2\n"
	".inst 0x19df0483, 0x19df4483, 0x19df8483\n" /* SETP, SETM, SETE [x3]!, x4!, xzr */
	".inst 0x19010440, 0x19410440, 0x19810440\n" /* CPYFP, CPYFM, CPYFE [x0]!, [x1]!, x2! */
	"nop\n ret\n.size move, . - move");

static char to[SIZE], from[SIZE];
static atomic_int disturbances;

static void count(int signal)
{
	(void)signal;
	disturbances++;
}

/* For a fork, QEMU stops the other threads. */
static void *keep_forking(void *unused)
{
	for (; disturbances < 20; disturbances++)
		if (fork() == 0)
			_exit(0);
		else
			wait(NULL);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	long calls = 0;

	if (argc > 1 && strcmp(argv[1], "forks") == 0) {
		if (pthread_create(&thread, NULL, keep_forking, NULL))
			return 1;
	} else {
		signal(SIGALRM, count);
		ualarm(1000, 1000);
	}
	for (; disturbances < 20; calls++)
		move(to, from, SIZE);
	ualarm(0, 0);
	printf("%ld\n", calls);
	return 0;
}
