/* build: -O1 -g -pthread */
/* slow_data SCENE: each scene spends its loads and stores on data of one kind. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP   __attribute__((noipa))
#define WORDS  64
#define SIZE   (WORDS * sizeof(long))
#define ROUNDS 30000

struct particle {
	struct {
		long x, y;
	} position;
	long mass, unused;
};

struct particle particles[WORDS];
struct {
	long hits, misses;
} tally __attribute__((aligned(64)));
static pthread_barrier_t both;

static KEEP void scan(const volatile long *words, int rounds)
{
	for (int i = 0; i < rounds; i++)
		(void)words[i % WORDS];
}

static void fields(void)
{
	static long remembered[WORDS];
	volatile struct particle *all = particles;

	for (int i = 0; i < ROUNDS; i++)
		all[i % WORDS].mass = all[i % WORDS].position.y;
	scan(remembered, ROUNDS);
}

static KEEP void *scan_stack(void *unused)
{
	long local[WORDS] = { 0 };

	scan(local, ROUNDS);
	return unused;
}

/* The second thread gets the stack of the first. */
static void stacks(void)
{
	pthread_t thread;

	scan_stack(NULL);
	for (int i = 0; i < 2; i++) {
		pthread_create(&thread, NULL, scan_stack, NULL);
		pthread_join(thread, NULL);
	}
}

static void mappings(void)
{
	long *own = mmap(NULL, SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	scan(own, ROUNDS);
	scan(mmap(own, SIZE, PROT_READ, MAP_PRIVATE | MAP_FIXED, open("input", O_RDONLY), 0),
	     ROUNDS);
}

static KEEP void *xmalloc(size_t size)
{
	void *memory = malloc(size);

	if (!memory)
		abort();
	return memory;
}

static KEEP void first_user(void)
{
	long *words = xmalloc(SIZE);

	scan(words, WORDS);
	free(words);
}

static KEEP void second_user(void)
{
	volatile long *words = malloc(SIZE);

	for (int i = 0; i < WORDS; i++)
		words[i] = i;
	free((void *)words);
}

/* One address goes back and forth, more often than the feed has room for. */
static void reuse(void)
{
	for (int i = 0; i < 1500; i++) {
		first_user();
		second_user();
	}
}

static KEEP long *resize(long *words)
{
	words = realloc(words, 100 * SIZE);
	scan(words, ROUNDS);
	return words;
}

static KEEP void aligned(void)
{
	void *words = NULL;

	if (posix_memalign(&words, 256, SIZE) == 0)
		scan(words, ROUNDS);
}

static KEEP void inherited(void)
{
	long *words = calloc(WORDS, sizeof(long));

	if (fork() == 0) {
		scan(words, ROUNDS);
		_exit(0);
	}
	wait(NULL);
	free(words);
}

static void allocators(void)
{
	free(resize(xmalloc(8)));
	aligned();
	inherited();
}

static KEEP void *add(void *counter)
{
	pthread_barrier_wait(&both);
	for (int i = 0; i < 3 * ROUNDS; i++)
		__atomic_fetch_add((long *)counter, 1, __ATOMIC_RELAXED);
	return NULL;
}

static void in_two_threads(long *first, long *second)
{
	pthread_t threads[2];

	pthread_barrier_init(&both, NULL, 2);
	pthread_create(&threads[0], NULL, add, first);
	pthread_create(&threads[1], NULL, add, second);
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
}

static void false_sharing(void)
{
	in_two_threads(&tally.hits, &tally.misses);
}

static KEEP void true_sharing(void)
{
	long *counter = aligned_alloc(64, 64);

	in_two_threads(counter + 2, counter + 2);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenes[] = { { "fields", fields },	     { "stacks", stacks },
		       { "mappings", mappings },     { "reuse", reuse },
		       { "allocators", allocators }, { "false", false_sharing },
		       { "true", true_sharing } };

	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(argv[1], scenes[i].name) == 0) {
			scenes[i].run();
			return 0;
		}
	}
	return 2;
}
