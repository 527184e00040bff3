/* Which of a binary's functions, lines and branches ran, from its debug information. */
#ifndef SL_ANALYSIS_COVERAGE_H
#define SL_ANALYSIS_COVERAGE_H

#include "analysis/binary.h"

struct sl_covered {
	const char *file;
	enum {
		SL_COVERED_FUNCTION,
		SL_COVERED_BRANCH,
		SL_COVERED_LINE
	} kind;
	uint32_t line;
	const char *name; /* A function's, as linked. */
	uint64_t place; /* Tells a line's branches apart, and its copies in different functions. */
	uint64_t count; /* Calls of a function; runs of a line or a branch. */
	uint64_t taken;
};

/* By file, kind and line. What never ran is there with a count of 0. */
typedef SL_VEC(struct sl_covered) sl_coverage;

/* Free @coverage even if this fails. */
enum sl_status sl_coverage_of(const struct sl_binary_profile *binary, sl_coverage *coverage,
			      struct sl_error *err);

#endif
