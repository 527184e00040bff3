#include "session/coresight/sinks.h"

#include "base/map.h"
#include "base/parse.h"
#include "kernel/wiring.h"

/* The one that the event names, or SL_NO_DEVICE. */
static int chosen_sink(const struct sl_event_form *form, const struct sl_topology *topology)
{
	uint64_t wanted = sl_pmu_get_term(form->pmu, "sinkid", &form->attr), id;
	struct sl_pmu_text hash;

	for (size_t i = 0; wanted && i < topology->devices.count; i++)
		if (sl_pmu_read(form->pmu, &hash, "sinks/%s", topology->devices.items[i].name) &&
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
static struct sl_cpuset find_blind_cpus(const struct sl_target *target,
					const struct sl_event_form *form,
					const struct sl_topology *topology)
{
	const int chosen = chosen_sink(form, topology);
	const struct sl_device *first = NULL;
	struct sl_cpuset blind = { 0 };

	SL_CPUSET_EACH(cpu, &target->pmus.online) {
		const struct sl_device *sink = sink_of(topology, cpu, chosen);

		first = first ? first : sink;
		if (!sink || sink->kind != first->kind)
			sl_cpuset_add(&blind, cpu);
	}
	return first ? blind : (struct sl_cpuset){ 0 };
}

struct sl_cpuset sl_sinks_blind_cpus(const struct sl_target *target,
				     const struct sl_event_form *form)
{
	struct sl_cpuset blind = { 0 };
	struct sl_wiring wiring;

	if (sl_kernel_info(target->kernel)->modelled || !target->unbound)
		return blind;
	if (sl_kernel_wiring(target->kernel, &wiring, NULL) == SL_OK)
		blind = find_blind_cpus(target, form, wiring.topology);
	sl_wiring_free(&wiring);
	return blind;
}

static bool share_a_sink(const struct sl_event_form *form, const struct sl_topology *topology,
			 const struct sl_cpuset *cpus)
{
	const int chosen = chosen_sink(form, topology);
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

void sl_sinks_warn_of_sharing(const struct sl_target *target, const struct sl_event_form *form,
			      const struct sl_cpuset *cpus)
{
	struct sl_wiring wiring;

	if (sl_kernel_info(target->kernel)->modelled || target->cpu_wide)
		return;
	if (sl_kernel_wiring(target->kernel, &wiring, NULL) == SL_OK &&
	    share_a_sink(form, wiring.topology, cpus))
		sl_warn(target->log,
			"threads ran on CPUs that share a sink, where Linux can drop or garble trace "
			"and leave no gap to report; to rule that out, keep to one CPU with taskset");
	sl_wiring_free(&wiring);
}
