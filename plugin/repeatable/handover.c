/* Chooses who runs next, hands the turn over, and takes it from a holder that cannot. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/child.h"
#include "repeatable.h"

/* The host's time. None of it changes the order, unless the run is said to depend on outside. */
#define SHORTEST_PAUSE (50 * SL_MICROSECOND)
#define FIRST_LOOK     (4 * SL_MILLISECOND)
#define LATEST_LOOK    (250 * SL_MILLISECOND)
#define FIRST_IDLE     (100 * SL_MICROSECOND)
#define LONGEST_IDLE   (10 * SL_MILLISECOND)
#define MOST_PAUSES    20000

#define POLL_EVERY SL_MILLISECOND /* By the run's clock. */

/* The board passes idle time in small steps. A longer sleep is taken to mean "for ever". */
#define LONGEST_JUMP (24 * 3600 * SL_SECOND)

static void pause_for(uint64_t nanoseconds)
{
	nanosleep(&(struct timespec){ .tv_nsec = (long)nanoseconds }, NULL);
}

static bool is_stopped(char state)
{
	return state == 'T' || state == 't';
}

static void note_own_signals(void)
{
	if (signals_are_due())
		own_seat->signalled = true;
}

/* Threads that the host has its own way with */

static void clear_away(struct sl_seat *seat)
{
	const bool signals_parent = !seat->ends_alone;

	seat_clear(seat);
	if (signals_parent)
		handover_deliver_signals(0);
}

static bool is_busy(char state)
{
	return state == 'R' || state == 'D';
}

/* The latest call may have woken one that is away, and then it must be back before any choice. */
static void settle_seats(void)
{
	SEAT_EACH(seat) {
		for (int i = 0; i < MOST_PAUSES && seat->state == SEAT_AWAY; i++) {
			const bool may_change = is_busy(sl_process_status(seat->tid).state);

			if (seat_has_ended(seat) || seat_has_left(seat))
				clear_away(seat);
			else if (may_change)
				pause_for(SHORTEST_PAUSE);
			else
				break;
		}
	}
}

/* Its parent hears of that only once all of its threads have stopped, even QEMU's own. */
static void await_stop(pid_t pid)
{
	char path[32];
	DIR *threads;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	threads = opendir(path);
	if (!threads)
		return;
	for (const struct dirent *entry; (entry = readdir(threads));) {
		const pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);

		for (int i = 0; i < MOST_PAUSES && is_busy(sl_process_status(tid).state); i++)
			pause_for(SHORTEST_PAUSE);
	}
	closedir(threads);
}

/* Waits while @seat is in @state. False if it has ended. */
static bool await_change(struct sl_seat *seat, enum seat_state state)
{
	while (seat->state == state) {
		if (sl_futex_wait(&seat->state, state, SL_MILLISECOND))
			continue;
		if (seat_has_ended(seat))
			return false;
		if (state == SEAT_CALLED && is_stopped(sl_process_status(seat->tid).state) &&
		    seat_move(seat, state, SEAT_AWAY))
			await_stop(seat->pid);
	}
	return true;
}

void handover_escort(struct sl_seat *seat)
{
	await_change(seat, SEAT_LENT);
	await_change(seat, SEAT_RUNNING);
}

/* A thread takes its signals before it can answer. False if one had ended, which sends more. */
static bool call_seats(pid_t tid)
{
	settle_seats();
	note_own_signals();
	SEAT_EACH(seat) {
		if ((tid && seat->tid != tid) || !seat_move(seat, SEAT_PARKED, SEAT_CALLED))
			continue;
		syscall(SYS_futex, &seat->state, FUTEX_WAKE, INT_MAX);
		if (!await_change(seat, SEAT_CALLED)) {
			seat_clear(seat);
			return false;
		}
	}
	return true;
}

void handover_deliver_signals(pid_t tid)
{
	while (!call_seats(tid))
		tid = 0;
	turns->changes++;
}

/* Choosing */

static uint64_t deadline_of(const struct sl_seat *seat)
{
	return SL_MIN(seat->deadline, seat->alarm);
}

static bool may_go_on(const struct sl_seat *seat)
{
	return !seat->waits || seat->signalled || deadline_of(seat) <= turns->now ||
	       (seat->polls == POLLS_AFTER_CHANGES && seat->polled != turns->changes);
}

static struct sl_seat *least_worked(void)
{
	struct sl_seat *least = NULL;
	uint32_t running = 0;

	settle_seats();
	/* A busy thread must not keep others from hearing of what has come from outside. */
	if (turns->now >= turns->polled_at + POLL_EVERY) {
		turns->polled_at = turns->now;
		turns->changes++;
	}
	SEAT_EACH(seat) {
		if (seat->state == SEAT_AWAY || !may_go_on(seat))
			continue;
		running += !seat->waits;
		if (!least || seat->work < least->work)
			least = seat;
	}
	turns->running = SL_MAX(SL_MIN(running, (uint32_t)control->cpus.count), 1);
	if (least)
		turns->least_work = SL_MAX(turns->least_work, least->work);
	return least;
}

/* What comes from outside takes the host's time, so timeouts must too. */
static void idle_with_host(uint64_t deadline)
{
	const uint64_t step =
		SL_MIN(SL_MIN(FIRST_IDLE << SL_MIN(turns->idle_steps, 16), LONGEST_IDLE),
		       deadline - turns->now);

	log_add((struct sl_turn_entry){ .kind = SL_TURN_IDLE });
	pause_for(step);
	turns->now += step;
	turns->idle_steps++;
	turns->changes++;
	note_own_signals();
	SEAT_EACH(seat) {
		if (seat_has_ended(seat)) {
			outside_note(SL_OUTSIDE_SIGNAL);
			clear_away(seat);
		} else if (seat->polls == POLLS_WHEN_IDLE) {
			seat->signalled = true;
		}
	}
}

static void idle(void)
{
	uint64_t deadline = NEVER;
	bool polls = false, is_away = false;

	SEAT_EACH(seat) {
		is_away |= seat->state == SEAT_AWAY;
		if (seat->state == SEAT_AWAY)
			continue;
		deadline = SL_MIN(deadline, deadline_of(seat));
		polls |= seat->polls != POLLS_NEVER;
	}
	if (deadline - turns->now > LONGEST_JUMP || outside_has_own_pace() ||
	    ((polls || is_away) && outside_may_wake()))
		idle_with_host(deadline);
	else
		turns->now = deadline;
}

static uint64_t holder_after(uint64_t holder, const struct sl_seat *seat)
{
	return sl_round_down(holder, SL_TURN_SEATS) + SL_TURN_SEATS +
	       (uint64_t)(seat - turns->seats);
}

/* False if the caller is next itself. */
static bool give_away(void)
{
	struct sl_seat *next = least_worked();

	if (next != own_seat)
		log_own_feed();
	for (; !next; next = least_worked())
		idle();
	if (next == own_seat)
		return false;
	own_seat->state = SEAT_PARKED;
	turns->holder = holder_after(turns->holder, next);
	sl_futex_set(&next->state, SEAT_GRANTED);
	return true;
}

/* Watching */

static bool take_over(uint64_t holder)
{
	if (!atomic_compare_exchange_strong(&turns->holder, &holder,
					    holder_after(holder, own_seat)))
		return false;
	own_seat->state = SEAT_RUNNING;
	return true;
}

/* The holder cannot go on meanwhile, nor be in a call that makes a descriptor. */
static bool inspect(struct sl_seat *seat, uint64_t holder, enum seat_state state)
{
	const bool in_kernel = state == SEAT_IN_KERNEL;
	char host_state;

	if (!seat_move(seat, state, SEAT_INSPECTED))
		return false;
	host_state = sl_process_status(seat->tid).state;
	if (!(is_stopped(host_state) || (in_kernel && (host_state == 'S' || !host_state))) ||
	    !take_over(holder)) {
		sl_futex_set(&seat->state, state);
		return false;
	}
	if (in_kernel)
		log_add((struct sl_turn_entry){ SL_TURN_PUBLISHED, .feed = seat->feed,
						.heads = seat->heads });
	if (is_stopped(host_state)) {
		await_stop(seat->pid);
	} else if (!sl_linux_is_exec(seat->call)) {
		turns->outside_call = seat->call;
		outside_note(SL_OUTSIDE_CALL);
	}
	sl_futex_set(&seat->state, SEAT_AWAY);
	handover_deliver_signals(0);
	return true;
}

/* True if the caller has taken the turn. It then does just what any other watcher would have. */
static bool watch_holder(uint64_t *patience)
{
	const uint64_t holder = turns->holder;
	struct sl_seat *seat = &turns->seats[holder % SL_TURN_SEATS];
	const enum seat_state state = seat->state;

	if (seat == own_seat)
		return false;
	if (seat_has_ended(seat) || (state == SEAT_IN_KERNEL && seat_has_left(seat))) {
		if (!take_over(holder))
			return false;
		clear_away(seat);
		return true;
	}
	*patience = seat->ends ? SHORTEST_PAUSE : SL_MIN(*patience * 2, LATEST_LOOK);
	return (state == SEAT_GRANTED ||
		(state == SEAT_IN_KERNEL && sl_feed_timestamp() >= seat->patient_until)) &&
	       inspect(seat, holder, state);
}

void handover_await(void)
{
	_Atomic uint32_t *state = &own_seat->state;
	uint64_t patience = FIRST_LOOK;

	while (!seat_move(own_seat, SEAT_GRANTED, SEAT_RUNNING)) {
		const enum seat_state seen = *state;

		if (seen == SEAT_LENT)
			return;
		if (seen == SEAT_CALLED || seen == SEAT_AWAY) {
			note_own_signals();
			seat_move(own_seat, seen, SEAT_PARKED);
			syscall(SYS_futex, state, FUTEX_WAKE, INT_MAX);
		} else if (seen != SEAT_GRANTED) {
			sl_futex_wait(state, seen, (long)patience);
			if (*state != SEAT_PARKED)
				continue;
			note_own_signals();
			if (watch_holder(&patience) && !give_away())
				return;
		}
	}
}

void handover_pass(void)
{
	if (give_away())
		handover_await();
}

void handover_enter_kernel(uint64_t patience)
{
	own_seat->heads = feed_publish();
	own_seat->call = (uint16_t)current_call.number;
	own_seat->patient_until = patience ? sl_feed_timestamp() + patience : 0;
	own_seat->state = SEAT_IN_KERNEL;
}

void handover_leave_kernel(void)
{
	while (own_seat->state != SEAT_RUNNING &&
	       !seat_move(own_seat, SEAT_IN_KERNEL, SEAT_RUNNING)) {
		if (own_seat->state == SEAT_AWAY) {
			own_seat->call = 0;
			call_has_waited = true;
			handover_await();
		} else {
			sl_futex_wait(&own_seat->state, SEAT_INSPECTED, FIRST_LOOK);
		}
	}
	own_seat->call = 0;
}
