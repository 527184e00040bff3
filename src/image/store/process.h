/* The files of a running process, which may have a root and a PID namespace of its own. */
#ifndef SL_IMAGE_STORE_PROCESS_H
#define SL_IMAGE_STORE_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * Opens the regular file that the process sees at @path, or gives -1. Symbolic links stay inside
 * its root, where the kernel can see to that.
 */
int sl_process_open_file(pid_t pid, const char *path);
/* What getpid() gives in the process; @pid itself if it is gone. */
pid_t sl_process_inner_pid(pid_t pid);
/* Whether both are alive, and see the same files. */
bool sl_process_shares_root(pid_t a, pid_t b);
/* False if it sees the files that we see, or is gone. */
bool sl_process_has_own_root(pid_t pid);

#endif
