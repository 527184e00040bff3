/* Forking inside someone else's program, whose signal handlers must not run in the copy. */
#ifndef SL_BASE_CHILD_H
#define SL_BASE_CHILD_H

#include <signal.h>
#include <sys/types.h>

/* As fork(), but the child has every signal blocked. *@mask is what was blocked before. */
pid_t sl_child_fork(sigset_t *mask);
/* Call it just before the exec. A signal that has been waiting then acts as on the new program. */
void sl_child_unblock(const sigset_t *mask);

#endif
