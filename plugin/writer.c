/* Getting a feed from the board, and writing to its rings. */
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "repeatable/repeatable.h"

#define BOARD_CHECK_NS 200000000

struct sl_feed_control *control;
struct sl_feed no_feed;
union feed_pages first_feed;
FAST_TLS struct feed_handle self = { &no_feed, -1 };
FAST_TLS uint64_t feed_stop = UINT64_MAX;

void wake_board(void)
{
	atomic_thread_fence(memory_order_seq_cst);
	if (atomic_load(&control->board_waiting))
		sl_futex_set(&control->board_waiting, 0);
}

void give_up(void)
{
	atomic_store(&control->failure, errno);
	wake_board();
	for (;;)
		raise(SIGKILL);
}

static bool board_is_gone(void)
{
	pid_t board = control->board;

	/* A PID namespace hides the board, but ends with the subreaper. */
	return board <= 0 ||
	       (!control->turns.has_own_pids && kill(board, 0) != 0 && errno == ESRCH);
}

/* Checks that the board is alive, as a subreaper that was killed with it cannot kill us. */
bool wait_for_board(_Atomic uint32_t *word, uint32_t while_equal)
{
	wake_board();
	if (sl_futex_wait(word, while_equal, BOARD_CHECK_NS))
		return true;
	if (board_is_gone())
		raise(SIGKILL);
	return false;
}

struct feed_handle feed_attach(int id)
{
	void *feed = id < 0 ? MAP_FAILED : shmat(id, NULL, 0);

	if (feed != MAP_FAILED)
		return (struct feed_handle){ feed, id };
	if (id >= 0 && errno == ENOMEM)
		give_up();
	atomic_fetch_add(&control->unobserved, 1);
	feed = mmap(NULL, sizeof(struct sl_feed), PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (feed == MAP_FAILED)
		give_up();
	return (struct feed_handle){ feed, -1 };
}

struct feed_handle feed_move(struct feed_handle handle, struct sl_feed *place)
{
	if (mremap(handle.feed, sizeof(*place), sizeof(*place), MREMAP_MAYMOVE | MREMAP_FIXED,
		   place) != place)
		give_up();
	return (struct feed_handle){ place, handle.id };
}

void feed_detach(struct feed_handle handle)
{
	munmap(handle.feed, sizeof(*handle.feed));
}

static struct sl_feed_request *claim_request_slot(void)
{
	for (;; sched_yield()) {
		for (size_t i = 0; i < SL_COUNT(control->requests); i++) {
			uint32_t free = SL_REQUEST_FREE;

			if (atomic_compare_exchange_strong(&control->requests[i].state, &free,
							   SL_REQUEST_CLAIMED))
				return &control->requests[i];
		}
	}
}

struct feed_handle feed_request(int sibling)
{
	struct sl_feed_request *request = claim_request_slot();
	struct feed_handle handle;

	request->pid = getpid();
	request->euid = geteuid();
	request->sibling = sibling;
	atomic_store(&request->state, SL_REQUEST_PENDING);
	atomic_fetch_add(&control->request_count, 1);
	while (atomic_load(&request->state) == SL_REQUEST_PENDING)
		wait_for_board(&request->state, SL_REQUEST_PENDING);
	handle = feed_attach(request->feed);
	atomic_store(&handle.feed->detached_writer, 0);
	atomic_store(&request->state, SL_REQUEST_FREE);
	return handle;
}

void feed_ask_for_file(void)
{
	struct sl_feed *feed = self.feed;

	feed->file_request.tid = gettid();
	feed->file_request.file = feed->file_request.allocator_count = 0;
	if (self.id < 0)
		return;
	atomic_store(&feed->wants_file, 1);
	atomic_fetch_add(&control->file_request_count, 1);
	while (atomic_load(&feed->wants_file))
		wait_for_board(&feed->wants_file, 1);
}

/* Waits until the entries up to @end fit in a ring of @size. */
static void wait_for_room(struct sl_feed_ring *ring, uint64_t end, uint64_t size)
{
	while (self.id >= 0 && end - atomic_load(&ring->tail) > size) {
		atomic_store(&self.feed->writer_waiting, 1);
		if (end - atomic_load(&ring->tail) > size)
			wait_for_board(&self.feed->writer_waiting, 1);
		atomic_store(&self.feed->writer_waiting, 0);
	}
}

static void publish(struct sl_feed_ring *ring, uint64_t head)
{
	atomic_store_explicit(&ring->head, head, memory_order_release);
}

static void publish_blocks(struct sl_feed *feed)
{
	publish(&feed->access_ring, feed->writer.accesses);
	publish(&feed->path_ring, feed->writer.blocks);
}

struct sl_feed_heads feed_publish(void)
{
	struct sl_feed *feed = self.feed;

	publish_blocks(feed);
	return (struct sl_feed_heads){ feed->writer.blocks, feed->writer.accesses,
				       feed->event_ring.head, feed->code_ring.head,
				       feed->note_ring.head };
}

void feed_make_room(void)
{
	struct sl_feed *feed = self.feed;

	publish_blocks(feed);
	if (turns)
		log_own_feed();
	wake_board();
	wait_for_room(&feed->path_ring, feed->writer.blocks + SL_FEED_BATCH, SL_FEED_PATH);
	wait_for_room(&feed->access_ring, feed->writer.accesses + SL_FEED_BATCH, SL_FEED_ACCESSES);
	feed->writer.block_room = feed->writer.blocks + SL_FEED_BATCH;
	feed->writer.block_limit = SL_MIN(feed->writer.block_room, feed_stop);
	feed->writer.access_limit = feed->writer.accesses + SL_FEED_BATCH;
}

void feed_keep_room(void)
{
	struct sl_feed *feed = self.feed;

	if (feed->writer.blocks >= feed->writer.block_room)
		feed_make_room();
	feed->writer.block_limit = SL_MIN(feed->writer.block_room, feed_stop);
}

void feed_send(struct sl_feed_event event)
{
	struct sl_feed *feed = self.feed;
	uint64_t head = atomic_load_explicit(&feed->event_ring.head, memory_order_relaxed);

	publish_blocks(feed);
	wait_for_room(&feed->event_ring, head + 1, SL_FEED_EVENTS);
	event.position = feed->writer.blocks;
	event.timestamp = turns ? turns->now : sl_feed_timestamp();
	feed->events[head % SL_FEED_EVENTS] = event;
	publish(&feed->event_ring, head + 1);
	/* The board is shown a call only with its result, unless the call waits. */
	if (turns && event.kind != SL_FEED_SYSCALL)
		log_if_filling();
	if (head % (SL_FEED_EVENTS / 4) == 0)
		wake_board();
}

void feed_send_note(struct sl_feed_note note, const char *name)
{
	struct sl_feed *feed = self.feed;
	uint64_t head = atomic_load_explicit(&feed->note_ring.head, memory_order_relaxed), end;

	note.name_size = (uint16_t)strlen(name);
	end = head + 1 + sl_feed_name_slots(&note);
	if (end - atomic_load(&feed->note_ring.tail) > SL_FEED_NOTES)
		publish_blocks(feed);
	wait_for_room(&feed->note_ring, end, SL_FEED_NOTES);
	feed->notes[head % SL_FEED_NOTES] = note;
	for (; ++head < end; name += strnlen(name, sizeof(note)))
		memcpy(memset(&feed->notes[head % SL_FEED_NOTES], 0, sizeof(note)), name,
		       strnlen(name, sizeof(note)));
	publish(&feed->note_ring, end);
	if (turns)
		log_if_filling();
}

static void copy_code(uint64_t position, const void *bytes, size_t size)
{
	size_t at = position % SL_FEED_CODE, first = SL_MIN(size, SL_FEED_CODE - at);

	memcpy(self.feed->code + at, bytes, first);
	memcpy(self.feed->code, (const char *)bytes + first, size - first);
}

void feed_define(struct sl_feed_code record, const void *contents)
{
	struct sl_feed_ring *ring = &self.feed->code_ring;
	uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
	uint64_t end = head + sizeof(record) + record.size;

	wait_for_room(ring, end, SL_FEED_CODE);
	copy_code(head, &record, sizeof(record));
	copy_code(head + sizeof(record), contents, record.size);
	publish(ring, end);
	if (turns)
		log_if_filling();
}
