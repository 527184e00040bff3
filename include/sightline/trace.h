/* Tracing a program into a capture file, as "sightline trace" does. sightline.h has the rules. */
#ifndef SIGHTLINE_TRACE_H
#define SIGHTLINE_TRACE_H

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

#ifdef __cplusplus
}
#endif

#endif
