/* The process that the Linux back end watches: one that it started, or one that it found. */
#ifndef SL_KERNEL_PROCESS_H
#define SL_KERNEL_PROCESS_H

#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

struct sl_host_process {
	pid_t pid; /* 0 if there is none. */
	bool is_child;
	int pidfd; /* Readable once it has ended; -1 on kernels before 5.3. */
	int gate;  /* A socket that holds the child before its exec, or -1. */
	char path[PATH_MAX];
};

#define SL_NO_PROCESS ((struct sl_host_process){ .pidfd = -1, .gate = -1 })

/* The child is killed if the calling thread dies first. */
enum sl_status sl_host_process_start(struct sl_host_process *process, char *const *argv,
				     const sigset_t *ignored, struct sl_error *err);
/* Returns once the exec has happened, or has failed. */
enum sl_status sl_host_process_release(struct sl_host_process *process, struct sl_error *err);
enum sl_status sl_host_process_attach(struct sl_host_process *process, pid_t pid,
				      struct sl_error *err);
/* Does not block. If it has ended, @process is empty afterwards. */
bool sl_host_process_ended(struct sl_host_process *process, int *wait_status);
/* Kills and reaps a child; only forgets any other process. */
void sl_host_process_end(struct sl_host_process *process);

#endif
