/* build: -O1 -pthread */
/* unsteady SCENE: does what differs from run to run, unless the run is repeatable, and says what
 * came of it. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define THREADS 4
#define ROUNDS	50000

static volatile long counter;
static volatile sig_atomic_t signals;
static pthread_barrier_t barrier;

static long milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void run_threads(void *(*work)(void *))
{
	pthread_t threads[THREADS];

	pthread_barrier_init(&barrier, NULL, THREADS);
	for (long i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, work, (void *)i);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void count_signal(int signal)
{
	(void)signal;
	signals++;
}

static void handle(int signal)
{
	sigaction(signal, &(struct sigaction){ .sa_handler = count_signal }, NULL);
}

static void inputs(void)
{
	uint64_t numbers[3] = { 0 }, ticks;
	const int device = open("/dev/urandom", O_RDONLY);
	struct rusage usage;
	struct timespec now;

	if (getrandom(&numbers[0], 8, 0) != 8 || read(device, &numbers[1], 8) != 8)
		exit(1);
	memcpy(&numbers[2], (void *)getauxval(AT_RANDOM), 8);
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	clock_gettime(CLOCK_REALTIME, &now);
	getrusage(RUSAGE_SELF, &usage);
	printf("%lx %lx %lx\n%lu %ld.%09ld %ld %ld\n", numbers[0], numbers[1], numbers[2], ticks,
	       now.tv_sec, now.tv_nsec, clock(), usage.ru_utime.tv_usec);
}

static void addresses(void)
{
	static void *small, *grown, *in_the_way;
	int local;

	small = malloc(1);
	grown = malloc(1 << 20);
	in_the_way = malloc(1 << 20);
	printf("%p %p %p %p %p", (void *)&local, (void *)&small, (void *)stdout, small, in_the_way);
	small = realloc(grown, 8 << 20);
	printf(" %p\n", small);
}

static void ids(void)
{
	const pid_t child = fork();

	if (child == 0)
		_exit(0);
	printf("%d %d %d\n", getppid(), getpid(), child);
}

static void *add_racily(void *unused)
{
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < ROUNDS; i++)
		counter++;
	return unused;
}

static void race(void)
{
	run_threads(add_racily);
	printf("%ld\n", counter);
}

/* Each waits for the one before it, by spinning. */
static void *add_in_order(void *number)
{
	static atomic_long next;

	for (long i = (long)number; i < 400; i += THREADS) {
		while (atomic_load(&next) != i)
			;
		counter++;
		atomic_store(&next, i + 1);
	}
	return NULL;
}

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, inheriting;

static void *add_under_locks(void *number)
{
	static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
	static long next;

	add_in_order(number);
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < 1000; i++) {
		pthread_mutex_lock(&inheriting);
		counter++;
		pthread_mutex_unlock(&inheriting);
	}
	pthread_barrier_wait(&barrier);
	pthread_mutex_lock(&plain);
	for (int i = 0; i < 25; i++, counter++, next++) {
		while (next % THREADS != (long)number)
			pthread_cond_wait(&changed, &plain);
		pthread_cond_broadcast(&changed);
	}
	pthread_mutex_unlock(&plain);
	return NULL;
}

static void locks(void)
{
	pthread_mutexattr_t kind;

	pthread_mutexattr_init(&kind);
	pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&inheriting, &kind);
	run_threads(add_under_locks);
	printf("%ld\n", counter);
}

/* Each of these takes a minute. */
static void sleeps(void)
{
	const int timer_file = timerfd_create(CLOCK_MONOTONIC, 0);
	const struct itimerspec minute = { .it_value.tv_sec = 60 };
	pthread_cond_t never = PTHREAD_COND_INITIALIZER;
	const long start = milliseconds();
	struct epoll_event event;
	struct timespec until;
	timer_t timer;
	int ends[2];
	char bytes[8];

	sleep(60);
	poll(NULL, 0, 60000);
	select(0, NULL, NULL, NULL, &(struct timeval){ 60, 0 });
	epoll_wait(epoll_create(1), &event, 1, 60000);
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec += 60;
	pthread_mutex_lock(&plain);
	pthread_cond_timedwait(&never, &plain, &until);
	handle(SIGALRM);
	alarm(60);
	if (pipe(ends) != 0 || read(ends[0], bytes, 1) != -1 || errno != EINTR)
		exit(1);
	timer_create(CLOCK_MONOTONIC, NULL, &timer);
	timer_settime(timer, 0, &minute, NULL);
	pause();
	timerfd_settime(timer_file, 0, &minute, NULL);
	if (read(timer_file, bytes, 8) != 8)
		exit(1);
	printf("%ld s, %d signals\n", (milliseconds() - start) / 1000, signals);
}

static void *spin(void *unused)
{
	for (;;)
		counter++;
	return unused;
}

/* Forks and exits while another thread is busy, which signals interrupt. */
static void family(void)
{
	static char bytes[300000];
	long total = 0, size;
	int ends[2], status;
	pthread_t busy;
	pid_t child;

	handle(SIGUSR1);
	pthread_create(&busy, NULL, spin, NULL);
	for (int i = 1; i <= 5; i++)
		for (pthread_kill(busy, SIGUSR1); signals < i;)
			usleep(10);
	if (pipe(ends) != 0)
		exit(1);
	if (fork() == 0)
		_exit(write(ends[1], bytes, sizeof(bytes)) != sizeof(bytes));
	close(ends[1]);
	while ((size = read(ends[0], bytes, 5000)) > 0)
		total += size;
	wait(&status);
	printf("%ld %d", total, status);
	for (int i = 0; i < 2; i++) {
		if ((child = fork()) == 0)
			spin(NULL);
		kill(child, SIGSTOP);
		waitpid(child, &status, WUNTRACED);
		kill(child, SIGCONT);
		kill(child, i ? SIGKILL : SIGTERM);
		waitpid(child, &status, 0);
		printf(" %d", WTERMSIG(status));
	}
	printf("\n%ld\n", counter);
}

static void *fork_often(void *unused)
{
	for (int i = 0; i < 5; i++) {
		const pid_t child = fork();
		int status = -1;

		if (child == 0)
			_exit(0);
		waitpid(child, &status, 0);
		__atomic_fetch_add(&counter, status == 0, __ATOMIC_RELAXED);
		for (int j = 0; j < 100; j++)
			getuid();
	}
	return unused;
}

/* Each fork finds the other threads somewhere else, such as just before a call. */
static void forks(void)
{
	run_threads(fork_often);
	printf("%ld\n", counter);
}

/* Waits that the host's kernel keeps: for a file's lock, and for the other end of a FIFO. */
static void host_waits(void)
{
	const int held = open("lock", O_RDWR | O_CREAT, 0600);
	int status;

	mkfifo("fifo", 0600);
	flock(held, LOCK_EX);
	if (fork() == 0)
		_exit(open("fifo", O_WRONLY) < 0 || flock(open("lock", O_RDWR), LOCK_EX));
	open("fifo", O_RDONLY);
	usleep(1000);
	flock(held, LOCK_UN);
	wait(&status);
	printf("%d\n", status);
}

static void bind_socket(void)
{
	printf("%d\n", bind(socket(AF_UNIX, SOCK_STREAM, 0),
			    &(struct sockaddr){ AF_UNIX, "socket" }, sizeof(struct sockaddr)));
}

static void *say_cpus(void *unused)
{
	cpu_set_t cpus;

	sched_getaffinity(0, sizeof(cpus), &cpus);
	for (int i = 0; i < ROUNDS; i++)
		counter++;
	printf(" %d:%d", CPU_COUNT(&cpus), sched_getcpu());
	fflush(stdout);
	return unused;
}

/* How many CPUs each thread may use, and where it runs. */
static void cpus(void)
{
	pthread_attr_t pinned;
	pthread_t thread;
	cpu_set_t set = { 0 };

	printf("%ld %ld", sysconf(_SC_NPROCESSORS_ONLN), sysconf(_SC_NPROCESSORS_CONF));
	say_cpus(NULL);
	CPU_SET(100, &set);
	if (sched_setaffinity(0, sizeof(set), &set) != -1 || errno != EINVAL)
		exit(1);
	CPU_SET(3, &set);
	sched_setaffinity(0, sizeof(set), &set);
	say_cpus(NULL);
	if (fork() == 0)
		_exit(say_cpus(NULL) != NULL);
	wait(NULL);
	CPU_ZERO(&set);
	CPU_SET(2, &set);
	pthread_attr_init(&pinned);
	pthread_attr_setaffinity_np(&pinned, sizeof(set), &set);
	pthread_create(&thread, &pinned, say_cpus, NULL);
	pthread_join(thread, NULL);
	printf("\n");
}

static void *divide(void *unused)
{
	uint64_t number = UINT64_MAX;

	for (int i = 0; i < 1000; i++)
		__asm__ volatile(".rept 100\nudiv %0, %0, %1\n.endr" : "+r"(number) : "r"(1L));
	return unused;
}

/* Division is quick on the host and slow on the board, and system calls are the reverse. */
static void late_joins(void)
{
	for (int i = 0; i < 8; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, divide, NULL);
		for (int calls = 0; calls < 400; calls++)
			(void)access("/proc/self/cwd/../absent", F_OK);
		pthread_join(thread, NULL);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "inputs", inputs },	   { "addresses", addresses }, { "ids", ids },
		{ "forks", forks },	   { "race", race },	       { "locks", locks },
		{ "sleeps", sleeps },	   { "family", family },       { "host", host_waits },
		{ "socket", bind_socket }, { "cpus", cpus },	       { "joins", late_joins },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(argv[1], scenes[i].name) == 0) {
			scenes[i].play();
			return 0;
		}
	}
	return 2;
}
