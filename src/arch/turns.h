/*
 * What the plugins of a repeatable run share, in the control segment.
 *
 * Only the thread that has the turn runs. It keeps the run's clock, picks the next thread, and adds
 * to the turn log whatever it publishes in its feed. The board sees feeds only through that log, so
 * nothing that it does depends on how far ahead of it the host has got.
 */
#ifndef SL_ARCH_TURNS_H
#define SL_ARCH_TURNS_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define SL_TURN_LOG   4096 /* In entries. */
#define SL_TURN_SEATS 4096

/* Both only grow. The plugin moves the head and the board the tail. */
struct sl_feed_ring {
	alignas(64) _Atomic uint64_t head;
	alignas(64) _Atomic uint64_t tail;
};

struct sl_feed_heads {
	uint64_t blocks, accesses, events, code, notes;
};

enum sl_turn_entry_kind {
	SL_TURN_PUBLISHED, /* The feed has grown to these heads. */
	SL_TURN_GONE,	   /* Its thread will write no more. */
	SL_TURN_IDLE,	   /* All threads wait for something outside. */
	SL_TURN_SIGNAL,	   /* The program has signalled its parent, which it cannot see. */
};

struct sl_turn_entry {
	uint32_t kind;
	union {
		int32_t feed, signal;
	};
	uint64_t now;
	struct sl_feed_heads heads;
};

/* What a run has depended on that its seed does not decide. */
enum sl_outside {
	SL_OUTSIDE_TERMINAL,
	SL_OUTSIDE_PIPE,
	SL_OUTSIDE_SOCKET,
	SL_OUTSIDE_DEVICE,
	SL_OUTSIDE_PROGRAM,
	SL_OUTSIDE_CALL, /* A wait that only the host's kernel could end. */
	SL_OUTSIDE_WAKEUP,
	SL_OUTSIDE_SIGNAL,
	SL_OUTSIDE_FILE,
	SL_OUTSIDE_PID,
	SL_OUTSIDE_KINDS
};

/* A thread's place among those that take turns. Only the plugins read it. */
struct sl_seat {
	_Atomic uint32_t state; /* A futex. */
	int32_t pid, tid, feed;
	int32_t cpu;
	uint64_t work; /* Of the threads that can run, the one with the least goes next. */

	bool waits, in_code, makes_thread;
	_Atomic bool signalled, execs, ends, ends_alone;
	uint8_t polls;
	uint64_t polled;	  /* The count of changes at which it last did. */
	uint64_t deadline, alarm; /* Of its wait, and of its process's first timer. */
	struct {
		uint64_t address; /* 0 unless it waits on one. */
		uint64_t ticket;  /* The lowest is woken first. */
		uint32_t bits;
		bool is_shared;
	} futex;
	uint64_t cleared_tid; /* The futex that is woken when it ends. */

	/* For others to use while it is in the host's kernel. */
	struct sl_feed_heads heads;
	uint64_t patient_until;
	uint16_t call;

	uint64_t kept_timer, kept_interval; /* ITIMER_REAL, across an exec. */
};

struct sl_turns {
	bool are_taken, has_own_pids;
	uint64_t seed;

	struct sl_feed_ring ring;
	_Atomic uint32_t writer_waiting; /* A futex. */
	/* Odd while no plugin is attached, because the next is being loaded. */
	_Atomic uint32_t exec_count;
	_Atomic uint32_t outside; /* A bit for each enum sl_outside. */
	uint16_t outside_call;
	char outside_file[128];

	/* The rest of this is the plugins' alone. */
	_Atomic uint64_t holder; /* The count of turns times SL_TURN_SEATS, plus its seat. */
	uint64_t now, spare_work;
	uint64_t least_work, changes, polled_at, tickets;
	uint64_t order_random, guest_random;
	uint32_t seat_count, running, idle_steps;
	uint64_t inherited[16]; /* The inodes of the pipes and sockets that the run was given. */
	struct sl_seat seats[SL_TURN_SEATS];

	struct sl_turn_entry log[SL_TURN_LOG];
};

#endif
