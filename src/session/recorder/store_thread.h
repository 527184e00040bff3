/*
 * The thread that copies files to the store. Linux does not wait for the recorder, and a large file
 * takes longer to copy than a ring takes to fill. Until the thread has been started, or if it
 * cannot be, a job is done at once. While it runs, the store is its alone.
 */
#ifndef SL_SESSION_RECORDER_STORE_THREAD_H
#define SL_SESSION_RECORDER_STORE_THREAD_H

#include "base/thread.h"
#include "image/store/store.h"

/* Jobs are done in order. */
struct sl_store_job {
	void (*run)(struct sl_store_job *job, struct sl_store *store);
	int fd; /* The file, which is closed afterwards. */

	struct sl_store_job *next;
	bool done;
};

/* Set .store, and leave the rest zero. */
struct sl_store_thread {
	struct sl_store *store;
	bool started;

	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct sl_store_job *first, *last;
	size_t count;
	bool stopping;
	/* The store warns only once, and the user's log is called only on the user's thread. */
	struct sl_log log;
	const struct sl_log *users_log;
	struct sl_error warning;
};

void sl_store_thread_start(struct sl_store_thread *self);
/* @job must stay where it is until it is done, or the thread has stopped. */
void sl_store_thread_add(struct sl_store_thread *self, struct sl_store_job *job);
bool sl_store_thread_has_done(struct sl_store_thread *self, const struct sl_store_job *job,
			      bool wait);
/* Drops the jobs that it has not begun. */
void sl_store_thread_stop(struct sl_store_thread *self);

#endif
