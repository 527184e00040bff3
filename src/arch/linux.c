#include "arch/linux.h"

#include <signal.h>

#include "base/bits.h"

/* The system calls that can block until another thread or a timer ends them. */
static const uint8_t waits[] = {
	[4] = SL_LINUX_MAY_WAIT, /* io_getevents */
	[SL_LINUX_EPOLL_PWAIT] = SL_LINUX_MAY_WAIT,
	[SL_LINUX_FCNTL] = SL_LINUX_MAY_WAIT,
	[29] = SL_LINUX_MAY_WAIT, /* ioctl */
	[32] = SL_LINUX_MAY_WAIT, /* flock */
	[SL_LINUX_OPENAT] = SL_LINUX_MAY_WAIT,
	[63 ... 77] = SL_LINUX_MAY_WAIT, /* read, write, select, poll, splice and their kin */
	[SL_LINUX_WAITID] = SL_LINUX_MAY_WAIT,
	[SL_LINUX_FUTEX] = SL_LINUX_MAY_WAIT,
	[SL_LINUX_NANOSLEEP] = SL_LINUX_SLEEPS,
	[SL_LINUX_CLOCK_NANOSLEEP] = SL_LINUX_SLEEPS,
	[SL_LINUX_YIELD] = SL_LINUX_MAY_WAIT,
	[SL_LINUX_SIGSUSPEND] = SL_LINUX_SLEEPS,
	[SL_LINUX_SIGTIMEDWAIT] = SL_LINUX_MAY_WAIT,
	[182 ... 183] = SL_LINUX_MAY_WAIT, /* mq_timedsend, mq_timedreceive */
	[188 ... 189] = SL_LINUX_MAY_WAIT, /* msgrcv, msgsnd */
	[192 ... 193] = SL_LINUX_MAY_WAIT, /* semtimedop, semop */
	[202 ... 203] = SL_LINUX_MAY_WAIT, /* accept, connect */
	[206 ... 207] = SL_LINUX_MAY_WAIT, /* sendto, recvfrom */
	[211 ... 212] = SL_LINUX_MAY_WAIT, /* sendmsg, recvmsg */
	[242 ... 243] = SL_LINUX_MAY_WAIT, /* accept4, recvmmsg */
	[SL_LINUX_WAIT4] = SL_LINUX_MAY_WAIT,
	[269] = SL_LINUX_MAY_WAIT, /* sendmmsg */
	[SL_LINUX_EPOLL_PWAIT2] = SL_LINUX_MAY_WAIT,
};

enum sl_linux_wait sl_linux_waits(unsigned int number)
{
	return number < SL_COUNT(waits) ? waits[number] : SL_LINUX_NEVER_WAITS;
}

bool sl_linux_is_crash(uint32_t signal)
{
	return signal == SIGILL || signal == SIGTRAP || signal == SIGABRT || signal == SIGBUS ||
	       signal == SIGFPE || signal == SIGSEGV || signal == SIGSYS;
}
