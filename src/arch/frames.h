/* The calls that are open on one stack, as the addresses that they will return to. */
#ifndef SL_ARCH_FRAMES_H
#define SL_ARCH_FRAMES_H

#include "arch/code_site.h"
#include "base/tuning.h"

/* Twice as many as fit in the usual 8 MB of stack. Beyond it, some in the middle are omitted. */
#define SL_CALLSTACK_MAX_DEPTH SL_TUNED(1U << 20, 1U << 10)
/* In a list of return addresses, this stands for levels of a recursion that are left out. */
#define SL_FRAMES_OMITTED 2

enum sl_frame_kind {
	SL_FRAME_CALL,
	SL_FRAME_SIGNAL,     /* A handler runs. */
	SL_FRAME_TRAMPOLINE, /* The handler has returned; rt_sigreturn comes next. */
	SL_FRAME_OMITTED,    /* Stands for many. Its filter has their return addresses. */
	SL_FRAME_UNSEEN, /* Stands for calls that the kernel's scheduler made while trace was off.
			  */
	SL_FRAME_ROOT,	 /* The oldest function, which has no return address. */
};

struct sl_frame {
	uint64_t return_address; /* For a signal, the instruction that it interrupted. */
	uint64_t word;		 /* The user's. Starts as 0, and survives tail calls. */
	uint64_t returns_seen;	 /* A filter of the addresses in it that calls came back to. */
	enum sl_frame_kind kind;
	/* The depth of the newest frame up to here that repeats no older one; 0 until needed. */
	uint32_t last_unique;
};

struct sl_frames {
	struct sl_frame *root, *top, *end;
	uint64_t omitted; /* How many its SL_FRAME_OMITTED stands for, if it has one. */
	bool complete;	  /* The root is known to have no caller. */
};

/* The number of return addresses: root[1] is the oldest, and top the newest. */
static inline size_t sl_frames_depth(const struct sl_frames *frames)
{
	return (size_t)(frames->top - frames->root);
}

/* The address of the call that made a frame, or of the instruction that a signal interrupted. */
static inline uint64_t sl_frame_site(const struct sl_frame *frame)
{
	return frame->return_address - (frame->kind == SL_FRAME_CALL ? SL_A64_SIZE : 0);
}

static inline bool sl_frame_returns_to(const struct sl_frame *frame, uint64_t target)
{
	return frame->kind == SL_FRAME_CALL && frame->return_address == target;
}

static inline uint64_t sl_return_bit(uint64_t address)
{
	return SL_BIT64(address / SL_A64_SIZE % 64);
}

/* Makes room for @depth return addresses in @frames, which may be all zeroes. */
bool sl_frames_reserve(struct sl_frames *frames, size_t depth);
/* Adds those of @source that lie above @below. */
bool sl_frames_append(struct sl_frames *frames, const struct sl_frames *source,
		      const struct sl_frame *below);
/* Makes @copy anew, of @source up to its frame @top. If that fails, there is nothing to free. */
bool sl_frames_copy(struct sl_frames *copy, const struct sl_frames *source,
		    const struct sl_frame *top);
/* Puts one SL_FRAME_OMITTED in the place of @first to @last. None may come before @first. */
void sl_frames_omit(struct sl_frames *frames, struct sl_frame *first, const struct sl_frame *last);

/* The newest frame that returns to @target, or NULL. */
struct sl_frame *sl_frames_find_return(const struct sl_frames *frames, uint64_t target);
/* The newest instance of @function below @above that has @seen in its filter, or NULL. */
struct sl_frame *sl_frames_find_instance(const struct sl_frames *frames, struct sl_frame *above,
					 const struct sl_code_site *function, uint64_t seen);

/*
 * Writes up to @limit return addresses, newest first, and returns how many. If not all fit, the
 * older half of the list has each address once, so that a recursion does not hide its callers.
 */
size_t sl_frames_list(struct sl_frames *frames, uint64_t *addresses, size_t limit);

#endif
