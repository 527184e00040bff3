/* System V shared memory that is removed as soon as it is made, so that no crash can leak it. */
#ifndef SL_BOARD_FEED_SEGMENT_H
#define SL_BOARD_FEED_SEGMENT_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

/* Linux frees it once no process has it attached. */
enum sl_status sl_segment_new(size_t size, void **memory, int *id, struct sl_error *err);
/* Lets a guest that has given up being root attach it. */
void sl_segment_give_to(int id, uid_t user);
/* Whether another process has it attached, or another part of this one. */
bool sl_segment_is_shared(int id);
/* Removes the one of @size that @maker was making when it was killed, if there is one. */
void sl_segment_remove_stray(pid_t maker, size_t size);

#endif
