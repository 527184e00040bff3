#include "arch/l2_pmu.h"
#include "base/parse.h"
#include "unit/drivers/pmu_rig.h"

#define L2(number, ...)                                                               \
	(struct sl_perf_attr)                                                         \
	{                                                                             \
		.type = pmu_rig_type(rig, "l2cache_0"), .config = number, __VA_ARGS__ \
	}
#define FILE_OF(path) sl_perf_file(rig->perf, SL_PERF_DEVICES "/l2cache_0/" path)

enum {
	DCACHE_OPS = 0x400,
	READS = 0x405,
	WRITES = 0x406,
	REQUESTS = 0x407,
	LDREX = 0x420,
	ONE_CPU = 0x50000,
};

/* The loop reads a line a round, and a core's first run also fetches the loop and walks twice. */
#define FETCH 3

static const struct sl_perf_attr cpu_clock = { .type = PERF_TYPE_SOFTWARE };
static const struct sl_perf_attr core_cycles = { .type = PERF_TYPE_HARDWARE };

static void assert_refused(struct pmu_rig *rig, struct sl_perf_attr attr, int leader, int errnum,
			   const char *words)
{
	int unused;

	assert_fails(pmu_rig_try(rig, attr, 0, leader, &unused), words);
	assert_int_equal(test_error.errnum, errnum);
}

TEST(sysfs_has_the_format_the_events_and_the_cpumask)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);

	assert_string_equal(FILE_OF("format/event"), "config:0-11");
	assert_string_equal(FILE_OF("format/l2_code"), "config:4-11");
	assert_string_equal(FILE_OF("format/l2_group"), "config:0-3");
	assert_string_equal(FILE_OF("format/l2_grp"), "config:0-3");
	assert_string_equal(FILE_OF("format/l2_reg"), "config:12-15");
	assert_string_equal(FILE_OF("format/l2_prefix"), "config:16-19");
	assert_string_equal(FILE_OF("events/cycles"), "event=0x00fe");
	assert_string_equal(FILE_OF("events/total-requests"), "event=0x0407");
	assert_string_equal(FILE_OF("cpumask"), "0,2");
	pmu_rig_free(rig);
}

TEST(each_cluster_counts_the_traffic_of_all_its_cpus)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	int first = pmu_rig_open(rig, L2(READS), 1, -1),
	    second = pmu_rig_open(rig, L2(READS), 2, -1);

	pmu_rig_loop(rig, 0, 100);
	pmu_rig_loop(rig, 1, 20);
	pmu_rig_loop(rig, 3, 3);
	assert_int_equal(pmu_rig_read(rig, first).count, 120 + 2 * FETCH);
	assert_int_equal(pmu_rig_read(rig, second).count, 3 + FETCH);
	pmu_rig_free(rig);
}

TEST(eight_columns_and_cycles_count_at_once)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	int events[SL_L2_COLUMNS], cycles = pmu_rig_open(rig, L2(SL_L2_CYCLES), 0, -1);

	/* Backwards, so that no event's counter has the number of its column. */
	for (int column = SL_L2_COLUMNS - 1; column >= 0; column--)
		events[column] = pmu_rig_open(rig, L2(0x400 + column), 0, cycles);
	pmu_rig_loop(rig, 0, 2000);
	/* The L1 holds 1,024 lines, and each that it gives up is dirty. */
	assert_int_equal(pmu_rig_read(rig, events[0]).count, 2000 + 976);
	assert_int_equal(pmu_rig_read(rig, events[1]).count, 1);
	assert_int_equal(pmu_rig_read(rig, events[5]).count, 2000 + FETCH);
	assert_int_equal(pmu_rig_read(rig, events[6]).count, 976);
	assert_int_equal(pmu_rig_read(rig, events[7]).count, 2000 + FETCH + 976);
	assert_int_equal(pmu_rig_read(rig, cycles).count, 2 * rig->time);
	pmu_rig_free(rig);
}

static void count_writes(void *context, const struct sl_bus_access *access)
{
	*(int *)context += access->is_write && access->value == SL_L2PMOVSCLR;
}

TEST(counts_stay_whole_across_overflow_interrupts)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 10);
	int reads = pmu_rig_open(rig, L2(READS), 0, -1),
	    cycles = pmu_rig_open(rig, L2(SL_L2_CYCLES), 0, -1);
	int interrupts = 0;

	sl_soc_watch(rig->soc, count_writes, &interrupts);
	for (int i = 0; i < 50; i++)
		pmu_rig_loop(rig, 1, 11);
	assert_int_equal(interrupts, 50);
	assert_int_equal(pmu_rig_read(rig, reads).count, 50 * 11 + FETCH);
	assert_int_equal(pmu_rig_read(rig, cycles).count, 2 * rig->time);
	pmu_rig_free(rig);
}

TEST(the_cycle_counter_has_64_bits)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	int cycles = pmu_rig_open(rig, L2(SL_L2_CYCLES), 2, -1);

	pmu_rig_leap(rig, 0, 100 * SL_SECOND);
	assert_int_equal(pmu_rig_read(rig, cycles).count, 200 * SL_SECOND);
	pmu_rig_free(rig);
}

TEST(the_origin_is_the_cpu_that_the_event_was_opened_on)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	int second = pmu_rig_open(rig, L2(ONE_CPU | READS), 3, -1);
	int first = pmu_rig_open(rig, L2(ONE_CPU | DCACHE_OPS), 2, -1);

	pmu_rig_loop(rig, 2, 100);
	pmu_rig_loop(rig, 3, 20);
	sl_perf_set_online(rig->perf, 2, false);
	pmu_rig_loop(rig, 3, 3);
	assert_int_equal(pmu_rig_read(rig, first).count, 100);
	assert_int_equal(pmu_rig_read(rig, second).count, 23 + FETCH);
	pmu_rig_free(rig);
}

TEST(stray_config_bits_are_refused)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);

	assert_refused(rig, L2(0x40000 | READS), -1, EINVAL, "stray bits 0x40000");
	assert_refused(rig, L2(ONE_CPU | 0x1000 | READS), -1, EINVAL, "stray bits 0x1000");
	assert_refused(rig, L2(SL_BIT64(40) | READS), -1, EINVAL, "stray bits 0x10000000000");
	assert_refused(rig, L2(READS, .config1 = 2), -1, EINVAL, "stray bits");
	assert_refused(rig, L2(0x408), -1, EINVAL, "no column 8");
	assert_refused(rig, L2(ONE_CPU | SL_L2_CYCLES), -1, EINVAL, "no origin");
	pmu_rig_free(rig);
}

TEST(sampling_is_refused)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);

	assert_refused(rig, L2(READS, .sample_period = 1000), -1, EOPNOTSUPP, "cannot sample");
	assert_refused(rig, L2(READS, .sample_freq = 99, .freq = 1), -1, EOPNOTSUPP,
		       "cannot sample");
	pmu_rig_free(rig);
}

TEST(task_mode_is_refused)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	struct sl_perf_attr attr = L2(READS, .size = sizeof(attr));
	int unused;

	assert_fails(sl_perf_open(rig->perf, &attr, RIG_PID, -1, -1, &unused, &test_error),
		     "cannot follow a task");
	assert_int_equal(test_error.errnum, EOPNOTSUPP);
	assert_fails(sl_perf_open(rig->perf, &attr, RIG_PID, 0, -1, &unused, &test_error),
		     "cannot follow a task");
	assert_int_equal(test_error.errnum, EINVAL);
	pmu_rig_free(rig);
}

TEST(exclude_bits_are_refused)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);

	assert_refused(rig, L2(READS, .exclude_user = 1), -1, EINVAL, "cannot exclude");
	assert_refused(rig, L2(READS, .exclude_kernel = 1), -1, EINVAL, "cannot exclude");
	assert_refused(rig, L2(READS, .exclude_hv = 1), -1, EINVAL, "cannot exclude");
	assert_refused(rig, L2(READS, .exclude_idle = 1), -1, EINVAL, "cannot exclude");
	assert_refused(rig, L2(READS, .exclude_host = 1), -1, EINVAL, "cannot exclude");
	assert_refused(rig, L2(READS, .exclude_guest = 1), -1, EINVAL, "cannot exclude");
	pmu_rig_free(rig);
}

TEST(a_group_may_have_software_members_but_no_other_hardware)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	int led = pmu_rig_open(rig, L2(READS), 0, -1), clock = pmu_rig_open(rig, cpu_clock, 0, led);
	int member = pmu_rig_open(rig, L2(DCACHE_OPS), 1, pmu_rig_open(rig, cpu_clock, 0, -1));

	assert_refused(rig, core_cycles, led, EINVAL, "cannot mix");
	assert_refused(rig, L2(WRITES), pmu_rig_open(rig, core_cycles, 0, -1), EINVAL,
		       "cannot mix");
	assert_refused(rig, L2(WRITES), pmu_rig_open(rig, cpu_clock, 1, -1), EINVAL,
		       "leader is on CPU 1");
	pmu_rig_loop(rig, 0, 10);
	assert_int_equal(pmu_rig_read(rig, clock).count, rig->time);
	assert_int_equal(pmu_rig_read(rig, member).count, 10);
	pmu_rig_free(rig);
}

TEST(one_column_twice_in_a_group_is_refused)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	int leader = pmu_rig_open(rig, L2(SL_L2_CYCLES), 0, -1);

	pmu_rig_open(rig, L2(DCACHE_OPS), 0, leader);
	assert_refused(rig, L2(LDREX), leader, EINVAL,
		       "l2cache_0/dcache-ops/ and l2cache_0/ldrex/ both need column 0");
	assert_refused(rig, L2(DCACHE_OPS), leader, EINVAL, "both need column 0");
	assert_refused(rig, L2(SL_L2_CYCLES), leader, EINVAL, "both need the cycle counter");
	pmu_rig_free(rig);
}

static void assert_switched_off(uint64_t later, const char *message)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	int winner = pmu_rig_open(rig, L2(DCACHE_OPS), 0, -1),
	    loser = pmu_rig_open(rig, L2(later), 1, -1);
	int bystander = pmu_rig_open(rig, L2(READS), 0, -1);
	struct pmu_rig_reading reading;

	pmu_rig_loop(rig, 0, 100);
	pmu_rig_leap(rig, 0, SL_SECOND);
	assert_int_equal(pmu_rig_read(rig, winner).running, rig->time);
	/* Not even a free column brings it back. */
	sl_perf_close(rig->perf, winner);
	pmu_rig_leap(rig, 0, SL_SECOND);
	pmu_rig_loop(rig, 0, 100);
	reading = pmu_rig_read(rig, loser);
	assert_int_equal(reading.count | reading.enabled | reading.running, 0);
	assert_int_equal(pmu_rig_read(rig, bystander).running, rig->time);
	assert_string_equal(sl_buffer_text(&rig->warnings), message);
	pmu_rig_free(rig);
}

TEST(the_later_event_of_a_column_is_switched_off_once_and_for_all)
{
	assert_switched_off(
		LDREX,
		"l2cache_0/ldrex/ is switched off on CPU 0: l2cache_0/dcache-ops/ has column 0\n");
}

TEST(the_same_event_twice_is_no_exception)
{
	assert_switched_off(DCACHE_OPS, "l2cache_0/dcache-ops/ is switched off on CPU 0: "
					"l2cache_0/dcache-ops/ has column 0\n");
}

TEST(events_of_a_column_take_turns_if_they_ask_to)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	int first = pmu_rig_open(rig, L2(DCACHE_OPS, .config1 = SL_L2_CONFIG1_ROTATE), 0, -1);
	int second = pmu_rig_open(rig, L2(LDREX, .config1 = SL_L2_CONFIG1_ROTATE), 0, -1);

	for (int i = 0; i < 10; i++)
		pmu_rig_leap(rig, 0, SL_SECOND);
	assert_int_equal(pmu_rig_read(rig, first).running, rig->time / 2);
	assert_int_equal(pmu_rig_read(rig, second).running, rig->time / 2);
	assert_int_equal(pmu_rig_read(rig, second).enabled, rig->time);
	assert_int_equal(rig->warnings.size, 0);
	pmu_rig_free(rig);
}

TEST(counters_and_columns_are_given_back_separately)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	int reads = pmu_rig_open(rig, L2(READS), 0, -1), data;

	/* These have counters 0 and 1, and columns 5 and 0. */
	pmu_rig_open(rig, L2(LDREX), 0, -1);
	sl_perf_close(rig->perf, reads);
	data = pmu_rig_open(rig, L2(DCACHE_OPS), 0, -1);
	reads = pmu_rig_open(rig, L2(READS), 0, -1);
	pmu_rig_loop(rig, 0, 10);
	assert_int_equal(pmu_rig_read(rig, data).running, 0);
	assert_int_equal(pmu_rig_read(rig, reads).count, 10 + FETCH);
	pmu_rig_free(rig);
}

TEST(events_and_the_interrupt_move_when_the_owner_goes_offline)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 10);
	int reads = pmu_rig_open(rig, L2(READS), 0, -1);

	pmu_rig_loop(rig, 1, 100);
	assert_int_equal(rig->interrupts.count, 0);
	sl_perf_set_online(rig->perf, 0, false);
	assert_string_equal(FILE_OF("cpumask"), "1-2");
	pmu_rig_loop(rig, 1, 100);
	assert_int_equal(rig->interrupts.count, 1);
	sl_perf_set_online(rig->perf, 0, true);
	assert_string_equal(FILE_OF("cpumask"), "1-2");
	pmu_rig_loop(rig, 0, 100);
	assert_int_equal(pmu_rig_read(rig, reads).count, 300 + 2 * FETCH);
	assert_int_equal(pmu_rig_read(rig, reads).running, rig->time);
	pmu_rig_free(rig);
}

TEST(events_wait_while_their_whole_cluster_is_offline)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	int reads = pmu_rig_open(rig, L2(READS), 0, -1);
	struct pmu_rig_reading reading;

	pmu_rig_loop(rig, 0, 100);
	sl_perf_set_online(rig->perf, 0, false);
	sl_perf_set_online(rig->perf, 1, false);
	assert_string_equal(FILE_OF("cpumask"), "2");
	pmu_rig_loop(rig, 2, 50);
	sl_perf_set_online(rig->perf, 0, true);
	pmu_rig_loop(rig, 0, 100);
	reading = pmu_rig_read(rig, reads);
	assert_int_equal(reading.count, 200 + FETCH);
	/* Nothing was missed, so nothing may be scaled. */
	assert_int_equal(reading.enabled, reading.running);
	pmu_rig_free(rig);
}

TEST(clusters_come_from_the_boards_description)
{
	struct pmu_rig *rig = pmu_rig_new("quad", 0);
	const sl_pmu_places *clusters = rig->platform.counting.pmus.items;

	while (!clusters->count || strcmp(clusters->items[0].name, SL_L2_PMU_NAME) != 0)
		clusters++;
	assert_int_equal(clusters->count, 2);
	assert_int_equal(clusters->items[0].cpus.words[0], 0x3);
	assert_int_equal(clusters->items[1].cpus.words[0], 0xc);
	pmu_rig_free(rig);
	rig = pmu_rig_new("juno", 0);
	assert_null(FILE_OF("type"));
	pmu_rig_free(rig);
}
