/* The seam's back end for the kernel that this process runs on. An event is its descriptor. */
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "kernel/backend.h"
#include "kernel/hotplug.h"
#include "kernel/process.h"
#include "kernel/uprobe_events.h"

/* Bounds the wait for a signal that came just before the poll. */
#define LONGEST_POLL (100 * SL_MILLISECOND)
/* Where older systems mount tracefs. */
#define OLD_TRACEPOINTS "/sys/kernel/debug/tracing/events"

struct descriptor {
	bool open, polled;
	struct {
		void *memory;
		size_t size;
	} maps[2]; /* The data ring and the AUX ring. */
};

struct host {
	struct sl_kernel kernel;
	struct utsname system;
	SL_VEC(struct descriptor) descriptors; /* By number. */
	SL_VEC(struct pollfd) polls;
	struct sl_host_process process;
	struct sl_hotplug hotplug;
	sl_uprobe_events uprobes;
};

static struct host *host_of(struct sl_kernel *kernel)
{
	return SL_CONTAINER_OF(kernel, struct host, kernel);
}

/* The view */

static const char *locate(const char *path, char other[PATH_MAX])
{
	const size_t length = strlen(SL_PERF_TRACEPOINTS);

	if (strncmp(path, SL_PERF_TRACEPOINTS, length) != 0 ||
	    access(SL_PERF_TRACEPOINTS, F_OK) == 0 || access(OLD_TRACEPOINTS, F_OK) != 0)
		return path;
	snprintf(other, PATH_MAX, OLD_TRACEPOINTS "%s", path + length);
	return other;
}

static enum sl_status fail_to_view(const char *path, struct sl_error *err)
{
	if (errno == ENOENT || errno == ENOTDIR)
		return sl_fail(err, SL_E_NOT_FOUND, "this kernel has no %s", path);
	return sl_fail_errno(err, "cannot read %s", path);
}

static enum sl_status host_view(struct sl_kernel *kernel, const char *path, struct sl_buffer *text,
				struct sl_error *err)
{
	char other[PATH_MAX];

	(void)kernel;
	path = locate(path, other);
	return access(path, F_OK) == 0 ? sl_file_read(path, text, err) : fail_to_view(path, err);
}

static enum sl_status host_list(struct sl_kernel *kernel, const char *path, sl_names *names,
				struct sl_error *err)
{
	enum sl_status status = SL_OK;
	const struct dirent *entry;
	char other[PATH_MAX];
	DIR *folder = opendir(locate(path, other));

	(void)kernel;
	if (!folder)
		return fail_to_view(path, err);
	for (errno = 0; status == SL_OK && (entry = readdir(folder)); errno = 0)
		if (entry->d_name[0] != '.')
			status = sl_names_add(names, entry->d_name, strlen(entry->d_name), err);
	if (status == SL_OK && errno)
		status = fail_to_view(path, err);
	closedir(folder);
	return status;
}

/* Events */

/* Events times CPUs soon pass the usual soft limit. The program was forked before this. */
static bool raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= limit.rlim_max)
		return false;
	limit.rlim_cur = limit.rlim_max;
	return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

static enum sl_status host_open(struct sl_kernel *kernel, const struct sl_perf_attr *attr,
				pid_t pid, int cpu, int leader, int *event, struct sl_error *err)
{
	struct host *host = host_of(kernel);
	struct sl_perf_attr adapted = *attr;
	int fd, errnum;

	SL_TRY(sl_uprobe_events_adapt(&host->uprobes, kernel, &adapted, err));
	do {
		struct sl_perf_attr copy = adapted; /* The kernel may write to it. */

		fd = (int)syscall(SYS_perf_event_open, &copy, pid, cpu, leader,
				  PERF_FLAG_FD_CLOEXEC);
		errnum = errno;
	} while (fd < 0 && errnum == EMFILE && !kernel->keeps_limits && raise_file_limit());
	errno = errnum;
	if (fd < 0)
		return sl_fail_errno(err, "the kernel refused the event");
	if (!sl_vec_extend(&host->descriptors, (size_t)fd + 1)) {
		close(fd);
		return sl_fail_memory(err);
	}
	host->descriptors.items[fd].open = true;
	*event = fd;
	return SL_OK;
}

static struct descriptor *find_descriptor(struct sl_kernel *kernel, int event)
{
	struct host *host = host_of(kernel);

	if ((size_t)event >= host->descriptors.count || !host->descriptors.items[event].open)
		return NULL;
	return &host->descriptors.items[event];
}

static void host_close(struct sl_kernel *kernel, int event)
{
	struct descriptor *descriptor = find_descriptor(kernel, event);

	if (!descriptor)
		return;
	for (size_t i = SL_COUNT(descriptor->maps); i-- > 0;)
		if (descriptor->maps[i].memory)
			munmap(descriptor->maps[i].memory, descriptor->maps[i].size);
	*descriptor = (struct descriptor){ 0 };
	close(event);
}

static enum sl_status host_ioctl(struct sl_kernel *kernel, int event, unsigned long request,
				 uintptr_t argument, struct sl_error *err)
{
	if (ioctl(event, request, argument) != 0) {
		if (request == PERF_EVENT_IOC_SET_FILTER)
			return sl_fail_errno(err, "the kernel refused the filter '%s'",
					     (const char *)argument);
		return sl_fail_errno(err, "the kernel refused to change an event");
	}
	/* The ring's owner may hang up first, when its own thread ends. */
	if (request == PERF_EVENT_IOC_SET_OUTPUT && find_descriptor(kernel, event))
		find_descriptor(kernel, event)->polled = (int)argument != SL_NO_EVENT;
	return SL_OK;
}

static enum sl_status host_read(struct sl_kernel *kernel, int event, uint64_t *words,
				size_t capacity, size_t *count, struct sl_error *err)
{
	const ssize_t size = TEMP_FAILURE_RETRY(read(event, words, capacity * sizeof(*words)));

	(void)kernel;
	if (size < 0)
		return sl_fail_errno(err, "cannot read an event");
	*count = (size_t)size / sizeof(*words);
	return SL_OK;
}

static enum sl_status host_map(struct sl_kernel *kernel, int event, uint64_t offset, size_t size,
			       bool writable, void **memory, struct sl_error *err)
{
	struct descriptor *descriptor = find_descriptor(kernel, event);
	const bool is_aux = offset != 0;

	if (!descriptor || descriptor->maps[is_aux].memory)
		return sl_refuse(err, descriptor ? EINVAL : EBADF,
				 "event %d is closed or already mapped", event);
	*memory = mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, event,
		       (off_t)offset);
	if (*memory == MAP_FAILED)
		return sl_fail_errno(err, "cannot map a ring of %zu KiB", size / SL_KIB);
	descriptor->maps[is_aux].memory = *memory;
	descriptor->maps[is_aux].size = size;
	descriptor->polled = true;
	return SL_OK;
}

/* The program */

static enum sl_status host_start(struct sl_kernel *kernel, char *const *argv, pid_t *pid,
				 struct sl_error *err)
{
	struct sl_host_process *process = &host_of(kernel)->process;

	sl_host_process_end(process);
	SL_TRY(sl_host_process_start(process, argv, kernel->ignored, err));
	*pid = process->pid;
	return SL_OK;
}

static enum sl_status host_release(struct sl_kernel *kernel, struct sl_error *err)
{
	return sl_host_process_release(&host_of(kernel)->process, err);
}

static enum sl_status host_attach(struct sl_kernel *kernel, pid_t pid, struct sl_error *err)
{
	sl_host_process_end(&host_of(kernel)->process);
	return sl_host_process_attach(&host_of(kernel)->process, pid, err);
}

static void host_signal(struct sl_kernel *kernel, int signal)
{
	const struct sl_host_process *process = &host_of(kernel)->process;

	if (process->is_child)
		kill(process->pid, signal);
}

static uint64_t host_time(struct sl_kernel *kernel)
{
	(void)kernel;
	return sl_clock_now(SL_KERNEL_CLOCK);
}

/* poll() passes over a descriptor of -1. */
static bool add_poll(struct host *host, int fd)
{
	return sl_vec_push(&host->polls, (struct pollfd){ .fd = fd, .events = POLLIN });
}

static bool gather_polls(struct host *host)
{
	host->polls.count = 0;
	for (size_t fd = 0; fd < host->descriptors.count; fd++)
		if (host->descriptors.items[fd].polled && !add_poll(host, (int)fd))
			return false;
	return add_poll(host, host->process.pidfd) && add_poll(host, host->hotplug.uevents);
}

/* An event whose tasks have all gone would report that for ever, so it is polled no more. */
static bool rings_woke(struct host *host)
{
	bool woke = false;

	SL_VEC_EACH(polled, &host->polls) {
		struct descriptor *descriptor = find_descriptor(&host->kernel, polled->fd);

		if (!descriptor || !polled->revents)
			continue;
		if (polled->revents & (POLLHUP | POLLERR))
			descriptor->polled = false;
		woke = true;
	}
	return woke;
}

static enum sl_status host_wait(struct sl_kernel *kernel, uint64_t deadline, struct sl_news *news,
				struct sl_error *err)
{
	struct host *host = host_of(kernel);
	const uint64_t now = host_time(kernel);
	const struct timespec timeout = { .tv_nsec = (long)SL_MIN(deadline - SL_MIN(now, deadline),
								  LONGEST_POLL) };

	if (sl_hotplug_next(&host->hotplug, kernel, news))
		return SL_OK;
	if (!gather_polls(host))
		return sl_fail_memory(err);
	if (ppoll(host->polls.items, host->polls.count, &timeout, NULL) < 0)
		return errno == EINTR ? SL_OK : sl_fail_errno(err, "cannot wait for the program");
	if (rings_woke(host))
		news->kind = SL_NEWS_WAKEUP;
	if (host_time(kernel) >= deadline)
		news->kind = SL_NEWS_DEADLINE;
	if (sl_host_process_ended(&host->process, &news->wait_status))
		news->kind = SL_NEWS_FINISHED;
	return SL_OK;
}

static enum sl_status host_fetch_code(struct sl_kernel *kernel, pid_t pid, uint64_t address,
				      size_t size, struct sl_buffer *code, struct sl_error *err)
{
	const size_t start = code->size;
	char path[32];
	ssize_t got;
	int fd;

	(void)kernel;
	snprintf(path, sizeof(path), "/proc/%d/mem", pid ? pid : getpid());
	sl_buffer_add(code, NULL, size);
	SL_TRY(sl_buffer_check(code, err));
	code->size = start;
	SL_TRY(sl_file_open(path, &fd, err));
	got = pread(fd, code->data + start, size, (off_t)address);
	close(fd);
	if (got != (ssize_t)size)
		return sl_fail(err, SL_E_NOT_FOUND, "process %d has no code at %#llx", pid,
			       (unsigned long long)address);
	code->size += size;
	return SL_OK;
}

static void host_free(struct sl_kernel *kernel)
{
	struct host *host = host_of(kernel);

	sl_host_process_end(&host->process);
	for (size_t fd = 0; fd < host->descriptors.count; fd++)
		host_close(kernel, (int)fd);
	sl_uprobe_events_free(&host->uprobes);
	sl_hotplug_close(&host->hotplug);
	sl_vec_free(&host->descriptors);
	sl_vec_free(&host->polls);
	free(host);
}

static const struct sl_kernel_ops host_ops = {
	.free = host_free,
	.view = host_view,
	.list = host_list,
	.open = host_open,
	.close = host_close,
	.ioctl = host_ioctl,
	.read = host_read,
	.map = host_map,
	.start = host_start,
	.release = host_release,
	.signal = host_signal,
	.wait = host_wait,
	.time = host_time,
	.attach = host_attach,
	.fetch_code = host_fetch_code,
};

enum sl_status sl_linux_kernel_new(struct sl_kernel **kernel, struct sl_error *err)
{
	struct host *host = calloc(1, sizeof(*host));

	if (!host)
		return sl_fail_memory(err);
	uname(&host->system);
	host->kernel.ops = &host_ops;
	host->kernel.info = (struct sl_kernel_info){
		.name = "host",
		.machine = host->system.machine,
		.capabilities = SL_CAN_ATTACH,
		.page_size = (size_t)sysconf(_SC_PAGESIZE),
	};
	host->process = SL_NO_PROCESS;
	sl_hotplug_open(&host->hotplug, &host->kernel);
	*kernel = &host->kernel;
	return SL_OK;
}
