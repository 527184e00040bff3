/* Two threads and a child make the same calls on every run. build: -O1 -static -pthread */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLED __attribute__((noipa))

CALLED static unsigned int leaf(unsigned int x)
{
	for (int i = 0; i < 40; i++)
		x = x & 1 ? x * 3 + 1 : x / 2 + 7;
	return x;
}

CALLED static unsigned int rare(unsigned int x)
{
	return leaf(x) + 1;
}

CALLED static unsigned int right(unsigned int x, int depth);

CALLED static unsigned int left(unsigned int x, int depth)
{
	return (depth ? right(x * 5 + 1, depth - 1) : leaf(x)) + 1;
}

CALLED static unsigned int right(unsigned int x, int depth)
{
	if (!depth)
		return (x % 61 ? leaf(x) : rare(x)) + 1;
	return (x & 8 ? left : right)(x / 3, depth - 1) + 1;
}

static void handler(int signal)
{
	rare(signal);
}

CALLED static void *wander(void *unused)
{
	for (unsigned int i = 0; i < 3000; i++) {
		left(i * 2654435761U, 1 + (int)(i % 5));
		if (i % 1000 == 999)
			raise(SIGUSR1);
	}
	return unused;
}

int main(void)
{
	pthread_t thread;

	signal(SIGUSR1, handler);
	if (!fork())
		_exit(wander(NULL) != NULL);
	pthread_create(&thread, NULL, wander, NULL);
	wander(NULL);
	pthread_join(thread, NULL);
	return wait(NULL) < 0;
}
