/* Settling side-band records in steps. */
#include "image/system.h"

#include "base/bits.h"
#include "support/test.h"

#define PID 7

static void note(struct sl_system *system, uint64_t time, enum sl_side_band_kind kind)
{
	const struct sl_side_band record = { time, kind, .pid = PID, .tid = PID };

	assert_ok(sl_system_note(system, record, &test_error));
}

static void note_mapping(struct sl_system *system, uint64_t time, uint64_t start)
{
	const struct sl_side_band record = { time, SL_SIDE_BAND_MMAP, .pid = PID, .tid = PID,
					     .mapping = { .start = start, .end = start + 16 } };

	assert_ok(sl_system_note(system, record, &test_error));
}

TEST(side_band_records_stay_in_time_order)
{
	static const struct sl_side_band wanted[] = { { .time = 10, SL_SIDE_BAND_SWITCH_IN },
						      { .time = 10, SL_SIDE_BAND_COMM },
						      { .time = 20, SL_SIDE_BAND_SWITCH_OUT },
						      { .time = 20, SL_SIDE_BAND_LOST },
						      { .time = 30, SL_SIDE_BAND_EXIT } };
	struct sl_system system = { 0 };

	note(&system, 30, SL_SIDE_BAND_EXIT);
	note(&system, 10, SL_SIDE_BAND_SWITCH_IN);
	note(&system, 20, SL_SIDE_BAND_SWITCH_OUT);
	note(&system, 5, SL_SIDE_BAND_SEEN);
	note(&system, 10, SL_SIDE_BAND_COMM);
	assert_ok(sl_system_settle(&system, 20, &test_error));
	assert_int_equal(system.side_band.count, 2);
	assert_int_equal(sl_system_switches(&system, 0)->items[0].end, UINT64_MAX);
	note(&system, 15, SL_SIDE_BAND_LOST); /* Too late for its own time. */
	assert_ok(sl_system_settle(&system, SL_END_OF_TIME, &test_error));
	assert_int_equal(sl_system_switches(&system, 0)->items[0].end, 20);
	assert_int_equal(system.side_band.count, SL_COUNT(wanted));
	for (size_t i = 0; i < SL_COUNT(wanted); i++) {
		assert_int_equal(system.side_band.items[i].time, wanted[i].time);
		assert_int_equal(system.side_band.items[i].kind, wanted[i].kind);
	}
	sl_system_free(&system);
}

TEST(a_copy_of_a_version_keeps_its_mappings_when_more_are_settled)
{
	struct sl_system system = { 0 };
	struct sl_mapping mapping;
	struct sl_version copy;

	for (uint64_t i = 0; i < 100; i++)
		note_mapping(&system, 1, i * 32);
	assert_ok(sl_system_settle(&system, 2, &test_error));
	copy = *sl_process_version(system.only_process, 1, NULL);
	for (uint64_t i = 0; i < 100; i++)
		note_mapping(&system, 2, i * 32 + 16);
	assert_ok(sl_system_settle(&system, 3, &test_error));
	for (uint64_t i = 0; i < 200; i++) {
		assert_int_equal(sl_system_find(&system, &copy, i * 16, &mapping), i % 2 == 0);
		assert_true(sl_system_find(&system,
					   sl_process_version(system.only_process, 1, NULL), i * 16,
					   &mapping));
	}
	sl_system_free(&system);
}
