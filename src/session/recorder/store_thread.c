#include "session/recorder/store_thread.h"

#include <sys/resource.h>
#include <unistd.h>

/* Each holds a descriptor. */
#define MAX_JOBS 256
/* For the copy, the debug files and the next mapping's file. */
#define SPARE_DESCRIPTORS 32

static void hold_warning(void *context, const char *message)
{
	struct sl_store_thread *self = context;

	pthread_mutex_lock(&self->lock);
	sl_error_set(&self->warning, SL_E_SYSTEM, 0, "%s", message);
	pthread_mutex_unlock(&self->lock);
}

static void *work(void *context)
{
	struct sl_store_thread *self = context;

	pthread_mutex_lock(&self->lock);
	while (!self->stopping) {
		struct sl_store_job *job = self->first;

		if (!job) {
			pthread_cond_wait(&self->changed, &self->lock);
			continue;
		}
		pthread_mutex_unlock(&self->lock);
		job->run(job, self->store);
		close(job->fd);
		pthread_mutex_lock(&self->lock);
		self->first = job->next;
		self->count--;
		job->done = true;
		pthread_cond_broadcast(&self->changed);
	}
	pthread_mutex_unlock(&self->lock);
	return NULL;
}

void sl_store_thread_start(struct sl_store_thread *self)
{
	self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	self->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
	self->started = sl_thread_start(&self->thread, work, self);
	if (!self->started)
		return;
	self->log = (struct sl_log){ hold_warning, self };
	self->users_log = self->store->log;
	self->store->log = &self->log;
}

/* A new descriptor is the lowest that is free. */
static bool is_among_the_last(int fd)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	       (rlim_t)fd + SPARE_DESCRIPTORS >= limit.rlim_cur;
}

void sl_store_thread_add(struct sl_store_thread *self, struct sl_store_job *job)
{
	if (!self->started) {
		job->run(job, self->store);
		close(job->fd);
		job->done = true;
		return;
	}
	pthread_mutex_lock(&self->lock);
	while (self->count == MAX_JOBS || (self->count && is_among_the_last(job->fd)))
		pthread_cond_wait(&self->changed, &self->lock);
	*(self->first ? &self->last->next : &self->first) = job;
	self->last = job;
	self->count++;
	pthread_cond_broadcast(&self->changed);
	pthread_mutex_unlock(&self->lock);
}

bool sl_store_thread_has_done(struct sl_store_thread *self, const struct sl_store_job *job,
			      bool wait)
{
	struct sl_error warning;
	bool done;

	if (!self->started)
		return job->done;
	pthread_mutex_lock(&self->lock);
	while (wait && !job->done)
		pthread_cond_wait(&self->changed, &self->lock);
	done = job->done;
	warning = self->warning;
	self->warning.status = SL_OK;
	pthread_mutex_unlock(&self->lock);
	if (warning.status)
		sl_warn(self->users_log, "%s", warning.message);
	return done;
}

void sl_store_thread_stop(struct sl_store_thread *self)
{
	if (!self->started)
		return;
	pthread_mutex_lock(&self->lock);
	self->stopping = true;
	pthread_cond_broadcast(&self->changed);
	pthread_mutex_unlock(&self->lock);
	pthread_join(self->thread, NULL);
	for (const struct sl_store_job *job = self->first; job; job = job->next)
		close(job->fd);
	self->store->log = self->users_log;
	self->started = false;
}
