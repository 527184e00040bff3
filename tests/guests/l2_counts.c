/* Puts a kernel's driver of quad's L2 PMU through its paces. build: -O1 -static -D_GNU_SOURCE */
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux never runs CLREX, so all that is counted is ours. */
enum {
	CYCLES = 0xfe,
	CLREX = 0x422,
	SAME_COLUMN = 0x402,
	OTHER_COLUMN = 0x421
};

struct reading {
	unsigned long count, running;
};

static FILE *open_file(const char *path, const char *mode)
{
	FILE *file = fopen(path, mode);

	if (!file) {
		perror(path);
		exit(1);
	}
	return file;
}

static int number_in(const char *path)
{
	FILE *file = open_file(path, "r");
	char text[32] = "";
	const char *line = fgets(text, sizeof(text), file);

	fclose(file);
	return line ? (int)strtol(line, NULL, 10) : -1;
}

static int open_event(int config, int cpu, int leader)
{
	struct perf_event_attr attr = {
		.type = (unsigned int)number_in("/sys/bus/event_source/devices/l2cache_0/type"),
		.size = sizeof(attr),
		.config = (unsigned int)config,
		.pinned = config == CLREX && leader < 0,
		.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
	};

	return (int)syscall(SYS_perf_event_open, &attr, -1, cpu, leader, 0);
}

static struct reading finish(int event)
{
	struct reading reading;

	if (read(event, &reading, sizeof(reading)) != sizeof(reading)) {
		perror("reading an event");
		exit(1);
	}
	close(event);
	return reading;
}

static void work_on(int cpu, long count)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
	while (count--)
		__asm__ volatile("clrex");
}

static void set_online(const char *state)
{
	FILE *file = open_file("/sys/devices/system/cpu/cpu2/online", "w");

	if (fputs(state, file) < 0 || fclose(file)) {
		perror("hotplug");
		exit(1);
	}
}

static void count_in_both_clusters(void)
{
	const int first = open_event(CLREX, 0, -1), second = open_event(CLREX, 3, -1);
	const int cycles = open_event(CYCLES, 0, -1);

	work_on(0, 200000);
	work_on(1, 3000);
	work_on(2, 100000);
	printf("clusters %lu", finish(first).count);
	printf(" %lu\n", finish(second).count);
	printf("cycles %d\n", finish(cycles).count > 0);
}

static void share_a_column(void)
{
	const int holder = open_event(CLREX, 0, -1), rival = open_event(SAME_COLUMN, 0, -1);
	const int neighbour = open_event(OTHER_COLUMN, 0, -1);

	printf("group %s\n",
	       open_event(SAME_COLUMN, 0, holder) < 0 && errno == EINVAL ? "refused" : "taken");
	work_on(0, 5000);
	printf("rival ran %d\n", finish(rival).running > 0);
	printf("neighbour ran %d\n", finish(neighbour).running > 0);
	printf("holder %lu\n", finish(holder).count);
}

static void lose_the_owner(void)
{
	const int event = open_event(CLREX, 2, -1);

	work_on(2, 50000);
	work_on(3, 0);
	set_online("0");
	work_on(3, 70000);
	printf("survivor %lu\n", finish(event).count);
	set_online("1");
}

int main(void)
{
	count_in_both_clusters();
	share_a_column();
	lose_the_owner();
	return 0;
}
