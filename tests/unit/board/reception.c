#include "board/reception.h"

#include "support/test.h"

static void knock(struct sl_lobby *lobby, size_t door, pid_t asker)
{
	lobby->doors[door].asker = asker;
	lobby->doors[door].state = SL_DOOR_KNOCKED;
	lobby->knocks++;
}

TEST(a_thread_that_dies_at_a_door_leaves_neither_the_door_nor_its_feed_taken)
{
	const pid_t gone = INT32_MAX;
	struct sl_reception reception;

	assert_int_equal(sl_reception_open(&reception, NULL), SL_OK);
	knock(reception.lobby, 0, gone);
	knock(reception.lobby, 1, getpid());
	assert_int_equal(sl_reception_answer(&reception, NULL), SL_OK);
	sl_reception_sweep(&reception);
	assert_int_equal(reception.lobby->doors[0].state, SL_DOOR_FREE);
	assert_int_equal(reception.lobby->doors[1].state, SL_DOOR_ANSWERED);
	assert_int_equal(reception.taps.count, 1);
	assert_int_equal(reception.taps.items[0]->id, reception.lobby->doors[1].feed);
	sl_reception_close(&reception);
}
