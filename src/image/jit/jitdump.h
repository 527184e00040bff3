/* The jitdump files that JIT compilers write for perf: each function's address, name and code. */
#ifndef SL_IMAGE_JIT_JITDUMP_H
#define SL_IMAGE_JIT_JITDUMP_H

#include "base/file.h"
#include "base/vec.h"

/* A function that a JIT compiler put at an address. It borrows from the file that lists it. */
struct sl_jit_load {
	uint64_t address, size;
	const char *name;
	const uint8_t *code; /* NULL if the file has only names. */
	uint64_t time;	     /* On CLOCK_MONOTONIC; 0 if it is not known. */
};

typedef SL_VEC(struct sl_jit_load) sl_jit_loads;

/* Whether @path is named as a jitdump file is, as in "/tmp/jit-123.dump". */
bool sl_is_jitdump_name(const char *path);
/*
 * Appends the functions of @file in order; one that was moved comes again. A writer may be killed
 * at any byte, so damage only ends the list. False when memory runs out.
 */
bool sl_read_jitdump(struct sl_file file, sl_jit_loads *loads);

#endif
