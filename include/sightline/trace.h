/* Tracing a program into a capture file, as "sightline trace" does. */
#ifndef SIGHTLINE_TRACE_H
#define SIGHTLINE_TRACE_H

#include <stddef.h>

#include <sightline/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each string is the value of the command's option of that name, or NULL. All are borrowed. */
struct sl_tracing_options {
	size_t size; /* sizeof(struct sl_tracing_options); fields beyond it read as 0. */
	const char *output, *board, *sysroot;
	const char *event, *sink, *filter;
	const char *only, *resume_on, *pause_on, *snapshot_on;

	/* Gets what the user should know, such as a CPU that cannot trace. May be NULL. */
	void (*on_warning)(void *user, const char *message);
	void *user;
};

/*
 * Runs @argv, which ends with NULL, as a child of the calling thread, and returns when the capture
 * is complete. *@wait_status is the program's, as from waitpid(). The caller must not reap the
 * child.
 * @options and @wait_status may be NULL.
 */
SL_API enum sl_status sl_trace_program(char *const *argv, const struct sl_tracing_options *options,
				       int *wait_status, struct sl_error *err);

#ifdef __cplusplus
}
#endif

#endif
