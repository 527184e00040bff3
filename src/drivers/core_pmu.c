/* The driver of the cores' PMUv3: one perf PMU for each kind of core. */
#include "arch/pmuv3.h"
#include "drivers/brbe.h"
#include "drivers/pmus.h"
#include "drivers/publish.h"

#define CYCLES	      SL_PMUV3_CYCLE_COUNTER
#define CONFIG1_LONG  SL_BIT64(0)
#define CONFIG1_TOTAL SL_BIT64(63) /* The board's own: see SL_PMTOTAL. */

/* One CPU's counters. */
struct unit {
	struct sl_bus *bus; /* NULL if the CPU has no PMU. */
	struct sl_irq irq;
	uint32_t used;
	struct sl_event *events[CYCLES + 1]; /* By the counter that interrupts. */
	bool records_branches;
};

struct kind {
	struct sl_pmu pmu;
	const struct sl_pmu_place *place;
	const struct sl_core *core;
	struct unit *units; /* By CPU. */
	unsigned int counters, branch_records;
	bool untimed;
};

struct driver {
	struct sl_pmu_set set;
	SL_VEC(struct kind) kinds;
	SL_VEC(struct unit) units;
};

/* What the driver keeps for an event. */
struct slot {
	uint32_t type; /* For PMEVTYPER. */
	uint32_t held; /* One counter, or a pair whose upper one counts the lower's overflows. */
	uint64_t previous;
	bool stopped;
	struct sl_brbe_config branches; /* All zeroes if it wants none. */
};

static struct kind *kind_of(const struct sl_pmu *pmu)
{
	return SL_CONTAINER_OF(pmu, struct kind, pmu);
}

static struct unit *unit_of(const struct sl_event *event)
{
	return &kind_of(event->pmu)->units[event->oncpu];
}

static uint64_t get(const struct unit *unit, unsigned int number)
{
	return sl_read64(unit->bus, sl_sysreg_address(unit->irq.cpu, number));
}

static void put(const struct unit *unit, unsigned int number, uint64_t value)
{
	sl_write64(unit->bus, sl_sysreg_address(unit->irq.cpu, number), value);
}

/* Totals, for events that take no counter */

static bool is_total(const struct sl_event *event)
{
	return event->attr.config1 & CONFIG1_TOTAL;
}

/* By how much it has grown since the last look. */
static uint64_t follow_total(const struct sl_event *event)
{
	struct slot *slot = event->driver;
	const uint64_t before = slot->previous;

	put(unit_of(event), SL_PMTOTALSEL, slot->type);
	slot->previous = get(unit_of(event), SL_PMTOTAL);
	return slot->previous - before;
}

/* Counters */

static unsigned int lower(const struct slot *slot)
{
	return (unsigned int)__builtin_ctz(slot->held);
}

static unsigned int upper(const struct slot *slot)
{
	return 31U - (unsigned int)__builtin_clz(slot->held);
}

static bool is_chained(const struct slot *slot)
{
	return lower(slot) != upper(slot);
}

static uint64_t range_of(const struct slot *slot)
{
	return lower(slot) == CYCLES || is_chained(slot) ? UINT64_MAX : UINT32_MAX;
}

static uint64_t read_counter(const struct unit *unit, const struct slot *slot)
{
	uint64_t value = get(unit, lower(slot) == CYCLES ? SL_PMCCNTR : SL_PMEVCNTR(lower(slot)));

	return is_chained(slot) ? get(unit, SL_PMEVCNTR(upper(slot))) << 32 | value : value;
}

static void write_counter(const struct unit *unit, const struct slot *slot, uint64_t value)
{
	put(unit, lower(slot) == CYCLES ? SL_PMCCNTR : SL_PMEVCNTR(lower(slot)), value);
	if (is_chained(slot))
		put(unit, SL_PMEVCNTR(upper(slot)), value >> 32);
}

/*
 * The counters that @event would take if those in @used were busy, or 0. The cycle counter cannot
 * freeze the branch records.
 */
static uint32_t find_counters(const struct sl_event *event, uint32_t used)
{
	const struct slot *slot = event->driver;
	unsigned int width = event->attr.config1 & CONFIG1_LONG ? 2 : 1;

	if (SL_GET(SL_PMEVTYPER_EVENT, slot->type) == SL_PMUV3_CPU_CYCLES &&
	    !(used & SL_BIT(CYCLES)) && !slot->branches.control)
		return SL_BIT(CYCLES);
	for (unsigned int n = 0; n + width <= kind_of(event->pmu)->counters; n += width)
		if (!(used & SL_BITS(n + width - 1, n)))
			return SL_BITS(n + width - 1, n);
	return 0;
}

/* Branch records */

/* For when they have frozen, or are another task's, or the events have changed. */
static void restart_branches(struct unit *unit)
{
	struct sl_brbe_config all = { 0 };

	SL_BITS_EACH(n, unit->used) {
		const struct slot *slot = unit->events[n] ? unit->events[n]->driver : NULL;

		all.control |= slot ? slot->branches.control : 0;
		all.filter |= slot ? slot->branches.filter : 0;
	}
	if (all.control || unit->records_branches)
		sl_brbe_restart(unit->bus, unit->irq.cpu, all);
	unit->records_branches = all.control;
}

static void task_switched(struct sl_pmu *pmu, int cpu)
{
	struct unit *unit = &kind_of(pmu)->units[cpu];

	if (unit->records_branches)
		restart_branches(unit);
}

/* As sl_event_overflow(). */
static bool overflow(const struct unit *unit, struct sl_event *event)
{
	const struct slot *slot = event->driver;
	struct sl_branch_entry entries[SL_BRBE_MOST_RECORDS];
	bool goes_on;

	if (slot->branches.control)
		event->branches =
			(struct sl_branch_stack){ entries,
						  .count = sl_brbe_read(unit->bus, unit->irq.cpu,
									slot->branches, entries) };
	goes_on = sl_event_overflow(event);
	event->branches = (struct sl_branch_stack){ 0 };
	return goes_on;
}

/* Running events */

static void read_event(struct sl_event *event)
{
	struct slot *slot = event->driver;
	uint64_t now;

	if (is_total(event)) {
		sl_event_advance(event, follow_total(event));
		return;
	}
	now = read_counter(unit_of(event), slot);
	sl_event_advance(event, (now - slot->previous) & range_of(slot));
	slot->previous = now;
}

/* With at most half the range to go, a late interrupt still finds the difference unambiguous. */
static void preload(struct sl_event *event)
{
	struct slot *slot = event->driver;
	uint64_t left = SL_MIN(range_of(slot) / 2, kind_of(event->pmu)->place->headroom);

	if (event->period)
		left = SL_MIN(left, (uint64_t)SL_MAX(event->period_left, 1));
	slot->previous = -left & range_of(slot);
	write_counter(unit_of(event), slot, slot->previous);
}

static void start_event(struct sl_event *event)
{
	struct unit *unit = unit_of(event);
	struct slot *slot = event->driver;

	slot->stopped = false;
	if (is_total(event)) {
		follow_total(event);
		return;
	}
	preload(event);
	put(unit, SL_PMINTENSET, SL_BIT(upper(slot)));
	put(unit, SL_PMCNTENSET, slot->held);
}

static void stop_event(struct sl_event *event)
{
	struct unit *unit = unit_of(event);
	struct slot *slot = event->driver;

	if (slot->stopped)
		return;
	put(unit, SL_PMCNTENCLR, slot->held);
	put(unit, SL_PMINTENCLR, slot->held);
	put(unit, SL_PMOVSCLR, slot->held);
	read_event(event);
	slot->stopped = true;
}

static bool add_event(struct sl_event *event)
{
	struct unit *unit = unit_of(event);
	struct slot *slot = event->driver;

	if (is_total(event)) {
		start_event(event);
		return true;
	}
	slot->held = find_counters(event, unit->used);
	if (!slot->held)
		return false;
	unit->used |= slot->held;
	unit->events[upper(slot)] = event;
	put(unit, SL_PMEVTYPER(lower(slot)), slot->type);
	if (is_chained(slot))
		put(unit, SL_PMEVTYPER(upper(slot)), SL_PMUV3_CHAIN | SL_PMEVTYPER_WITH_EL2);
	if (slot->branches.control)
		restart_branches(unit);
	start_event(event);
	return true;
}

static void delete_event(struct sl_event *event)
{
	struct unit *unit = unit_of(event);
	const struct slot *slot = event->driver;

	stop_event(event);
	unit->used &= ~slot->held;
	if (slot->held)
		unit->events[upper(slot)] = NULL;
	if (slot->branches.control)
		restart_branches(unit);
}

static void handle_overflow(struct sl_irq *irq)
{
	struct unit *unit = SL_CONTAINER_OF(irq, struct unit, irq);
	uint64_t overflowed = get(unit, SL_PMOVSSET);

	put(unit, SL_PMOVSCLR, overflowed);
	SL_BITS_EACH(n, overflowed) {
		struct sl_event *event = unit->events[n];

		if (!event)
			continue;
		read_event(event);
		if (!event->period || overflow(unit, event))
			preload(event);
	}
	if (unit->records_branches)
		restart_branches(unit);
}

/* New events */

static enum sl_status find_number(const struct sl_event *event, uint32_t *number,
				  struct sl_error *err)
{
	const struct sl_perf_attr *attr = &event->attr;
	const struct sl_pmu_event *generic = sl_pmuv3_generic_event(attr->type, attr->config);
	uint64_t named_pmu = attr->config >> PERF_PMU_TYPE_SHIFT;

	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE) {
		*number = (uint32_t)SL_GET(SL_PMEVTYPER_EVENT, attr->config);
		return SL_OK;
	}
	if (!generic || (named_pmu && named_pmu != event->pmu->type))
		return sl_refuse(err, ENOENT, "%s has no such event; see 'sightline list'",
				 event->pmu->name);
	*number = generic->number;
	return SL_OK;
}

static uint32_t filter_of(const struct sl_perf_attr *attr)
{
	return (attr->exclude_user ? SL_PMEVTYPER_SKIP_EL0 : 0) |
	       (attr->exclude_kernel ? SL_PMEVTYPER_SKIP_EL1 : 0) |
	       (attr->exclude_hv || attr->exclude_host ? 0 : SL_PMEVTYPER_WITH_EL2);
}

static bool group_fits(const struct sl_event *event)
{
	uint32_t used = 0;

	SL_GROUP_EACH(member, event->leader)
		if (member != event && member->pmu == event->pmu && !is_total(member))
			used |= find_counters(member, used);
	return is_total(event) || find_counters(event, used);
}

static enum sl_status init_event(struct sl_event *event, struct sl_error *err)
{
	const struct kind *kind = kind_of(event->pmu);
	struct slot *slot = event->driver;
	uint32_t number;

	if (event->cpu >= 0 && !sl_cpuset_has(kind->pmu.cpus, event->cpu))
		return sl_refuse(err, ENOENT, "CPU %d has no %s; choose a CPU that has", event->cpu,
				 kind->pmu.name);
	SL_TRY(find_number(event, &number, err));
	if (number == SL_PMUV3_CHAIN)
		return sl_refuse(err, EINVAL,
				 "CHAIN is half of a 64-bit counter; use the term 'long'");
	if (event->attr.exclude_idle)
		return sl_refuse(err, EOPNOTSUPP, "%s cannot filter idle time; drop the I modifier",
				 kind->pmu.name);
	if (is_total(event) && event->attr.sample_period)
		return sl_refuse(err, EOPNOTSUPP, "a total cannot be sampled; drop that term");
	slot->type = number | filter_of(&event->attr);
	if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
		SL_TRY(sl_brbe_configure(&event->attr, kind->untimed, &slot->branches, err));
	if (!group_fits(event))
		return sl_refuse(err, EINVAL,
				 "the group needs more than the %u counters and the cycle counter "
				 "of %s; split it",
				 kind->counters, kind->pmu.name);
	put(&kind->units[sl_cpuset_next(kind->pmu.cpus, -1)], SL_PMPREPARE, number);
	return SL_OK;
}

static const struct sl_pmu_ops core_pmu_ops = {
	.init = init_event,
	.add = add_event,
	.del = delete_event,
	.read = read_event,
	.start = start_event,
	.stop = stop_event,
	.task_switched = task_switched,
};

/* Probing */

static enum sl_status publish(struct kind *kind, struct sl_error *err)
{
	struct sl_pmu *pmu = &kind->pmu;

	SL_TRY(sl_pmu_publish_cpus(pmu, "cpus", pmu->cpus, err));
	SL_TRY(sl_pmu_publish_term(pmu, "event", "config", SL_PMEVTYPER_EVENT, err));
	SL_TRY(sl_pmu_publish_term(pmu, "long", "config1", CONFIG1_LONG, err));
	SL_TRY(sl_pmu_publish_term(pmu, "total", "config1", CONFIG1_TOTAL, err));
	SL_TRY(sl_pmu_publish(
		pmu, "caps/slots", err, "0x%08x",
		sl_core_has_event(kind->core, "stall_slot") ? kind->core->pipeline.slots : 0));
	if (kind->branch_records)
		SL_TRY(sl_pmu_publish(pmu, "caps/branches", err, "%u", kind->branch_records));
	return sl_pmu_publish_events(pmu, sl_pmuv3_events, kind->core, err);
}

static enum sl_status probe_unit(struct kind *kind, struct sl_bus *bus, int cpu,
				 struct sl_error *err)
{
	struct unit *unit = &kind->units[cpu];

	unit->irq = (struct sl_irq){ kind->place->line, cpu, handle_overflow };
	SL_TRY(bus->ops->request_irq(bus, &unit->irq, err));
	unit->bus = bus;
	kind->counters = (unsigned int)SL_GET(SL_PMCR_COUNTERS, get(unit, SL_PMCR));
	put(unit, SL_PMCNTENCLR, UINT32_MAX);
	put(unit, SL_PMINTENCLR, UINT32_MAX);
	put(unit, SL_PMOVSCLR, UINT32_MAX);
	put(unit, SL_PMCR,
	    SL_PMCR_RESET_EVENTS | SL_PMCR_RESET_CYCLES | SL_PMCR_LONG_CYCLES | SL_PMCR_ENABLE);
	return SL_OK;
}

static enum sl_status probe_kind(struct kind *kind, struct sl_bus *bus, struct sl_perf *perf,
				 struct sl_error *err)
{
	kind->branch_records = sl_brbe_size(bus, sl_cpuset_next(&kind->place->cpus, -1));
	kind->pmu = (struct sl_pmu){
		.name = kind->place->name,
		.ops = &core_pmu_ops,
		.traits = SL_PMU_CORE | (kind->branch_records ? SL_PMU_BRANCHES : 0),
		.event_size = sizeof(struct slot),
		.cpus = &kind->place->cpus,
	};
	SL_CPUSET_EACH(cpu, kind->pmu.cpus)
		SL_TRY(probe_unit(kind, bus, cpu, err));
	SL_TRY(sl_pmu_register(perf, &kind->pmu, err));
	return publish(kind, err);
}

static enum sl_status probe(struct sl_pmu_set *set, struct sl_error *err)
{
	struct driver *driver = SL_CONTAINER_OF(set, struct driver, set);

	if (!sl_vec_extend(&driver->kinds, set->places->count) ||
	    !sl_vec_extend(&driver->units, set->platform->cpus.count))
		return sl_fail_memory(err);
	for (size_t i = 0; i < driver->kinds.count; i++) {
		struct kind *kind = &driver->kinds.items[i];

		kind->place = &set->places->items[i];
		kind->core =
			&set->platform->cpus.items[sl_cpuset_next(&kind->place->cpus, -1)].core;
		kind->untimed = set->platform->untimed;
		kind->units = driver->units.items;
		SL_TRY(probe_kind(kind, set->bus, set->perf, err));
	}
	return SL_OK;
}

static void remove_all(struct sl_pmu_set *set)
{
	struct driver *driver = SL_CONTAINER_OF(set, struct driver, set);

	SL_VEC_EACH(unit, &driver->units)
		if (unit->bus)
			unit->bus->ops->free_irq(unit->bus, &unit->irq);
	sl_vec_free(&driver->kinds);
	sl_vec_free(&driver->units);
}

const struct sl_pmu_driver sl_core_pmu_driver = { sizeof(struct driver), probe, remove_all };
