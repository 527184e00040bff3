/* The functions that go by a name which a user typed. There can be several. */
#ifndef SL_ANALYSIS_SOUGHT_H
#define SL_ANALYSIS_SOUGHT_H

#include "analysis/functions.h"

/* Set the first two fields and leave the rest zero. */
struct sl_sought {
	const char *name; /* As sl_symbols_named() takes it. */
	const struct sl_functions *functions;
	SL_VEC(bool) answers; /* For the functions that have been looked at. */
};

bool sl_is_sought(struct sl_sought *sought, uint32_t function);
void sl_sought_free(struct sl_sought *sought);

#endif
