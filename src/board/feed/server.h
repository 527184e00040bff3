/*
 * This room is the board's side of the feed (arch/feed.h). The server creates a feed for each
 * thread that a plugin asks about, and sleeps until some feed has more data. A reader takes the
 * entries out of one feed's rings. A block table holds the code that one process's plugin has
 * described. A run builder turns one thread's block ids into runs, with the exceptions between
 * them.
 *
 * A guest can overwrite any shared memory, so all that is read from it is copied and then checked.
 * When a thread dies its feed is detached, and the board detects that by the attach count.
 */
#ifndef SL_BOARD_FEED_SERVER_H
#define SL_BOARD_FEED_SERVER_H

#include "board/feed/clock.h"
#include "board/feed/reader.h"

struct sl_feed_server {
	struct sl_feed_control *control;
	int id; /* Of the control segment. */
	bool wakeup_requested;
	uint32_t request_count, file_request_count; /* How many have been answered. */
	SL_VEC(struct sl_feed_reader *) readers;

	/* See turn_log.h. */
	struct {
		bool is_used, has_ended, damaged;
		bool is_idle;	    /* No more may come for a long time. */
		uint64_t read, now; /* How many entries, and the run's clock at the latest. */
	} log;
};

enum sl_status sl_feed_server_open(struct sl_feed_server *server, struct sl_error *err);
/* Frees every reader. Accepts all zeroes. */
void sl_feed_server_close(struct sl_feed_server *server);

/* Creates a feed for process @writer. The server owns the reader. */
enum sl_status sl_feed_server_add(struct sl_feed_server *server, pid_t writer,
				  struct sl_feed_reader **reader, struct sl_error *err);
/* NULL if there is no such feed. */
struct sl_feed_reader *sl_feed_server_find(const struct sl_feed_server *server, int id);
/* Takes the reader of a feed that an event has named. NULL if there is none, or it is taken. */
struct sl_feed_reader *sl_feed_server_claim(struct sl_feed_server *server, int id);
void sl_feed_server_drop(struct sl_feed_server *server, struct sl_feed_reader *reader);

/* Answers the plugins' requests for feeds. Cheap if there are none. */
enum sl_status sl_feed_server_answer(struct sl_feed_server *server, struct sl_error *err);

typedef enum sl_status sl_file_answerer(void *context, struct sl_feed_file_request *request,
					struct sl_error *err);

/* The same for their requests about files. @answer gets a copy of each. */
enum sl_status sl_feed_server_answer_files(struct sl_feed_server *server, sl_file_answerer *answer,
					   void *context, struct sl_error *err);
/* Calls sl_feed_reader_check_writer() for each feed. */
void sl_feed_server_check_writers(struct sl_feed_server *server);
/* Fails if shared memory has been overwritten, or a plugin has given up. */
enum sl_status sl_feed_server_check(const struct sl_feed_server *server, struct sl_error *err);
/* Whether some thread is waiting for room in a ring. */
bool sl_feed_server_has_waiting_writer(const struct sl_feed_server *server);

/*
 * Sleeps in two calls, so that no wakeup is missed. The first only asks the plugins for a wakeup.
 * The caller then looks for work once more, and the second call sleeps. True if the time ran out.
 * Plugins do not wake the board for every event, nor when they die.
 */
bool sl_feed_server_sleep(struct sl_feed_server *server, const struct sl_board_clock *clock,
			  long nanoseconds);
/* Takes back the first of those calls, because there was work after all. */
void sl_feed_server_cancel_sleep(struct sl_feed_server *server);

#endif
