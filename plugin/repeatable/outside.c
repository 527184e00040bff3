/* Notes what a run depends on besides its seed, its files, its arguments and its environment. */
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "repeatable.h"

#define INHERITED_LIMIT 256 /* Of descriptors that are looked at. */
#define MEMORY_DEVICES	1   /* The major number of /dev/null, /dev/zero and /dev/urandom. */

void outside_init(void)
{
	size_t count = 0;
	struct stat file;

	for (int fd = 0; fd < INHERITED_LIMIT && count < SL_COUNT(turns->inherited); fd++)
		if (fstat(fd, &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)))
			turns->inherited[count++] = file.st_ino;
}

void outside_note(enum sl_outside kind)
{
	turns->outside |= SL_BIT(kind);
}

bool outside_may_wake(void)
{
	return turns->outside & SL_BITS(SL_OUTSIDE_WAKEUP, 0);
}

bool outside_has_own_pace(void)
{
	return turns->outside & (SL_BIT(SL_OUTSIDE_SOCKET) | SL_BIT(SL_OUTSIDE_PROGRAM));
}

bool outside_is_inherited(uint64_t inode)
{
	for (size_t i = 0; i < SL_COUNT(turns->inherited); i++)
		if (turns->inherited[i] == inode)
			return true;
	return false;
}

void outside_note_input(int fd)
{
	struct stat file;

	if (fstat(fd, &file) != 0)
		return;
	if (S_ISCHR(file.st_mode) && major(file.st_rdev) != MEMORY_DEVICES)
		outside_note(isatty(fd) ? SL_OUTSIDE_TERMINAL : SL_OUTSIDE_DEVICE);
	else if ((S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)) &&
		 outside_is_inherited(file.st_ino))
		outside_note(S_ISFIFO(file.st_mode) ? SL_OUTSIDE_PIPE : SL_OUTSIDE_SOCKET);
}

/* The others of /proc and /sys tell of the host's state at the moment. */
static bool is_steady(const char *path)
{
	static const char *const patterns[] = {
		"/proc/*/auxv",
		"/proc/*/cgroup",
		"/proc/*/cmdline",
		"/proc/*/comm",
		"/proc/*/environ",
		"/proc/*/exe",
		"/proc/*/fd",
		"/proc/*/fd/*",
		"/proc/*/maps",
		"/proc/*/mountinfo",
		"/proc/*mounts",
		"/proc/*/task",
		"/proc/cgroups",
		"/proc/filesystems",
		"/proc/sys/[fnv]*",
		"/sys/kernel/mm/*",
		"/sys/devices/system/cpu*",
		"/sys/fs/cgroup*/cpu.cfs_period_us",
	};

	for (size_t i = 0; i < SL_COUNT(patterns); i++)
		if (fnmatch(patterns[i], path, 0) == 0)
			return true;
	return fnmatch("/proc/*", path, 0) != 0 && fnmatch("/sys/*", path, 0) != 0;
}

void outside_note_open(uint64_t path_address)
{
	struct sl_buffer path = { 0 };

	if (!(turns->outside & SL_BIT(SL_OUTSIDE_FILE)) && tasks_read_string(path_address, &path) &&
	    !is_steady(sl_buffer_text(&path))) {
		snprintf(turns->outside_file, sizeof(turns->outside_file), "%s", path.data);
		outside_note(SL_OUTSIDE_FILE);
	}
	sl_buffer_free(&path);
}

static bool is_outside(pid_t sender)
{
	if (turns->has_own_pids)
		return sender == 0;
	SEAT_EACH(seat)
		if (seat->pid == sender)
			return false;
	return true;
}

/* A terminal's signals come from the kernel. */
void outside_note_signal(const siginfo_t *info)
{
	const bool has_sender =
		info->si_code == SI_USER || info->si_code == SI_QUEUE || info->si_code == SI_TKILL;

	if (has_sender ? is_outside(info->si_pid)
		       : info->si_code == SI_KERNEL && !sl_linux_is_crash((uint32_t)info->si_signo))
		outside_note(SL_OUTSIDE_SIGNAL);
}
