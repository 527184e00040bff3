/*
 * A PID namespace, in which a repeatable run has the same process IDs every time. The subreaper
 * stays outside it. Its first process only adopts orphans, and the program is its second.
 */
#ifndef SL_BOARD_PROCESS_NAMESPACE_H
#define SL_BOARD_PROCESS_NAMESPACE_H

#include <stdbool.h>
#include <sys/types.h>

#define SL_NAMESPACE_PROGRAM 2

/* Tries it in a child. */
bool sl_namespace_is_allowed(void);

/*
 * These two allocate nothing. After the first, the caller's children are in a new namespace, which
 * ends when the caller does. Once the descriptor that it gives is closed, it also ends with its
 * last orphan. It gives -1 if it fails.
 */
int sl_namespace_open(void);
/* For the program: has /proc show that namespace. */
bool sl_namespace_mount_proc(void);

/* Finds threads of a namespace. All zeroes is one that has found none yet. */
struct sl_namespace_finder {
	pid_t subreaper, latest;
};

/* Our own ID for the thread that the namespace calls @inner, or 0. */
pid_t sl_namespace_find(struct sl_namespace_finder *finder, pid_t inner);

#endif
