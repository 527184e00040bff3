/* The functions that go by a name which a user typed. There can be several. */
#ifndef SL_ANALYSIS_INPUT_FUNCTION_MATCH_H
#define SL_ANALYSIS_INPUT_FUNCTION_MATCH_H

#include "analysis/input/functions.h"

/* Set the first two fields and leave the rest zero. */
struct sl_function_match {
	const char *name; /* As sl_symbols_named() takes it. */
	const struct sl_functions *functions;
	SL_VEC(bool) answers; /* For the functions that have been looked at. */
};

bool sl_function_goes_by(const struct sl_function *function, const char *name);
bool sl_function_matches(struct sl_function_match *match, uint32_t function);
/* Always fails: no function of that name ran. The message suggests one that did. */
enum sl_status sl_function_match_fail(const struct sl_function_match *match, struct sl_error *err);
void sl_function_match_free(struct sl_function_match *match);

#endif
