/* Reads the rings of one feed. However damaged the feed is, nothing is read out of bounds. */
#ifndef SL_BOARD_FEED_READER_H
#define SL_BOARD_FEED_READER_H

#include "arch/feed.h"
#include "base/error.h"
#include "base/vec.h"

struct sl_feed_reader {
	struct sl_feed *feed;
	int id;
	bool claimed;	  /* A thread owns it. */
	bool writer_gone; /* Then the last event is .end, which the reader makes up. */
	bool damaged;	  /* A head has had an impossible value. */
	bool is_logged;	  /* Its heads, and its end, come from the turn log alone. */
	struct sl_feed_event end;

	/*
	 * The next in a circular list of the feeds of one process's threads, or NULL if it has made
	 * none. A feed is there from its creation, long before the board may reach the clone.
	 */
	struct sl_feed_reader *sibling;

	/* How much of each ring has been consumed, and how much was there at the last refresh. */
	uint64_t blocks, accesses, events, code, notes;
	uint64_t block_head, access_head, event_head, code_head, note_head;
};

typedef SL_VEC(struct sl_access) sl_accesses;

/* Creates a feed. Linux frees it once no process has it attached. */
enum sl_status sl_feed_reader_new(pid_t writer, struct sl_feed_reader **reader,
				  struct sl_error *err);
void sl_feed_reader_free(struct sl_feed_reader *reader);

/* Reads the heads of the rings again. */
void sl_feed_reader_refresh(struct sl_feed_reader *reader);
/* Moves them as the turn log says. */
void sl_feed_reader_show(struct sl_feed_reader *reader, struct sl_feed_heads heads);
/* Copies the event that is @ahead of the next one, if it is there. */
bool sl_feed_reader_peek(const struct sl_feed_reader *reader, uint64_t ahead,
			 struct sl_feed_event *event);

static inline uint32_t sl_feed_reader_block(const struct sl_feed_reader *reader, uint64_t position)
{
	return *(const volatile uint32_t *)&reader->feed->path[position % SL_FEED_PATH];
}

static inline struct sl_feed_note sl_feed_reader_note(const struct sl_feed_reader *reader,
						      uint64_t slot)
{
	const struct sl_feed_note note = reader->feed->notes[slot % SL_FEED_NOTES];

	atomic_signal_fence(memory_order_seq_cst); /* Check the copy, not the original. */
	return note;
}

/* Copies the accesses of the next @count blocks. False when memory runs out. */
bool sl_feed_reader_copy_accesses(struct sl_feed_reader *reader, size_t count,
				  sl_accesses *accesses);
/* Consumes @size bytes of the code ring, if they are there. */
bool sl_feed_reader_take_code(struct sl_feed_reader *reader, void *to, size_t size);

/* Moves the tails. Wakes a waiting writer once the rings are half empty, or if it is @urgent. */
void sl_feed_reader_release(struct sl_feed_reader *reader, bool urgent);
/* Finds out whether the writer has exited or been killed, and if so takes in all that it wrote. */
void sl_feed_reader_check_writer(struct sl_feed_reader *reader);
/* The same for one that is known to have. */
void sl_feed_reader_end(struct sl_feed_reader *reader);

#define sl_fail_feed(err)         \
	sl_fail(err, SL_E_FORMAT, \
		"the program has overwritten the memory that QEMU's plugin reports through; it cannot be followed further")

#endif
