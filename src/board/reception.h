/* Hands out feeds to the plugins that ask, keeps track of them, and sleeps until there is news. */
#ifndef SL_BOARD_RECEPTION_H
#define SL_BOARD_RECEPTION_H

#include "board/tap.h"

struct sl_reception {
	struct sl_lobby *lobby;
	int id;
	bool dozing;
	uint32_t knocks; /* How many have been answered. */
	SL_VEC(struct sl_tap *) taps;
};

enum sl_status sl_reception_open(struct sl_reception *reception, struct sl_error *err);
/* Frees every tap. Accepts all zeroes. */
void sl_reception_close(struct sl_reception *reception);

enum sl_status sl_reception_add(struct sl_reception *reception, pid_t writer, struct sl_tap **tap,
				struct sl_error *err);
/* Takes the tap of a feed that an event has named. NULL if there is none, or it is taken. */
struct sl_tap *sl_reception_claim(struct sl_reception *reception, int id);
void sl_reception_drop(struct sl_reception *reception, struct sl_tap *tap);

/* Cheap if nobody has knocked. */
enum sl_status sl_reception_answer(struct sl_reception *reception, struct sl_error *err);
/* Seals the taps whose writers have gone. */
void sl_reception_sweep(struct sl_reception *reception);
/* Fails if shared memory has been overwritten, or a plugin has given up. */
enum sl_status sl_reception_inspect(const struct sl_reception *reception, struct sl_error *err);
/* Whether some thread is held up by a full ring. */
bool sl_reception_is_crowded(const struct sl_reception *reception);

/*
 * So that no news is missed, the first call only asks to be woken: the caller looks for work once
 * more, and the second call sleeps. Not all news wakes the board. True if the time ran out.
 */
bool sl_reception_nap(struct sl_reception *reception, long nanoseconds);
/* There was work after all. */
void sl_reception_rouse(struct sl_reception *reception);

#endif
