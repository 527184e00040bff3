/* Says what a repeatable run does about each system call. */
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "repeatable.h"

/* How long a write to something outside may block before the other threads go on. */
#define WRITE_PATIENCE (2 * SL_SECOND)

#define INIT 1 /* Stands for the program's parent, which is outside its PID namespace. */

struct sl_turns *turns;

static FAST_TLS bool reached_host;

static pid_t on_getppid(void)
{
	return SL_MAX(getppid(), INIT);
}

/* As the subreaper would. But a board that had been stopped could not pass SIGCONT on. */
static int64_t signal_parent(const uint64_t *arguments)
{
	const int signal = (int)arguments[1];
	const bool stops = signal >= SIGSTOP && signal <= SIGTTOU;

	if (signal && !stops && (getppid() == 0 || signal == SIGUSR2)) {
		log_own_feed();
		log_add((struct sl_turn_entry){ SL_TURN_SIGNAL, .signal = signal });
	}
	return 0;
}

void repeatable_init(void)
{
	turns = &control->turns;
	turn_init();
	clocks_init();
	timers_init();
	imports_redirect("getppid", (any_function *)on_getppid);
}

static bool is_read(int64_t number)
{
	return number == SL_LINUX_READ || number == SL_LINUX_READV || number == SL_LINUX_PREAD ||
	       number == SL_LINUX_RECVFROM || number == SL_LINUX_RECVMSG ||
	       number == SL_LINUX_RECVMMSG || number == SL_LINUX_ACCEPT ||
	       number == SL_LINUX_ACCEPT4;
}

static bool is_write(int64_t number)
{
	return number == SL_LINUX_WRITE || number == SL_LINUX_WRITEV || number == SL_LINUX_SENDTO;
}

static bool is_signal(int64_t number)
{
	return number == SL_LINUX_KILL || number == SL_LINUX_TKILL || number == SL_LINUX_TGKILL ||
	       number == SL_LINUX_SIGQUEUEINFO || number == SL_LINUX_TGSIGQUEUEINFO ||
	       number == SL_LINUX_PIDFD_SEND_SIGNAL;
}

call_answer *repeatable_examine(struct call *call)
{
	call_answer *wait = waits_examine(call);

	if (is_read(call->number))
		return transfers_examine_read(call);
	if (is_write(call->number))
		return call->number == SL_LINUX_SENDTO && call->arguments[4]
			       ? NULL
			       : transfers_examine_write(call);
	switch (call->number) {
	case SL_LINUX_FUTEX:
		return futexes_answer;
	case SL_LINUX_NANOSLEEP:
		return clocks_nanosleep;
	case SL_LINUX_CLOCK_NANOSLEEP:
		return clocks_clock_nanosleep;
	case SL_LINUX_YIELD:
		return turn_yield;
	case SL_LINUX_GETRANDOM:
		return random_answer;
	case SL_LINUX_KILL:
		return turns->has_own_pids && (pid_t)call->arguments[0] == INIT ? signal_parent
										: NULL;
	default:
		return wait;
	}
}

static bool opens_fifo(const uint64_t *arguments)
{
	struct stat file;

	return fstatat((int)arguments[0], (char *)(guest_base + arguments[1]), &file, 0) == 0 &&
	       S_ISFIFO(file.st_mode);
}

/* Of those that make a descriptor, only the one that needs it is left open to inspection. */
static bool may_block(const struct call *call)
{
	switch (call->number) {
	case SL_LINUX_OPENAT:
		return opens_fifo(call->arguments);
	case SL_LINUX_FCNTL:
		return (int)call->arguments[1] == F_SETLKW ||
		       (int)call->arguments[1] == F_OFD_SETLKW;
	case SL_LINUX_ACCEPT:
	case SL_LINUX_ACCEPT4:
	/* These are made only once they can end, but Linux shows them asleep while it looks. */
	case SL_LINUX_WAIT4:
	case SL_LINUX_WAITID:
		return false;
	default:
		return sl_linux_waits((unsigned int)call->number) != SL_LINUX_NEVER_WAITS ||
		       sl_linux_is_exec((unsigned int)call->number) || is_signal(call->number);
	}
}

void repeatable_before_call(const struct call *call)
{
	call_has_waited = false;
	reached_host = calls_reach_host();
	if (!reached_host)
		return;
	if (call->number == SL_LINUX_EXIT_GROUP)
		seat_end(false);
	else if (may_block(call))
		handover_enter_kernel(is_write(call->number) ? WRITE_PATIENCE : 0);
}

static void clear_usage(uint64_t address)
{
	if (address)
		memory_write(address, &(struct rusage){ 0 }, sizeof(struct rusage));
}

static void note_watched(uint64_t fd, uint64_t event_address)
{
	uint32_t events;

	if (memory_read(event_address, &events, sizeof(events)) && events & EPOLLIN)
		outside_note_input((int)fd);
}

static void after_success(int64_t number, const uint64_t *arguments)
{
	if (number == SL_LINUX_TKILL || number == SL_LINUX_TGKILL)
		handover_deliver_signals((pid_t)arguments[number == SL_LINUX_TGKILL]);
	else if (is_signal(number))
		handover_deliver_signals(0);
	else if (number == SL_LINUX_SET_TID_ADDRESS)
		own_seat->cleared_tid = arguments[0];
	else if (number == SL_LINUX_CLOSE)
		timers_forget_descriptor((int)arguments[0]);
	else if (number == SL_LINUX_WAIT4 || number == SL_LINUX_WAITID)
		clear_usage(arguments[number == SL_LINUX_WAIT4 ? 3 : 4]);
	else if (number == SL_LINUX_OPENAT)
		outside_note_open(arguments[1]);
	else if (number == SL_LINUX_EPOLL_CTL && arguments[1] != EPOLL_CTL_DEL)
		note_watched(arguments[2], arguments[3]);
	else if (number == SL_LINUX_SPLICE || number == SL_LINUX_SENDFILE)
		outside_note_input((int)arguments[number == SL_LINUX_SENDFILE]);
	else if ((number == SL_LINUX_GETPID || number == SL_LINUX_GETTID) && !turns->has_own_pids)
		outside_note(SL_OUTSIDE_PID);
	else if (number == SL_LINUX_INOTIFY_ADD_WATCH)
		outside_note(SL_OUTSIDE_WAKEUP);
	else if (number == SL_LINUX_BIND || number == SL_LINUX_CONNECT ||
		 (number == SL_LINUX_SENDTO && arguments[4]))
		outside_note(SL_OUTSIDE_SOCKET);
}

/* The commonest of the calls after which no other thread need look at what it waits for. */
static bool changes_nothing(int64_t number)
{
	return number == SL_LINUX_CLOCK_GETTIME || number == SL_LINUX_MMAP ||
	       number == SL_LINUX_MADVISE || number == SL_LINUX_BRK ||
	       number == SL_LINUX_SIGPROCMASK;
}

void repeatable_after_call(const struct call *call, int64_t result)
{
	handover_leave_kernel();
	turn_charge_call();
	if (reached_host ? !changes_nothing(call->number) : is_write(call->number))
		turns->changes++;
	if (reached_host && is_read(call->number))
		transfers_after_read(call, result);
	else if (reached_host && (result >= 0 || result == -EINPROGRESS))
		after_success(call->number, call->arguments);
}
