/*
 * In a repeatable run the board sees feeds only as far as it has read the turn log (arch/turns.h).
 * It reads on when it has little left to replay, or can do nothing else, and waits for the host if
 * the next entry is not there. What it sees at each step is therefore the same in every run.
 */
#ifndef SL_BOARD_FEED_TURN_LOG_H
#define SL_BOARD_FEED_TURN_LOG_H

#include "board/feed/server.h"

/* Whether the board should read on before it starts a round. */
bool sl_turn_log_is_wanted(const struct sl_feed_server *server);
/* If not, the next entry may never come until the board has replayed more. */
bool sl_turn_log_has_room(const struct sl_feed_server *server);
/* False if the next entry is not there yet. */
bool sl_turn_log_read(struct sl_feed_server *server);
/* Ends the log, and every feed, if no plugin is left to write to it. Returns whether it did. */
bool sl_turn_log_check_end(struct sl_feed_server *server, bool all_ended);
/* Lists in words what the run depended on besides its seed. Adds nothing if there was nothing. */
void sl_turn_log_describe_outside(const struct sl_feed_server *server, struct sl_buffer *text);

#endif
