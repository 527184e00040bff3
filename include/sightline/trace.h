/* Tracing a program into a capture file, as "sightline trace" does. sightline.h has the rules. */
#ifndef SIGHTLINE_TRACE_H
#define SIGHTLINE_TRACE_H

#include <stdbool.h>
#include <stddef.h>

#include <sightline/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each string is the value of the command's option of that name, or NULL. */
struct sl_trace_program_options {
	size_t size; /* sizeof(struct sl_trace_program_options) */
	const char *output, *board, *sysroot;
	const char *event, *sink, *filter;
	const char *only, *resume_on, *pause_on, *snapshot_on;

	void *user;
	/* Gets what the user should know, such as a CPU that cannot trace. May be NULL. */
	void (*on_warning)(void *user, const char *message);

	const char *core, *timing;
};

/*
 * Runs @argv, which ends with NULL, and returns when the capture is complete. *@wait_status is the
 * program's, as from waitpid(). @options and @wait_status may be NULL.
 *
 * As with system(), the program inherits from the calling thread, which forks and has children
 * meanwhile. It waits for no others. The caller must not reap these, by wait() or by ignoring
 * SIGCHLD. The program itself may be a grandchild.
 */
SL_API enum sl_status sl_trace_program(char *const *argv,
				       const struct sl_trace_program_options *options,
				       int *wait_status, struct sl_error *err);

/*
 * The same in steps. The library starts no thread for it: trace is recorded only inside
 * sl_tracing_poll(). Between calls a virtual board holds its program up and loses nothing, but real
 * hardware fills its buffers. The thread that starts a tracing must live until it has ended.
 */
struct sl_tracing;

/* Starts @argv. It and the strings of @options, which may be NULL, are copied. */
SL_API enum sl_status sl_tracing_start(char *const *argv,
				       const struct sl_trace_program_options *options,
				       struct sl_tracing **tracing, struct sl_error *err);
/*
 * Records for @milliseconds, or if that is negative, to the end. It looks at the time about ten
 * times a second. *@ended, which may be NULL, says whether the capture is complete. A failure ends
 * the tracing too, keeps what was recorded, and is returned by every later poll.
 */
SL_API enum sl_status sl_tracing_poll(struct sl_tracing *tracing, int milliseconds, bool *ended,
				      struct sl_error *err);
/*
 * Makes the polls that follow end the program: by SIGTERM, and after five seconds by SIGKILL. The
 * capture holds all that ran. A signal handler may call this.
 */
SL_API void sl_tracing_cancel(struct sl_tracing *tracing);
/* The program's, as from waitpid(), once it has ended. */
SL_API int sl_tracing_wait_status(const struct sl_tracing *tracing);
/* If the program still runs, kills it and completes the capture first. Accepts NULL. */
SL_API void sl_tracing_free(struct sl_tracing *tracing);

#ifdef __cplusplus
}
#endif

#endif
