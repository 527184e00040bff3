/* Gives each device of a platform its driver, and registers the PMU. */
#include "drivers/coresight/coresight.h"
#include "drivers/kinds.h"

const struct sl_cs_driver sl_no_driver = { 0 };

static enum sl_status probe_device(struct sl_coresight *cs, size_t index, struct sl_bus *bus,
				   struct sl_error *err)
{
	const struct sl_device *info = &cs->topology->devices.items[index];
	const struct sl_cs_driver *driver = sl_trace_drivers[info->row];
	struct sl_cs_device *device;

	if (!driver->probe || (sl_is_tracer(info) && info->cpu < 0))
		return SL_OK;
	cs->devices.items[index] = device = calloc(1, driver->size);
	if (!device)
		return sl_fail_memory(err);
	*device = (struct sl_cs_device){ .info = info, .driver = driver, .bus = bus };
	if (sl_is_tracer(info))
		cs->cpus.items[info->cpu].tracer = device;
	return driver->probe(device, err);
}

static enum sl_status register_pmu(struct sl_coresight *cs, struct sl_perf *perf,
				   struct sl_error *err)
{
	cs->pmu = (struct sl_pmu){
		.name = "cs_etm",
		.ops = &sl_cs_etm_ops,
		.traits = SL_PMU_EXCLUSIVE | SL_PMU_TRACE,
	};
	SL_TRY(sl_pmu_register(perf, &cs->pmu, err));
	return sl_cs_publish(cs, err);
}

static enum sl_status probe(struct sl_aux_driver *driver, const struct sl_platform *platform,
			    struct sl_bus *bus, struct sl_perf *perf, struct sl_error *err)
{
	struct sl_coresight *cs = sl_coresight_of_driver(driver);
	size_t count = platform->trace.devices.count;

	cs->topology = &platform->trace;
	cs->log = sl_perf_log(perf);
	if (!sl_vec_extend(&cs->devices, count) || !sl_vec_extend(&cs->sinks, count) ||
	    !sl_vec_extend(&cs->cpus, platform->cpus.count))
		return sl_fail_memory(err);
	for (size_t i = 0; i < count; i++)
		SL_TRY(probe_device(cs, i, bus, err));
	SL_VEC_EACH(cpu, &cs->cpus)
		if (cpu->tracer)
			return register_pmu(cs, perf, err);
	return SL_OK;
}

static void remove_devices(struct sl_aux_driver *driver)
{
	struct sl_coresight *cs = sl_coresight_of_driver(driver);

	SL_VEC_EACH(device, &cs->devices) {
		if (*device && (*device)->driver->remove)
			(*device)->driver->remove(*device);
		free(*device);
	}
	SL_VEC_EACH(sink, &cs->sinks)
		sl_vec_free(&sink->setups);
	sl_vec_free(&cs->devices);
	sl_vec_free(&cs->sinks);
	sl_vec_free(&cs->cpus);
	sl_map_free(&cs->filter_states);
}

const struct sl_aux_driver_ops sl_coresight_driver = {
	.size = sizeof(struct sl_coresight),
	.probe = probe,
	.remove = remove_devices,
	.blocks_that_fit = sl_cs_blocks_that_fit,
	.buffer_of = sl_cs_sink_of,
	.drain = sl_cs_drain,
};
