#include "board/feed/reader.h"

#include <signal.h>
#include <stdio.h>
#include <sys/shm.h>

#include "board/feed/segment.h"

enum sl_status sl_feed_reader_new(pid_t writer, struct sl_feed_reader **reader,
				  struct sl_error *err)
{
	void *memory;
	int id;

	SL_TRY(sl_segment_new(sizeof(struct sl_feed), &memory, &id, err));
	*reader = malloc(sizeof(**reader));
	if (!*reader) {
		shmdt(memory);
		return sl_fail_memory(err);
	}
	**reader = (struct sl_feed_reader){ .feed = memory, .id = id };
	atomic_store(&(*reader)->feed->detached_writer, writer);
	return SL_OK;
}

void sl_feed_reader_free(struct sl_feed_reader *reader)
{
	shmdt(reader->feed);
	free(reader);
}

/* A head can neither go back, nor be further ahead than the ring is long. */
static uint64_t plausible(struct sl_feed_reader *reader, uint64_t head, uint64_t before,
			  uint64_t tail, uint64_t size)
{
	if (SL_LIKELY(head >= before && head - tail <= size))
		return head;
	reader->damaged = true;
	return before;
}

static uint64_t head_of(struct sl_feed_reader *reader, struct sl_feed_ring *ring, uint64_t before,
			uint64_t tail, uint64_t size)
{
	return plausible(reader, atomic_load_explicit(&ring->head, memory_order_acquire), before,
			 tail, size);
}

static void read_heads(struct sl_feed_reader *reader)
{
	struct sl_feed *feed = reader->feed;
	uint64_t events;

	/* The blocks must reach to each event, and no event among the blocks may be missed. */
	do {
		events = head_of(reader, &feed->event_ring, reader->event_head, reader->events,
				 SL_FEED_EVENTS);
		reader->block_head = head_of(reader, &feed->path_ring, reader->block_head,
					     reader->blocks, SL_FEED_PATH);
		reader->event_head =
			head_of(reader, &feed->event_ring, events, reader->events, SL_FEED_EVENTS);
	} while (events != reader->event_head);
	reader->access_head = head_of(reader, &feed->access_ring, reader->access_head,
				      reader->accesses, SL_FEED_ACCESSES);
	reader->note_head =
		head_of(reader, &feed->note_ring, reader->note_head, reader->notes, SL_FEED_NOTES);
}

void sl_feed_reader_refresh(struct sl_feed_reader *reader)
{
	if (!reader->writer_gone && !reader->is_logged)
		read_heads(reader);
}

void sl_feed_reader_show(struct sl_feed_reader *reader, struct sl_feed_heads heads)
{
	if (reader->writer_gone || !reader->is_logged)
		return;
	reader->block_head =
		plausible(reader, heads.blocks, reader->block_head, reader->blocks, SL_FEED_PATH);
	reader->access_head = plausible(reader, heads.accesses, reader->access_head,
					reader->accesses, SL_FEED_ACCESSES);
	reader->event_head =
		plausible(reader, heads.events, reader->event_head, reader->events, SL_FEED_EVENTS);
	reader->code_head =
		plausible(reader, heads.code, reader->code_head, reader->code, SL_FEED_CODE);
	reader->note_head =
		plausible(reader, heads.notes, reader->note_head, reader->notes, SL_FEED_NOTES);
}

bool sl_feed_reader_peek(const struct sl_feed_reader *reader, uint64_t ahead,
			 struct sl_feed_event *event)
{
	uint64_t index = reader->events + ahead;

	if (index < reader->event_head)
		*event = reader->feed->events[index % SL_FEED_EVENTS];
	else if (index == reader->event_head && reader->writer_gone)
		*event = reader->end;
	else
		return false;
	atomic_signal_fence(memory_order_seq_cst); /* Check the copy, not the original. */
	event->position = SL_MAX(SL_MIN(event->position, reader->block_head), reader->blocks);
	return true;
}

static bool is_before(const struct sl_feed_reader *reader, uint64_t access, uint64_t position)
{
	const uint32_t owner = reader->feed->accesses[access % SL_FEED_ACCESSES].position;

	return (int32_t)(owner - (uint32_t)position) < 0;
}

/*
 * How many of the waiting accesses belong to blocks before @position. The search starts near, as
 * those far ahead are still in the cache of the core that wrote them.
 */
static size_t accesses_before(const struct sl_feed_reader *reader, uint64_t position)
{
	uint64_t low = reader->accesses, high = low;

	for (uint64_t step = 1; high < reader->access_head && is_before(reader, high, position);
	     step *= 4) {
		low = high + 1;
		high = SL_MIN(high + step, reader->access_head);
	}
	while (low < high) {
		const uint64_t middle = low + (high - low) / 2;

		if (is_before(reader, middle, position))
			low = middle + 1;
		else
			high = middle;
	}
	return low - reader->accesses;
}

bool sl_feed_reader_copy_accesses(struct sl_feed_reader *reader, size_t count,
				  sl_accesses *accesses)
{
	size_t at, first;

	accesses->count = 0;
	reader->accesses += accesses_before(reader, reader->blocks);
	count = accesses_before(reader, reader->blocks + count);
	if (count == 0)
		return true;
	if (!sl_vec_reserve(accesses, count))
		return false;
	at = reader->accesses % SL_FEED_ACCESSES;
	first = SL_MIN(count, SL_FEED_ACCESSES - at);
	memcpy(accesses->items, reader->feed->accesses + at, first * sizeof(struct sl_access));
	memcpy(accesses->items + first, reader->feed->accesses,
	       (count - first) * sizeof(struct sl_access));
	accesses->count = count;
	return true;
}

bool sl_feed_reader_take_code(struct sl_feed_reader *reader, void *to, size_t size)
{
	size_t at = reader->code % SL_FEED_CODE, first = SL_MIN(size, SL_FEED_CODE - at);

	if (!reader->is_logged || reader->writer_gone)
		reader->code_head = head_of(reader, &reader->feed->code_ring, reader->code,
					    reader->code, SL_FEED_CODE);
	if (reader->code_head - reader->code < size)
		return false;
	memcpy(to, reader->feed->code + at, first);
	memcpy((char *)to + first, reader->feed->code, size - first);
	reader->code += size;
	return true;
}

/* By the writer's own heads, as the turn log shows only the start of what is waiting. */
static bool is_half_empty(const struct sl_feed_reader *reader)
{
	const struct sl_feed *feed = reader->feed;

	return feed->path_ring.head - reader->blocks <= SL_FEED_PATH / 2 &&
	       feed->access_ring.head - reader->accesses <= SL_FEED_ACCESSES / 2 &&
	       feed->note_ring.head - reader->notes <= SL_FEED_NOTES / 2 &&
	       feed->event_ring.head - reader->events <= SL_FEED_EVENTS / 2;
}

void sl_feed_reader_release(struct sl_feed_reader *reader, bool urgent)
{
	struct sl_feed *feed = reader->feed;

	atomic_store_explicit(&feed->path_ring.tail, reader->blocks, memory_order_release);
	atomic_store_explicit(&feed->access_ring.tail, reader->accesses, memory_order_release);
	atomic_store_explicit(&feed->event_ring.tail, reader->events, memory_order_release);
	atomic_store_explicit(&feed->note_ring.tail, reader->notes, memory_order_release);
	atomic_store(&feed->code_ring.tail, reader->code);
	if (atomic_load(&feed->writer_waiting) && (urgent || is_half_empty(reader)))
		sl_futex_set(&feed->writer_waiting, 0);
}

/* A process has an executable from its start until it dies; a zombie has none. */
static bool is_running(pid_t pid)
{
	char link[32], target[1];

	snprintf(link, sizeof(link), "/proc/%d/exe", pid);
	return pid > 0 && (readlink(link, target, sizeof(target)) >= 0 || errno != ENOENT);
}

void sl_feed_reader_check_writer(struct sl_feed_reader *reader)
{
	/* A writer may attach and clear detached_writer after the first test, so test again. */
	if (!reader->writer_gone && !reader->is_logged && !sl_segment_is_shared(reader->id) &&
	    !is_running(atomic_load(&reader->feed->detached_writer)) &&
	    !sl_segment_is_shared(reader->id))
		sl_feed_reader_end(reader);
}

void sl_feed_reader_end(struct sl_feed_reader *reader)
{
	const struct sl_feed *feed = reader->feed;

	if (reader->writer_gone)
		return;
	read_heads(reader);
	reader->block_head = plausible(reader, feed->writer.blocks, reader->block_head,
				       reader->blocks, SL_FEED_PATH);
	reader->access_head = plausible(reader, feed->writer.accesses, reader->access_head,
					reader->accesses, SL_FEED_ACCESSES);
	/* A timestamp of 0 puts the end before anything that it can have caused. */
	reader->end = (struct sl_feed_event){
		.position = reader->block_head,
		.kind = SL_FEED_END,
		.stop = { .progress = sl_feed_progress(feed),
			  .signal = (uint32_t)(feed->writer.fatal_signal % NSIG) },
	};
	reader->writer_gone = true;
}
