/* Opening the files of a JIT compiler while it runs. */
#ifndef SL_IMAGE_JIT_FILES_H
#define SL_IMAGE_JIT_FILES_H

#include <sys/types.h>

/* These give -1 for anything but a regular file with one name, since anyone can put links in /tmp.
 */
int sl_jit_open_file(const char *path);
/* @tmp is a descriptor of the process's own /tmp, or -1 for ours. */
int sl_jit_open_map(int tmp, pid_t pid);

#endif
