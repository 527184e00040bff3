/* The code that a function became where it was inlined, and what that cost. */
#ifndef SL_ANALYSIS_QUERIES_INLINED_CODE_H
#define SL_ANALYSIS_QUERIES_INLINED_CODE_H

#include "analysis/input/functions.h"
#include "analysis/profile/hits.h"

/* The real functions, or parts of them, that another was inlined into. */
typedef SL_VEC(const struct sl_symbol *) sl_hosts;

struct sl_inlined_code {
	uint32_t function;
	struct sl_cost cost; /* With what was inlined into it in turn. */
	struct sl_columns columns;
	sl_hosts hosts; /* Those in which it ran, by address. */
};

typedef SL_VEC(struct sl_inlined_code) sl_inlined_codes;

/*
 * Finds the inlined functions called @name that have any of @hits, costliest first. It looks in
 * @image, or everywhere if that is NULL. @functions gains entries, so pointers into it go stale.
 * The caller frees @found, also after a failure.
 */
enum sl_status sl_inlined_codes_find(struct sl_functions *functions, const struct sl_hits *hits,
				     const struct sl_image *image, const char *name,
				     sl_inlined_codes *found, struct sl_error *err);
void sl_inlined_codes_free(sl_inlined_codes *found);

#endif
