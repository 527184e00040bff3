/* Names threads in each way that Linux has. build: -O1 -static -pthread */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static pthread_barrier_t named;

static void *run(void *name)
{
	if (name)
		pthread_setname_np(pthread_self(), name);
	pthread_barrier_wait(&named);
	return NULL;
}

int main(void)
{
	pthread_t first, second;
	int failed;

	pthread_barrier_init(&named, NULL, 3);
	pthread_create(&first, NULL, run, "by self");
	pthread_create(&second, NULL, run, NULL);
	failed = pthread_setname_np(second, "by other");
	/* As a shell does it. */
	dup2(open("/proc/self/comm", O_WRONLY), 9);
	failed |= write(9, "by a file, and too long", 23) < 0;
	pthread_barrier_wait(&named);
	pthread_join(first, NULL);
	pthread_join(second, NULL);
	return failed;
}
