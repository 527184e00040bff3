/* Of the calls that led to an allocation, finds the one that its user would name it by. */
#ifndef SL_ANALYSIS_MEMORY_USER_CALL_H
#define SL_ANALYSIS_MEMORY_USER_CALL_H

#include "analysis/input/functions.h"
#include "image/system.h"

/* From worst to best. */
enum sl_call_rank {
	SL_CALL_UNKNOWN,
	SL_CALL_IN_WRAPPER, /* In a language's own library, or a function such as xmalloc(). */
	SL_CALL_IN_LIBRARY, /* Or in code that has no lines. */
	SL_CALL_IN_SOURCE,
};

struct sl_user_call {
	uint64_t image, offset; /* Its key. */
	enum sl_call_rank rank;
	char *function; /* Which may be an inlined one. */
	bool has_name;	/* That is not just made of its address. */
	struct sl_source_line at;
};

/* Set .functions, and leave the rest zero. */
struct sl_user_calls {
	struct sl_functions *functions;
	struct sl_map known;
};

/* The innermost of the best rank among @depth return addresses, or NULL. It never moves. */
enum sl_status sl_user_call_find(struct sl_user_calls *calls, const struct sl_system *system,
				 const struct sl_version *version, const uint64_t *callers,
				 size_t depth, const struct sl_user_call **best,
				 struct sl_error *err);
void sl_user_calls_free(struct sl_user_calls *calls);

#endif
