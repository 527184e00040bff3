/* The calls that one thread has entered and not yet left, with the cost of each so far. */
#ifndef SL_ANALYSIS_STACKS_THREAD_STACK_H
#define SL_ANALYSIS_STACKS_THREAD_STACK_H

#include "analysis/stacks/calltree.h"
#include "analysis/stacks/observer.h"
#include "arch/callstack.h"
#include "base/tuning.h"

#define SL_KNOWN_BOUNDS SL_TUNED(16384, 8)

/* The addresses that belong to a function, around one that was looked up. */
struct sl_function_bounds {
	uint64_t low, size;
	uint64_t offset; /* Of .low, in the image. */
	uint32_t function;
	bool is_entry;	   /* The one that was looked up is where the function starts. */
	bool is_callable;  /* It is not a cold part, which only its own function enters. */
	bool may_switch;   /* See sl_may_switch_stack(). */
	bool has_inlining; /* See sl_inlining_applies(). */
};

struct sl_known_bounds {
	uint64_t address;
	const struct sl_code_region *region; /* One that holds it, or NULL. */
	struct sl_function_bounds bounds;
	const struct sl_image *image; /* These two are its mapping's. */
	uint64_t end;
};

/* What the thread stacks of one capture share. */
struct sl_stack_context {
	struct sl_calltree *tree;
	struct sl_observer *observers;
	const struct sl_capture *capture;
	uint32_t capture_index;
	uint64_t origin; /* Thread stacks count time from here, so that a double can hold it. */
	const struct sl_code_region *region; /* Where the latest range lies; spares a look-up. */
	bool reports_calls, in_cycles, failed;
	/* Observers get these in batches: reading one that has just been written stalls. */
	struct sl_call ended[SL_TUNED(128, 4)];
	size_t ended_count;
	struct sl_known_bounds known[SL_KNOWN_BOUNDS][2]; /* A cache; the newer of a pair first. */
};

struct sl_open_call {
	struct sl_function_bounds bounds;
	uint32_t node, above; /* A tail call would hang under the second. */
	bool entered;	      /* It was seen to start. */
	uint64_t position;    /* These two are the stack's, when it started. */
	double start;
	/* Its own instructions and time, which its node gets when the call is over. */
	uint64_t self;
	double self_time;
};

/* What has happened to a thread since its latest range. */
struct sl_interruption {
	uint64_t next; /* Where the thread was to go on, or 0 if that is not known. */
	bool exception, system_call, untraced, unreadable, lost, in_doubt;
};

/* Where the calls hang while it is not known which stack was resumed, and where they belong. */
struct sl_doubtful_base {
	uint32_t placeholder, callers;
};

struct sl_doubt {
	/* One level for the function that was resumed, and one for each that it has returned to. */
	SL_VEC(struct sl_doubtful_base) bases;
	size_t levels; /* In use. */
	bool is_over;  /* Their .callers are known. */
};

struct sl_thread_stack {
	struct sl_stack_context *context;
	const struct sl_thread *thread; /* NULL if it is not known. */
	struct sl_thread_on_cpu who;
	struct sl_callstack returns;
	/* One more than there are return addresses, or none if it is stopped. */
	SL_VEC(struct sl_open_call) calls;
	uint32_t base; /* The node above the outermost call. */
	bool selected;
	bool watches_calls; /* Observers want them, or their nodes must be noted. */
	struct sl_doubt doubt;

	struct sl_range last; /* The latest range. */
	uint64_t position;    /* The weight so far. */
	double time;	      /* At that point, from the context's origin. */
	double pace;	      /* Nanoseconds for each unit of weight. */
	struct sl_interruption since;
};

static inline uint64_t sl_context_time(const struct sl_stack_context *context, double elapsed)
{
	/* A damaged capture's times can lie further apart than an integer can say. */
	return context->origin +
	       (uint64_t)(elapsed < (double)INT64_MAX ? (int64_t)elapsed : INT64_MAX);
}

static inline uint64_t sl_thread_stack_time(const struct sl_thread_stack *stack)
{
	return sl_context_time(stack->context, stack->time);
}

/* NULL when memory runs out. */
struct sl_thread_stack *sl_thread_stack_new(struct sl_stack_context *context,
					    struct sl_coroutines *suspended);
/* Accepts NULL. */
void sl_thread_stack_free(struct sl_thread_stack *stack);

/* Opens a call for each return address, and one for @address. */
void sl_thread_stack_start(struct sl_thread_stack *stack, uint64_t address);
/* Shows the open calls, of which there must be some, to the observers. */
void sl_thread_stack_report(struct sl_thread_stack *stack);
/* See sl_stack_builder_lend(). */
void sl_thread_stack_lend(const struct sl_thread_stack *stack, int sign);
/* Ends every call. Harmless if there are none. */
void sl_thread_stack_stop(struct sl_thread_stack *stack);
/* The same, at the end of the capture. */
void sl_thread_stack_finish(struct sl_thread_stack *stack);
/* Stops, forgets the callers, and starts. Those of a new program are known to be none. */
void sl_thread_stack_start_over(struct sl_thread_stack *stack, bool is_exec, uint64_t address);
/* Goes on at @address after a sleep: see sl_callstack_in_scheduler(). */
void sl_thread_stack_wake(struct sl_thread_stack *stack, uint64_t address);

/* Brings the calls into line with return addresses that have just had @change, and with @address.
 */
void sl_thread_stack_arrive(struct sl_thread_stack *stack, enum sl_stack_change change,
			    uint64_t address);
/* The thread has arrived at @address, where the code may have been replaced since it was stopped.
 */
void sl_thread_stack_look_again(struct sl_thread_stack *stack, uint64_t address);

#endif
