/* Answers sched_getaffinity(), sched_setaffinity() and getcpu() for the board's CPUs. */
#include <signal.h>
#include <string.h>

#include "arch/linux.h"
#include "repeatable/repeatable.h"

/* How many of its waits the board has to say where a thread runs: two seconds. */
#define MOST_WAITS 10

/* What the child of a clone inherits. The lock on clones covers it. */
static struct sl_cpuset inherited;

/* The board's latest answer. It stands for a batch of blocks, as asking is slow. */
static FAST_TLS struct {
	pid_t tid;
	uint32_t cpu;
	uint64_t until;
} known;

static size_t set_size(void)
{
	return sl_round_up((size_t)control->cpus.count, 64) / 8;
}

static struct sl_cpuset all_cpus(void)
{
	struct sl_cpuset all = { 0 };

	for (int cpu = 0; cpu < control->cpus.count; cpu++)
		sl_cpuset_add(&all, cpu);
	return all;
}

static bool is_all(const struct sl_cpuset *cpus)
{
	const struct sl_cpuset all = all_cpus();

	return memcmp(cpus, &all, sizeof(all)) == 0;
}

static bool is_gone(pid_t tid)
{
	return kill(tid, 0) != 0 && errno == ESRCH;
}

static struct sl_cpuset *find(pid_t tid)
{
	for (size_t i = 0; i < control->cpus.bound_count; i++)
		if (control->cpus.bound_tids[i] == tid)
			return &control->cpus.affinities[i];
	return NULL;
}

/* A thread that was killed has not given its place back. */
static struct sl_cpuset *add(pid_t tid)
{
	struct sl_feed_cpus *cpus = &control->cpus;

	for (uint32_t i = 0; i < SL_COUNT(cpus->bound_tids); i++) {
		int32_t owner = cpus->bound_tids[i];
		uint32_t count = i;

		atomic_compare_exchange_strong(&cpus->bound_count, &count, i + 1);
		if ((!owner || is_gone(owner)) &&
		    atomic_compare_exchange_strong(&cpus->bound_tids[i], &owner, tid))
			return &cpus->affinities[i];
	}
	return NULL;
}

struct sl_cpuset affinity_of(pid_t tid)
{
	const struct sl_cpuset *own = find(tid);

	return own ? *own : all_cpus();
}

bool affinity_before_clone(void)
{
	inherited = affinity_of(gettid());
	return !is_all(&inherited);
}

void affinity_inherit(void)
{
	struct sl_cpuset *place = is_all(&inherited) || find(gettid()) ? NULL : add(gettid());

	if (place)
		*place = inherited;
}

void affinity_forget(void)
{
	const struct sl_cpuset *own = find(gettid());

	if (own)
		control->cpus.bound_tids[own - control->cpus.affinities] = 0;
}

static int64_t get_affinity(const uint64_t *arguments)
{
	const pid_t tid = (pid_t)arguments[0] ? (pid_t)arguments[0] : gettid();
	const uint32_t size = (uint32_t)arguments[1];
	const struct sl_cpuset cpus = affinity_of(tid);

	if (size < set_size() || size % sizeof(uint64_t))
		return -EINVAL;
	if (tid < 0 || is_gone(tid))
		return -ESRCH;
	return memory_write(arguments[2], &cpus, set_size()) ? (int64_t)set_size() : -EFAULT;
}

static int64_t set_affinity(const uint64_t *arguments)
{
	const pid_t tid = (pid_t)arguments[0] ? (pid_t)arguments[0] : gettid();
	const struct sl_cpuset all = all_cpus();
	struct sl_cpuset cpus = { 0 }, *place = find(tid);
	uint64_t any = 0;

	if (!memory_read(arguments[2], &cpus, SL_MIN((uint32_t)arguments[1], set_size())))
		return -EFAULT;
	if (tid < 0 || is_gone(tid))
		return -ESRCH;
	for (size_t i = 0; i < SL_COUNT(cpus.words); i++)
		any |= cpus.words[i] &= all.words[i];
	if (!any)
		return -EINVAL;
	place = place ? place : add(tid);
	if (!place)
		return -ENOMEM;
	*place = cpus;
	for (size_t i = 0; i < set_size() / sizeof(uint64_t); i++)
		feed_send((struct sl_feed_event){ .kind = SL_FEED_AFFINITY,
						  .number = (uint16_t)i,
						  .tid = tid,
						  .cpus = cpus.words[i] });
	return 0;
}

uint32_t ask_board(void)
{
	_Atomic uint32_t *answer = &self.feed->cpu;

	*answer = SL_FEED_WHICH_CPU;
	feed_send((struct sl_feed_event){ .kind = SL_FEED_CPU, .number = SL_FEED_WHICH_CPU });
	for (int waits = 0; self.id >= 0 && *answer == SL_FEED_WHICH_CPU && waits < MOST_WAITS;)
		waits += !wait_for_board(answer, SL_FEED_WHICH_CPU);
	return *answer;
}

static uint32_t current_cpu(void)
{
	const pid_t tid = gettid();
	const struct sl_cpuset allowed = affinity_of(tid);

	if (turns)
		return seat_cpu(&allowed);
	if (known.tid != tid || self.feed->writer.blocks >= known.until ||
	    !sl_cpuset_has(&allowed, (int)known.cpu)) {
		known.tid = tid;
		known.cpu = ask_board();
		known.until = self.feed->writer.blocks + SL_FEED_BATCH;
	}
	/* The board may not have reached the call by which another thread bound this one. */
	for (int cpu = 0; cpu < control->cpus.count && !sl_cpuset_has(&allowed, (int)known.cpu);)
		known.cpu = (uint32_t)cpu++;
	return known.cpu;
}

static int64_t get_cpu(const uint64_t *arguments)
{
	const uint32_t cpu = current_cpu(), node = 0;

	return (!arguments[0] || memory_write(arguments[0], &cpu, sizeof(cpu))) &&
			       (!arguments[1] || memory_write(arguments[1], &node, sizeof(node)))
		       ? 0
		       : -EFAULT;
}

call_answer *affinity_examine(const struct call *call)
{
	switch (call->number) {
	case SL_LINUX_GETAFFINITY:
		return get_affinity;
	case SL_LINUX_SETAFFINITY:
		return set_affinity;
	case SL_LINUX_GETCPU:
		return get_cpu;
	default:
		return NULL;
	}
}
