/* The programs that the launcher runs. None outlives it. */
#ifndef SL_VM_CHILD_H
#define SL_VM_CHILD_H

#include <sys/types.h>

#include "base/vec.h"

typedef SL_VEC(int) sl_descriptors;

/* Starts argv[0], a path, which inherits @files. Returns -1 if it cannot fork. */
pid_t sl_child_start(char *const *argv, const sl_descriptors *files);
/* Kills and reaps it. */
void sl_child_end(pid_t pid);

#endif
