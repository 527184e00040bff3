#include "soc/soc.h"

#include <inttypes.h>
#include <stdio.h>

#include "hw/tracer.h"
#include "soc/counters.h"
#include "soc/interconnect.h"
#include "soc/kinds.h"

/* A line that its handler does not lower must not hang the board. */
#define MAX_IRQS_AT_ONCE 64

struct sl_soc {
	const struct sl_platform *platform;
	struct sl_interconnect bus;
	FILE *log; /* May be NULL. */
	struct sl_counters *counters;
	SL_VEC(struct sl_component *) components; /* By device; NULL where there is no model. */
	SL_VEC(struct sl_tracer *) tracers;	  /* By CPU; NULL where there is none. */
};

static enum sl_status attach(struct sl_soc *soc, const struct sl_device *device,
			     struct sl_model *model, struct sl_error *err)
{
	struct sl_window window = { .name = device->name, .model = model, .base = device->base };

	if (device->irq)
		SL_TRY(sl_interconnect_wire_irq(&soc->bus, model, device->irq, device->cpu, err));
	if (device->mapped)
		return sl_interconnect_map(&soc->bus, window, err);
	if (sl_is_tracer(device))
		window.translate = sl_etm4_offset;
	return device->cpu < 0 ? SL_OK
			       : sl_interconnect_attach(&soc->bus, device->cpu, window, err);
}

static enum sl_status make_component(struct sl_soc *soc, size_t index, struct sl_error *err)
{
	const struct sl_device *device = &soc->platform->trace.devices.items[index];
	struct sl_component *component;

	if (!sl_trace_kinds[device->row]->make)
		return SL_OK;
	component = sl_trace_kinds[device->row]->make(device, &soc->bus.memory);
	if (!component)
		return sl_fail_memory(err);
	soc->components.items[index] = component;
	return attach(soc, device, &component->model, err);
}

static void connect_component(struct sl_soc *soc, size_t index)
{
	const struct sl_device *device = &soc->platform->trace.devices.items[index];
	struct sl_component *component = soc->components.items[index];

	SL_VEC_EACH(output, &device->outputs)
		component->outputs[sl_trace_kinds[device->row]->outputs ? output->port : 0] =
			(struct sl_wire){ soc->components.items[output->to], output->to_port };
	if (device->cpu >= 0 && sl_is_tracer(device)) {
		struct sl_tracer *tracer = sl_etm_tracer(component);
		int trbe = sl_topology_own_sink(&soc->platform->trace, device->cpu);

		tracer->trbe = trbe == SL_NO_DEVICE ? NULL : soc->components.items[trbe];
		tracer->hertz = soc->platform->cpus.items[device->cpu].hertz;
		soc->tracers.items[device->cpu] = tracer;
	}
}

static enum sl_status build(struct sl_soc *soc, struct sl_error *err)
{
	size_t devices = soc->platform->trace.devices.count;

	if (!sl_vec_extend(&soc->components, devices) ||
	    !sl_vec_extend(&soc->tracers, soc->platform->cpus.count))
		return sl_fail_memory(err);
	for (size_t i = 0; i < devices; i++)
		SL_TRY(make_component(soc, i, err));
	for (size_t i = 0; i < devices; i++)
		if (soc->components.items[i])
			connect_component(soc, i);
	return sl_counters_new(soc->platform, &soc->bus, &soc->counters, err);
}

enum sl_status sl_soc_new(const struct sl_platform *platform, struct sl_soc **soc,
			  struct sl_error *err)
{
	struct sl_soc *made = calloc(1, sizeof(*made));
	enum sl_status status;

	if (!made)
		return sl_fail_memory(err);
	made->platform = platform;
	sl_interconnect_init(&made->bus);
	status = build(made, err);
	if (status == SL_OK)
		*soc = made;
	else
		sl_soc_free(made);
	return status;
}

void sl_soc_free(struct sl_soc *soc)
{
	if (!soc)
		return;
	SL_VEC_EACH(component, &soc->components)
		free(*component);
	sl_vec_free(&soc->components);
	sl_vec_free(&soc->tracers);
	sl_counters_free(soc->counters);
	sl_interconnect_release(&soc->bus);
	if (soc->log)
		fclose(soc->log);
	free(soc);
}

struct sl_bus *sl_soc_bus(struct sl_soc *soc)
{
	return &soc->bus.bus;
}

void sl_soc_enter(struct sl_soc *soc, int cpu, const struct sl_context *context, uint64_t pc,
		  uint64_t time)
{
	sl_counters_advance(soc->counters, time);
	sl_counters_enter(soc->counters, cpu, context);
	if (soc->tracers.items[cpu])
		sl_tracer_enter(soc->tracers.items[cpu], context, pc);
}

void sl_soc_run(struct sl_soc *soc, int cpu, struct sl_run *run)
{
	sl_counters_run(soc->counters, cpu, run);
	if (soc->tracers.items[cpu])
		sl_tracer_run(soc->tracers.items[cpu], run);
}

void sl_soc_exception(struct sl_soc *soc, int cpu, enum sl_exception exception,
		      uint64_t return_address, uint64_t time)
{
	sl_counters_advance(soc->counters, time);
	sl_counters_exception(soc->counters, cpu, exception);
	if (soc->tracers.items[cpu])
		sl_tracer_exception(soc->tracers.items[cpu], exception, return_address, time);
}

void sl_soc_advance(struct sl_soc *soc, uint64_t time)
{
	sl_counters_advance(soc->counters, time);
}

void sl_soc_lose_track(struct sl_soc *soc, int cpu)
{
	if (soc->tracers.items[cpu])
		sl_tracer_overflow(soc->tracers.items[cpu]);
}

bool sl_soc_irq_pending(const struct sl_soc *soc, int cpu)
{
	return sl_interconnect_pending(&soc->bus, cpu);
}

void sl_soc_deliver_irqs(struct sl_soc *soc, int cpu)
{
	for (int i = 0; i < MAX_IRQS_AT_ONCE; i++) {
		struct sl_irq *irq = sl_interconnect_pending(&soc->bus, cpu);

		if (!irq)
			return;
		irq->handle(irq);
	}
}

bool sl_soc_wants_accesses(const struct sl_soc *soc)
{
	return sl_counters_want_accesses(soc->counters);
}

uint64_t sl_soc_peek(const struct sl_soc *soc, uint64_t address, unsigned int size)
{
	return sl_interconnect_peek(&soc->bus, address, size);
}

bool sl_soc_has_register(const struct sl_soc *soc, uint64_t address)
{
	return sl_interconnect_answers(&soc->bus, address);
}

enum sl_status sl_soc_add_ram(struct sl_soc *soc, const struct sl_dma *ram, struct sl_error *err)
{
	return sl_memory_add(&soc->bus.memory, ram, err);
}

void sl_soc_watch(struct sl_soc *soc, sl_bus_watcher *watcher, void *context)
{
	soc->bus.watcher = watcher;
	soc->bus.watcher_context = context;
}

static void log_access(void *log, const struct sl_bus_access *access)
{
	uint64_t offset = access->address & SL_SYSREG_WINDOW ? access->address & SL_SYSREG_NUMBER
							     : access->address % SL_CORESIGHT_SIZE;

	fprintf(log, "%s %s 0x%03" PRIx64 " %s 0x%" PRIx64 "\n",
		access->device ? access->device : "-", access->is_write ? "write" : "read", offset,
		access->reg ? access->reg : "-", access->value);
}

enum sl_status sl_soc_log_bus(struct sl_soc *soc, const char *path, struct sl_error *err)
{
	if (soc->log)
		return sl_fail(err, SL_E_INVALID, "the bus has a log already");
	soc->log = fopen(path, "we");
	if (!soc->log)
		return sl_fail_errno(err, "cannot write %s", path);
	setvbuf(soc->log, NULL, _IOLBF, 0); /* It is wanted most after a hang. */
	sl_soc_watch(soc, log_access, soc->log);
	return SL_OK;
}
