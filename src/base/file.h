/* Reading files. */
#ifndef SL_BASE_FILE_H
#define SL_BASE_FILE_H

#include <limits.h>

#include "base/buffer.h"

struct sl_file {
	const uint8_t *data; /* NULL if the file is empty. */
	size_t size;
};

/* Opens a regular file for reading. Anything else is refused, so a FIFO or device never blocks. */
enum sl_status sl_file_open(const char *path, int *fd, struct sl_error *err);
/* Maps a regular file, read-only. */
enum sl_status sl_file_map(const char *path, struct sl_file *file, struct sl_error *err);
/*
 * For a file that grows: gives its *@size now. If that is more than *@mapping covers, maps it anew
 * with room to grow into. The earlier mapping stays valid, and is still the caller's to unmap.
 */
enum sl_status sl_file_follow(int fd, struct sl_file *mapping, size_t *size, struct sl_error *err);
void sl_file_unmap(struct sl_file *file);
/* Appends a whole regular file, also one whose size is not known ahead, as in sysfs. */
enum sl_status sl_file_read(const char *path, struct sl_buffer *contents, struct sl_error *err);

/*
 * The file that a shell would run for @name: itself if it has a slash, else one on the PATH. If
 * @root is not NULL, what is inside that folder comes first.
 */
enum sl_status sl_find_program(const char *root, const char *name, char path[PATH_MAX],
			       struct sl_error *err);
/* Where AArch64 programs' libraries are: @given, else QEMU_LD_PREFIX, else the cross compiler's. */
const char *sl_guest_sysroot(const char *given);
/* Whether both paths lead to one file that exists. */
bool sl_same_file(const char *a, const char *b);
/* Whether @path exists, and lies in @folder once all links are followed. @folder may be NULL. */
bool sl_path_is_inside(const char *path, const char *folder);
/* What follows the last slash. */
const char *sl_path_name(const char *path);

#endif
