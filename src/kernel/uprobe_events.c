#include "kernel/uprobe_events.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* Unique on the machine: our process, the list, and the index in it. */
#define NAME_FORMAT	       "sightline_%d/p%lx_%zu"
#define NAME_OF(events, index) getpid(), (unsigned long)(uintptr_t)(events), (size_t)(index)

static int open_definitions(void)
{
	const int flags = O_WRONLY | O_APPEND | O_CLOEXEC; /* O_TRUNC would delete everybody's. */
	int fd = open("/sys/kernel/tracing/uprobe_events", flags);

	return fd >= 0 ? fd : open("/sys/kernel/debug/tracing/uprobe_events", flags);
}

/* The file is named by a descriptor, because a definition cannot hold blanks. */
static enum sl_status define(const sl_uprobe_events *events, const struct sl_uprobe_event *event,
			     struct sl_error *err)
{
	int definitions = open_definitions(), file;
	enum sl_status status = SL_OK;

	if (definitions < 0)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"probing a function in every thread needs root and tracefs; use sudo, after "
			"'mount -t tracefs none /sys/kernel/tracing'");
	file = open(event->path, O_PATH | O_CLOEXEC);
	if (file < 0 || dprintf(definitions, "%c:" NAME_FORMAT " /proc/self/fd/%d:0x%llx\n",
				event->on_return ? 'r' : 'p', NAME_OF(events, events->count), file,
				(unsigned long long)event->offset) < 0)
		status = sl_fail_errno(err, "cannot put a probe in %s", event->path);
	if (file >= 0)
		close(file);
	close(definitions);
	return status;
}

static enum sl_status add(sl_uprobe_events *events, struct sl_kernel *kernel,
			  struct sl_uprobe_event event, struct sl_error *err)
{
	enum sl_status status;

	if (!sl_vec_reserve(events, events->count + 1))
		return sl_fail_memory(err);
	event.path = strdup(event.path);
	status = event.path ? define(events, &event, err) : sl_fail_memory(err);
	if (status != SL_OK) {
		free(event.path);
		return status;
	}
	events->items[events->count++] = event;
	return sl_kernel_view_number(kernel, &sl_vec_last(events)->id, err,
				     SL_PERF_TRACEPOINTS "/" NAME_FORMAT "/id",
				     NAME_OF(events, events->count - 1));
}

static const struct sl_uprobe_event *find(const sl_uprobe_events *events,
					  const struct sl_uprobe_event *wanted)
{
	SL_VEC_EACH(event, events)
		if (event->offset == wanted->offset && event->on_return == wanted->on_return &&
		    strcmp(event->path, wanted->path) == 0)
			return event;
	return NULL;
}

static bool is_uprobe(struct sl_kernel *kernel, const struct sl_perf_attr *attr)
{
	uint64_t type;

	return attr->type >= PERF_TYPE_MAX && attr->config1 &&
	       sl_kernel_view_number(kernel, &type, NULL, SL_PERF_DEVICES "/uprobe/type") ==
		       SL_OK &&
	       type == attr->type;
}

enum sl_status sl_uprobe_events_adapt(sl_uprobe_events *events, struct sl_kernel *kernel,
				      struct sl_perf_attr *attr, struct sl_error *err)
{
	const struct sl_uprobe_event wanted = { .path = (char *)(uintptr_t)attr->config1,
						.offset = attr->config2,
						.on_return = attr->config & SL_UPROBE_RETURN };

	if (!attr->inherit || !is_uprobe(kernel, attr))
		return SL_OK;
	if (!find(events, &wanted))
		SL_TRY(add(events, kernel, wanted, err));
	attr->type = PERF_TYPE_TRACEPOINT;
	attr->config = find(events, &wanted)->id;
	attr->config1 = attr->config2 = 0;
	return SL_OK;
}

void sl_uprobe_events_free(sl_uprobe_events *events)
{
	int definitions = events->count ? open_definitions() : -1;

	for (size_t i = 0; i < events->count; i++) {
		if (definitions >= 0)
			dprintf(definitions, "-:" NAME_FORMAT "\n", NAME_OF(events, i));
		free(events->items[i].path);
	}
	if (definitions >= 0)
		close(definitions);
	sl_vec_free(events);
}
