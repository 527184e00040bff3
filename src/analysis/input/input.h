/*
 * What every answer starts from, and the tables that all answers share.
 *
 * An input names the captures, and the selection says which threads, CPUs and times are wanted.
 * While they are read, functions are numbered in one function table (functions.h) and threads in
 * one thread table (threads.h), and whatever is missing goes into one account (account.h).
 * weight.h says what is added up. Since no answer keeps any of these for itself, two answers about
 * one input cannot disagree on them.
 */
#ifndef SL_ANALYSIS_INPUT_INPUT_H
#define SL_ANALYSIS_INPUT_INPUT_H

#include "base/cpuset.h"
#include "base/names.h"
#include "capture/capture.h"

typedef SL_VEC(int32_t) sl_id_list;

/* The part of a capture that is wanted. All zeroes is all of it. */
struct sl_selection {
	sl_id_list pids, tids; /* A thread in either list is wanted. */
	sl_names comms;	       /* If there are any, it must also have one of these names. */
	struct sl_cpuset cpus;
	uint64_t from, until; /* In the capture's time. .until is exclusive, or 0 for the end. */
};

struct sl_progress {
	/* May be NULL. Called during long work, and with @done == @total as it ends. */
	void (*show)(void *context, uint64_t done, uint64_t total);
	void *context;
};

struct sl_input {
	const char *const *paths;
	size_t count;
	struct sl_read_options read;
	struct sl_selection selection;
	uint32_t threads; /* To decode on. */
	bool no_inline;	  /* Stacks have only real functions. */
	bool checks_all;  /* Trace that no answer needs is decoded too, to find any damage in it. */
	const struct sl_log *log;
	struct sl_progress progress;
};

static inline void sl_progress_show(const struct sl_progress *progress, uint64_t done,
				    uint64_t total)
{
	if (progress->show)
		progress->show(progress->context, done, total);
}

static inline bool sl_selects_by_time(const struct sl_selection *selection)
{
	return selection->from || selection->until;
}

bool sl_selects_all(const struct sl_selection *selection);
/* Fails if @selection asks for what @capture does not know. */
enum sl_status sl_selection_check(const struct sl_selection *selection,
				  const struct sl_capture *capture, struct sl_error *err);
/* @thread may be NULL, if it is not known. */
bool sl_selects(const struct sl_selection *selection, const struct sl_thread *thread, int32_t cpu,
		uint64_t time);

/* Says which of this machine's files were left out, as the captures may not reach them. */
void sl_input_warn_of_withheld(const struct sl_input *input);

#endif
