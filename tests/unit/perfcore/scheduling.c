/* Groups, states, rotation, inheritance and hotplug. The toy PMU has two counters on each CPU. */
#include "rig.h"

#define assert_reads(rig, event, count_, enabled_, running_)     \
	do {                                                     \
		const struct reading got = rig_read(rig, event); \
		assert_int_equal(got.count, count_);             \
		assert_int_equal(got.enabled, enabled_);         \
		assert_int_equal(got.running, running_);         \
	} while (0)

TEST(a_task_event_counts_only_while_its_task_runs)
{
	struct rig *rig = rig_new();
	int anywhere = rig_open(rig, PLAIN, RIG_PID, -1, -1);
	int on_one = rig_open(rig, PLAIN, RIG_PID, 1, -1);

	rig_run(rig, 0, 1000);
	sl_perf_switch(rig->perf, 0, rig->task, false);
	rig_run(rig, 0, 30);
	sl_perf_switch(rig->perf, 0, NULL, false);
	rig_run(rig, 0, 1000);
	sl_perf_switch(rig->perf, 1, rig->task, false);
	rig_run(rig, 1, 12);
	assert_reads(rig, anywhere, 42, 42, 42);
	assert_reads(rig, on_one, 12, 42, 12);
	rig_free(rig);
}

TEST(flexible_groups_rotate_and_share_the_time_equally)
{
	struct rig *rig = rig_new();
	int events[3];

	for (int i = 0; i < 3; i++)
		events[i] = rig_open(rig, PLAIN, -1, 0, -1);
	rig_run(rig, 0, 30 * MS);
	for (int i = 0; i < 3; i++)
		assert_reads(rig, events[i], 20 * MS, 30 * MS, 20 * MS);
	rig_free(rig);
}

TEST(groups_rotate_for_a_task_that_never_runs_a_whole_tick)
{
	struct rig *rig = rig_new();
	int last = -1;

	for (int i = 0; i < 3; i++)
		last = rig_open(rig, PLAIN, RIG_PID, -1, -1);
	for (int i = 0; i < 100; i++) {
		sl_perf_switch(rig->perf, 0, rig->task, false);
		rig_run(rig, 0, MS / 10);
		sl_perf_switch(rig->perf, 0, NULL, false);
		rig_run(rig, 0, MS / 3);
	}
	assert_in_range(rig_read(rig, last).running, 6 * MS, 7 * MS);
	rig_free(rig);
}

TEST(nothing_ticks_while_everything_fits)
{
	struct rig *rig = rig_new();

	rig_open(rig, PLAIN, -1, 0, -1);
	rig_open(rig, PLAIN, -1, 0, -1);
	assert_int_equal(sl_perf_deadline(rig->perf, 0), SL_NEVER);
	rig_free(rig);
}

TEST(a_group_goes_on_whole_or_not_at_all)
{
	struct rig *rig = rig_new();
	int alone = rig_open(rig, PLAIN, -1, 0, -1);
	int leader = rig_open(rig, PLAIN, -1, 0, -1);
	int member = rig_open(rig, PLAIN, -1, 0, leader);

	rig_run(rig, 0, 10 * MS);
	assert_reads(rig, alone, 5 * MS, 10 * MS, 5 * MS);
	assert_reads(rig, leader, 5 * MS, 10 * MS, 5 * MS);
	assert_reads(rig, member, 5 * MS, 10 * MS, 5 * MS);
	rig_free(rig);
}

TEST(the_first_misfit_ends_the_pass_but_software_goes_on)
{
	struct rig *rig = rig_new();
	int pair, small, clock;

	rig_open(rig, PLAIN, -1, 0, -1);
	pair = rig_open(rig, PLAIN, -1, 0, -1);
	rig_open(rig, PLAIN, -1, 0, pair);
	small = rig_open(rig, PLAIN, -1, 0, -1);
	clock = rig_open(rig, ATTR(.type = PERF_TYPE_SOFTWARE), -1, 0, -1);
	rig_run(rig, 0, 100);
	assert_reads(rig, small, 0, 100, 0);
	assert_reads(rig, clock, 100, 100, 100);
	rig_free(rig);
}

TEST(a_pinned_group_takes_the_place_of_flexible_ones_and_never_rotates)
{
	struct rig *rig = rig_new();
	int flexible = rig_open(rig, PLAIN, -1, 0, -1), pinned;

	rig_open(rig, PLAIN, -1, 0, -1);
	pinned = rig_open(rig, ATTR(.pinned = 1), RIG_PID, -1, -1);
	sl_perf_switch(rig->perf, 0, rig->task, false);
	rig_run(rig, 0, 10 * MS);
	assert_reads(rig, pinned, 10 * MS, 10 * MS, 10 * MS);
	assert_reads(rig, flexible, 5 * MS, 10 * MS, 5 * MS);
	rig_free(rig);
}

TEST(a_pinned_group_that_does_not_fit_is_in_error_until_it_is_enabled)
{
	struct rig *rig = rig_new();
	int first = rig_open(rig, ATTR(.pinned = 1), -1, 0, -1), third;

	rig_open(rig, ATTR(.pinned = 1), -1, 0, -1);
	third = rig_open(rig, ATTR(.pinned = 1), -1, 0, -1);
	assert_true(rig_in_error(rig, third));
	sl_perf_close(rig->perf, first);
	rig_ioctl(rig, third, PERF_EVENT_IOC_DISABLE, 0);
	rig_run(rig, 0, 5 * MS);
	assert_true(rig_in_error(rig, third));
	rig_ioctl(rig, third, PERF_EVENT_IOC_ENABLE, 0);
	rig_run(rig, 0, 7);
	assert_reads(rig, third, 7, 7, 7);
	rig_free(rig);
}

TEST(the_cpus_pinned_groups_come_before_the_tasks)
{
	struct rig *rig = rig_new();
	int of_task = rig_open(rig, ATTR(.pinned = 1), RIG_PID, -1, -1), of_cpu;

	sl_perf_switch(rig->perf, 0, rig->task, false);
	rig_open(rig, ATTR(.pinned = 1), -1, 0, -1);
	of_cpu = rig_open(rig, ATTR(.pinned = 1), -1, 0, -1);
	assert_true(rig_in_error(rig, of_task));
	assert_false(rig_in_error(rig, of_cpu));
	rig_free(rig);
}

TEST(an_exclusive_group_is_alone_on_its_pmu)
{
	struct rig *rig = rig_new();
	int exclusive = rig_open(rig, ATTR(.exclusive = 1), -1, 0, -1);
	int other = rig_open(rig, PLAIN, -1, 0, -1);

	rig_run(rig, 0, 10 * MS);
	assert_reads(rig, exclusive, 5 * MS, 10 * MS, 5 * MS);
	assert_reads(rig, other, 5 * MS, 10 * MS, 5 * MS);
	rig_free(rig);
}

TEST(a_failed_add_keeps_the_state_that_the_driver_set)
{
	struct rig *rig = rig_new();
	int clash = rig_open(rig, ATTR(.config = RIG_CLASH), -1, 0, -1);
	int behind = rig_open(rig, PLAIN, -1, 0, -1);

	rig_run(rig, 0, 10 * MS);
	assert_int_equal(rig->clashes, 1);
	assert_reads(rig, clash, 0, 0, 0);
	assert_reads(rig, behind, 10 * MS, 10 * MS, 10 * MS);
	rig_free(rig);
}

TEST(a_group_goes_on_without_a_member_that_its_driver_switched_off)
{
	struct rig *rig = rig_new();
	int leader = rig_open(rig, PLAIN, -1, 0, -1);
	int clash = rig_open(rig, ATTR(.config = RIG_CLASH), -1, 0, leader);

	rig_run(rig, 0, 9);
	assert_reads(rig, leader, 9, 9, 9);
	assert_reads(rig, clash, 0, 0, 0);
	rig_free(rig);
}

TEST(a_group_may_mix_software_in_but_not_two_hardware_pmus)
{
	struct rig *rig = rig_new();
	int leader = rig_open(rig, ATTR(.type = PERF_TYPE_SOFTWARE), -1, 0, -1), event;

	rig_open(rig, PLAIN, -1, 0, leader);
	assert_fails(rig_try_open(rig, ATTR(.type = rig->uncore.type), -1, 0, leader, &event),
		     "cannot mix counter and uncore");
	rig_free(rig);
}

TEST(an_event_waits_while_its_task_is_on_another_kind_of_core)
{
	struct rig *rig = rig_new();
	struct sl_cpuset big = { { 2 } };
	int event;

	rig->counter.cpus = &big;
	assert_fails(rig_try_open(rig, PLAIN, RIG_PID, 0, -1, &event), "no such event");
	assert_int_equal(test_error.errnum, ENOENT);
	event = rig_open(rig, ATTR(.pinned = 1), RIG_PID, -1, -1);
	for (int cpu = 0; cpu < 2; cpu++) {
		sl_perf_switch(rig->perf, cpu, rig->task, false);
		rig_run(rig, cpu, 10);
		sl_perf_switch(rig->perf, cpu, NULL, false);
	}
	assert_reads(rig, event, 10, 20, 10);
	rig_free(rig);
}

TEST(children_inherit_only_what_was_open_and_inheritable_at_the_fork)
{
	struct rig *rig = rig_new();
	int inherited = rig_open(rig, ATTR(.inherit = 1), RIG_PID, -1, -1);
	int kept = rig_open(rig, PLAIN, RIG_PID, -1, -1), late;
	struct sl_task *child;

	sl_perf_switch(rig->perf, 0, rig->task, false);
	child = rig_fork(rig, 0, 101, 101);
	late = rig_open(rig, ATTR(.inherit = 1), RIG_PID, -1, -1);
	sl_perf_exit(rig->perf, 0);
	sl_perf_switch(rig->perf, 0, child, false);
	rig_run(rig, 0, 5);
	sl_perf_switch(rig->perf, 0, rig_fork(rig, 0, 101, 102), false);
	rig_run(rig, 0, 7);
	sl_perf_exit(rig->perf, 0);
	assert_reads(rig, inherited, 12, 12, 12);
	assert_reads(rig, kept, 0, 0, 0);
	assert_reads(rig, late, 0, 0, 0);
	rig_free(rig);
}

TEST(enable_on_exec_waits_for_each_tasks_own_exec_and_acts_once)
{
	struct rig *rig = rig_new();
	int event = rig_open(rig, ATTR(.inherit = 1, .disabled = 1, .enable_on_exec = 1), RIG_PID,
			     -1, -1);
	struct sl_task *early;

	sl_perf_switch(rig->perf, 0, rig->task, false);
	early = rig_fork(rig, 0, 101, 101);
	sl_perf_exec(rig->perf, 0, "a");
	sl_perf_switch(rig->perf, 0, rig_fork(rig, 0, 102, 102), false);
	rig_run(rig, 0, 1);
	sl_perf_switch(rig->perf, 0, early, false);
	rig_run(rig, 0, 10);
	sl_perf_exec(rig->perf, 0, "b");
	rig_run(rig, 0, 100);
	rig_ioctl(rig, event, PERF_EVENT_IOC_DISABLE, 0);
	sl_perf_exec(rig->perf, 0, "c");
	sl_perf_switch(rig->perf, 0, rig_fork(rig, 0, 103, 103), false);
	rig_run(rig, 0, 1000);
	assert_reads(rig, event, 101, 101, 101);
	rig_free(rig);
}

TEST(a_thread_costs_a_copy_only_on_the_cpus_that_it_visits)
{
	struct rig *rig = rig_new();
	uint64_t total = 0;

	for (int cpu = 0; cpu < RIG_CPUS; cpu++)
		rig_open(rig, ATTR(.inherit = 1), RIG_PID, cpu, -1);
	sl_perf_switch(rig->perf, 0, rig->task, false);
	for (uint32_t i = 0; i < 1000; i++) {
		const int cpu = 1 + (int)i % (RIG_CPUS - 1);

		sl_perf_switch(rig->perf, cpu, rig_fork(rig, 0, RIG_PID, 1000 + i), false);
		rig_run(rig, cpu, 3);
	}
	assert_int_equal(rig->live_events, RIG_CPUS + 1000);
	for (int event = 0; event < RIG_CPUS; event++)
		total += rig_read(rig, event).count;
	assert_int_equal(total, 3000);
	rig_free(rig);
}

TEST(offline_ends_a_cpus_own_events_and_task_events_wait)
{
	struct rig *rig = rig_new();
	int wide = rig_open(rig, PLAIN, -1, 1, -1), event;
	int following = rig_open(rig, PLAIN, RIG_PID, 1, -1);

	rig_run(rig, 1, 5);
	sl_perf_set_online(rig->perf, 1, false);
	assert_string_equal(sl_perf_file(rig->perf, SL_PERF_CPUS "/online"), "0,2-143");
	assert_fails(rig_try_open(rig, PLAIN, -1, 1, -1, &event), "offline");
	assert_int_equal(test_error.errnum, ENODEV);
	sl_perf_set_online(rig->perf, 1, true);
	rig_ioctl(rig, wide, PERF_EVENT_IOC_ENABLE, 0);
	sl_perf_switch(rig->perf, 1, rig->task, false);
	rig_run(rig, 1, 7);
	assert_reads(rig, wide, 5, 5, 5);
	assert_reads(rig, following, 7, 7, 7);
	rig_free(rig);
}

TEST(an_uncore_event_outlasts_its_cpu_and_moves_with_its_count)
{
	struct rig *rig = rig_new();
	int event = rig_open(rig, ATTR(.type = rig->uncore.type), -1, 1, -1);

	rig_run(rig, 1, 5);
	sl_perf_set_online(rig->perf, 1, false);
	rig_run(rig, 1, 100);
	sl_pmu_migrate(&rig->uncore, 1, 2);
	rig_run(rig, 2, 7);
	assert_reads(rig, event, 12, 12, 12);
	rig_free(rig);
}

struct storm {
	struct rig *rig;
	uint64_t seed;
	struct sl_task *waiting[64];
	struct sl_task *running[3];
	uint32_t last_tid;
};

static void storm_switch(struct storm *storm, int cpu)
{
	struct sl_task **place =
		&storm->waiting[test_random(&storm->seed, SL_COUNT(storm->waiting))];
	struct sl_task *next = *place;

	*place = storm->running[cpu];
	storm->running[cpu] = next;
	sl_perf_switch(storm->rig->perf, cpu, next, true);
}

static void storm_tasks(struct storm *storm, int cpu, uint64_t choice)
{
	struct sl_task **place =
		&storm->waiting[test_random(&storm->seed, SL_COUNT(storm->waiting))];

	if (!storm->running[cpu] || choice < 4) {
		storm_switch(storm, cpu);
	} else if (choice == 4) {
		sl_perf_exec(storm->rig->perf, cpu, "again");
	} else if (choice == 5 && storm->last_tid > RIG_PID + 20) {
		sl_perf_exit(storm->rig->perf, cpu);
		storm->running[cpu] = NULL;
	} else if (!*place) {
		storm->last_tid++;
		*place = rig_fork(storm->rig, cpu, storm->last_tid, storm->last_tid);
	}
}

static void storm_events(struct storm *storm, int cpu, uint64_t choice)
{
	static const unsigned long requests[] = { PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE };
	const uint64_t bits = test_random(&storm->seed, 256);
	const pid_t pid = (pid_t)(storm->last_tid - test_random(&storm->seed, 4));
	int event = (int)test_random(&storm->seed, 16);
	uint64_t words[3];
	size_t count;

	if (choice < 4)
		rig_try_open(storm->rig,
			     ATTR(.type = bits & 1, .inherit = 1, .pinned = (bits & 6) == 6,
				  .exclusive = (bits & 24) == 24, .enable_on_exec = 1),
			     bits & 32 ? pid : -1, bits & 64 ? cpu : -1, bits & 128 ? event : -1,
			     &event);
	else if (choice < 6)
		sl_perf_ioctl(storm->rig->perf, event, requests[choice - 4], bits & 1, NULL);
	else if (choice == 6)
		sl_perf_close(storm->rig->perf, event);
	else if (sl_perf_read(storm->rig->perf, event, words, 3, &count, NULL) == SL_OK && count)
		assert_true(words[2] <= words[1] && words[0] <= words[2]);
}

TEST(random_use_keeps_running_within_enabled_and_frees_everything_once)
{
	for (uint64_t seed = 0; seed < 40; seed++) {
		struct storm storm = { rig_new(), seed, .last_tid = RIG_PID };

		storm.running[0] = storm.rig->task;
		sl_perf_switch(storm.rig->perf, 0, storm.rig->task, false);
		for (int step = 0; step < 2000; step++) {
			const int cpu = (int)test_random(&storm.seed, SL_COUNT(storm.running));

			storm_tasks(&storm, cpu, test_random(&storm.seed, 10));
			storm_events(&storm, cpu, test_random(&storm.seed, 8));
			rig_run(storm.rig, cpu, test_random(&storm.seed, MS));
		}
		rig_free(storm.rig);
	}
}
