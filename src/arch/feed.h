/*
 * The feed: what the QEMU plugin tells the board, through System V shared memory. That needs no
 * descriptor, which a guest could close, and no file, which could be left behind.
 *
 * Each guest thread has a feed of its own. The guest can write to all of it, so the board checks
 * whatever it reads.
 */
#ifndef SL_ARCH_FEED_H
#define SL_ARCH_FEED_H

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch/allocations.h"
#include "arch/core.h"
#include "arch/regions.h"
#include "arch/run.h"
#include "arch/turns.h"
#include "base/clock.h"
#include "base/cpuset.h"

#define SL_FEED_VERSION 11

/* Ring sizes, in entries. */
#define SL_FEED_PATH	 SL_BIT(18)
#define SL_FEED_ACCESSES SL_BIT(18)
#define SL_FEED_EVENTS	 SL_BIT(12)
#define SL_FEED_CODE	 SL_BIT(18)
#define SL_FEED_NOTES	 SL_BIT(12)
/* Publishing each block would pass a cache line between two cores for each. */
#define SL_FEED_BATCH SL_BIT(15)

#define SL_FEED_LONGEST_BLOCK 512

enum sl_feed_event_kind {
	SL_FEED_SYSCALL = 1, /* The last block's SVC has run. */
	SL_FEED_RETURN,	     /* From that system call. */
	SL_FEED_HANDLER, /* The next block begins a signal handler, unless it was just called. */
	SL_FEED_EXEC,	 /* The thread goes on in a new program, with a new feed. */
	SL_FEED_NAME,	 /* The thread has named itself, or another. */
	SL_FEED_REGION,	 /* Its number is an enum sl_region_change. */
	SL_FEED_END,
	SL_FEED_AFFINITY, /* Its number says which word of a thread's set of CPUs this is. */
	SL_FEED_CPU,	  /* The thread was told that it runs on this one, or asks where it does. */
};

#define SL_FEED_WHICH_CPU UINT16_MAX

/* How far the last block got. */
struct sl_feed_progress {
	uint16_t mark;	  /* The latest to have begun of its instructions that may fault, from 0. */
	uint16_t faulted; /* The host saw that one fault. */
};

struct sl_feed_event {
	uint64_t position;  /* How many blocks came before it. */
	uint64_t timestamp; /* Orders events across threads: by the host's clock, or the run's. */
	uint16_t kind;
	uint16_t number; /* Of the system call. */
	union {
		int32_t feed;	      /* The child's, for a clone, or -1; the next one, for EXEC. */
		int32_t tid;	      /* For NAME and AFFINITY. */
		uint32_t never_slept; /* For RETURN: however long the call took, it did not wait. */
	};
	union {
		struct {
			uint64_t first_argument, second_argument;
		};
		int64_t result;
		uint64_t cpus;
		char name[16];
		struct sl_region_range region;
		struct {
			struct sl_feed_progress progress;
			uint32_t signal; /* At an END, 0 unless this thread took a fatal one. */
			uint64_t interrupted; /* The instruction that was next, for a HANDLER. */
		} stop;
	};
};

/* A note is of one of these kinds, or of an enum sl_allocation_kind. */
enum {
	SL_NOTE_ASKED = SL_ALLOCATION_KINDS, /* An allocator starts. */
	SL_NOTE_MAPPING,		     /* Of data. */
};

/* How a thread got memory. Unlike an event, it does not interrupt the thread. */
struct sl_feed_note {
	uint64_t position; /* How many blocks came before it. */
	uint16_t kind;
	uint16_t name_size; /* A mapping's name fills the slots that follow. */
	uint64_t address, size;
	union {
		uint64_t caller; /* What the allocator returned to. */
		uint64_t offset; /* Of a mapping. */
	};
};

static inline size_t sl_feed_name_slots(const struct sl_feed_note *note)
{
	return (note->name_size % PATH_MAX + sizeof(*note) - 1) / sizeof(*note);
}

/* A record of the code ring. */
struct sl_feed_code {
	enum {
		SL_FEED_BLOCK,
		SL_FEED_MAPPING
	} kind;
	uint32_t size; /* Of what follows: a block's instructions. */
	uint32_t id;   /* Each kind is numbered from 0 in each program. A fork goes on counting. */
	union {
		uint32_t mapping; /* The one that holds a block. */
		uint32_t file;	  /* A mapping's, as the board has numbered it; 0 if it has none. */
	};
	uint64_t address;
	uint64_t length, offset; /* Of a mapping. */
};

/*
 * A thread waits while the board opens a file that it maps, since the guest may replace the file
 * long before the board gets that far. Addresses are the host's.
 */
struct sl_feed_file_request {
	int32_t tid;
	int32_t fd;	  /* Of a file that is about to be mapped at .offset; or -1, and then */
	uint64_t address; /* code is about to run here, */
	char line[PATH_MAX + 128]; /* in the mapping with this line of /proc/PID/maps. */
	/* The answer. The board changes the range only for code that is a copy of the file's. */
	uint32_t file;
	uint64_t start, end, offset;
	uint32_t allocator_count;
	struct sl_allocator allocators[SL_MAX_ALLOCATORS];
};

struct sl_feed {
	/* The plugin's working state. It is here so that the board finds it after a crash. */
	struct {
		uint64_t blocks, block_limit, block_room;
		uint64_t accesses, access_limit;
		uint64_t mark;
		uint64_t fault_blocks,
			fault_mark; /* What the above were at the host's last fault. */
		uint64_t fatal_signal;
	} writer;

	/* A futex: the thread sleeps until a ring has room. */
	alignas(64) _Atomic uint32_t writer_waiting;
	_Atomic int32_t tid; /* A child's, once it exists. */
	/* The pid of a writer that is alive but not attached: not yet, or between two QEMUs. */
	_Atomic int32_t detached_writer;
	/* Of the exec that ends this feed. */
	char executable[PATH_MAX], name[16];

	_Atomic uint32_t cpu;	     /* A futex: the board's answer to SL_FEED_WHICH_CPU. */
	_Atomic uint32_t wants_file; /* A futex, which the board clears. */
	struct sl_feed_file_request file_request;

	struct sl_feed_ring path_ring, access_ring, event_ring, code_ring, note_ring;
	struct sl_feed_note notes[SL_FEED_NOTES];
	struct sl_feed_event events[SL_FEED_EVENTS];
	uint8_t code[SL_FEED_CODE];
	uint32_t path[SL_FEED_PATH]; /* Block ids. A block is announced before it runs. */
	struct sl_access accesses[SL_FEED_ACCESSES];
};

static inline struct sl_feed_progress sl_feed_progress(const struct sl_feed *feed)
{
	return (struct sl_feed_progress){
		.mark = (uint16_t)feed->writer.mark,
		.faulted = feed->writer.fault_blocks == feed->writer.blocks &&
			   feed->writer.fault_mark == feed->writer.mark,
	};
}

/* How QEMU is started, for the program and for each one that it execs. */
struct sl_launcher {
	char qemu[PATH_MAX], plugin[PATH_MAX], sysroot[PATH_MAX];
	char qemu_version[16];
	bool reverses_environment;
	struct sl_core_features features; /* What all of the board's cores have. */
	int control_id;			  /* Of the control segment. */
	bool is_seeded;			  /* The run is repeatable. */
	uint64_t seed;
};

/* A plugin's request for a new feed. The board creates every feed, so that none outlives it. */
struct sl_feed_request {
	_Atomic uint32_t state; /* A futex. */
	int32_t pid;
	uint32_t euid;
	int32_t sibling; /* For a new thread, the feed of the one that makes it; else -1. */
	int32_t feed;	 /* The answer, or -1. */
};

enum {
	SL_REQUEST_FREE,
	SL_REQUEST_CLAIMED,
	SL_REQUEST_PENDING,
	SL_REQUEST_ANSWERED
};

/* The board's CPUs, as programs see them. */
struct sl_feed_cpus {
	int32_t count, first; /* The program starts on that one. */
	uint32_t midrs[SL_MAX_CPUS];
	uint16_t clusters[SL_MAX_CPUS];

	/* The threads that may not use them all. Only the plugins read these. */
	_Atomic uint32_t bound_count;
	_Atomic int32_t bound_tids[1024]; /* 0 for a free place. */
	struct sl_cpuset affinities[1024];
};

/* The control segment: the one piece of shared memory that all of a run's processes attach. */
struct sl_feed_control {
	uint32_t version;
	bool wants_accesses, wants_allocations;
	struct sl_launcher launcher;
	struct sl_feed_request requests[256];
	_Atomic uint32_t request_count; /* How many requests have been made. */
	_Atomic uint32_t file_request_count;
	_Atomic uint32_t unobserved;	/* Threads and programs that had to run with no feed. */
	_Atomic uint32_t foreign_execs; /* Execs of programs that are not AArch64. */
	_Atomic uint32_t unnamed_pages; /* Pages of code whose file could not be looked up. */
	_Atomic int32_t failure;	/* Why a plugin had to kill its process: an errno value. */
	alignas(64) _Atomic uint32_t
		board_waiting; /* A futex: the board sleeps until a feed has more data. */
	_Atomic int32_t board; /* Its pid; 0 once it has closed. */
	struct sl_feed_cpus cpus;
	struct sl_turns turns;
};

/* Returns false if the time ran out. */
static inline bool sl_futex_wait(_Atomic uint32_t *word, uint32_t while_equal, long nanoseconds)
{
	struct timespec timeout = { .tv_nsec = nanoseconds };

	return syscall(SYS_futex, word, FUTEX_WAIT, while_equal, &timeout) == 0 ||
	       errno != ETIMEDOUT;
}

static inline void sl_futex_set(_Atomic uint32_t *word, uint32_t value)
{
	atomic_store(word, value);
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

static inline uint64_t sl_feed_timestamp(void)
{
	return sl_clock_now(CLOCK_MONOTONIC);
}

#endif
