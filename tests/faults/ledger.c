/* Chooses the call that fails in this run. */
#include <execinfo.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/map.h"
#include "faults.h"

#define MARKS	(1 << 24)
#define DEEPEST 64
#define NEAR	10 /* Frames. A fault that had no effect is not tried again from further away. */

/* A bit for the hash of each stack that has failed, and of each frame that an error has passed. */
struct ledger {
	atomic_int spent_run;
	atomic_uchar marks[MARKS / 8];
};

struct stack {
	uint64_t frames[DEEPEST]; /* Each is an offset, doubled, plus the kind of fault. */
	uint64_t hash, near_hash;
	int depth;
};

/* The linker's bounds of this program or plugin. */
extern __attribute__((visibility("hidden"))) const char __ehdr_start[], __etext[];

static struct ledger *ledger;
static int run;
static struct stack failed;
/* Our own calls go through calls.c too. */
static _Thread_local bool busy;

__attribute__((constructor)) static void open_ledger(void)
{
	const char *path = getenv("FAULT_LEDGER"), *number = getenv("FAULT_RUN");
	void *memory = MAP_FAILED;
	int fd;

	if (!path || !number)
		return;
	run = (int)strtol(number, NULL, 10);
	fd = open(path, O_RDWR);
	if (ftruncate(fd, sizeof(*ledger)) == 0)
		memory = mmap(NULL, sizeof(*ledger), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		abort();
	close(fd);
	backtrace((void *[1]){ NULL }, 1); /* The first one loads a library. */
	ledger = memory;
}

static bool is_marked(uint64_t key)
{
	uint64_t bit = sl_hash(key) % MARKS;

	return ledger->marks[bit / 8] >> bit % 8 & 1;
}

static void mark(uint64_t key)
{
	uint64_t bit = sl_hash(key) % MARKS;

	ledger->marks[bit / 8] |= 1 << bit % 8;
}

static struct stack take_stack(enum fault_kind kind)
{
	struct stack stack = { 0 };
	void *returns[DEEPEST];
	int count = backtrace(returns, DEEPEST);

	for (int i = 0; i < count; i++) {
		const char *call = (const char *)returns[i] - 1;

		if (call < __ehdr_start || call >= __etext)
			continue;
		stack.frames[stack.depth] = (uint64_t)(call - __ehdr_start) * 2 + kind;
		stack.hash = sl_hash(stack.hash + stack.frames[stack.depth++]);
		if (stack.depth <= NEAR)
			stack.near_hash = stack.hash;
	}
	return stack;
}

static bool is_new(const struct stack *stack)
{
	for (int i = 0; i < stack->depth; i++)
		if (!is_marked(stack->frames[i]))
			return !is_marked(stack->hash) && !is_marked(stack->near_hash);
	return false;
}

static void write_log(const char *call)
{
	int log = open(getenv("FAULT_LOG") ?: "/dev/null", O_WRONLY);

	dprintf(log, "%s", call);
	for (int i = 0; i < failed.depth; i++)
		dprintf(log, " %#jx", (uintmax_t)failed.frames[i] / 2);
	dprintf(log, "\n");
	close(log);
}

bool is_doomed(enum fault_kind kind, const char *call)
{
	struct stack stack;
	bool doomed;

	if (!ledger || busy || ledger->spent_run == run)
		return false;
	busy = true;
	stack = take_stack(kind);
	doomed = is_new(&stack) && atomic_exchange(&ledger->spent_run, run) != run;
	if (doomed) {
		failed = stack;
		mark(stack.hash);
		write_log(call);
	}
	busy = false;
	return doomed;
}

void note_outcome(bool is_error)
{
	const char *every_stack = getenv("FAULT_EVERY_STACK");

	if (!failed.depth || (every_stack && *every_stack))
		return;
	if (!is_error)
		mark(failed.near_hash);
	for (int i = 0; is_error && i < failed.depth; i++)
		mark(failed.frames[i]);
}
