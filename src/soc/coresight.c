/* The CoreSight row of SL_AUX_KINDS: makes the devices of the topology, and wires them together. */
#include "hw/coresight/tracer.h"
#include "soc/aux_model.h"
#include "soc/kinds.h"

#define BYTES_BETWEEN_OVERFLOWS SL_KIB

struct traced_cpu {
	struct sl_tracer *tracer; /* NULL if it has none. */
	const struct sl_model *model;
	uint64_t overflows, bytes_at_overflow;
};

struct coresight {
	struct sl_aux_model model;
	const struct sl_platform *platform;
	struct sl_interconnect *bus;
	SL_VEC(struct sl_component *) components; /* By device; NULL where there is no model. */
	SL_VEC(struct traced_cpu) cpus;
};

static struct coresight *coresight_of(struct sl_aux_model *model)
{
	return SL_CONTAINER_OF(model, struct coresight, model);
}

static enum sl_status attach(struct coresight *cs, const struct sl_device *device,
			     struct sl_model *model, struct sl_error *err)
{
	struct sl_window window = { .name = device->name, .model = model, .base = device->base };

	if (device->irq)
		SL_TRY(sl_interconnect_wire_irq(cs->bus, model, device->irq, device->cpu, err));
	if (device->mapped)
		return sl_interconnect_map(cs->bus, window, err);
	if (sl_is_tracer(device))
		window.translate = sl_etm4_offset;
	return device->cpu < 0 ? SL_OK : sl_interconnect_attach(cs->bus, device->cpu, window, err);
}

static enum sl_status make_component(struct coresight *cs, size_t index, struct sl_error *err)
{
	const struct sl_device *device = &cs->platform->trace.devices.items[index];
	struct sl_component *component;

	if (!sl_trace_kinds[device->row]->make)
		return SL_OK;
	component = sl_trace_kinds[device->row]->make(device, &cs->bus->memory);
	if (!component)
		return sl_fail_memory(err);
	cs->components.items[index] = component;
	return attach(cs, device, &component->model, err);
}

static void connect_component(struct coresight *cs, size_t index)
{
	const struct sl_device *device = &cs->platform->trace.devices.items[index];
	struct sl_component *component = cs->components.items[index];

	SL_VEC_EACH(output, &device->outputs)
		component->outputs[sl_trace_kinds[device->row]->outputs ? output->port : 0] =
			(struct sl_wire){ cs->components.items[output->to], output->to_port };
	if (device->cpu >= 0 && sl_is_tracer(device)) {
		struct sl_tracer *tracer = sl_etm_tracer(component);
		int trbe = sl_topology_own_sink(&cs->platform->trace, device->cpu);

		tracer->trbe = trbe == SL_NO_DEVICE ? NULL : cs->components.items[trbe];
		cs->cpus.items[device->cpu] =
			(struct traced_cpu){ tracer, .model = &component->model };
	}
}

static enum sl_status build(struct sl_aux_model *model, const struct sl_platform *platform,
			    struct sl_interconnect *bus, struct sl_error *err)
{
	struct coresight *cs = coresight_of(model);
	size_t devices = platform->trace.devices.count;

	cs->platform = platform;
	cs->bus = bus;
	if (!sl_vec_extend(&cs->components, devices) ||
	    !sl_vec_extend(&cs->cpus, platform->cpus.count))
		return sl_fail_memory(err);
	for (size_t i = 0; i < devices; i++)
		SL_TRY(make_component(cs, i, err));
	for (size_t i = 0; i < devices; i++)
		if (cs->components.items[i])
			connect_component(cs, i);
	return SL_OK;
}

static void release(struct sl_aux_model *model)
{
	struct coresight *cs = coresight_of(model);

	SL_VEC_EACH(component, &cs->components)
		free(*component);
	sl_vec_free(&cs->components);
	sl_vec_free(&cs->cpus);
}

static void enter(struct sl_aux_model *model, int cpu, const struct sl_context *context,
		  uint64_t pc)
{
	struct sl_tracer *tracer = coresight_of(model)->cpus.items[cpu].tracer;

	if (tracer)
		sl_tracer_enter(tracer, context, pc);
}

/* With that fault, a tracer loses one run after every so much of its trace. */
static bool is_due_to_overflow(struct coresight *cs, int cpu)
{
	struct traced_cpu *traced = &cs->cpus.items[cpu];
	const struct sl_stream_account *sent = &traced->tracer->sent;

	if (!sl_model_has_fault(traced->model, SL_INJECT_OVERFLOW))
		return false;
	if (sent->gaps[SL_GAP_OVERFLOW] != traced->overflows) {
		traced->overflows = sent->gaps[SL_GAP_OVERFLOW];
		traced->bytes_at_overflow = sent->bytes;
	}
	return sent->bytes - traced->bytes_at_overflow >= BYTES_BETWEEN_OVERFLOWS;
}

static void run(struct sl_aux_model *model, int cpu, const struct sl_run_timeline *timeline)
{
	struct sl_tracer *tracer = coresight_of(model)->cpus.items[cpu].tracer;

	if (tracer && is_due_to_overflow(coresight_of(model), cpu))
		sl_tracer_overflow(tracer);
	else if (tracer)
		sl_tracer_run(tracer, timeline);
}

static void take_exception(struct sl_aux_model *model, int cpu, enum sl_exception exception,
			   uint64_t return_address, uint64_t time)
{
	struct sl_tracer *tracer = coresight_of(model)->cpus.items[cpu].tracer;

	if (tracer)
		sl_tracer_exception(tracer, exception, return_address, time);
}

static void lose_track(struct sl_aux_model *model, int cpu)
{
	struct sl_tracer *tracer = coresight_of(model)->cpus.items[cpu].tracer;

	if (tracer)
		sl_tracer_overflow(tracer);
}

static const struct sl_stream_account *sent(struct sl_aux_model *model, int cpu)
{
	const struct sl_tracer *tracer = coresight_of(model)->cpus.items[cpu].tracer;

	return tracer ? &tracer->sent : NULL;
}

const struct sl_aux_hardware sl_coresight_hardware = {
	.size = sizeof(struct coresight),
	.build = build,
	.release = release,
	.enter = enter,
	.run = run,
	.exception = take_exception,
	.lose_track = lose_track,
	.sent = sent,
};
