/* The library's own threads. */
#ifndef SL_BASE_THREAD_H
#define SL_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* The thread takes no signal but its own faults, since signals are for the host's threads. */
bool sl_thread_start(pthread_t *thread, void *(*work)(void *context), void *context);

#endif
