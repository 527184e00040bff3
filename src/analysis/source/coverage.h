/* Which of a binary's functions, lines and branches ran, from its debug information. */
#ifndef SL_ANALYSIS_SOURCE_COVERAGE_H
#define SL_ANALYSIS_SOURCE_COVERAGE_H

#include "analysis/source/binary.h"

struct sl_covered {
	const char *file;
	enum {
		SL_COVERED_FUNCTION,
		SL_COVERED_BRANCH,
		SL_COVERED_LINE
	} kind;
	uint32_t line; /* For a lambda or a local class's method, that of the function around it. */
	uint64_t place; /* Tells a line's branches apart, and its copies in different functions. */
	uint64_t count; /* Calls of a function, inlined or not; runs of a line or a branch. */
	uint64_t taken;

	/* Of a function. */
	const char *name; /* As linked, or as in the source if the compiler does not say that. */
	uint32_t own_line;
	bool shares_name; /* With another of its file, as overloads and lambdas may. */
	bool has_run;	  /* Even if no call of it was seen. */
};

struct sl_coverage {
	/*
	 * By file, line and kind. What never ran is there with a count of 0. Every line that has a
	 * function or a branch ends with an item for the line itself.
	 */
	SL_VEC(struct sl_covered) all;
	struct sl_map paths; /* From a path with "." or ".." in it to the real one. */
};

/* Free @coverage even if this fails. */
enum sl_status sl_coverage_of(const struct sl_binary_profile *binary, struct sl_coverage *coverage,
			      struct sl_error *err);
void sl_coverage_free(struct sl_coverage *coverage);

#endif
