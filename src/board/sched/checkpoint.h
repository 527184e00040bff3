/* Checkpoints: the moments of a whole trace from which a reader can start, with every stack known.
 */
#ifndef SL_BOARD_SCHED_CHECKPOINT_H
#define SL_BOARD_SCHED_CHECKPOINT_H

#include "board/sched/cpu.h"

/* Between rounds: makes one, if the witness wants them and it is time. */
void sl_checkpoint_if_due(struct sl_scheduler *sched);
/* At the end: tells the witness what a reader that skips trace would have found in all of it. */
void sl_checkpoint_finish(struct sl_scheduler *sched);

#endif
