/* What to read and how: what every command that reads captures passes on. */
#ifndef SL_ANALYSIS_INPUT_H
#define SL_ANALYSIS_INPUT_H

#include "base/cpuset.h"
#include "capture/capture.h"

typedef SL_VEC(int32_t) sl_id_list;

/* The part of a capture that is wanted. All zeroes is all of it. */
struct sl_selection {
	sl_id_list pids, tids; /* A thread in either list is wanted. */
	struct sl_cpuset cpus;
	uint64_t from, until; /* In the capture's time. .until is exclusive, or 0 for the end. */
};

struct sl_input {
	const char *const *paths;
	size_t count;
	struct sl_read_options read;
	struct sl_selection selection;
	uint32_t threads;
	const struct sl_log *log;
	/* May be NULL. Called during long work, and with @done == @total as it ends. */
	void (*on_progress)(void *context, uint64_t done, uint64_t total);
	void *progress_context;
};

/* @input differs from the one being read only in that its progress is a part of the whole. */
typedef enum sl_status sl_capture_visitor(void *user, struct sl_capture *capture,
					  const struct sl_input *input, struct sl_error *err);

/* Opens, visits and closes each capture in turn. */
enum sl_status sl_input_each(const struct sl_input *input, sl_capture_visitor *visit, void *user,
			     struct sl_error *err);

bool sl_selects_all(const struct sl_selection *selection);
/* Fails if @selection asks for what @capture does not know. */
enum sl_status sl_selection_check(const struct sl_selection *selection,
				  const struct sl_capture *capture, struct sl_error *err);
/* @thread may be NULL, if it is not known. */
bool sl_selects(const struct sl_selection *selection, const struct sl_thread *thread, int32_t cpu,
		uint64_t time);
/* "cycles" also names "cycles:u" and "cycles/period=1000/". */
bool sl_names_event(const char *typed, const char *name);

#endif
