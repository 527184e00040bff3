#include "arch/topology.h"

#define MAX_PROBLEMS 1000U

int sl_topology_find(const struct sl_topology *topology, const char *name)
{
	for (size_t i = 0; i < topology->devices.count; i++)
		if (!strcmp(topology->devices.items[i].name, name))
			return (int)i;
	return SL_NO_DEVICE;
}

static int find_on_cpu(const struct sl_topology *topology, int cpu, bool tracer)
{
	for (size_t i = 0; i < topology->devices.count; i++) {
		const struct sl_device *device = &topology->devices.items[i];

		if (device->cpu == cpu && sl_is_tracer(device) == tracer)
			return (int)i;
	}
	return SL_NO_DEVICE;
}

int sl_topology_tracer(const struct sl_topology *topology, int cpu)
{
	return find_on_cpu(topology, cpu, true);
}

int sl_topology_own_sink(const struct sl_topology *topology, int cpu)
{
	return find_on_cpu(topology, cpu, false);
}

/* Paths */

struct search {
	const struct sl_device *devices;
	int wanted; /* SL_NO_DEVICE for the best. */
	struct sl_path here, found;
};

static enum sl_sink_type sink_type(const struct search *search, const struct sl_path *path)
{
	return path->length ? search->devices[sl_path_sink(path)].kind->sink : SL_SINK_NONE;
}

static bool is_improvement(const struct search *search)
{
	enum sl_sink_type here = sink_type(search, &search->here);
	enum sl_sink_type found = sink_type(search, &search->found);

	if (search->wanted != SL_NO_DEVICE)
		return here && !found && sl_path_sink(&search->here) == search->wanted;
	return here > found ||
	       (here && here == found && search->here.length < search->found.length);
}

static void visit(struct search *search, int index, unsigned int port)
{
	const struct sl_device *device = &search->devices[index];
	struct sl_path *here = &search->here;
	struct sl_path_step *step = &here->steps[here->length++];

	*step = (struct sl_path_step){ .device = index, .in = port };
	if (is_improvement(search))
		search->found = *here;
	if ((here->length == 1 || device->kind->role == SL_ROLE_LINK) &&
	    here->length < SL_MAX_TRACE_PATH)
		SL_VEC_EACH(output, &device->outputs) {
			step->out = output->port;
			visit(search, output->to, output->to_port);
		}
	here->length--;
}

enum sl_status sl_topology_path(const struct sl_topology *topology, int cpu, int sink,
				struct sl_path *path, struct sl_error *why)
{
	struct search search = { .devices = topology->devices.items, .wanted = sink };
	int tracer = sl_topology_tracer(topology, cpu);

	if (tracer == SL_NO_DEVICE)
		return sl_fail(why, SL_E_NOT_FOUND, "it has no tracer");
	if (sink != SL_NO_DEVICE && sink == sl_topology_own_sink(topology, cpu)) {
		*path = (struct sl_path){ { { .device = tracer }, { .device = sink } }, 2 };
		return SL_OK;
	}
	visit(&search, tracer, 0);
	if (!search.found.length)
		return sl_fail(why, SL_E_NOT_FOUND, "it has no path to %s",
			       sink == SL_NO_DEVICE ? "a sink" : search.devices[sink].name);
	*path = search.found;
	return SL_OK;
}

enum sl_status sl_topology_default_path(const struct sl_topology *topology, int cpu,
					struct sl_path *path, struct sl_error *why)
{
	SL_TRY(sl_topology_path(topology, cpu, sl_topology_own_sink(topology, cpu), path, why));
	/* The nearest way chose the sink, but the kernel then takes the first way there. */
	return sl_topology_path(topology, cpu, sl_path_sink(path), path, why);
}

enum sl_status sl_topology_complain(struct sl_topology *topology, const char *problem,
				    struct sl_error *err)
{
	char *copy;

	if (topology->problems.count == MAX_PROBLEMS)
		return SL_OK;
	copy = strdup(problem);
	if (copy && sl_vec_push(&topology->problems, copy))
		return SL_OK;
	free(copy);
	return sl_fail_memory(err);
}

void sl_topology_free(struct sl_topology *topology)
{
	SL_VEC_EACH(device, &topology->devices)
		sl_vec_free(&device->outputs);
	SL_VEC_EACH(problem, &topology->problems)
		free(*problem);
	sl_vec_free(&topology->devices);
	sl_vec_free(&topology->problems);
}
