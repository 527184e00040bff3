/*
 * Every clock that a program can read follows the run's. QEMU reads them through the C library,
 * for system calls and for CNTVCT_EL0 alike.
 */
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>

#include "repeatable.h"

/* What CLOCK_REALTIME is ahead by: 18 May 2033, so that no file seems to be from the future. */
#define EPOCH	       (2000000000 * SL_SECOND)
#define LATEST_SECOND  INT64_C(8000000000)
#define TICKS	       100 /* In a second, for times(). */
#define PER_THREAD_BIT 4   /* In the negative ID of a CPU clock. */

static struct timespec timespec_of(uint64_t time)
{
	return (struct timespec){ (time_t)(time / SL_SECOND), (long)(time % SL_SECOND) };
}

static struct timeval timeval_of(uint64_t time)
{
	return (struct timeval){ (time_t)(time / SL_SECOND),
				 (long)(time % SL_SECOND / SL_MICROSECOND) };
}

static uint64_t read_clock(clockid_t clock)
{
	turn_count_work();
	switch (clock) {
	case CLOCK_REALTIME:
	case CLOCK_REALTIME_COARSE:
	case CLOCK_REALTIME_ALARM:
	case CLOCK_TAI:
		return EPOCH + turns->now;
	case CLOCK_PROCESS_CPUTIME_ID:
	case CLOCK_THREAD_CPUTIME_ID:
		return turn_cpu_time(clock == CLOCK_PROCESS_CPUTIME_ID);
	default:
		return clock < 0 ? turn_cpu_time(!(clock & PER_THREAD_BIT)) : turns->now;
	}
}

/* QEMU reads the time for itself while it starts, and on threads of its own. */
static bool is_for_guest(void)
{
	return own_seat && cpu_registers;
}

static int on_clock_gettime(clockid_t clock, struct timespec *time)
{
	const int result = clock_gettime(clock, time);

	if (result == 0 && is_for_guest())
		*time = timespec_of(read_clock(clock));
	return result;
}

static int on_gettimeofday(struct timeval *time, void *zone)
{
	const int result = gettimeofday(time, zone);

	if (result == 0 && is_for_guest())
		*time = timeval_of(read_clock(CLOCK_REALTIME));
	return result;
}

static int on_getrusage(int who, struct rusage *usage)
{
	const int result = getrusage(who, usage);

	if (result == 0 && is_for_guest())
		*usage = (struct rusage){
			.ru_utime = timeval_of(
				who == RUSAGE_CHILDREN ? 0 : turn_cpu_time(who == RUSAGE_SELF)),
		};
	return result;
}

static clock_t on_times(struct tms *times)
{
	*times = (struct tms){ .tms_utime = (clock_t)(turn_cpu_time(true) / (SL_SECOND / TICKS)) };
	return (clock_t)(turns->now / (SL_SECOND / TICKS));
}

static int on_sysinfo(struct sysinfo *info)
{
	const int result = sysinfo(info);

	if (result == 0 && is_for_guest())
		*info = (struct sysinfo){ .uptime = (long)(turns->now / SL_SECOND),
					  .totalram = info->totalram,
					  .freeram = info->totalram,
					  .procs = 1,
					  .mem_unit = info->mem_unit };
	return result;
}

void clocks_init(void)
{
	imports_redirect("clock_gettime", (any_function *)on_clock_gettime);
	imports_redirect("gettimeofday", (any_function *)on_gettimeofday);
	imports_redirect("getrusage", (any_function *)on_getrusage);
	imports_redirect("times", (any_function *)on_times);
	imports_redirect("sysinfo", (any_function *)on_sysinfo);
}

/* The size of an absolute time tells which clock it is by. */
uint64_t clocks_deadline(struct timespec time, bool is_absolute)
{
	const uint64_t nanoseconds = sl_nanoseconds(time);

	if (time.tv_sec > LATEST_SECOND)
		return NEVER;
	if (!is_absolute)
		return turns->now + nanoseconds;
	return nanoseconds < EPOCH / 2 ? nanoseconds : nanoseconds - SL_MIN(nanoseconds, EPOCH);
}

int clocks_read_deadline(uint64_t address, bool is_absolute, uint64_t *deadline)
{
	struct timespec time;

	*deadline = NEVER;
	if (!address)
		return 0;
	if (!memory_read(address, &time, sizeof(time)))
		return -EFAULT;
	if (time.tv_sec < 0 || (uint64_t)time.tv_nsec >= SL_SECOND)
		return -EINVAL;
	*deadline = clocks_deadline(time, is_absolute);
	return 0;
}

struct timespec clocks_time_until(uint64_t deadline)
{
	return timespec_of(deadline - SL_MIN(deadline, turns->now));
}

static int64_t sleep_for(uint64_t time, bool is_absolute, uint64_t remainder)
{
	uint64_t deadline;
	const int error = time ? clocks_read_deadline(time, is_absolute, &deadline) : -EFAULT;
	struct timespec left;

	if (error || turn_wait(NULL, NULL, POLLS_NEVER, deadline) == WAIT_TIMED_OUT)
		return error;
	left = clocks_time_until(deadline);
	return is_absolute || !remainder || memory_write(remainder, &left, sizeof(left)) ? -EINTR
											 : -EFAULT;
}

int64_t clocks_nanosleep(const uint64_t *arguments)
{
	return sleep_for(arguments[0], false, arguments[1]);
}

int64_t clocks_clock_nanosleep(const uint64_t *arguments)
{
	return sleep_for(arguments[2], arguments[1] & TIMER_ABSTIME, arguments[3]);
}
