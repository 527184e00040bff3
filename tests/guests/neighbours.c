/*
 * neighbours threads|shared|private|ordinary DISTANCE: two threads, or two processes with that kind
 * of mapping, each add atomically to a counter of their own; or two threads use ordinary stores.
 * The counters are DISTANCE bytes apart.
 * build: -O1 -static -pthread
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static int ordinary;

static void *add(void *counter)
{
	for (int i = 0; i < 100000 && !ordinary; i++)
		__atomic_fetch_add((long *)counter, 1, __ATOMIC_RELAXED);
	for (int i = 0; i < 400000 && ordinary; i++)
		++*(volatile long *)counter;
	return NULL;
}

int main(int argc, char **argv)
{
	const int sharing = argc == 3 && argv[1][0] == 's' ? MAP_SHARED : MAP_PRIVATE;
	char *first = mmap(NULL, 4096, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
	pthread_t thread;

	if (argc != 3 || first == MAP_FAILED)
		return 2;
	ordinary = argv[1][0] == 'o';
	if (argv[1][0] == 't' || ordinary)
		return pthread_create(&thread, NULL, add, first + atoi(argv[2])) || add(first) ||
		       pthread_join(thread, NULL);
	if (fork() == 0)
		_exit(add(first + atoi(argv[2])) != NULL);
	return add(first) || wait(NULL) < 0;
}
