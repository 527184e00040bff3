#include "board/tap.h"

#include <stdio.h>
#include <sys/shm.h>

#include "board/segment.h"

enum sl_status sl_tap_new(pid_t writer, struct sl_tap **tap, struct sl_error *err)
{
	void *memory;
	int id;

	SL_TRY(sl_segment_new(sizeof(struct sl_feed), &memory, &id, err));
	*tap = malloc(sizeof(**tap));
	if (!*tap) {
		shmdt(memory);
		return sl_fail_memory(err);
	}
	**tap = (struct sl_tap){ .feed = memory, .id = id };
	atomic_store(&(*tap)->feed->in_transit, writer);
	return SL_OK;
}

void sl_tap_free(struct sl_tap *tap)
{
	shmdt(tap->feed);
	free(tap);
}

/* A head can neither go back, nor be further ahead than the ring is long. */
static uint64_t plausible(struct sl_tap *tap, uint64_t head, uint64_t before, uint64_t tail,
			  uint64_t size)
{
	if (SL_LIKELY(head >= before && head - tail <= size))
		return head;
	tap->damaged = true;
	return before;
}

static uint64_t head_of(struct sl_tap *tap, struct sl_feed_ring *ring, uint64_t before,
			uint64_t tail, uint64_t size)
{
	return plausible(tap, atomic_load_explicit(&ring->head, memory_order_acquire), before, tail,
			 size);
}

void sl_tap_refresh(struct sl_tap *tap)
{
	struct sl_feed *feed = tap->feed;
	uint64_t events;

	if (tap->sealed)
		return;
	/* The blocks must reach to each event, and no event among the blocks may be missed. */
	do {
		events = head_of(tap, &feed->event_ring, tap->event_head, tap->events,
				 SL_FEED_EVENTS);
		tap->block_head =
			head_of(tap, &feed->path_ring, tap->block_head, tap->blocks, SL_FEED_PATH);
		tap->event_head =
			head_of(tap, &feed->event_ring, events, tap->events, SL_FEED_EVENTS);
	} while (events != tap->event_head);
	tap->access_head =
		head_of(tap, &feed->access_ring, tap->access_head, tap->accesses, SL_FEED_ACCESSES);
}

bool sl_tap_peek(const struct sl_tap *tap, uint64_t ahead, struct sl_feed_event *event)
{
	uint64_t index = tap->events + ahead;

	if (index < tap->event_head)
		*event = tap->feed->events[index % SL_FEED_EVENTS];
	else if (index == tap->event_head && tap->sealed)
		*event = tap->end;
	else
		return false;
	atomic_signal_fence(memory_order_seq_cst); /* Check the copy, not the original. */
	event->position = SL_MAX(SL_MIN(event->position, tap->block_head), tap->blocks);
	return true;
}

/* How many of the waiting accesses belong to blocks before @position. */
static size_t accesses_before(const struct sl_tap *tap, uint64_t position)
{
	uint64_t low = tap->accesses, high = tap->access_head;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		uint32_t owner = tap->feed->accesses[middle % SL_FEED_ACCESSES].position;

		if ((int32_t)(owner - (uint32_t)position) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low - tap->accesses;
}

bool sl_tap_copy_accesses(struct sl_tap *tap, size_t count, sl_accesses *accesses)
{
	size_t at, first;

	accesses->count = 0;
	tap->accesses += accesses_before(tap, tap->blocks);
	count = accesses_before(tap, tap->blocks + count);
	if (count == 0)
		return true;
	if (!sl_vec_reserve(accesses, count))
		return false;
	at = tap->accesses % SL_FEED_ACCESSES;
	first = SL_MIN(count, SL_FEED_ACCESSES - at);
	memcpy(accesses->items, tap->feed->accesses + at, first * sizeof(struct sl_access));
	memcpy(accesses->items + first, tap->feed->accesses,
	       (count - first) * sizeof(struct sl_access));
	accesses->count = count;
	return true;
}

bool sl_tap_take_code(struct sl_tap *tap, void *to, size_t size)
{
	uint64_t head = head_of(tap, &tap->feed->code_ring, tap->code, tap->code, SL_FEED_CODE);
	size_t at = tap->code % SL_FEED_CODE, first = SL_MIN(size, SL_FEED_CODE - at);

	if (head - tap->code < size)
		return false;
	memcpy(to, tap->feed->code + at, first);
	memcpy((char *)to + first, tap->feed->code, size - first);
	tap->code += size;
	return true;
}

static bool is_half_empty(const struct sl_tap *tap)
{
	return tap->block_head - tap->blocks <= SL_FEED_PATH / 2 &&
	       tap->access_head - tap->accesses <= SL_FEED_ACCESSES / 2 &&
	       tap->event_head - tap->events <= SL_FEED_EVENTS / 2;
}

void sl_tap_release(struct sl_tap *tap, bool urgent)
{
	struct sl_feed *feed = tap->feed;

	atomic_store_explicit(&feed->path_ring.tail, tap->blocks, memory_order_release);
	atomic_store_explicit(&feed->access_ring.tail, tap->accesses, memory_order_release);
	atomic_store_explicit(&feed->event_ring.tail, tap->events, memory_order_release);
	atomic_store(&feed->code_ring.tail, tap->code);
	if (atomic_load(&feed->waiting) && (urgent || is_half_empty(tap)))
		sl_futex_set(&feed->waiting, 0);
}

bool sl_tap_is_full(const struct sl_tap *tap)
{
	return tap->block_head - tap->blocks > SL_FEED_PATH - SL_FEED_BATCH ||
	       tap->access_head - tap->accesses > SL_FEED_ACCESSES - SL_FEED_BATCH ||
	       tap->event_head - tap->events == SL_FEED_EVENTS;
}

/* A process has an executable from its start until it dies; a zombie has none. */
static bool is_running(pid_t pid)
{
	char link[32], target[1];

	snprintf(link, sizeof(link), "/proc/%d/exe", pid);
	return pid > 0 && (readlink(link, target, sizeof(target)) >= 0 || errno != ENOENT);
}

void sl_tap_check_writer(struct sl_tap *tap)
{
	const struct sl_feed *feed = tap->feed;

	/* Look twice: a writer may arrive between the first look and the one at in_transit. */
	if (tap->sealed || sl_segment_is_shared(tap->id) ||
	    is_running(atomic_load(&feed->in_transit)) || sl_segment_is_shared(tap->id))
		return;
	sl_tap_refresh(tap);
	tap->block_head =
		plausible(tap, feed->writer.blocks, tap->block_head, tap->blocks, SL_FEED_PATH);
	tap->access_head = plausible(tap, feed->writer.accesses, tap->access_head, tap->accesses,
				     SL_FEED_ACCESSES);
	/* Its stamp of 0 puts the end before anything that it can have caused. */
	tap->end = (struct sl_feed_event){
		.position = tap->block_head,
		.kind = SL_FEED_END,
		.stop.progress = sl_feed_progress(feed),
	};
	tap->sealed = true;
}
