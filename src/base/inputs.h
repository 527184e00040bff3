/*
 * The files that an answer is made from. Knowing them, an export can keep from replacing one, and
 * a reader can tell that one was shortened under it.
 *
 * Touching what a mapped file has lost raises SIGBUS. The command catches that. The library may not
 * set a handler, so it sets .copies, and is given private copies (copy.h) in place of mappings.
 */
#ifndef SL_BASE_INPUTS_H
#define SL_BASE_INPUTS_H

#include "base/copy.h"
#include "base/map.h"
#include "base/vec.h"

/* A copy with holes, and the file that fills them. */
struct sl_original {
	struct sl_file copy;
	int fd;
	char *path;
};

/* All zeroes is an empty one. */
struct sl_inputs {
	bool copies;
	SL_VEC(struct sl_original) originals;
	struct sl_map files; /* By device and inode. */
};

/* As sl_file_map(), and notes the file. */
enum sl_status sl_inputs_map(struct sl_inputs *inputs, const char *path, struct sl_file *file,
			     struct sl_error *err);
/* The same for a file with trace in it. That trace may be read only through sl_inputs_fetch(). */
enum sl_status sl_inputs_map_trace(struct sl_inputs *inputs, const char *path,
				   sl_hole_finder *find_holes, struct sl_file *file,
				   struct sl_error *err);
/* If the @size bytes at *@bytes may lie in a hole, reads them into @buffer, and points there. */
enum sl_status sl_inputs_fetch(const struct sl_inputs *inputs, const uint8_t **bytes, size_t size,
			       uint8_t *buffer, struct sl_error *err);
/* For a file that is read in some other way. It is no failure if there is none at @path. */
enum sl_status sl_inputs_note(struct sl_inputs *inputs, const char *path, struct sl_error *err);
/* Whether @path leads to one of them. */
bool sl_inputs_hold(const struct sl_inputs *inputs, const char *path);
/* Fails if one has become shorter. What was cut from a mapping's last page reads as zeroes. */
enum sl_status sl_inputs_check(const struct sl_inputs *inputs, struct sl_error *err);
void sl_inputs_free(struct sl_inputs *inputs);

#endif
