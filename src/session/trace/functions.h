/* Where a function that the user names is: in the program, or in a library that it needs. */
#ifndef SL_SESSION_TRACE_FUNCTIONS_H
#define SL_SESSION_TRACE_FUNCTIONS_H

#include "image/image.h"
#include "session/target.h"

/* Set .target and leave the rest zero. Symbols are read only when a search reaches them. */
struct sl_program_files {
	const struct sl_target *target;
	struct sl_images images; /* In the order that the loader searches. */
	size_t linked;		 /* How many of them the program starts with. */
	bool listed;
	SL_VEC(int) held; /* Descriptors that stand for files in filters. */
};

struct sl_function_span {
	const struct sl_image *image; /* Its .is.path is absolute, with no links in it. */
	uint64_t offset, size;
	bool is_cold; /* A part that was not named itself. No call begins there. */
};

typedef SL_VEC(struct sl_function_span) sl_function_spans;

/* @name is a path, or one of the program's libraries, as libc.so.6 or libc; NULL for itself. */
enum sl_status sl_program_file(struct sl_program_files *files, const char *name,
			       struct sl_image **image, struct sl_error *err);
/*
 * Fills an empty list with every function called @name in @file or, if that is NULL, in the first
 * file with one. Their clones are among them, and so are their cold parts.
 */
enum sl_status sl_program_functions(struct sl_program_files *files, const char *name,
				    const char *file, sl_function_spans *functions,
				    struct sl_error *err);
void sl_program_files_free(struct sl_program_files *files);

#endif
