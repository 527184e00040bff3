/* A binary's counts as compilers want them: by function, inlined call and line. */
#ifndef SL_ANALYSIS_SOURCE_SOURCE_PROFILE_H
#define SL_ANALYSIS_SOURCE_SOURCE_PROFILE_H

#include "analysis/source/binary.h"

#define SL_FIRST_GCC_WITH_DISCRIMINATORS 13

/* A place in a function, which stays the same when lines are added above the function. */
struct sl_source_spot {
	uint32_t line; /* Counted from the function's declaration, modulo 2^16. */
	uint32_t discriminator;
};

struct sl_call_target {
	struct sl_linked_name name;
	uint64_t count;
	bool indirect;
};

struct sl_counted_line {
	struct sl_source_spot spot;
	uint32_t copy;	/* While building: see struct sl_discriminator. */
	uint64_t calls; /* While building: those that GCC gave this discriminator. */
	uint64_t count; /* Those calls; or else its busiest instruction's, added over its copies. */
	SL_VEC(struct sl_call_target) targets; /* Most frequent first. */
};

/* A function, or one inlined copy of it. */
struct sl_body {
	struct sl_linked_name name;
	struct sl_source_spot called_at;
	bool by_line;	  /* Its discriminators mean nothing to the reader, so all are 0. */
	uint64_t total;	  /* Instructions, with those of inlined calls. */
	uint64_t entries; /* 0 for an inlined copy. */
	SL_VEC(struct sl_counted_line) lines; /* In order. */
	SL_VEC(struct sl_body) inlined;	      /* In order. Those that never ran are left out. */
};

/*
 * Makes the functions that ran the inlined bodies of @root, by name. @reader is the compiler that
 * the profile is for. unplaced.h explains @allow_missing. Free @root even if this fails.
 */
enum sl_status sl_source_profile(const struct sl_binary_profile *binary, struct sl_compiler reader,
				 bool allow_missing, struct sl_body *root, struct sl_error *err);
void sl_body_free(struct sl_body *body);

/* The release of GCC that built most of the functions that ran, by size; 0 if it built none. */
enum sl_status sl_source_gcc(const struct sl_binary_profile *binary, uint32_t *release,
			     struct sl_error *err);

#endif
