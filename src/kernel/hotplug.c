/*
 * The kernel's announcements are prompt, and show a CPU that left and returned at once. They do not
 * reach every container, so sysfs is also read now and then.
 */
#include "kernel/hotplug.h"

#include <linux/netlink.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/parse.h"

#define LOOK_INTERVAL (100 * SL_MILLISECOND)
#define KERNEL_GROUP  1
#define CPU_DEVICE    "@/devices/system/cpu/cpu"

static bool read_online(struct sl_kernel *kernel, struct sl_cpuset *online)
{
	return sl_kernel_view_cpus(kernel, online, NULL, SL_PERF_CPUS "/online") == SL_OK;
}

void sl_hotplug_open(struct sl_hotplug *hotplug, struct sl_kernel *kernel)
{
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_GROUP };

	hotplug->uevents = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
				  NETLINK_KOBJECT_UEVENT);
	if (hotplug->uevents >= 0 &&
	    bind(hotplug->uevents, (const struct sockaddr *)&address, sizeof(address)) != 0)
		sl_hotplug_close(hotplug);
	read_online(kernel, &hotplug->online);
}

void sl_hotplug_close(struct sl_hotplug *hotplug)
{
	if (hotplug->uevents >= 0)
		close(hotplug->uevents);
	hotplug->uevents = -1;
}

/* Whether this is news. */
static bool learn(struct sl_hotplug *hotplug, int cpu, bool online, struct sl_news *news)
{
	if (sl_cpuset_has(&hotplug->online, cpu) == online)
		return false;
	if (online)
		sl_cpuset_add(&hotplug->online, cpu);
	else
		sl_cpuset_remove(&hotplug->online, cpu);
	news->kind = online ? SL_NEWS_CPU_ONLINE : SL_NEWS_CPU_OFFLINE;
	news->cpu = cpu;
	return true;
}

/* An announcement opens with "ACTION@DEVICE". */
static bool announces(const char *message, const char *prefix, int *cpu)
{
	uint64_t number;

	if (strncmp(message, prefix, strlen(prefix)) != 0 ||
	    sl_parse_number(message + strlen(prefix), &number, NULL) != SL_OK)
		return false;
	*cpu = (int)number;
	return number < SL_MAX_CPUS;
}

static bool next_announced(struct sl_hotplug *hotplug, struct sl_news *news)
{
	char message[128];
	ssize_t size;
	int cpu;

	while (hotplug->uevents >= 0 &&
	       (size = recv(hotplug->uevents, message, sizeof(message) - 1, 0)) > 0) {
		message[size] = '\0';
		if (announces(message, "online" CPU_DEVICE, &cpu) &&
		    learn(hotplug, cpu, true, news))
			return true;
		if (announces(message, "offline" CPU_DEVICE, &cpu) &&
		    learn(hotplug, cpu, false, news))
			return true;
	}
	return false;
}

bool sl_hotplug_next(struct sl_hotplug *hotplug, struct sl_kernel *kernel, struct sl_news *news)
{
	const uint64_t now = sl_kernel_time(kernel);
	struct sl_cpuset online;

	if (next_announced(hotplug, news))
		return true;
	if (now < hotplug->next_look || !read_online(kernel, &online))
		return false;
	for (int cpu = 0; cpu < SL_MAX_CPUS; cpu++)
		if (learn(hotplug, cpu, sl_cpuset_has(&online, cpu), news))
			return true;
	hotplug->next_look = now + LOOK_INTERVAL;
	return false;
}
