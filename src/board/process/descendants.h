/* Finding, in /proc, the processes that descend from this one. Safe after a fork. */
#ifndef SL_BOARD_PROCESS_DESCENDANTS_H
#define SL_BOARD_PROCESS_DESCENDANTS_H

#include <stdbool.h>

/* Returns whether the signal reached a child of our own. */
bool sl_signal_descendants(int signal);

#endif
