#include "board/reception.h"

#include <sys/shm.h>

#include "board/segment.h"

enum sl_status sl_reception_open(struct sl_reception *reception, struct sl_error *err)
{
	void *memory;

	*reception = (struct sl_reception){ 0 };
	SL_TRY(sl_segment_new(sizeof(struct sl_lobby), &memory, &reception->id, err));
	reception->lobby = memory;
	reception->lobby->version = SL_FEED_VERSION;
	reception->lobby->board = getpid();
	return SL_OK;
}

void sl_reception_close(struct sl_reception *reception)
{
	SL_VEC_EACH(tap, &reception->taps)
		sl_tap_free(*tap);
	sl_vec_free(&reception->taps);
	if (!reception->lobby)
		return;
	reception->lobby->board = 0;
	shmdt(reception->lobby);
	reception->lobby = NULL;
}

enum sl_status sl_reception_add(struct sl_reception *reception, pid_t writer, struct sl_tap **tap,
				struct sl_error *err)
{
	if (!sl_vec_reserve(&reception->taps, reception->taps.count + 1))
		return sl_fail_memory(err);
	SL_TRY(sl_tap_new(writer, tap, err));
	reception->taps.items[reception->taps.count++] = *tap;
	return SL_OK;
}

struct sl_tap *sl_reception_claim(struct sl_reception *reception, int id)
{
	SL_VEC_EACH(tap, &reception->taps) {
		if ((*tap)->id == id && !(*tap)->claimed) {
			(*tap)->claimed = true;
			return *tap;
		}
	}
	return NULL;
}

void sl_reception_drop(struct sl_reception *reception, struct sl_tap *tap)
{
	for (size_t i = reception->taps.count; i-- > 0;)
		if (reception->taps.items[i] == tap)
			sl_vec_remove(&reception->taps, i);
	sl_tap_free(tap);
}

enum sl_status sl_reception_answer(struct sl_reception *reception, struct sl_error *err)
{
	struct sl_lobby *lobby = reception->lobby;
	uint32_t knocks = atomic_load(&lobby->knocks);

	if (knocks == reception->knocks)
		return SL_OK;
	reception->knocks = knocks;
	for (struct sl_feed_door *door = lobby->doors; door < lobby->doors + SL_COUNT(lobby->doors);
	     door++) {
		struct sl_tap *tap;

		if (atomic_load(&door->state) != SL_DOOR_KNOCKED)
			continue;
		SL_TRY(sl_reception_add(reception, door->asker, &tap, err));
		sl_segment_give_to(tap->id, door->user);
		door->feed = tap->id;
		sl_futex_set(&door->state, SL_DOOR_ANSWERED);
	}
	return SL_OK;
}

/* A thread that is killed at a door would hold it for ever, and nobody would hear of its feed. */
static bool free_door_of(struct sl_lobby *lobby, const struct sl_tap *tap)
{
	for (size_t i = 0; i < SL_COUNT(lobby->doors); i++) {
		struct sl_feed_door *door = &lobby->doors[i];

		if (atomic_load(&door->state) == SL_DOOR_ANSWERED && door->feed == tap->id) {
			atomic_store(&door->state, SL_DOOR_FREE);
			return true;
		}
	}
	return false;
}

void sl_reception_sweep(struct sl_reception *reception)
{
	for (size_t i = reception->taps.count; i-- > 0;) {
		struct sl_tap *tap = reception->taps.items[i];
		bool was_sealed = tap->sealed;

		sl_tap_check_writer(tap);
		if (tap->sealed && !was_sealed && !tap->claimed &&
		    free_door_of(reception->lobby, tap))
			sl_reception_drop(reception, tap);
	}
}

static bool is_damaged(const struct sl_reception *reception)
{
	const struct sl_lobby *lobby = reception->lobby;
	bool damaged = lobby->version != SL_FEED_VERSION || lobby->board != getpid();

	for (size_t i = 0; i < SL_COUNT(lobby->doors); i++)
		damaged |= atomic_load(&lobby->doors[i].state) > SL_DOOR_ANSWERED;
	SL_VEC_EACH(tap, &reception->taps)
		damaged |= (*tap)->damaged;
	return damaged;
}

enum sl_status sl_reception_inspect(const struct sl_reception *reception, struct sl_error *err)
{
	if (is_damaged(reception))
		return sl_fail_feed(err);
	errno = atomic_load(&reception->lobby->failure);
	return errno ? sl_fail_errno(err, "QEMU's plugin cannot follow the program") : SL_OK;
}

bool sl_reception_is_crowded(const struct sl_reception *reception)
{
	SL_VEC_EACH(tap, &reception->taps)
		if (!(*tap)->sealed && atomic_load(&(*tap)->feed->waiting))
			return true;
	return false;
}

bool sl_reception_nap(struct sl_reception *reception, long nanoseconds)
{
	bool woken = true;

	if (reception->dozing)
		woken = sl_futex_wait(&reception->lobby->asleep, 1, nanoseconds);
	reception->dozing = !reception->dozing;
	atomic_store(&reception->lobby->asleep, reception->dozing);
	return !woken;
}

void sl_reception_rouse(struct sl_reception *reception)
{
	if (reception->dozing)
		atomic_store(&reception->lobby->asleep, 0);
	reception->dozing = false;
}
