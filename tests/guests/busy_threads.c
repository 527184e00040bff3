/* N threads, each sorting numbers of its own: all busy, and full of branches. build: -O2 -pthread
 */
#include <pthread.h>
#include <stdlib.h>

#define NUMBERS 20000

static int compare(const void *a, const void *b)
{
	return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static void *sort_again_and_again(void *unused)
{
	unsigned int seed = 1;
	int numbers[NUMBERS];

	for (int round = 0; round < 40; round++) {
		for (int i = 0; i < NUMBERS; i++)
			numbers[i] = rand_r(&seed);
		qsort(numbers, NUMBERS, sizeof(*numbers), compare);
	}
	return unused;
}

int main(int argc, char **argv)
{
	int count = argc > 1 ? atoi(argv[1]) : 2;
	static pthread_t threads[1024];

	for (int i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, sort_again_and_again, NULL))
			return 1;
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
