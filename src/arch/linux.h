/* What the board and its plugin must know of AArch64 Linux, whatever the host is. */
#ifndef SL_ARCH_LINUX_H
#define SL_ARCH_LINUX_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

enum sl_linux_call {
	SL_LINUX_EPOLL_CTL = 21,
	SL_LINUX_EPOLL_PWAIT = 22,
	SL_LINUX_FCNTL = 25,
	SL_LINUX_INOTIFY_ADD_WATCH = 27,
	SL_LINUX_OPENAT = 56,
	SL_LINUX_CLOSE = 57,
	SL_LINUX_GETDENTS = 61,
	SL_LINUX_LSEEK = 62,
	SL_LINUX_READ = 63,
	SL_LINUX_WRITE = 64,
	SL_LINUX_READV = 65,
	SL_LINUX_WRITEV = 66,
	SL_LINUX_PREAD = 67,
	SL_LINUX_SENDFILE = 71,
	SL_LINUX_PSELECT = 72,
	SL_LINUX_PPOLL = 73,
	SL_LINUX_SPLICE = 76,
	SL_LINUX_EXIT = 93,
	SL_LINUX_EXIT_GROUP = 94,
	SL_LINUX_WAITID = 95,
	SL_LINUX_SET_TID_ADDRESS = 96,
	SL_LINUX_FUTEX = 98,
	SL_LINUX_NANOSLEEP = 101,
	SL_LINUX_CLOCK_GETTIME = 113,
	SL_LINUX_CLOCK_NANOSLEEP = 115,
	SL_LINUX_SETAFFINITY = 122,
	SL_LINUX_GETAFFINITY = 123,
	SL_LINUX_YIELD = 124,
	SL_LINUX_KILL = 129,
	SL_LINUX_TKILL = 130,
	SL_LINUX_TGKILL = 131,
	SL_LINUX_SIGSUSPEND = 133,
	SL_LINUX_SIGACTION = 134,
	SL_LINUX_SIGPROCMASK = 135,
	SL_LINUX_SIGTIMEDWAIT = 137,
	SL_LINUX_SIGQUEUEINFO = 138,
	SL_LINUX_SIGRETURN = 139,
	SL_LINUX_PRCTL = 167,
	SL_LINUX_GETCPU = 168,
	SL_LINUX_GETPID = 172,
	SL_LINUX_GETTID = 178,
	SL_LINUX_SHMAT = 196,
	SL_LINUX_SHMDT = 197,
	SL_LINUX_BIND = 200,
	SL_LINUX_ACCEPT = 202,
	SL_LINUX_CONNECT = 203,
	SL_LINUX_SENDTO = 206,
	SL_LINUX_RECVFROM = 207,
	SL_LINUX_RECVMSG = 212,
	SL_LINUX_BRK = 214,
	SL_LINUX_MUNMAP = 215,
	SL_LINUX_MREMAP = 216,
	SL_LINUX_CLONE = 220,
	SL_LINUX_EXECVE = 221,
	SL_LINUX_MMAP = 222,
	SL_LINUX_MADVISE = 233,
	SL_LINUX_TGSIGQUEUEINFO = 240,
	SL_LINUX_ACCEPT4 = 242,
	SL_LINUX_RECVMMSG = 243,
	SL_LINUX_WAIT4 = 260,
	SL_LINUX_GETRANDOM = 278,
	SL_LINUX_EXECVEAT = 281,
	SL_LINUX_PIDFD_SEND_SIGNAL = 424,
	SL_LINUX_EPOLL_PWAIT2 = 441,
};

static inline bool sl_linux_is_exec(unsigned int number)
{
	return number == SL_LINUX_EXECVE || number == SL_LINUX_EXECVEAT;
}

/* FUTEX_WAKE, of a private futex or a shared one. */
static inline bool sl_linux_is_wake(unsigned int number, uint64_t operation)
{
	return number == SL_LINUX_FUTEX && (operation & 0x7f) == 1;
}

enum sl_linux_wait {
	SL_LINUX_NEVER_WAITS,
	SL_LINUX_MAY_WAIT,
	SL_LINUX_SLEEPS
};

enum sl_linux_wait sl_linux_waits(unsigned int number);

/* A member of a set of signals. x86-64 and AArch64 number them alike. */
#define SL_SIGNAL(number) (UINT64_C(1) << ((number)-1))

/* Whether a signal comes from a fault or from abort(). */
bool sl_linux_is_crash(uint32_t signal);

/* QEMU runs vfork as fork. */
static inline bool sl_linux_makes_thread(uint64_t clone_flags)
{
	return (clone_flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM;
}

/* Results that only QEMU's plugins see. */
enum {
	SL_QEMU_RESTART = -512,	  /* The SVC will run again, after a signal. */
	SL_QEMU_SIGRETURN = -513, /* The next block is where the signal interrupted. */
};

#endif
