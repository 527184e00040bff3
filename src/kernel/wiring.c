#include "kernel/wiring.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "arch/platform.h"
#include "base/file.h"
#include "board/board.h"

#define MAX_PORTS 64U

/* Cross triggers carry no trace. */
static int is_trace_device(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && strncmp(entry->d_name, "cti", 3) != 0;
}

static enum sl_status read_devices(const char *folder, struct sl_topology *topology,
				   struct sl_error *err)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_trace_device, versionsort);
	bool complete = true;

	if (count < 0 && errno != ENOENT)
		return sl_fail_errno(err, "cannot read %s", folder);
	for (int i = 0; i < count; i++) {
		complete &= sl_vec_push(&topology->devices, sl_device_named(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return complete ? SL_OK : sl_fail_memory(err);
}

/* The device that a port's link points to. @side is "in" or "out". */
static int peer_of(const char *folder, const struct sl_topology *topology, int device,
		   const char *side, unsigned int port)
{
	char path[PATH_MAX], target[PATH_MAX] = "";

	snprintf(path, sizeof(path), "%s/%s/connections/%s:%u", folder,
		 topology->devices.items[device].name, side, port);
	if (readlink(path, target, sizeof(target) - 1) < 0)
		return SL_NO_DEVICE;
	return sl_topology_find(topology, sl_path_name(target));
}

static unsigned int input_from(const char *folder, const struct sl_topology *topology, int device,
			       int source)
{
	for (unsigned int port = 0; port < MAX_PORTS; port++)
		if (peer_of(folder, topology, device, "in", port) == source)
			return port;
	return 0;
}

enum sl_status sl_topology_read_sysfs(const char *folder, struct sl_topology *topology,
				      struct sl_error *err)
{
	SL_TRY(read_devices(folder, topology, err));
	for (int from = 0; from < (int)topology->devices.count; from++)
		for (unsigned int port = 0; port < SL_MAX_TRACE_OUTPUTS; port++) {
			struct sl_connection output = { .port = port };

			output.to = peer_of(folder, topology, from, "out", port);
			if (output.to == SL_NO_DEVICE)
				continue;
			output.to_port = input_from(folder, topology, output.to, from);
			if (!sl_vec_push(&topology->devices.items[from].outputs, output))
				return sl_fail_memory(err);
		}
	return sl_topology_untangle(topology, err);
}

enum sl_status sl_kernel_wiring(struct sl_kernel *kernel, struct sl_wiring *wiring,
				struct sl_error *err)
{
	const struct sl_board *board = sl_kernel_board(kernel);

	*wiring = (struct sl_wiring){ .model = "", .topology = &wiring->storage };
	SL_TRY(sl_kernel_view_cpus(kernel, &wiring->cpus, err, SL_PERF_CPUS "/present"));
	if (!board)
		return sl_topology_read_sysfs(SL_CORESIGHT_DEVICES, &wiring->storage, err);
	wiring->model = sl_board_platform(board)->model;
	wiring->topology = &sl_board_platform(board)->trace;
	return SL_OK;
}

void sl_wiring_free(struct sl_wiring *wiring)
{
	sl_topology_free(&wiring->storage);
}

const struct sl_pmu_event *sl_kernel_modelled_events(struct sl_kernel *kernel, const char *pmu)
{
	const struct sl_board *board = sl_kernel_board(kernel);

	if (!board)
		return NULL;
	SL_VEC_EACH(places, &sl_board_platform(board)->counting.pmus)
		SL_VEC_EACH(place, places)
			if (!strcmp(place->name, pmu))
				return place->events;
	return NULL;
}

const struct sl_core *sl_kernel_modelled_core(struct sl_kernel *kernel, int cpu)
{
	const struct sl_board *board = sl_kernel_board(kernel);

	return board ? &sl_board_platform(board)->cpus.items[cpu].core : NULL;
}
