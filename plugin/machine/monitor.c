#include "monitor.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "base/parse.h"
#include "habits.h"

static void end_line(const struct monitor *monitor, FILE *file)
{
	const off_t named = lseek(monitor->names, 0, SEEK_END);

	fprintf(file, " " SL_VM_PLACE_FORMAT "\n", monitor->pc, (uint64_t)SL_MAX(named, 0));
}

static void log_access(const struct monitor *monitor, const struct sl_bus_access *access)
{
	const uint64_t time = cluster_now(monitor->cluster);

	sl_bus_access_log(access, monitor->log);
	fprintf(monitor->log, " cpu%d %" PRIu64 ".%09" PRIu64 " %s", monitor->cpu, time / SL_SECOND,
		time % SL_SECOND, sl_rules[access->breach].name);
	end_line(monitor, monitor->log);
}

/* One for each instruction and rule, or a loop would bury the rest. */
static void list_breach(struct monitor *monitor, const struct sl_bus_access *access)
{
	struct sl_map_entry *entry =
		sl_map_insert_key(&monitor->listed, SL_KEY(monitor->pc, access->breach));
	struct sl_buffer text = { 0 };

	if (entry && entry->value++)
		return;
	sl_bus_access_explain(access, &text);
	fprintf(monitor->breaches, "%s, on CPU %d in", sl_buffer_text(&text), monitor->cpu);
	end_line(monitor, monitor->breaches);
	sl_buffer_free(&text);
}

static void watch(void *context, const struct sl_bus_access *access)
{
	struct monitor *monitor = context;

	if (monitor->log)
		log_access(monitor, access);
	if (monitor->breaches && access->breach && !is_habit(access))
		list_breach(monitor, access);
}

/* QEMU may be killed at any time, so each line goes out at once. */
static enum sl_status open_lines(const char *path, FILE **file, struct sl_error *err)
{
	*file = fopen(path, "we");
	if (!*file)
		return sl_fail_errno(err, "cannot write %s", path);
	setvbuf(*file, NULL, _IOLBF, 0);
	return SL_OK;
}

enum sl_status monitor_start(struct monitor *monitor, const struct cluster *cluster,
			     const char *log, const char *exchange, struct sl_error *err)
{
	char path[PATH_MAX];

	*monitor = (struct monitor){ cluster, .names = -1 };
	if (*log)
		SL_TRY(open_lines(log, &monitor->log, err));
	if (*exchange) {
		snprintf(path, sizeof(path), "%s/" SL_VM_NAMES_FILE, exchange);
		monitor->names = open(path, O_RDONLY | O_CLOEXEC);
		snprintf(path, sizeof(path), "%s/" SL_VM_BREACHES_FILE, exchange);
		SL_TRY(open_lines(path, &monitor->breaches, err));
	}
	sl_soc_watch(cluster->soc, watch, monitor);
	return SL_OK;
}
