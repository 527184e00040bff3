/* Forking inside someone else's program, whose signal handlers must not run in the copy. */
#ifndef SL_BASE_CHILD_H
#define SL_BASE_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* Runs argv[0], a path, and keeps the start of its standard output. That is empty on any failure.
 */
void sl_child_ask(char *const *argv, char *const *environment, char *answer, size_t size);

/* As fork(), but the child has every signal blocked. *@mask is what was blocked before. */
pid_t sl_child_fork(sigset_t *mask);
/* In such a child: ignores each of @signals, which may be NULL. */
void sl_child_ignore(const sigset_t *signals);
/* Call it just before the exec. A signal that has been waiting then acts as on the new program. */
void sl_child_unblock(const sigset_t *mask);

/*
 * In a child: execs argv[0], a path, with both of its outputs on @messages, as standard output is
 * kept for results. It gets @parting_signal if its parent ends first.
 */
_Noreturn void sl_child_become(char *const *argv, int messages, int parting_signal);
/* Runs argv[0], a path, to its end. What it prints goes to stderr, or @quietly nowhere. */
bool sl_child_succeeds(char *const *argv, bool quietly);

struct sl_process_status {
	char state; /* Such as 'R'. */
	pid_t parent;
};

/* Of any process or thread; all zeroes if it has gone. It allocates nothing. */
struct sl_process_status sl_process_status(pid_t pid);

#endif
