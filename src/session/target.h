/*
 * What a run watches: the board, the program, and the threads and CPUs that are in scope.
 *
 * stat, record and trace all drive a target in the same order. sl_target_init() chooses the kernel
 * and reads its PMUs. sl_target_start() starts the program, held before its exec, or attaches to
 * one. The command then opens its events on each thread and CPU, calls sl_target_release(), and
 * calls sl_target_wait() until that reports the end.
 */
#ifndef SL_SESSION_TARGET_H
#define SL_SESSION_TARGET_H

#include <signal.h>

#include "session/events/open.h"

/* As in perf. All zeroes means one inherited event per CPU, on the program and its children. */
struct sl_scope {
	bool no_inherit;       /* Not the threads and processes that the program starts. */
	bool per_thread;       /* One event, bound to no CPU, on the first thread. */
	bool all_cpus;	       /* Whatever runs, on every CPU. */
	struct sl_cpuset cpus; /* Whatever runs on these; with a @pid, just that process. */
	uint64_t pid;	       /* A process that already runs. A program then only sets the time. */
};

/* What signal handlers ask of a run. */
struct sl_requests {
	volatile sig_atomic_t stops;	 /* How often it has been asked to end. */
	volatile sig_atomic_t pass_on;	 /* A signal that the program has not had yet, or 0. */
	volatile sig_atomic_t snapshots; /* How often it has been asked for one. */
};

struct sl_target_options {
	/* As typed, or NULL. */
	const char *board, *core, *timing, *sysroot, *hotplug, *migrate, *max_sample_rate, *bus_log;
	const char *fault;
	const char *repeatable; /* Its seed. */
	const char *clear_env;	/* The names of the variables to keep. */
	struct sl_scope scope;
	char *const *argv;    /* The program. Empty or NULL if the scope needs none. */
	char *const *command; /* The whole command line, for captures to quote; may be NULL. */
	struct sl_requests *requests; /* May be NULL. */
	/* Signals that the caller found ignored, and the program is to find so too; or NULL. */
	const sigset_t *ignored;
	const struct sl_log *log;
	bool copies; /* The caller does not catch SIGBUS: see base/inputs.h. */
};

struct sl_target {
	const struct sl_target_options *options; /* Borrowed. */
	const struct sl_log *log;
	struct sl_kernel *kernel;
	struct sl_pmus pmus;

	/* An event is opened on each of @threads, on each of @cpus; or with cpu -1, if unbound. */
	SL_VEC(pid_t) threads; /* Just -1 if CPU-wide. Filled in by sl_target_start(). */
	struct sl_cpuset cpus; /* Those in scope, online or not. */
	bool cpu_wide, unbound;
	bool starts_at_exec; /* Otherwise the caller enables the events, just before the release. */

	pid_t pid;		 /* The program, or else the process that is attached to, or 0. */
	bool user_only;		 /* The kernel lets this user watch no more than user code. */
	uint64_t stopping_since; /* On the host's clock; 0 until a stop is asked for. */
	int last_signal;
};

/* Chooses the board and checks the scope. Free @target even if this fails. */
enum sl_status sl_target_init(struct sl_target *target, const struct sl_target_options *options,
			      struct sl_error *err);
void sl_target_free(struct sl_target *target);

/* Starts the program, held, or attaches. It can be called again after a run has finished. */
enum sl_status sl_target_start(struct sl_target *target, struct sl_error *err);
/* Sets .size, .inherit, and for a group's leader .disabled and .enable_on_exec. */
void sl_target_prepare(const struct sl_target *target, bool leads, struct sl_perf_attr *attr);

/* sl_event_open(), which also names @event in a refusal, and sets .user_only. */
enum sl_status sl_target_open(struct sl_target *target, const struct sl_event_spec *event,
			      struct sl_perf_attr *attr, struct sl_event_place place, int *handle,
			      struct sl_error *err);
enum sl_status sl_target_release(struct sl_target *target, struct sl_error *err);
/*
 * sl_kernel_wait(), which also acts on a request to stop: the program is asked to end, then made
 * to, and a run with no program of its own finishes at once.
 */
enum sl_status sl_target_wait(struct sl_target *target, uint64_t deadline, struct sl_news *news,
			      struct sl_error *err);

#endif
