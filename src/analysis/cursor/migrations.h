/*
 * Where trace with no timestamps leaves a thread's order in doubt.
 *
 * Such trace is read fragment by fragment, in the order of their ends. That is right for a thread
 * if its CPU's sink was drained each time that it moved on, as Linux does unless another CPU is
 * using that sink or whole CPUs are traced. The switch records show the other migrations.
 */
#ifndef SL_ANALYSIS_CURSOR_MIGRATIONS_H
#define SL_ANALYSIS_CURSOR_MIGRATIONS_H

#include "analysis/cursor/item.h"

struct sl_keyed_time {
	int32_t key;
	uint64_t time;
};

typedef SL_VEC(struct sl_keyed_time) sl_keyed_times;

/* Where a thread's trace came from last. */
struct sl_last_seen {
	uint32_t stream;
	bool in_doubt;
};

struct sl_migrations {
	/* By thread ID: when it left a CPU, and when it reached the next. */
	sl_keyed_times undrained;
	SL_VEC(struct sl_last_seen) threads; /* By index. */
};

/* Finds them anew in a capture that has grown. Start with all zeroes. */
enum sl_status sl_migrations_find(struct sl_migrations *migrations,
				  const struct sl_capture *capture, struct sl_error *err);
/* Forgets where each thread was, for a walk that starts again. */
void sl_migrations_rewind(struct sl_migrations *migrations);
void sl_migrations_free(struct sl_migrations *migrations);
/* Takes the next of the path, from @fragment. Returns whether its thread's order is in doubt there.
 */
bool sl_migrations_step(struct sl_migrations *migrations, const struct sl_item *item,
			const struct sl_fragment *fragment);

#endif
