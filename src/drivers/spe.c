/*
 * The driver of SPE: the PMU arm_spe_0, with Linux's terms. A CPU's unit writes straight into a
 * window of the AUX ring, and interrupts at its end.
 */
#include "arch/run.h"
#include "arch/spe_unit.h"
#include "drivers/aux_driver.h"
#include "drivers/publish.h"

/* The terms, in config... */
#define TS_ENABLE     SL_BIT64(0)
#define PA_ENABLE     SL_BIT64(1)
#define PCT_ENABLE    SL_BIT64(2)
#define JITTER	      SL_BIT64(16)
#define BRANCH_FILTER SL_BIT64(32)
#define LOAD_FILTER   SL_BIT64(33)
#define STORE_FILTER  SL_BIT64(34)
/* ...and in config2. */
#define MIN_LATENCY SL_BITS64(11, 0)

/* A run may have this many more picks than whole periods: one that was due, and one by jitter. */
#define EXTRA_PICKS 2

struct unit {
	struct sl_bus *bus; /* NULL until it has been probed. */
	struct sl_irq irq;
	struct sl_aux_handle handle; /* Open while it samples. */
	uint64_t start;		     /* The bus address of its window. */
};

struct driver {
	struct sl_aux_driver base;
	struct sl_pmu pmu;
	struct sl_cpuset cpus;
	SL_VEC(struct unit) units; /* By CPU, or empty. */
	uint64_t events;	   /* Those that can be filtered on. */
	size_t record_size;
	bool untimed;
};

/* What the driver keeps for an event. */
struct slot {
	uint64_t counter; /* PMSICR, while it is off the CPU. */
};

static struct driver *driver_of(const struct sl_pmu *pmu)
{
	return SL_CONTAINER_OF(pmu, struct driver, pmu);
}

static uint64_t get(const struct unit *unit, enum sl_spe_register reg)
{
	return sl_read64(unit->bus, sl_sysreg_address(unit->irq.cpu, reg));
}

static void put(const struct unit *unit, enum sl_spe_register reg, uint64_t value)
{
	sl_write64(unit->bus, sl_sysreg_address(unit->irq.cpu, reg), value);
}

/* From an event to registers */

static uint64_t period_of(const struct sl_event *event)
{
	return SL_MIN(SL_MAX(event->period, SL_SPE_SHORTEST_PERIOD), SL_PMSIRR_INTERVAL) &
	       SL_PMSIRR_INTERVAL;
}

static uint64_t control_of(const struct sl_perf_attr *attr)
{
	return SL_PMSCR_CONTEXT | (attr->exclude_user ? 0 : SL_PMSCR_EL0) |
	       (attr->exclude_kernel ? 0 : SL_PMSCR_EL1) |
	       (attr->config & TS_ENABLE ? SL_PMSCR_TIMESTAMP : 0) |
	       (attr->config & PA_ENABLE ? SL_PMSCR_PHYSICAL : 0) |
	       (attr->config & PCT_ENABLE ? SL_PMSCR_PHYSICAL_TIMER : 0);
}

static uint64_t filters_of(const struct sl_perf_attr *attr)
{
	const uint64_t types = (attr->config & BRANCH_FILTER ? SL_PMSFCR_BRANCH : 0) |
			       (attr->config & LOAD_FILTER ? SL_PMSFCR_LOAD : 0) |
			       (attr->config & STORE_FILTER ? SL_PMSFCR_STORE : 0);

	return types | (types ? SL_PMSFCR_TYPE : 0) | (attr->config1 ? SL_PMSFCR_EVENTS : 0) |
	       (attr->config2 & MIN_LATENCY ? SL_PMSFCR_LATENCY : 0) |
	       (attr->config3 ? SL_PMSFCR_NO_EVENTS : 0);
}

/* Windows. Their ends count bytes as the handle's head does, without wrapping. */

/* A snapshot's windows are the halves of its ring, so that a reader finds one of them whole. */
static uint64_t end_of_window(const struct sl_aux_handle *handle)
{
	const uint64_t head = handle->head, size = handle->area->size;
	uint64_t end;

	if (handle->area->overwrite)
		return sl_round_up(head + 1, size / 2);
	end = SL_MIN(sl_round_down(head + handle->size, SL_PERF_PAGE), sl_round_up(head + 1, size));
	return handle->wakeup > head ? SL_MIN(end, sl_round_up(handle->wakeup, SL_PERF_PAGE)) : end;
}

/* Records are all as long as the unit's alignment, so none ever needs padding before it. */
static bool open_window(struct unit *unit, struct sl_event *event)
{
	struct sl_aux_handle *handle = &unit->handle;
	const struct sl_dma *dma;
	uint64_t end;

	if (!sl_aux_begin(handle, event))
		return false;
	end = end_of_window(handle);
	if (end <= handle->head) {
		handle->flags |= PERF_AUX_FLAG_TRUNCATED;
		sl_aux_end(handle, 0);
		return false;
	}
	dma = handle->area->driver;
	unit->start = dma->address + handle->head % dma->size;
	put(unit, SL_PMBPTR, unit->start);
	put(unit, SL_PMBLIMITR, (unit->start + (end - handle->head)) | SL_PMBLIMITR_ENABLE);
	return true;
}

static void close_window(struct unit *unit)
{
	struct sl_aux_handle *handle = &unit->handle;
	const uint64_t status = get(unit, SL_PMBSR), size = get(unit, SL_PMBPTR) - unit->start;

	put(unit, SL_PMBLIMITR, 0);
	put(unit, SL_PMBSR, 0);
	if (status & SL_PMBSR_COLLISION)
		handle->flags |= PERF_AUX_FLAG_COLLISION;
	if (status & SL_PMBSR_DATA_LOST)
		handle->flags |= PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL;
	if (handle->area->overwrite)
		handle->head += size;
	sl_aux_end(handle, size);
}

/* Running events */

/* With no ring yet, or a full one, an event seems to run and records nothing. */
static void start(struct unit *unit, struct sl_event *event)
{
	const struct sl_perf_attr *attr = &event->attr;
	const struct slot *slot = event->driver;

	if (!open_window(unit, event))
		return;
	put(unit, SL_PMSFCR, filters_of(attr));
	put(unit, SL_PMSEVFR, attr->config1);
	put(unit, SL_PMSNEVFR, attr->config3);
	put(unit, SL_PMSLATFR, attr->config2 & MIN_LATENCY);
	put(unit, SL_PMSIRR, period_of(event) | (attr->config & JITTER ? SL_PMSIRR_JITTER : 0));
	put(unit, SL_PMSICR, slot->counter);
	put(unit, SL_PMSCR, control_of(attr));
}

static void stop(struct unit *unit)
{
	struct slot *slot = unit->handle.event->driver;

	put(unit, SL_PMSCR, 0);
	slot->counter = get(unit, SL_PMSICR);
	close_window(unit);
}

static void next_window(struct unit *unit)
{
	struct sl_event *event = unit->handle.event;

	stop(unit);
	start(unit, event);
}

static void handle_irq(struct sl_irq *irq)
{
	next_window(SL_CONTAINER_OF(irq, struct unit, irq));
}

static bool add_event(struct sl_event *event)
{
	struct unit *unit = &driver_of(event->pmu)->units.items[event->oncpu];

	if (unit->handle.event)
		return false;
	start(unit, event);
	return true;
}

static void delete_event(struct sl_event *event)
{
	struct unit *unit = &driver_of(event->pmu)->units.items[event->oncpu];

	if (unit->handle.event == event)
		stop(unit);
}

static enum sl_status init_event(struct sl_event *event, struct sl_error *err)
{
	const struct driver *driver = driver_of(event->pmu);
	const struct sl_perf_attr *attr = &event->attr;

	if (driver->untimed)
		return sl_refuse(err, EOPNOTSUPP,
				 "SPE needs the timing model; leave out --timing off");
	if (attr->freq)
		return sl_refuse(err, EINVAL, "SPE cannot keep to a frequency; give it a period");
	if (attr->exclude_idle)
		return sl_refuse(err, EOPNOTSUPP,
				 "SPE cannot filter idle time; drop the I modifier");
	if ((attr->config1 | attr->config3) & ~driver->events)
		return sl_refuse(err, EOPNOTSUPP,
				 "SPE cannot filter on all of those events; keep to the bits %#llx",
				 (unsigned long long)driver->events);
	return SL_OK;
}

static enum sl_status setup_aux(struct sl_event *event, struct sl_aux_area *area,
				struct sl_error *err)
{
	struct sl_bus *bus = driver_of(event->pmu)->units.items->bus;
	struct sl_dma *dma;
	enum sl_status status;

	if (area->size < 2 * SL_PERF_PAGE)
		return sl_refuse(err, ENOMEM, "SPE needs an AUX ring of at least 8 KiB; raise -m");
	dma = malloc(sizeof(*dma));
	if (!dma)
		return sl_fail_memory(err);
	*dma = (struct sl_dma){ .memory = area->memory, .size = area->size };
	status = bus->ops->map(bus, dma, err);
	if (status == SL_OK)
		area->driver = dma;
	else
		free(dma);
	return status;
}

static void free_aux(struct sl_pmu *pmu, struct sl_aux_area *area)
{
	struct sl_bus *bus = driver_of(pmu)->units.items->bus;

	bus->ops->unmap(bus, area->driver);
	free(area->driver);
}

static const struct sl_pmu_ops spe_ops = {
	.init = init_event,
	.add = add_event,
	.del = delete_event,
	.setup_aux = setup_aux,
	.free_aux = free_aux,
};

/* Recording with no loss */

/* NULL unless it is sampling. */
static struct unit *running_unit(struct sl_aux_driver *base, int cpu)
{
	struct driver *driver = SL_CONTAINER_OF(base, struct driver, base);

	return driver->units.count && driver->units.items[cpu].handle.event
		       ? &driver->units.items[cpu]
		       : NULL;
}

/* Windows end at a page, so the last page of the ring's room is never counted on. */
static size_t blocks_that_fit(struct sl_aux_driver *base, int cpu)
{
	const struct unit *unit = running_unit(base, cpu);
	uint64_t room, kept, record_size;

	if (!unit || unit->handle.area->overwrite)
		return SIZE_MAX;
	record_size = driver_of(unit->handle.event->pmu)->record_size;
	room = sl_aux_room(unit->handle.area);
	kept = get(unit, SL_PMBPTR) - unit->start + SL_PERF_PAGE + EXTRA_PICKS * record_size;
	return (room - SL_MIN(room, kept)) / record_size * period_of(unit->handle.event) /
	       SL_LONGEST_BLOCK;
}

static int buffer_of(struct sl_aux_driver *base, int cpu)
{
	return running_unit(base, cpu) ? cpu : -1;
}

static void drain(struct sl_aux_driver *base, int cpu)
{
	next_window(running_unit(base, cpu));
}

/* Probing */

static enum sl_status publish_terms(struct sl_pmu *pmu, struct sl_error *err)
{
	static const struct {
		const char *name, *word;
		uint64_t bits;
	} terms[] = {
		{ "ts_enable", "config", TS_ENABLE },
		{ "pa_enable", "config", PA_ENABLE },
		{ "pct_enable", "config", PCT_ENABLE },
		{ "jitter", "config", JITTER },
		{ "branch_filter", "config", BRANCH_FILTER },
		{ "load_filter", "config", LOAD_FILTER },
		{ "store_filter", "config", STORE_FILTER },
		{ "event_filter", "config1", UINT64_MAX },
		{ "min_latency", "config2", MIN_LATENCY },
		{ "inv_event_filter", "config3", UINT64_MAX },
	};

	for (size_t i = 0; i < SL_COUNT(terms); i++)
		SL_TRY(sl_pmu_publish_term(pmu, terms[i].name, terms[i].word, terms[i].bits, err));
	return SL_OK;
}

static enum sl_status publish_capabilities(struct driver *driver, uint64_t id, struct sl_error *err)
{
	struct sl_pmu *pmu = &driver->pmu;
	const bool is_wide = SL_GET(SL_PMSIDR_COUNTERS, id) == SL_PMSIDR_16_BIT_COUNTERS;

	SL_TRY(sl_pmu_publish(pmu, "caps/arch_inst", err, "%d", !!(id & SL_PMSIDR_INSTRUCTIONS)));
	SL_TRY(sl_pmu_publish(pmu, "caps/ernd", err, "%d", !!(id & SL_PMSIDR_CENTRED_JITTER)));
	SL_TRY(sl_pmu_publish(pmu, "caps/count_size", err, "%d", is_wide ? 16 : 12));
	SL_TRY(sl_pmu_publish(pmu, "caps/min_interval", err, "%u", SL_SPE_SHORTEST_PERIOD));
	return sl_pmu_publish(pmu, "caps/event_filter", err, "%#llx",
			      (unsigned long long)driver->events);
}

/* The events that can be filtered on are the bits that stay set. */
static enum sl_status register_pmu(struct driver *driver, struct sl_perf *perf,
				   struct sl_error *err)
{
	const struct unit *first = driver->units.items;
	const uint64_t id = get(first, SL_PMSIDR);

	put(first, SL_PMSEVFR, UINT64_MAX);
	driver->events = get(first, SL_PMSEVFR);
	driver->record_size = SL_BIT64(SL_GET(SL_PMSIDR_LARGEST_RECORD, id));
	driver->pmu = (struct sl_pmu){
		.name = SL_SPE_PMU "_0",
		.ops = &spe_ops,
		.traits = SL_PMU_EXCLUSIVE | SL_PMU_TRACE,
		.event_size = sizeof(struct slot),
	};
	SL_TRY(sl_pmu_register(perf, &driver->pmu, err));
	SL_TRY(sl_pmu_publish_cpus(&driver->pmu, "cpumask", &driver->cpus, err));
	SL_TRY(publish_terms(&driver->pmu, err));
	return publish_capabilities(driver, id, err);
}

static enum sl_status probe(struct sl_aux_driver *base, const struct sl_platform *platform,
			    struct sl_bus *bus, struct sl_perf *perf, struct sl_error *err)
{
	struct driver *driver = SL_CONTAINER_OF(base, struct driver, base);
	const unsigned int line = sl_spe_interrupt(platform);

	if (!line)
		return SL_OK;
	if (!sl_vec_extend(&driver->units, platform->cpus.count))
		return sl_fail_memory(err);
	for (int cpu = 0; cpu < (int)driver->units.count; cpu++) {
		struct unit *unit = &driver->units.items[cpu];

		unit->irq = (struct sl_irq){ line, cpu, handle_irq };
		SL_TRY(bus->ops->request_irq(bus, &unit->irq, err));
		unit->bus = bus;
		sl_cpuset_add(&driver->cpus, cpu);
	}
	driver->untimed = platform->untimed;
	return register_pmu(driver, perf, err);
}

static void remove_units(struct sl_aux_driver *base)
{
	struct driver *driver = SL_CONTAINER_OF(base, struct driver, base);

	SL_VEC_EACH(unit, &driver->units)
		if (unit->bus)
			unit->bus->ops->free_irq(unit->bus, &unit->irq);
	sl_vec_free(&driver->units);
}

const struct sl_aux_driver_ops sl_spe_driver = {
	.size = sizeof(struct driver),
	.probe = probe,
	.remove = remove_units,
	.blocks_that_fit = blocks_that_fit,
	.buffer_of = buffer_of,
	.drain = drain,
};
