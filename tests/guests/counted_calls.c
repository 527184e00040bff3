/* build: -O1 -pthread */
/* work() calls itself ten deep, in main() and in each of three threads. All of them run more
 * besides. */
#include <pthread.h>

#define THREADS 3

static volatile int sink;

__attribute__((noinline)) static void spin(int rounds)
{
	while (rounds--)
		sink = rounds;
}

__attribute__((noinline)) void work(int depth)
{
	if (depth)
		work(depth - 1);
	spin(1000);
}

__attribute__((noinline)) void unused(void)
{
	sink = 1;
}

static void *thread(void *argument)
{
	spin(5000);
	work(9);
	spin(5000);
	return argument;
}

int main(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, thread, NULL);
	thread(NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
