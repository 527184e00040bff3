/* Gives each thread a seat, and frees it once the host has finished with the thread. */
#include <poll.h>
#include <sys/shm.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "repeatable.h"

#define START_OF_CLOCK	SL_SECOND
#define LONGEST_EXIT_MS 10000

FAST_TLS struct sl_seat *own_seat;

static struct sl_seat *child_seat; /* During a clone. */

static struct sl_seat *new_seat(int feed)
{
	struct sl_seat *seat = turns->seats;

	while (seat < turns->seats + turns->seat_count && seat->state != SEAT_FREE)
		seat++;
	if (seat == turns->seats + SL_TURN_SEATS) {
		errno = EAGAIN;
		give_up();
	}
	*seat = (struct sl_seat){
		SEAT_RUNNING, getpid(), gettid(), feed, .cpu = -1, .alarm = NEVER
	};
	turns->seat_count = SL_MAX(turns->seat_count, (uint32_t)(seat - turns->seats) + 1);
	return seat;
}

static void free_seat(struct sl_seat *seat)
{
	log_add((struct sl_turn_entry){ SL_TURN_GONE, .feed = seat->feed });
	seat->state = SEAT_FREE;
	turns->changes++;
}

static void start_run(int feed)
{
	uint64_t state = turns->seed;

	turns->now = START_OF_CLOCK;
	turns->order_random = random_next(&state);
	turns->guest_random = random_next(&state);
	turns->running = 1;
	own_seat = new_seat(feed);
	own_seat->cpu = control->cpus.first;
	outside_init();
}

/* An exec keeps the turn, and ends the other threads of its process. */
void seat_start_program(int feed)
{
	if (!turns->seat_count) {
		start_run(feed);
	} else {
		own_seat = &turns->seats[turns->holder % SL_TURN_SEATS];
		SEAT_EACH(seat)
			if (seat->pid == own_seat->pid && seat != own_seat)
				free_seat(seat);
		own_seat->tid = gettid();
		own_seat->feed = feed;
		own_seat->cleared_tid = 0;
		own_seat->execs = false;
		turns->changes++;
		timers_after_exec();
	}
	turns->exec_count++;
}

void seat_before_clone(const uint64_t *arguments, int feed)
{
	child_seat = new_seat(feed);
	child_seat->work = own_seat->work + random_next(&turns->order_random) % 4096;
	own_seat->makes_thread = sl_linux_makes_thread(arguments[0]);
	if (!own_seat->makes_thread)
		return;
	child_seat->alarm = own_seat->alarm;
	if (arguments[0] & CLONE_CHILD_CLEARTID)
		child_seat->cleared_tid = arguments[4];
}

void seat_take_childs(void)
{
	own_seat = child_seat;
	turn_start_thread();
	turn_is_borrowed = true;
}

void seat_after_clone(int64_t result)
{
	const bool is_thread = own_seat->makes_thread;

	own_seat->makes_thread = false;
	if (result < 0) {
		free_seat(child_seat);
		return;
	}
	child_seat->tid = (int32_t)result;
	if (!is_thread)
		child_seat->pid = (int32_t)result;
	handover_escort(child_seat);
}

void seat_before_exec(bool is_followed)
{
	if (!is_followed) {
		outside_note(SL_OUTSIDE_PROGRAM);
		handover_enter_kernel(0);
		return;
	}
	timers_before_exec();
	own_seat->execs = true;
	turns->exec_count++;
}

void seat_after_failed_exec(void)
{
	if (own_seat->execs)
		turns->exec_count++;
	own_seat->execs = false;
	handover_leave_kernel();
}

/* Wakes one that will outlive it, which would otherwise notice only at its next look. */
void seat_end(bool alone)
{
	own_seat->ends_alone = alone;
	own_seat->ends = true;
	SEAT_EACH(seat) {
		if (seat->state == SEAT_PARKED && (alone || seat->pid != own_seat->pid)) {
			syscall(SYS_futex, &seat->state, FUTEX_WAKE, 1);
			break;
		}
	}
}

/* Unlike a signal, this tells a zombie from a living thread. */
static bool has_memory(pid_t tid)
{
	char byte;
	const struct iovec local = { &byte, 1 }, remote = { NULL, 1 };

	return process_vm_readv(tid, &local, 1, &remote, 1, 0) >= 0 || errno != ESRCH;
}

/* A thread that execs takes over the ID of its process. */
bool seat_has_ended(const struct sl_seat *seat)
{
	const bool execs = seat->execs;

	return !has_memory(seat->tid) && !(execs && has_memory(seat->pid));
}

/* It has become a program that runs unobserved. */
bool seat_has_left(const struct sl_seat *seat)
{
	struct shmid_ds feed;

	return sl_linux_is_exec(seat->call) &&
	       (shmctl(seat->feed, IPC_STAT, &feed) != 0 || feed.shm_nattch < 2);
}

/* Until its pipes are closed and its parent has been signalled. */
static void await_process_end(pid_t pid)
{
	struct pollfd process = { (int)syscall(SYS_pidfd_open, pid, 0), POLLIN, 0 };
	siginfo_t unused;

	if (process.fd < 0)
		return;
	TEMP_FAILURE_RETRY(poll(&process, 1, LONGEST_EXIT_MS));
	close(process.fd);
	/* Linux sends that signal a moment later, but under a lock which this takes. */
	waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT);
}

void seat_clear(struct sl_seat *seat)
{
	const pid_t pid = seat->pid;

	if (seat->ends_alone) {
		free_seat(seat);
		futexes_wake_joiner(seat);
		return;
	}
	if (seat_has_ended(seat))
		await_process_end(pid);
	if (seat->execs)
		turns->exec_count++;
	SEAT_EACH(other)
		if (other->pid == pid)
			free_seat(other);
	wake_board();
}

/*
 * Where the board will run a thread depends on the timing model, which must not change what the
 * program does. So a thread that asks is given the least used CPU, and the board moves it there.
 */
uint32_t seat_cpu(const struct sl_cpuset *allowed)
{
	unsigned int fewest = UINT_MAX;
	const bool must_choose = !sl_cpuset_has(allowed, own_seat->cpu);

	for (int cpu = 0; must_choose && cpu < control->cpus.count; cpu++) {
		unsigned int users = 0;

		SEAT_EACH(seat)
			users += seat->cpu == cpu && seat != own_seat;
		if (sl_cpuset_has(allowed, cpu) && users < fewest) {
			fewest = users;
			own_seat->cpu = cpu;
		}
	}
	feed_send((struct sl_feed_event){ .kind = SL_FEED_CPU, .number = (uint16_t)own_seat->cpu });
	return (uint32_t)own_seat->cpu;
}
