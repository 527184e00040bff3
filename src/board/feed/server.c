#include "board/feed/server.h"

#include <sys/shm.h>

#include "board/feed/segment.h"

enum sl_status sl_feed_server_open(struct sl_feed_server *server, struct sl_error *err)
{
	void *memory;

	*server = (struct sl_feed_server){ 0 };
	SL_TRY(sl_segment_new(sizeof(struct sl_feed_control), &memory, &server->id, err));
	server->control = memory;
	server->control->version = SL_FEED_VERSION;
	server->control->board = getpid();
	return SL_OK;
}

void sl_feed_server_close(struct sl_feed_server *server)
{
	SL_VEC_EACH(reader, &server->readers)
		sl_feed_reader_free(*reader);
	sl_vec_free(&server->readers);
	if (!server->control)
		return;
	server->control->board = 0;
	shmdt(server->control);
	server->control = NULL;
}

enum sl_status sl_feed_server_add(struct sl_feed_server *server, pid_t writer,
				  struct sl_feed_reader **reader, struct sl_error *err)
{
	if (!sl_vec_reserve(&server->readers, server->readers.count + 1))
		return sl_fail_memory(err);
	SL_TRY(sl_feed_reader_new(writer, reader, err));
	server->readers.items[server->readers.count++] = *reader;
	return SL_OK;
}

struct sl_feed_reader *sl_feed_server_find(const struct sl_feed_server *server, int id)
{
	SL_VEC_EACH(reader, &server->readers)
		if ((*reader)->id == id)
			return *reader;
	return NULL;
}

struct sl_feed_reader *sl_feed_server_claim(struct sl_feed_server *server, int id)
{
	struct sl_feed_reader *reader = sl_feed_server_find(server, id);

	if (!reader || reader->claimed)
		return NULL;
	reader->claimed = true;
	return reader;
}

static void link_sibling(struct sl_feed_reader *reader, struct sl_feed_reader *sibling)
{
	if (!sibling)
		return;
	reader->sibling = sibling->sibling ? sibling->sibling : sibling;
	sibling->sibling = reader;
}

static void unlink_sibling(struct sl_feed_reader *reader)
{
	struct sl_feed_reader *before = reader->sibling;

	if (!before)
		return;
	while (before->sibling != reader)
		before = before->sibling;
	before->sibling = reader->sibling;
}

void sl_feed_server_drop(struct sl_feed_server *server, struct sl_feed_reader *reader)
{
	for (size_t i = server->readers.count; i-- > 0;)
		if (server->readers.items[i] == reader)
			sl_vec_remove(&server->readers, i);
	unlink_sibling(reader);
	sl_feed_reader_free(reader);
}

enum sl_status sl_feed_server_answer(struct sl_feed_server *server, struct sl_error *err)
{
	struct sl_feed_control *control = server->control;
	uint32_t request_count = atomic_load(&control->request_count);

	if (request_count == server->request_count)
		return SL_OK;
	server->request_count = request_count;
	for (struct sl_feed_request *request = control->requests;
	     request < control->requests + SL_COUNT(control->requests); request++) {
		struct sl_feed_reader *reader;

		if (atomic_load(&request->state) != SL_REQUEST_PENDING)
			continue;
		SL_TRY(sl_feed_server_add(server, request->pid, &reader, err));
		reader->is_logged = server->log.is_used;
		link_sibling(reader, sl_feed_server_find(server, request->sibling));
		sl_segment_give_to(reader->id, request->euid);
		request->feed = reader->id;
		sl_futex_set(&request->state, SL_REQUEST_ANSWERED);
	}
	return SL_OK;
}

enum sl_status sl_feed_server_answer_files(struct sl_feed_server *server, sl_file_answerer *answer,
					   void *context, struct sl_error *err)
{
	uint32_t count = atomic_load(&server->control->file_request_count);

	if (count == server->file_request_count)
		return SL_OK;
	server->file_request_count = count;
	SL_VEC_EACH(reader, &server->readers) {
		struct sl_feed *feed = (*reader)->feed;
		struct sl_feed_file_request request;

		if (!atomic_load(&feed->wants_file))
			continue;
		request = feed->file_request;
		SL_TRY(answer(context, &request, err));
		feed->file_request = request;
		sl_futex_set(&feed->wants_file, 0);
	}
	return SL_OK;
}

/* A thread that is killed during its request would hold the slot and the feed for ever. */
static bool cancel_request_for(struct sl_feed_control *control, const struct sl_feed_reader *reader)
{
	for (size_t i = 0; i < SL_COUNT(control->requests); i++) {
		struct sl_feed_request *request = &control->requests[i];

		if (atomic_load(&request->state) == SL_REQUEST_ANSWERED &&
		    request->feed == reader->id) {
			atomic_store(&request->state, SL_REQUEST_FREE);
			return true;
		}
	}
	return false;
}

void sl_feed_server_check_writers(struct sl_feed_server *server)
{
	for (size_t i = server->readers.count; i-- > 0;) {
		struct sl_feed_reader *reader = server->readers.items[i];
		bool was_gone = reader->writer_gone;

		sl_feed_reader_check_writer(reader);
		if (reader->writer_gone && !was_gone && !reader->claimed &&
		    cancel_request_for(server->control, reader))
			sl_feed_server_drop(server, reader);
	}
}

static bool is_damaged(const struct sl_feed_server *server)
{
	const struct sl_feed_control *control = server->control;
	bool damaged = control->version != SL_FEED_VERSION || control->board != getpid() ||
		       server->log.damaged;

	for (size_t i = 0; i < SL_COUNT(control->requests); i++)
		damaged |= atomic_load(&control->requests[i].state) > SL_REQUEST_ANSWERED;
	SL_VEC_EACH(reader, &server->readers)
		damaged |= (*reader)->damaged;
	return damaged;
}

enum sl_status sl_feed_server_check(const struct sl_feed_server *server, struct sl_error *err)
{
	if (is_damaged(server))
		return sl_fail_feed(err);
	errno = atomic_load(&server->control->failure);
	return errno ? sl_fail_errno(err, "QEMU's plugin cannot follow the program") : SL_OK;
}

bool sl_feed_server_has_waiting_writer(const struct sl_feed_server *server)
{
	SL_VEC_EACH(reader, &server->readers)
		if (!(*reader)->writer_gone && atomic_load(&(*reader)->feed->writer_waiting))
			return true;
	return false;
}

bool sl_feed_server_sleep(struct sl_feed_server *server, const struct sl_board_clock *clock,
			  long nanoseconds)
{
	bool woken = true;

	if (server->wakeup_requested)
		woken = clock->wait(clock->context, &server->control->board_waiting, 1,
				    nanoseconds);
	server->wakeup_requested = !server->wakeup_requested;
	atomic_store(&server->control->board_waiting, server->wakeup_requested);
	return !woken;
}

void sl_feed_server_cancel_sleep(struct sl_feed_server *server)
{
	if (server->wakeup_requested)
		atomic_store(&server->control->board_waiting, 0);
	server->wakeup_requested = false;
}
