/*
 * The suspended stacks of one process: its coroutines, fibers and goroutines.
 *
 * Many of them wait at one address, so a switch alone does not say which is resumed. Each return
 * out of the function that was resumed rules some out, until those that are left have the same
 * callers. Nothing is ever picked from stacks that differ. So the set may hold stacks that are not
 * really waiting, which costs only knowledge, but it must hold all that are, or say that it does
 * not.
 */
#ifndef SL_ARCH_COROUTINES_H
#define SL_ARCH_COROUTINES_H

#include "arch/frames.h"
#include "base/vec.h"

#define SL_MAX_RETURNS_SEEN 256

/* Stands for all the suspended stacks that have the same frames. */
struct sl_coroutine {
	struct sl_frames frames;
	uint64_t waits_at; /* The newest return address. */
	uint64_t hash;	   /* Of the return addresses. */
	uint32_t waiting;  /* At most this many are. */
	bool has_words;
	struct sl_resumed *origin; /* What tells its older frames, if those are still to come. */
	const void *thread;	   /* Whose words they are. Only ever compared. */
};

/* All zeroes is the set of a new program. */
struct sl_coroutines {
	SL_VEC(struct sl_coroutine) all; /* Oldest first. */
	size_t frame_count;
	/* A filter of the addresses where stacks may wait that are not in the set. */
	uint64_t unseen;
	const void *thread; /* The last to use it. */
	/*
	 * Several threads have. Their order is known only roughly, so a stack can seem to be
	 * resumed before it is suspended. Therefore those that once waited are kept.
	 */
	bool shared;
};

/* Where a suspended stack goes on, from the most telling to the least. */
enum sl_resume_point {
	SL_RESUME_AT_RETURN,   /* Where its newest call returns. */
	SL_RESUME_IN_SWITCH,   /* Elsewhere in the function of that call, as in swapcontext(). */
	SL_RESUME_AT_SETJMP,   /* After a call that has returned before. */
	SL_RESUME_FURTHER_OUT, /* Where an older call returns. */
};

/* What is known about the stack that a thread has resumed. */
struct sl_resumed {
	enum sl_resume_point point;
	uint64_t target;
	struct sl_code_site site; /* Of the target. */
	/* Where it has returned to since, one frame after another. 0 is an address after no call.
	 */
	SL_VEC(uint64_t) returns;
};

/* How many frames it has returned out of. */
static inline size_t sl_resumed_frames_left(const struct sl_resumed *resumed)
{
	const size_t count = resumed->returns.count;

	return count - (count && !*sl_vec_last(&resumed->returns));
}

/* A suspended stack that fits, and how many of its return addresses were open when it went on. */
struct sl_candidate {
	size_t index, depth;
};

#define SL_MAX_CANDIDATES 16

struct sl_candidates {
	struct sl_candidate first[SL_MAX_CANDIDATES];
	size_t count; /* Stops at one more than there is room for. */
	bool differ;
};

/*
 * Takes over @frames, which @thread has left. Unless @origin is NULL, they stand on a stack that
 * seems to have been resumed before it was suspended, and are joined to that when it comes.
 */
void sl_coroutines_add(struct sl_coroutines *set, struct sl_frames frames,
		       const struct sl_resumed *origin, const void *thread);
/* With @only_waiting, passes over those that are kept only because they once waited. */
void sl_coroutines_find(const struct sl_coroutines *set, const struct sl_resumed *resumed,
			bool only_waiting, struct sl_candidates *found);
/* One of the stacks at @index is running again, on @thread. Later indexes may change. */
void sl_coroutines_take(struct sl_coroutines *set, size_t index, const void *thread);

/* Some of what the process did was not seen, so any stack may be waiting anywhere. */
void sl_coroutines_lose_track(struct sl_coroutines *set);
/* For fork. Free @copy even if this fails. */
bool sl_coroutines_copy(struct sl_coroutines *copy, const struct sl_coroutines *set);
/* Leaves it all zeroes. */
void sl_coroutines_free(struct sl_coroutines *set);

#endif
