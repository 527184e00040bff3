/* A binary's counts as compilers want them: by function, inlined call and line. */
#ifndef SL_ANALYSIS_SOURCE_PROFILE_H
#define SL_ANALYSIS_SOURCE_PROFILE_H

#include "analysis/binary.h"

/* A place in a function, which stays the same when lines are added above the function. */
struct sl_source_spot {
	uint32_t line; /* Counted from the function's declaration, modulo 2^16. */
	uint32_t discriminator;
};

struct sl_call_target {
	const char *name;
	size_t length; /* The name need not end there. */
	uint64_t count;
	bool indirect;
};

struct sl_counted_line {
	struct sl_source_spot spot;
	uint64_t count;			       /* Of its busiest instruction. */
	SL_VEC(struct sl_call_target) targets; /* Most frequent first. */
};

/* A function, or one inlined copy of it. */
struct sl_body {
	const char *name; /* As linked. */
	struct sl_source_spot called_at;
	uint64_t total;			      /* Instructions, with those of inlined calls. */
	uint64_t entries;		      /* 0 for an inlined copy. */
	SL_VEC(struct sl_counted_line) lines; /* In order. */
	SL_VEC(struct sl_body) inlined;	      /* In order. Those that never ran are left out. */
};

enum sl_discriminators {
	SL_NO_DISCRIMINATORS,	 /* One count for each line. */
	SL_PLAIN_DISCRIMINATORS, /* GCC's. */
	SL_LLVM_DISCRIMINATORS,	 /* They also say how often a loop was unrolled, which is undone. */
};

/* Makes the functions that ran the inlined bodies of @root, by name. Free it even if this fails. */
enum sl_status sl_source_profile(const struct sl_binary_profile *binary,
				 enum sl_discriminators discriminators, struct sl_body *root,
				 struct sl_error *err);
void sl_body_free(struct sl_body *body);

#endif
