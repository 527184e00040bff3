#include "session/reach.h"

#include "base/map.h"
#include "base/parse.h"
#include "kernel/wiring.h"

/* The one that the event names, or SL_NO_DEVICE. */
static int chosen_sink(const struct sl_trace_plan *plan, const struct sl_topology *topology)
{
	uint64_t wanted = sl_pmu_get_term(plan->pmu, "sinkid", sl_trace_plan_attr(plan, 0)), id;
	struct sl_pmu_text hash;

	for (size_t i = 0; wanted && i < topology->devices.count; i++)
		if (sl_pmu_read(plan->pmu, &hash, "sinks/%s", topology->devices.items[i].name) &&
		    sl_parse_number(hash.text, &id, NULL) == SL_OK && id == wanted)
			return (int)i;
	return SL_NO_DEVICE;
}

/* NULL if there is none. */
static const struct sl_device *sink_of(const struct sl_topology *topology, int cpu, int chosen)
{
	struct sl_path path;
	enum sl_status status = chosen == SL_NO_DEVICE
					? sl_topology_default_path(topology, cpu, &path, NULL)
					: sl_topology_path(topology, cpu, chosen, &path, NULL);

	return status == SL_OK ? &topology->devices.items[sl_path_sink(&path)] : NULL;
}

/* Empty also if no CPU seems to have a sink: then it is the wiring that we do not understand. */
static struct sl_cpuset find_blind_cpus(const struct sl_trace_plan *plan,
					const struct sl_topology *topology)
{
	const int chosen = chosen_sink(plan, topology);
	const struct sl_device *first = NULL;
	struct sl_cpuset blind = { 0 };

	SL_CPUSET_EACH(cpu, &plan->target->pmus.online) {
		const struct sl_device *sink = sink_of(topology, cpu, chosen);

		first = first ? first : sink;
		if (!sink || sink->kind != first->kind)
			sl_cpuset_add(&blind, cpu);
	}
	return first ? blind : (struct sl_cpuset){ 0 };
}

void sl_reach_warn_of_blind_cpus(const struct sl_trace_plan *plan)
{
	struct sl_buffer cpus = { 0 };
	struct sl_wiring wiring;

	if (sl_kernel_wiring(plan->target->kernel, &wiring, NULL) == SL_OK) {
		struct sl_cpuset blind = find_blind_cpus(plan, wiring.topology);

		sl_cpuset_format(&blind, &cpus);
	}
	if (cpus.size)
		sl_warn(plan->target->log,
			"CPU %s is not traced: it cannot reach the sink, or one of its kind (see "
			"'sightline topology'); keep the program off it with taskset",
			sl_buffer_text(&cpus));
	sl_buffer_free(&cpus);
	sl_wiring_free(&wiring);
}

static bool share_a_sink(const struct sl_trace_plan *plan, const struct sl_topology *topology,
			 const struct sl_cpuset *cpus)
{
	const int chosen = chosen_sink(plan, topology);
	struct sl_map sinks = { 0 };
	size_t users = 0;
	bool shared;

	SL_CPUSET_EACH(cpu, cpus) {
		const struct sl_device *sink = sink_of(topology, cpu, chosen);

		users += sink && sl_map_insert(&sinks, (uintptr_t)sink);
	}
	shared = sinks.count < users;
	sl_map_free(&sinks);
	return shared;
}

void sl_reach_warn_of_sharing(const struct sl_trace_plan *plan, const struct sl_cpuset *cpus)
{
	struct sl_wiring wiring;

	if (sl_kernel_wiring(plan->target->kernel, &wiring, NULL) == SL_OK &&
	    share_a_sink(plan, wiring.topology, cpus))
		sl_warn(plan->target->log,
			"threads ran on CPUs that share a sink, where Linux can drop or garble trace "
			"and leave no gap to report; to rule that out, keep to one CPU with taskset");
	sl_wiring_free(&wiring);
}
