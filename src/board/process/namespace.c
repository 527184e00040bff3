#include "board/process/namespace.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"

static bool write_setting(const char *path, const char *text)
{
	const int fd = open(path, O_WRONLY | O_CLOEXEC);
	const bool is_written = fd >= 0 && write(fd, text, strlen(text)) > 0;

	if (fd >= 0)
		close(fd);
	return is_written;
}

/* Root takes no user namespace, in which it would lose its rights over other users' files. */
static bool enter(void)
{
	char users[32], groups[32];

	snprintf(users, sizeof(users), "%u %u 1", geteuid(), geteuid());
	snprintf(groups, sizeof(groups), "%u %u 1", getegid(), getegid());
	return unshare(CLONE_NEWPID) == 0 ||
	       (geteuid() != 0 && unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0 &&
		write_setting("/proc/self/setgroups", "deny") &&
		write_setting("/proc/self/uid_map", users) &&
		write_setting("/proc/self/gid_map", groups));
}

static _Noreturn void run_init(int pipe_end)
{
	char byte;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, "sl-init");
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
	dup2(pipe_end, 0);
	closefrom(1);
	TEMP_FAILURE_RETRY(read(0, &byte, 1));
	/* With SIGCHLD ignored, this waits until the namespace has no other process. */
	TEMP_FAILURE_RETRY(waitpid(-1, NULL, 0));
	_exit(0);
}

int sl_namespace_open(void)
{
	int ends[2];
	pid_t init;

	if (!enter() || pipe2(ends, O_CLOEXEC) != 0)
		return -1;
	init = _Fork();
	if (init == 0) {
		close(ends[1]);
		run_init(ends[0]);
	}
	close(ends[0]);
	if (init < 0)
		close(ends[1]);
	return init < 0 ? -1 : ends[1];
}

bool sl_namespace_mount_proc(void)
{
	return unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 &&
	       mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0;
}

static bool succeeds(pid_t child)
{
	int status;

	return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

/* A namespace cannot be left, and a container may allow one but no new /proc. */
bool sl_namespace_is_allowed(void)
{
	sigset_t mask;
	pid_t child = sl_child_fork(&mask);

	if (child != 0)
		return succeeds(child);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	child = enter() ? _Fork() : -1;
	_exit(!(child == 0 ? sl_namespace_mount_proc() : succeeds(child)));
}

/* The second of a thread's IDs, from ours inwards, or 0. */
static pid_t inner_id(pid_t tid)
{
	struct sl_buffer status = { 0 };
	char path[32], *at;
	pid_t inner = 0;

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	sl_file_read(path, &status, NULL);
	at = status.size ? strstr(status.data, "\nNSpid:") : NULL;
	if (at && strtol(at + strlen("\nNSpid:"), &at, 10) && *at == '\t')
		inner = (pid_t)strtol(at, NULL, 10);
	sl_buffer_free(&status);
	return inner;
}

static bool is_inside(pid_t subreaper, pid_t pid)
{
	char ours[48], its[48];

	snprintf(ours, sizeof(ours), "/proc/%d/ns/pid_for_children", subreaper);
	snprintf(its, sizeof(its), "/proc/%d/ns/pid", pid);
	return sl_same_file(ours, its);
}

static pid_t next_id(DIR *folder)
{
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		const pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

		if (id)
			return id;
	}
	if (folder)
		closedir(folder);
	return 0;
}

static pid_t find_thread(pid_t pid, pid_t inner)
{
	char path[32];
	pid_t found = 0;
	DIR *threads;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	threads = opendir(path);
	for (pid_t tid; (tid = next_id(threads));)
		if (!found && inner_id(tid) == inner)
			found = tid;
	return found;
}

pid_t sl_namespace_find(struct sl_namespace_finder *finder, pid_t inner)
{
	DIR *processes;

	if (inner_id(finder->latest) == inner && is_inside(finder->subreaper, finder->latest))
		return finder->latest;
	finder->latest = 0;
	processes = opendir("/proc");
	for (pid_t pid; (pid = next_id(processes));)
		if (!finder->latest && is_inside(finder->subreaper, pid))
			finder->latest = find_thread(pid, inner);
	return finder->latest;
}
