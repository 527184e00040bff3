/*
 * Follows threads along their paths. It keeps each one's stack by the rules of arch/callstack.h,
 * charges instructions and time to the call tree, and tells observers of every call.
 */
#ifndef SL_ANALYSIS_FOLLOWER_H
#define SL_ANALYSIS_FOLLOWER_H

#include "analysis/calltree.h"
#include "analysis/observer.h"
#include "arch/callstack.h"
#include "base/tuning.h"
#include "capture/capture.h"

#define SL_FOLLOWER_SHORTCUTS SL_TUNED(8192, 8)

/* The addresses that belong to a function, around one that was looked up. */
struct sl_bounds {
	uint64_t low, size;
	uint64_t offset; /* Of .low, in the image. */
	uint32_t function;
	bool is_entry; /* The one that was looked up is where the function starts. */
};

/* A system call that may have made a thread or process, which starts at its return address. */
struct sl_birth {
	const struct sl_process *process;
	uint64_t address;
	struct sl_callstack stack;
};

/* Remembers which node and function a branch led to. */
struct sl_shortcut {
	uint64_t target;
	const struct sl_code_region *region;
	uint32_t parent, node;
	struct sl_bounds bounds;
};

struct sl_follower {
	struct sl_calltree *tree;
	struct sl_observer *observers;
	const struct sl_capture *capture;
	uint64_t origin; /* Strands count time from here, so that a double can hold it. */

	SL_VEC(struct sl_strand *) strands;
	SL_VEC(struct sl_birth) births;
	const struct sl_code_region *region; /* Where the latest range lies; spares a look-up. */
	bool reports_calls, failed;
	struct sl_shortcut shortcuts[SL_FOLLOWER_SHORTCUTS][2]; /* By hash; the newer first. */
};

/* @follower is all zeroes. */
void sl_follower_init(struct sl_follower *follower, struct sl_calltree *tree,
		      struct sl_observer *observers, const struct sl_capture *capture);
/* Each thread's stretches and events must come in its own order. */
void sl_follow_stretch(struct sl_follower *follower, const struct sl_stretch *stretch,
		       bool selected);
void sl_follow_event(struct sl_follower *follower, const struct sl_runner *runner, uint64_t time,
		     const struct sl_trace_event *event, bool selected);
/* Ends the calls that are still open, and frees what it holds. False if memory ever ran out. */
bool sl_follower_finish(struct sl_follower *follower);

#endif
