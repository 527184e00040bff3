/* How board time follows from the feeds and the clock. No test here waits for the host's clock. */
#include "../rig.h"

#include "arch/linux.h"

#define NANOSLEEP 101
#define GETPID	  172

#define US SL_MICROSECOND
#define MS SL_MILLISECOND

/* The host's monotonic clock is always between these, so any use of it would tell them apart. */
#define EARLY 1
#define LATE  (UINT64_C(1) << 62)

/* Each system call adds a quarter of a microsecond, and a thread that is woken may wait a round. */
#define assert_about(time, expected) assert_in_range(time, expected, (expected) + 102 * US)

static uint64_t time_with_call(uint64_t epoch, uint16_t number, uint64_t duration)
{
	struct board_rig rig;
	struct script *thread = board_rig_open(&rig, epoch);

	script_work(thread, 1 * MS);
	script_call(thread, number, duration);
	script_work(thread, 1 * MS);
	script_exit(thread);
	return board_rig_finish(&rig);
}

TEST(board_time_passes_as_the_clock_does_while_every_thread_sleeps)
{
	assert_about(time_with_call(EARLY, NANOSLEEP, 3 * MS), 5 * MS);
	assert_about(time_with_call(EARLY, NANOSLEEP, 60 * SL_SECOND), 60 * SL_SECOND + 2 * MS);
}

TEST(a_slow_system_call_that_cannot_wait_takes_no_more_board_time_than_a_quick_one)
{
	assert_int_equal(time_with_call(EARLY, GETPID, 500 * MS), time_with_call(EARLY, GETPID, 0));
}

TEST(the_board_reads_no_clock_but_the_one_that_it_is_given)
{
	static const uint16_t calls[] = { NANOSLEEP, SL_LINUX_WAIT4, SL_LINUX_FUTEX };
	static const uint64_t durations[] = { 0, 1 * MS, 5 * MS, 300 * MS };

	for (size_t i = 0; i < SL_COUNT(calls); i++)
		for (size_t j = 0; j < SL_COUNT(durations); j++)
			assert_int_equal(time_with_call(EARLY, calls[i], durations[j]),
					 time_with_call(LATE, calls[i], durations[j]));
}

static uint64_t time_with_delayed_thread(uint64_t delay)
{
	struct board_rig rig;
	struct script *thread = board_rig_open(&rig, EARLY), *child = script_clone(&rig, thread);

	script_work(thread, 2 * MS);
	script_exit(thread);
	script_work(child, 1 * MS);
	child->time += delay;
	script_work(child, 1 * MS);
	script_exit(child);
	return board_rig_finish(&rig);
}

TEST(a_thread_that_the_host_holds_up_loses_no_board_time)
{
	assert_about(time_with_delayed_thread(0), 2 * MS);
	assert_int_equal(time_with_delayed_thread(SL_SECOND), time_with_delayed_thread(0));
}

TEST(a_thread_can_run_code_from_one_that_the_board_has_yet_to_start)
{
	struct board_rig rig;
	struct script *thread = board_rig_open(&rig, EARLY), *older = script_clone(&rig, thread);
	struct script *younger;

	script_work(thread, 1 * MS);
	younger = script_clone(&rig, thread);
	script_exit(thread);
	script_translate(younger);
	script_exit(younger);
	script_run_translation(older);
	script_work(older, 2 * MS);
	script_exit(older);
	assert_about(board_rig_finish(&rig), 2 * MS);
}

/* One thread works and then wakes a futex, 1 ms on. The other waits on it, and then works. */
static uint64_t time_with_wait(uint64_t wait)
{
	struct board_rig rig;
	struct script *waiter = board_rig_open(&rig, EARLY), *waker = script_clone(&rig, waiter);

	script_work(waker, 2 * MS);
	waker->time += 1 * MS;
	script_call(waker, SL_LINUX_FUTEX, 0);
	script_exit(waker);
	script_call(waiter, SL_LINUX_FUTEX, wait);
	script_work(waiter, 2 * MS);
	script_exit(waiter);
	return board_rig_finish(&rig);
}

TEST(a_thread_runs_right_after_the_one_that_woke_it)
{
	assert_about(time_with_wait(0), 2 * MS);
	assert_about(time_with_wait(1 * MS + 1), 4 * MS);
	assert_about(time_with_wait(6 * MS), 4 * MS);
}

/*
 * Three threads meet at a barrier, and then each works for 2 ms. A busy host runs them one after
 * another, so each has ended before the next returns from its wait.
 */
static uint64_t time_after_barrier(int64_t woken)
{
	struct board_rig rig;
	struct script *last = board_rig_open(&rig, EARLY);

	for (uint64_t i = 1; i <= 2; i++) {
		struct script *waiter = script_clone(&rig, last);

		script_work(waiter, 1 * MS);
		script_call(waiter, SL_LINUX_FUTEX, i * 5 * MS);
		script_work(waiter, 2 * MS);
		script_exit(waiter);
	}
	last->time += 1 * MS;
	script_wake(last, woken);
	script_work(last, 2 * MS);
	script_exit(last);
	return board_rig_finish(&rig);
}

TEST(threads_leave_a_barrier_together_whenever_the_host_runs_them)
{
	assert_about(time_after_barrier(2), 3 * MS);
}

TEST(a_wake_of_only_some_waiters_lets_none_return_early)
{
	assert_about(time_after_barrier(1), 7 * MS);
}

TEST(the_time_that_the_host_takes_to_clear_a_child_away_is_not_board_time)
{
	struct board_rig rig;
	struct script *parent = board_rig_open(&rig, EARLY), *child = script_fork(&rig, parent);

	script_work(child, 1 * MS);
	script_call(child, NANOSLEEP, 20 * MS);
	script_exit(child);
	script_reap(parent, child, 80 * MS);
	/* This one is for a child that runs unobserved. */
	script_call(parent, SL_LINUX_WAIT4, 30 * MS);
	script_exit(parent);
	assert_about(board_rig_finish(&rig), 51 * MS);
}

TEST(a_deadline_is_kept_to_the_nanosecond_while_every_thread_sleeps)
{
	struct board_rig rig;
	struct script *thread = board_rig_open(&rig, EARLY);
	struct sl_board_stop stop;

	script_call(thread, NANOSLEEP, SL_SECOND);
	script_exit(thread);
	assert_ok(board_rig_run(&rig, 123456789, &stop));
	assert_int_equal(stop.reason, SL_BOARD_DEADLINE);
	assert_int_equal(sl_board_time(rig.board), 123456789);
	assert_in_range(rig.now, 123 * MS, 145 * MS);
	assert_about(board_rig_finish(&rig), SL_SECOND);
}

static unsigned int pauses_during(uint64_t sleep)
{
	struct board_rig rig;
	struct script *thread = board_rig_open(&rig, EARLY);

	script_work(thread, 10 * MS);
	script_call(thread, NANOSLEEP, sleep);
	script_exit(thread);
	board_rig_finish(&rig);
	return rig.pauses;
}

/* A pause is due after 20 ms, and the board sleeps for at most 10 at a time. */
TEST(the_board_pauses_for_its_caller_by_the_clock)
{
	assert_int_equal(pauses_during(19 * MS), 0);
	assert_in_range(pauses_during(3 * SL_SECOND), 100, 150);
}

TEST(a_feed_that_stays_silent_after_all_processes_have_ended_is_damaged)
{
	struct board_rig rig;
	struct sl_board_stop stop;

	script_work(board_rig_open(&rig, EARLY), 1 * MS);
	rig.board->subreaper.all_ended = true;
	assert_fails(board_rig_run(&rig, UINT64_MAX, &stop), "cannot be followed further");
	assert_in_range(rig.now, 100 * MS, SL_SECOND);
	board_rig_close(&rig);
}
