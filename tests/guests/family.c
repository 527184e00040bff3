/*
 * Six threads, a fork and an exec. Each of those eight calls work(N) 20 times, so that it runs
 * 160 x (2N + 1) instructions. build: -O1 -static -pthread
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counted.h"

#define THREADS 6

COUNTED(work);

static pthread_barrier_t barrier;
static long size;

static void *run(void *together)
{
	for (int i = 0; i < 20; i++) {
		work(size);
		if (together && i % 5 == 0)
			pthread_barrier_wait(&barrier);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];
	int status = 1;

	size = atol(argv[1]);
	if (argc > 2)
		return run(NULL) != NULL;
	pthread_barrier_init(&barrier, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, run, &barrier);
	if (fork() == 0) {
		run(NULL);
		execl(argv[0], argv[0], argv[1], "again", NULL);
		_exit(1);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	wait(&status);
	return status != 0;
}
