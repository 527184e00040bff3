/* Periods, frequencies, throttling and the data ring. */
#include "rig.h"

#define BIG_RING (1 << 20)

static struct sl_ring start_sampling(struct rig *rig, struct sl_perf_attr attr, size_t ring_size)
{
	const int event = rig_open(rig, attr, RIG_PID, -1, -1);

	sl_perf_switch(rig->perf, 3, rig->task, false);
	return rig_map(rig, event, ring_size);
}

TEST(a_sample_has_its_fields_in_the_abis_order)
{
	struct rig *rig = rig_new();
	struct sl_ring ring = start_sampling(
		rig,
		ATTR(.sample_period = 50, .sample_max_stack = 2,
		     .sample_type = SL_PERF_ID_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD |
				    PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN),
		BIG_RING);
	const uint64_t thread = (uint64_t)RIG_PID << 32 | RIG_PID;
	const struct perf_event_header *sample;
	uint64_t id;

	rig_ioctl(rig, 0, PERF_EVENT_IOC_ID, (uintptr_t)&id);
	assert_true(sl_perf_wants_stacks(rig->perf));
	rig_run(rig, 3, 100);
	rig_next(&ring);
	sample = rig_next(&ring);

	const uint64_t wanted[] = {
		id,	RIG_PC,	   thread, 100, id, id, 3, 50, 100, 100, 100, 3, PERF_CONTEXT_USER,
		RIG_PC, 2 * RIG_PC
	};

	assert_int_equal(sample->size, sizeof(*sample) + sizeof(wanted));
	assert_memory_equal(sample + 1, wanted, sizeof(wanted));
	rig_free(rig);
}

TEST(a_period_runs_on_across_switches)
{
	struct rig *rig = rig_new();
	struct sl_ring ring = start_sampling(rig, ATTR(.sample_period = 1000), BIG_RING);

	for (int i = 0; i < 100; i++) {
		rig_run(rig, 3, 70);
		sl_perf_switch(rig->perf, 3, NULL, false);
		sl_perf_switch(rig->perf, 3, rig->task, false);
	}
	assert_int_equal(rig_count(&ring, PERF_RECORD_SAMPLE), 7);
	rig_free(rig);
}

TEST(a_frequency_finds_its_period_and_the_periods_add_up_to_the_count)
{
	struct rig *rig = rig_new();
	struct sl_ring ring = start_sampling(
		rig, ATTR(.freq = 1, .sample_freq = 4000, .sample_type = PERF_SAMPLE_PERIOD),
		BIG_RING);
	uint64_t samples = 0, total = 0, period = 0;
	const uint64_t *sample;

	rig_run(rig, 3, SL_SECOND);
	for (; (sample = rig_find(&ring, PERF_RECORD_SAMPLE)); samples++)
		total += period = sample[1];
	assert_in_range(samples, 4000, 4010);
	assert_int_equal(period, SL_SECOND / 4000);
	assert_in_range(total, SL_SECOND - period, SL_SECOND);
	rig_free(rig);
}

TEST(too_many_interrupts_throttle_an_event_until_the_next_tick)
{
	struct rig *rig = rig_new();
	struct sl_ring ring = start_sampling(rig, ATTR(.sample_period = 100), BIG_RING);
	const struct sl_perf_throttle *record;

	assert_ok(sl_perf_limit_sample_rate(rig->perf, 10000, &test_error));
	rig_run(rig, 3, MS + 1);
	for (int i = 0; i < 10; i++)
		assert_int_equal(*(const uint32_t *)rig_next(&ring), PERF_RECORD_SAMPLE);
	record = rig_next(&ring);
	assert_int_equal(record->header.type, PERF_RECORD_THROTTLE);
	assert_int_equal(record->time, 1000);
	record = rig_next(&ring);
	assert_int_equal(record->header.type, PERF_RECORD_UNTHROTTLE);
	assert_int_equal(record->time, MS);
	assert_int_equal(rig_read(rig, 0).count, 1001);
	rig_free(rig);
}

TEST(a_cpu_clock_takes_no_samples_of_idle_time_and_keeps_its_beat)
{
	struct rig *rig = rig_new();
	int event = rig_open(rig,
			     ATTR(.type = PERF_TYPE_SOFTWARE, .freq = 1, .sample_freq = 1000,
				  .sample_type = PERF_SAMPLE_TIME),
			     -1, 0, -1);
	struct sl_ring ring = rig_map(rig, event, BIG_RING);

	rig_run(rig, 0, 10 * MS + 5);
	sl_perf_switch(rig->perf, 0, rig->task, false);
	rig_run(rig, 0, 2 * MS);
	assert_int_equal(((const uint64_t *)rig_next(&ring))[1], 11 * MS);
	assert_int_equal(rig_count(&ring, PERF_RECORD_SAMPLE), 1);
	rig_free(rig);
}

TEST(the_reader_is_woken_past_the_watermark)
{
	struct rig *rig = rig_new();

	start_sampling(rig, ATTR(.sample_period = 1, .watermark = 1, .wakeup_watermark = 80), 4096);
	rig_run(rig, 3, 10);
	assert_false(sl_perf_take_wakeup(rig->perf));
	rig_run(rig, 3, 1);
	assert_true(sl_perf_take_wakeup(rig->perf));
	assert_false(sl_perf_take_wakeup(rig->perf));
	rig_free(rig);
}

TEST(every_record_is_either_read_or_counted_as_lost)
{
	struct rig *rig = rig_new();
	struct sl_ring ring = start_sampling(
		rig, ATTR(.sample_period = 1, .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME),
		4096);
	uint64_t seed = 1, accounted = 0, lost = 0;
	const struct sl_perf_lost *record;

	for (int round = 0; round <= 100; round++) {
		rig_run(rig, 3, round < 100 ? 1 + test_random(&seed, 400) : 1);
		while ((record = rig_next(&ring))) {
			if (record->header.type == PERF_RECORD_LOST)
				lost += record->count;
			else
				assert_int_equal(((const uint64_t *)record)[2], lost + ++accounted);
		}
	}
	assert_true(lost > 0);
	assert_int_equal(accounted + lost, rig->now);
	rig_free(rig);
}
