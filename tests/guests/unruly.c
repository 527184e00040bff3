/* CASE N: N tasks each call work(1000), in a way that is hard to follow. build: -O1 -static
 * -pthread */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counted.h"

COUNTED(work);

static pthread_barrier_t all_alive;

static void *run(void *unused)
{
	pthread_barrier_wait(&all_alive);
	work(1000);
	return unused;
}

static int threads(int count)
{
	static pthread_t started[4096];
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 18);
	pthread_barrier_init(&all_alive, NULL, count);
	for (int i = 0; i < count; i++)
		if (pthread_create(&started[i], &small, run, NULL))
			return 1;
	for (int i = 0; i < count; i++)
		pthread_join(started[i], NULL);
	return 0;
}

static int forks(int count)
{
	for (int i = 0; i < count; i++) {
		if (fork() == 0) {
			work(1000);
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		;
	return 0;
}

/* The first process is gone, and every descriptor closed, before the work starts. */
static int detach(int count)
{
	if (daemon(0, 0))
		return 1;
	for (int fd = 0; fd < 1024; fd++)
		close(fd);
	usleep(50000);
	return threads(count);
}

/* Each child is stopped before it has run, and its parent then does more than a feed holds. */
static int stop_children(int count)
{
	for (int i = 0; i < count; i++) {
		pid_t child = fork();

		if (child == 0) {
			work(1000);
			_exit(0);
		}
		kill(child, SIGSTOP);
		for (volatile int turn = 0; turn < 400000; turn++)
			;
		kill(child, SIGCONT);
		wait(NULL);
	}
	return 0;
}

static _Noreturn void sleep_for_ever(void)
{
	printf("%d\n", getpid());
	fflush(stdout);
	for (;;)
		pause();
}

/* Prints three pids: its own, a child's, and a daemon's, which only SIGKILL ends. */
static int leave_sleepers(int count)
{
	work(1000L * count);
	printf("%d\n", getpid());
	fflush(stdout);
	if (fork() == 0)
		sleep_for_ever();
	if (fork() == 0 && daemon(0, 1) == 0) {
		signal(SIGINT, SIG_IGN);
		signal(SIGTERM, SIG_IGN);
		sleep_for_ever();
	}
	return getchar() == EOF;
}

static int signal_parent(int count)
{
	work(1000L * count);
	kill(getppid(), SIGTERM);
	return pause();
}

static void *run_briefly(void *unused)
{
	work(1000);
	return unused;
}

static int threads_in_turn(int count)
{
	pthread_t thread;

	for (int i = 0; i < count; i++)
		if (pthread_create(&thread, NULL, run_briefly, NULL) || pthread_join(thread, NULL))
			return 1;
	return 0;
}

static char *again[] = { "unruly", "threads", "1", NULL };

static int change_user(int count)
{
	if (setuid(65534) || threads(count) || forks(count))
		return 1;
	return execv("./unruly", again);
}

static int exec_descriptor(int count)
{
	forks(count);
	return fexecve(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), again, again + 3);
}

static int exec_foreign(int count)
{
	work(1000L * count);
	return execl("/bin/true", "true", NULL);
}

static int jump_wild(int count)
{
	forks(count);
	return ((int (*)(void))((char *)work + 1))();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(int count);
	} cases[] = {
		{ "threads", threads },		{ "forks", forks },
		{ "daemon", detach },		{ "user", change_user },
		{ "fexecve", exec_descriptor }, { "wild", jump_wild },
		{ "stopped", stop_children },	{ "sleepers", leave_sleepers },
		{ "parent", signal_parent },	{ "in-turn", threads_in_turn },
		{ "foreign", exec_foreign },
	};

	for (size_t i = 0; argc > 2 && i < sizeof(cases) / sizeof(*cases); i++)
		if (strcmp(argv[1], cases[i].name) == 0)
			return cases[i].run(atoi(argv[2]));
	return 2;
}
