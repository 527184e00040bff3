/* Output files and folders that appear whole or not at all. */
#ifndef SL_BASE_OUTPUT_H
#define SL_BASE_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/vec.h"

struct sl_output {
	FILE *stream; /* Write here; errors are found by sl_output_commit(). */
	char *path;
	/* Both are unset when writing straight to "-" (stdout), a pipe or a device. */
	bool unnamed; /* The draft has no name yet, so even a kill leaves nothing behind. */
	char *draft;
};

/* Fails if @path, which came with @option and may be NULL, is an ELF file or a script. */
enum sl_status sl_output_spare_program(const char *path, const char *option, struct sl_error *err);

/* Starts a file that will be created with @mode, less the umask and what a file there lacks. */
enum sl_status sl_output_open(struct sl_output *out, const char *path, mode_t mode,
			      struct sl_error *err);
/* Gives the file its name if every write succeeded. Either way @out is finished with. */
enum sl_status sl_output_commit(struct sl_output *out, struct sl_error *err);
/* Leaves nothing behind. Harmless after a commit or a failed open. */
void sl_output_discard(struct sl_output *out);

/* The length of @path without the slashes at its end. */
int sl_folder_name_length(const char *path);

/* Set .path, and leave the rest zero. It is made for its owner alone. */
struct sl_output_folder {
	const char *path;
	char *draft;		       /* Made as late as can be. */
	SL_VEC(struct sl_output) held; /* Files not yet in the draft; their paths are bare names. */
};

/* *@stream is the folder's, and good until the next call. Errors in writing are found later. */
enum sl_status sl_output_folder_add(struct sl_output_folder *folder, const char *name,
				    FILE **stream, struct sl_error *err);
/* Replaces nothing but an empty folder. */
enum sl_status sl_output_folder_commit(struct sl_output_folder *folder, struct sl_error *err);
/* Call it in any case. Without a commit that succeeded, it leaves nothing behind. */
void sl_output_folder_free(struct sl_output_folder *folder);

#endif
