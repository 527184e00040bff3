/*
 * Calls that wait for one of several descriptors, for a child or for a signal. One that would block
 * waits in the plugin. It is then made again, and the host can answer at once.
 */
#include <poll.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "repeatable.h"

#define REAL_TIME_SIGNALS SL_BITS64(63, 31)
#define NO_ARGUMENT	  (-1)

struct waiting_call {
	wait_test *is_ready;
	int timeout;	      /* Which argument it is. */
	bool in_milliseconds; /* Or else it points to a timespec. */
	bool is_updated;      /* With the time that is left. */
	bool restarts;
};

/* The latest call that waited, while it is about to be made again. */
static FAST_TLS struct {
	const struct waiting_call *kind;
	bool timed_out;
} repeat;

static FAST_TLS const struct waiting_call *current;

/* The host numbers real-time signals otherwise, so one of those may be any. */
static bool has_pending(uint64_t signals)
{
	uint64_t pending = 0;

	syscall(SYS_rt_sigpending, &pending, sizeof(pending));
	return pending & signals || (pending & REAL_TIME_SIGNALS && signals & REAL_TIME_SIGNALS);
}

/* In all of these, a call that is going to fail is ready. */
static bool unblocks_signal(uint64_t mask_address)
{
	uint64_t mask;

	return mask_address &&
	       (!memory_read(mask_address, &mask, sizeof(mask)) || has_pending(~mask));
}

static bool can_suspend_end(const uint64_t *arguments)
{
	return !arguments[0] || unblocks_signal(arguments[0]);
}

static bool has_awaited_signal(const uint64_t *arguments)
{
	uint64_t set;

	return !memory_read(arguments[0], &set, sizeof(set)) || has_pending(set);
}

/* Frees @fds. */
static bool has_ready(struct pollfd *fds, size_t count, bool is_select)
{
	bool is_ready = poll(fds, count, 0) < 0;

	for (size_t i = 0; i < count; i++) {
		const int ignored = !is_select || fds[i].events & POLLIN ? 0
				    : fds[i].events & POLLOUT		 ? POLLHUP
									 : POLLHUP | POLLERR;

		is_ready |= (fds[i].revents & ~ignored) != 0;
		if (fds[i].events & POLLIN)
			outside_note_input(fds[i].fd);
	}
	free(fds);
	return is_ready;
}

static bool can_poll_end(const uint64_t *arguments)
{
	const uint32_t count = (uint32_t)arguments[1];
	struct pollfd *fds = calloc((size_t)count + 1, sizeof(*fds));

	if (fds && memory_read(arguments[0], fds, count * sizeof(*fds)))
		return has_ready(fds, count, false) || unblocks_signal(arguments[3]);
	free(fds);
	return true;
}

static bool add_set(struct pollfd *fds, uint32_t count, uint64_t set, short events)
{
	for (uint32_t first = 0; set && first < count; first += 64) {
		uint64_t word;

		if (!memory_read(set + first / 8, &word, sizeof(word)))
			return false;
		for (uint32_t fd = first; word && fd < count; fd++, word >>= 1)
			if (word & 1)
				fds[fd].events = (short)(fds[fd].events | events);
	}
	return true;
}

static bool can_select_end(const uint64_t *arguments)
{
	const uint32_t count = (uint32_t)arguments[0];
	struct pollfd *fds = count <= INT_MAX ? calloc((size_t)count + 1, sizeof(*fds)) : NULL;
	uint64_t mask = 0;
	size_t used = 0;

	if (!fds || !add_set(fds, count, arguments[1], POLLIN) ||
	    !add_set(fds, count, arguments[2], POLLOUT) ||
	    !add_set(fds, count, arguments[3], POLLPRI) ||
	    (arguments[5] && !memory_read(arguments[5], &mask, sizeof(mask)))) {
		free(fds);
		return true;
	}
	for (uint32_t fd = 0; fd < count; fd++)
		if (fds[fd].events)
			fds[used++] = (struct pollfd){ (int)fd, fds[fd].events, 0 };
	return has_ready(fds, used, true) || unblocks_signal(mask);
}

static bool can_epoll_end(const uint64_t *arguments)
{
	struct pollfd set = { (int)arguments[0], POLLIN, 0 };

	return set.fd < 0 || (int)arguments[2] <= 0 || poll(&set, 1, 0) != 0 ||
	       unblocks_signal(arguments[4]);
}

static bool has_child(idtype_t type, pid_t id, int options)
{
	siginfo_t child = { 0 };

	return options & WNOHANG ||
	       waitid(type, (id_t)id, &child, options | WNOHANG | WNOWAIT) != 0 || child.si_pid;
}

static bool can_wait4_end(const uint64_t *arguments)
{
	const pid_t pid = (pid_t)arguments[0];

	return pid == INT_MIN || has_child(pid == -1 ? P_ALL
					   : pid > 0 ? P_PID
						     : P_PGID,
					   abs(pid), (int)arguments[2] | WEXITED);
}

static bool can_waitid_end(const uint64_t *arguments)
{
	return has_child((idtype_t)arguments[0], (pid_t)arguments[1], (int)arguments[3]);
}

static const struct waiting_call *kind_of(int64_t number)
{
	static const struct {
		enum sl_linux_call number;
		struct waiting_call kind;
	} kinds[] = {
		{ SL_LINUX_PPOLL, { can_poll_end, .timeout = 2, .is_updated = true } },
		{ SL_LINUX_PSELECT, { can_select_end, .timeout = 4, .is_updated = true } },
		{ SL_LINUX_EPOLL_PWAIT, { can_epoll_end, .timeout = 3, .in_milliseconds = true } },
		{ SL_LINUX_EPOLL_PWAIT2, { can_epoll_end, .timeout = 3 } },
		{ SL_LINUX_SIGSUSPEND, { can_suspend_end, .timeout = NO_ARGUMENT } },
		{ SL_LINUX_SIGTIMEDWAIT, { has_awaited_signal, .timeout = 2 } },
		{ SL_LINUX_WAIT4, { can_wait4_end, .timeout = NO_ARGUMENT, .restarts = true } },
		{ SL_LINUX_WAITID, { can_waitid_end, .timeout = NO_ARGUMENT, .restarts = true } },
	};

	for (size_t i = 0; i < SL_COUNT(kinds); i++)
		if (kinds[i].number == number)
			return &kinds[i].kind;
	return NULL;
}

/* False if the call's timeout is not valid. */
static bool read_deadline(const uint64_t *arguments, uint64_t *deadline)
{
	const uint64_t timeout = current->timeout == NO_ARGUMENT ? 0 : arguments[current->timeout];

	if (!current->in_milliseconds)
		return clocks_read_deadline(timeout, false, deadline) == 0;
	*deadline = (int)timeout < 0 ? NEVER : turns->now + (uint32_t)timeout * SL_MILLISECOND;
	return true;
}

static int64_t await_call(const uint64_t *arguments)
{
	const struct waiting_call *kind = current;
	uint64_t deadline;
	enum wait_end end;

	read_deadline(arguments, &deadline);
	end = turn_wait(kind->is_ready, arguments, POLLS_AFTER_CHANGES, deadline);
	if (kind->is_updated && deadline != NEVER) {
		const struct timespec left = clocks_time_until(deadline);

		memory_write(arguments[kind->timeout], &left, sizeof(left));
	}
	if (end == WAIT_INTERRUPTED)
		return kind->restarts ? interrupted_result() : -EINTR;
	repeat.kind = kind;
	repeat.timed_out = end == WAIT_TIMED_OUT;
	return SL_QEMU_RESTART;
}

/* AArch64 keeps nothing below the stack pointer, and no signal's frame is made during a call. */
static void zero_timeout(struct call *call)
{
	const uint64_t scratch = sl_round_down(cpu_registers->sp, 16) - sizeof(struct timespec);

	if (current->in_milliseconds)
		call->arguments[current->timeout] = 0;
	else if (memory_write(scratch, &(struct timespec){ 0 }, sizeof(struct timespec)))
		call->arguments[current->timeout] = scratch;
}

call_answer *waits_examine(struct call *call)
{
	const struct waiting_call *kind = kind_of(call->number);
	const bool timed_out = kind == repeat.kind && repeat.timed_out;
	uint64_t deadline;
	bool is_ready;

	repeat.kind = NULL;
	current = kind;
	if (!kind || !read_deadline(call->arguments, &deadline))
		return NULL;
	is_ready = kind->is_ready(call->arguments);
	if (!is_ready && !timed_out && deadline > turns->now)
		return await_call;
	/* The host would take its own time off one that it updates. */
	if (!is_ready || kind->is_updated)
		zero_timeout(call);
	return NULL;
}
