/*
 * What the A64 code around an instruction shows of its function's frame record: the pair of x29 and
 * x30 on the stack, to which x29 points. Linux finds callers by following those records, so it
 * misses the nearest one wherever the function has none, or none yet, or none any more.
 */
#ifndef SL_ARCH_FRAME_RECORD_H
#define SL_ARCH_FRAME_RECORD_H

#include <stddef.h>
#include <stdint.h>

enum sl_frame_record {
	SL_FRAME_RECORD_UNKNOWN,
	SL_FRAME_RECORD_LINKED,	  /* x29 points to it. */
	SL_FRAME_RECORD_UNLINKED, /* x29 is the caller's, and x30 has the return address. */
};

/*
 * The state before the instruction at @offset in @code runs. It is known in a PLT stub, and from
 * the start of a prologue or an epilogue up to the next branch.
 */
enum sl_frame_record sl_frame_record_at(const uint8_t *code, size_t size, size_t offset);

#endif
