/* The board's end of one feed. Whatever is wrong with that, a tap reads nothing out of bounds. */
#ifndef SL_BOARD_TAP_H
#define SL_BOARD_TAP_H

#include "arch/feed.h"
#include "base/error.h"
#include "base/vec.h"

struct sl_tap {
	struct sl_feed *feed;
	int id;
	bool claimed; /* A thread owns it. */
	bool sealed;  /* The writer is gone, and the last event is the END below. */
	bool damaged; /* It has said something impossible. */
	struct sl_feed_event end;

	/* How much of each ring has been consumed, and how much was there at the last refresh. */
	uint64_t blocks, accesses, events, code;
	uint64_t block_head, access_head, event_head;
};

typedef SL_VEC(struct sl_access) sl_accesses;

/* Makes a feed. It vanishes once nobody has it attached. */
enum sl_status sl_tap_new(pid_t writer, struct sl_tap **tap, struct sl_error *err);
void sl_tap_free(struct sl_tap *tap);

/* Looks at what has been published. */
void sl_tap_refresh(struct sl_tap *tap);
/* Copies the event that is @ahead of the next one, if it is there. */
bool sl_tap_peek(const struct sl_tap *tap, uint64_t ahead, struct sl_feed_event *event);

static inline uint32_t sl_tap_block(const struct sl_tap *tap, uint64_t position)
{
	return *(const volatile uint32_t *)&tap->feed->path[position % SL_FEED_PATH];
}

/* Copies the accesses of the next @count blocks. False when memory runs out. */
bool sl_tap_copy_accesses(struct sl_tap *tap, size_t count, sl_accesses *accesses);
/* Consumes @size bytes of the code ring, if they are there. */
bool sl_tap_take_code(struct sl_tap *tap, void *to, size_t size);

/* Hands back what was consumed. A waiting writer is woken for a good share, or if it is @urgent. */
void sl_tap_release(struct sl_tap *tap, bool urgent);
/* Whether the writer can do nothing until more is consumed. */
bool sl_tap_is_full(const struct sl_tap *tap);
/* Seals the tap if its writer has gone, however that came about. */
void sl_tap_check_writer(struct sl_tap *tap);

#define sl_fail_feed(err)         \
	sl_fail(err, SL_E_FORMAT, \
		"the program has overwritten the memory that QEMU's plugin reports through; it cannot be followed further")

#endif
