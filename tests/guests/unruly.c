/* CASE N: N tasks each call work(1000), in a way that is hard to follow. build: -O1 -static
 * -pthread */
#include <fcntl.h>
#include <pthread.h>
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
	};

	for (size_t i = 0; argc > 2 && i < sizeof(cases) / sizeof(*cases); i++)
		if (strcmp(argv[1], cases[i].name) == 0)
			return cases[i].run(atoi(argv[2]));
	return 2;
}
