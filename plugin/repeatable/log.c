/* Writes the turn log, through which the board sees the feeds. */
#include <string.h>

#include "repeatable.h"

static FAST_TLS struct sl_feed_heads logged;

static bool is_full(uint64_t head)
{
	return head - atomic_load(&turns->ring.tail) >= SL_TURN_LOG;
}

void log_add(struct sl_turn_entry entry)
{
	const uint64_t head = turns->ring.head;

	while (is_full(head)) {
		atomic_store(&turns->writer_waiting, 1);
		if (is_full(head))
			wait_for_board(&turns->writer_waiting, 1);
	}
	entry.now = turns->now;
	turns->log[head % SL_TURN_LOG] = entry;
	atomic_store_explicit(&turns->ring.head, head + 1, memory_order_release);
}

void log_own_feed(void)
{
	const struct sl_feed_heads heads = feed_publish();

	if (memcmp(&heads, &logged, sizeof(heads)) != 0)
		log_add((struct sl_turn_entry){ SL_TURN_PUBLISHED, .feed = self.id,
						.heads = heads });
	logged = heads;
}

/* The board reads on only while these rings are half empty, so the next entry always fits. */
void log_if_filling(void)
{
	if (self.feed->event_ring.head - logged.events < SL_FEED_EVENTS / 4 &&
	    self.feed->code_ring.head - logged.code < SL_FEED_CODE / 4 &&
	    self.feed->note_ring.head - logged.notes < SL_FEED_NOTES / 4)
		return;
	log_own_feed();
	wake_board();
}

void log_start_thread(void)
{
	logged = (struct sl_feed_heads){ 0 };
}
