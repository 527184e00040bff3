/*
 * A process's timers run by the run's clock. The host's timer is left unset until the time has
 * come, and is then made to expire at once, so that the program hears of it in the usual way.
 */
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/time.h>
#include <sys/timerfd.h>

#include "base/vec.h"
#include "repeatable.h"

#define TFD_IOC_SET_TICKS _IOW('T', 0, uint64_t)
#define EXPIRY_MS	  1000

enum timer_kind {
	INTERVAL_TIMER,
	POSIX_TIMER,
	TIMER_DESCRIPTOR
};

struct timer {
	enum timer_kind kind;
	intptr_t id;
	uint64_t deadline, interval;
};

static SL_VEC(struct timer) timers; /* Those that are set. */

static const struct itimerspec at_once = { .it_value.tv_nsec = 1 }, unset;

/* ITIMER_VIRTUAL and ITIMER_PROF go by the CPU time of the process, and the rest by the clock. */
static bool counts_cpu_time(const struct timer *timer)
{
	return timer->kind == INTERVAL_TIMER && timer->id != ITIMER_REAL;
}

static uint64_t time_of(const struct timer *timer)
{
	return counts_cpu_time(timer) ? turn_cpu_time(true) : turns->now;
}

static struct timer *find(enum timer_kind kind, intptr_t id)
{
	SL_VEC_EACH(timer, &timers)
		if (timer->kind == kind && timer->id == id)
			return timer;
	return NULL;
}

/* So that a thread that waits is given the turn, to fire the first. */
static void set_alarm(void)
{
	uint64_t first = NEVER;

	SL_VEC_EACH(timer, &timers)
		if (!counts_cpu_time(timer))
			first = SL_MIN(first, timer->deadline);
	SEAT_EACH(seat)
		if (seat->pid == own_seat->pid)
			seat->alarm = first;
}

static void cancel(enum timer_kind kind, intptr_t id)
{
	const struct timer *timer = find(kind, id);

	if (!timer)
		return;
	sl_vec_remove(&timers, (size_t)(timer - timers.items));
	set_alarm();
}

static void add(struct timer timer)
{
	errno = ENOMEM;
	if (!sl_vec_push(&timers, timer))
		give_up();
	set_alarm();
}

static struct itimerspec setting_of(enum timer_kind kind, intptr_t id)
{
	const struct timer *timer = find(kind, id);
	uint64_t left;

	if (!timer)
		return unset;
	left = SL_MAX(timer->deadline - SL_MIN(timer->deadline, time_of(timer)), SL_MICROSECOND);
	return (struct itimerspec){ clocks_time_until(turns->now + timer->interval),
				    clocks_time_until(turns->now + SL_MIN(left, NEVER / 2)) };
}

static bool is_valid(struct timespec time)
{
	return time.tv_sec >= 0 && (uint64_t)time.tv_nsec < SL_SECOND;
}

static int set(enum timer_kind kind, intptr_t id, bool is_absolute,
	       const struct itimerspec *setting, struct itimerspec *old)
{
	struct timer timer = { .kind = kind, .id = id };

	errno = EINVAL;
	if (!setting || !is_valid(setting->it_value) || !is_valid(setting->it_interval))
		return -1;
	if (old)
		*old = setting_of(kind, id);
	cancel(kind, id);
	if (!setting->it_value.tv_sec && !setting->it_value.tv_nsec)
		return 0;
	timer.deadline = clocks_deadline(setting->it_value, is_absolute);
	if (counts_cpu_time(&timer) && timer.deadline != NEVER)
		timer.deadline += turn_cpu_time(true) - turns->now;
	timer.interval = sl_nanoseconds(setting->it_interval);
	add(timer);
	return 0;
}

/* Expiry */

static void expire_descriptor(int fd, uint64_t ticks)
{
	struct pollfd timer = { fd, POLLIN, 0 };
	uint64_t unread = 0;

	if (poll(&timer, 1, 0) > 0 && timer.revents & POLLIN &&
	    read(fd, &unread, sizeof(unread)) == sizeof(unread))
		ticks += unread;
	/* Linux may be built without that request. The program then sees one tick. */
	if (ioctl(fd, TFD_IOC_SET_TICKS, &ticks) != 0 &&
	    timerfd_settime(fd, TFD_TIMER_ABSTIME, &at_once, NULL) == 0)
		poll(&timer, 1, EXPIRY_MS);
}

static void expire_posix_timer(timer_t timer)
{
	struct itimerspec left = at_once;

	timer_settime(timer, TIMER_ABSTIME, &at_once, NULL);
	/* The time left says nothing of the signal, but the host's interrupt ends this sleep too.
	 */
	do
		nanosleep(&(struct timespec){ .tv_nsec = 50 * SL_MICROSECOND }, NULL);
	while (timer_gettime(timer, &left) == 0 && left.it_value.tv_nsec);
}

static void expire(const struct timer *timer, uint64_t ticks)
{
	static const int signals[] = {
		[ITIMER_REAL] = SIGALRM, [ITIMER_VIRTUAL] = SIGVTALRM, [ITIMER_PROF] = SIGPROF
	};

	if (timer->kind == TIMER_DESCRIPTOR)
		expire_descriptor((int)timer->id, ticks);
	else if (timer->kind == POSIX_TIMER)
		expire_posix_timer((timer_t)timer->id);
	else
		kill(getpid(), signals[timer->id]);
	if (timer->kind != TIMER_DESCRIPTOR)
		handover_deliver_signals(0);
	turns->changes++;
	turns->idle_steps = 0;
}

void timers_fire(void)
{
	for (size_t i = timers.count; i-- > 0;) {
		struct timer *timer = &timers.items[i];
		const uint64_t now = time_of(timer);
		uint64_t ticks;

		if (timer->deadline > now)
			continue;
		ticks = timer->interval ? (now - timer->deadline) / timer->interval + 1 : 1;
		expire(timer, ticks);
		timer->deadline += ticks * timer->interval;
		if (!timer->interval)
			sl_vec_remove(&timers, i);
		set_alarm();
	}
}

/* What QEMU calls. The host still checks each timer's ID. */

static struct itimerval coarsen(struct itimerspec setting)
{
	struct itimerval result;

	TIMESPEC_TO_TIMEVAL(&result.it_interval, &setting.it_interval);
	TIMESPEC_TO_TIMEVAL(&result.it_value, &setting.it_value);
	return result;
}

static int on_getitimer(unsigned int which, struct itimerval *setting)
{
	if (getitimer(which, setting) != 0)
		return -1;
	*setting = coarsen(setting_of(INTERVAL_TIMER, which));
	return 0;
}

static int on_setitimer(unsigned int which, const struct itimerval *setting, struct itimerval *old)
{
	struct itimerspec fine = unset;
	struct itimerval before;

	if (setting) {
		TIMEVAL_TO_TIMESPEC(&setting->it_interval, &fine.it_interval);
		TIMEVAL_TO_TIMESPEC(&setting->it_value, &fine.it_value);
	}
	return on_getitimer(which, old ? old : &before) != 0
		       ? -1
		       : set(INTERVAL_TIMER, which, false, &fine, NULL);
}

static int on_timer_gettime(timer_t timer, struct itimerspec *setting)
{
	if (timer_gettime(timer, setting) != 0)
		return -1;
	*setting = setting_of(POSIX_TIMER, (intptr_t)timer);
	return 0;
}

static int on_timer_settime(timer_t timer, int flags, const struct itimerspec *setting,
			    struct itimerspec *old)
{
	return timer_settime(timer, 0, &unset, NULL) != 0
		       ? -1
		       : set(POSIX_TIMER, (intptr_t)timer, flags & TIMER_ABSTIME, setting, old);
}

static int on_timer_delete(timer_t timer)
{
	cancel(POSIX_TIMER, (intptr_t)timer);
	return timer_delete(timer);
}

static int on_timerfd_gettime(int fd, struct itimerspec *setting)
{
	if (timerfd_gettime(fd, setting) != 0)
		return -1;
	*setting = setting_of(TIMER_DESCRIPTOR, fd);
	return 0;
}

static int on_timerfd_settime(int fd, int flags, const struct itimerspec *setting,
			      struct itimerspec *old)
{
	return timerfd_settime(fd, 0, &unset, NULL) != 0
		       ? -1
		       : set(TIMER_DESCRIPTOR, fd, flags & TFD_TIMER_ABSTIME, setting, old);
}

void timers_init(void)
{
	imports_redirect("getitimer", (any_function *)on_getitimer);
	imports_redirect("setitimer", (any_function *)on_setitimer);
	imports_redirect("timer_gettime", (any_function *)on_timer_gettime);
	imports_redirect("timer_settime", (any_function *)on_timer_settime);
	imports_redirect("timer_delete", (any_function *)on_timer_delete);
	imports_redirect("timerfd_gettime", (any_function *)on_timerfd_gettime);
	imports_redirect("timerfd_settime", (any_function *)on_timerfd_settime);
}

void timers_forget_descriptor(int fd)
{
	cancel(TIMER_DESCRIPTOR, fd);
}

/* A child has none of its own. The parent goes on firing the descriptors that they share. */
void timers_after_fork(void)
{
	timers.count = 0;
}

void timers_before_exec(void)
{
	const struct timer *timer = find(INTERVAL_TIMER, ITIMER_REAL);

	own_seat->kept_timer = timer ? timer->deadline : 0;
	own_seat->kept_interval = timer ? timer->interval : 0;
}

void timers_after_exec(void)
{
	own_seat->alarm = NEVER;
	if (own_seat->kept_timer)
		add((struct timer){ INTERVAL_TIMER, ITIMER_REAL, own_seat->kept_timer,
				    own_seat->kept_interval });
}
