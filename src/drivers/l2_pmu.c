/* The driver of the clusters' L2 PMUs: one uncore PMU for all, with an owner CPU in each. */
#include "arch/l2_pmu.h"

#include <inttypes.h>

#include "drivers/pmus.h"
#include "drivers/publish.h"

#define CYCLES SL_L2_CYCLE_COUNTER

struct cluster {
	const struct sl_pmu_place *place;
	struct sl_bus *bus;
	struct sl_irq irq; /* Its CPU is the owner, or the last one while the cluster is offline. */
	bool online;
	unsigned int counters;
	uint32_t used_counters;
	uint32_t used_columns;
	struct sl_event *events[CYCLES + 1];
};

struct driver {
	struct sl_pmu_set set;
	struct sl_pmu pmu;
	SL_VEC(struct cluster) clusters;
};

/* What the driver keeps for an event. */
struct slot {
	struct cluster *cluster;
	uint32_t origins; /* Settled at open, before the event moves to the owner CPU. */
	unsigned int counter;
	uint64_t previous;
};

static struct driver *driver_of(const struct sl_pmu *pmu)
{
	return SL_CONTAINER_OF(pmu, struct driver, pmu);
}

static struct cluster *cluster_of(const struct driver *driver, int cpu)
{
	const struct sl_pmu_place *place = sl_pmu_place_of(driver->set.places, cpu);

	return place ? &driver->clusters.items[place - driver->set.places->items] : NULL;
}

static bool counts_cycles(const struct sl_event *event)
{
	return event->attr.config == SL_L2_CYCLES;
}

static unsigned int column_of(const struct sl_event *event)
{
	return (unsigned int)SL_GET(SL_L2_CONFIG_GROUP, event->attr.config);
}

/* Registers */

/* Selects a register, and returns the address at which it can then be reached. */
static uint64_t select_register(const struct cluster *cluster, unsigned int index)
{
	sl_write64(cluster->bus, sl_sysreg_address(cluster->irq.cpu, SL_L2CPUSRSELR), index);
	return sl_sysreg_address(cluster->irq.cpu, SL_L2CPUSRDR);
}

static uint64_t get(const struct cluster *cluster, unsigned int index)
{
	return sl_read64(cluster->bus, select_register(cluster, index));
}

static void put(const struct cluster *cluster, unsigned int index, uint64_t value)
{
	sl_write64(cluster->bus, select_register(cluster, index), value);
}

static unsigned int register_of(const struct slot *slot, enum sl_l2_index first)
{
	return first + slot->counter * SL_L2_COUNTER_STRIDE;
}

static unsigned int count_register(const struct slot *slot)
{
	return slot->counter == CYCLES ? SL_L2PMCCNTR : register_of(slot, SL_L2PMXEVCNTR);
}

static uint64_t range_of(const struct slot *slot)
{
	return slot->counter == CYCLES ? UINT64_MAX : UINT32_MAX;
}

static void reset(const struct cluster *cluster)
{
	uint32_t present = (SL_BIT(cluster->counters) - 1) | SL_BIT(CYCLES);

	put(cluster, SL_L2PMCR, SL_L2PMCR_RESET_EVENTS | SL_L2PMCR_RESET_CYCLES);
	put(cluster, SL_L2PMCNTENCLR, present);
	put(cluster, SL_L2PMINTENCLR, present);
	put(cluster, SL_L2PMOVSCLR, present);
	put(cluster, SL_L2PMCR, SL_L2PMCR_ENABLE);
}

/* Running events */

static void read_event(struct sl_event *event)
{
	struct slot *slot = event->driver;
	uint64_t now = get(slot->cluster, count_register(slot));

	sl_event_advance(event, (now - slot->previous) & range_of(slot));
	slot->previous = now;
}

/* With at most half the range to go, a late interrupt still finds the difference unambiguous. */
static void preload(struct slot *slot)
{
	uint64_t left = SL_MIN(range_of(slot) / 2 + 1, slot->cluster->place->headroom);

	slot->previous = -left & range_of(slot);
	put(slot->cluster, count_register(slot), slot->previous);
}

static void select_event(const struct sl_event *event)
{
	const struct slot *slot = event->driver;
	const struct cluster *cluster = slot->cluster;
	uint64_t byte = SL_L2PMRESR_CODE(column_of(event));
	uint64_t code = SL_FIELD(byte, SL_GET(SL_L2_CONFIG_CODE, event->attr.config));

	put(cluster, register_of(slot, SL_L2PMXEVCNTCR), 0);
	put(cluster, register_of(slot, SL_L2PMXEVTYPER), column_of(event));
	put(cluster, SL_L2PMRESR, (get(cluster, SL_L2PMRESR) & ~byte) | code | SL_L2PMRESR_ENABLE);
	put(cluster, register_of(slot, SL_L2PMXEVFILTER),
	    SL_L2_FILTER_SUB_UNITS | SL_L2_FILTER_NO_ORIGIN | slot->origins);
}

static void start_event(struct sl_event *event)
{
	struct slot *slot = event->driver;

	preload(slot);
	if (counts_cycles(event))
		put(slot->cluster, SL_L2PMCCNTCR, 0);
	else
		select_event(event);
	put(slot->cluster, SL_L2PMINTENSET, SL_BIT(slot->counter));
	put(slot->cluster, SL_L2PMCNTENSET, SL_BIT(slot->counter));
}

/* The event that holds the column, or the cycle counter, that @event needs; or NULL. */
static const struct sl_event *find_rival(const struct cluster *cluster,
					 const struct sl_event *event)
{
	if (counts_cycles(event))
		return cluster->events[CYCLES];
	if (cluster->used_columns & SL_BIT(column_of(event)))
		SL_BITS_EACH(n, cluster->used_counters)
			if (sl_l2_events_clash(cluster->events[n]->attr.config, event->attr.config))
				return cluster->events[n];
	return NULL;
}

/* Left inactive, it would be tried at every rotation, and end up as an estimate. */
static void switch_off(struct sl_event *event, const struct sl_event *rival)
{
	event->state = SL_EVENT_OFF;
	sl_warn(sl_perf_log(event->pmu->perf), "%s is switched off on CPU %d: %s has %s",
		sl_l2_event_label(event->attr.config).text, event->oncpu,
		sl_l2_event_label(rival->attr.config).text,
		sl_l2_resource_label(event->attr.config).text);
}

static bool add_event(struct sl_event *event)
{
	struct slot *slot = event->driver;
	struct cluster *cluster = slot->cluster;
	const struct sl_event *rival = find_rival(cluster, event);
	unsigned int free_counter = (unsigned int)__builtin_ctz(~cluster->used_counters);

	if (rival && !(event->attr.config1 & SL_L2_CONFIG1_ROTATE))
		switch_off(event, rival);
	if (rival || (!counts_cycles(event) && free_counter >= cluster->counters))
		return false;
	slot->counter = counts_cycles(event) ? CYCLES : free_counter;
	cluster->events[slot->counter] = event;
	cluster->used_counters |= SL_BIT(slot->counter);
	if (!counts_cycles(event))
		cluster->used_columns |= SL_BIT(column_of(event));
	start_event(event);
	return true;
}

static void delete_event(struct sl_event *event)
{
	const struct slot *slot = event->driver;
	struct cluster *cluster = slot->cluster;

	put(cluster, SL_L2PMINTENCLR, SL_BIT(slot->counter));
	put(cluster, SL_L2PMCNTENCLR, SL_BIT(slot->counter));
	read_event(event);
	cluster->events[slot->counter] = NULL;
	cluster->used_counters &= ~SL_BIT(slot->counter);
	if (!counts_cycles(event))
		cluster->used_columns &= ~SL_BIT(column_of(event));
}

static void handle_overflow(struct sl_irq *irq)
{
	const struct cluster *cluster = SL_CONTAINER_OF(irq, struct cluster, irq);
	uint64_t overflowed = get(cluster, SL_L2PMOVSSET);

	put(cluster, SL_L2PMOVSCLR, overflowed);
	SL_BITS_EACH(n, overflowed & cluster->used_counters) {
		read_event(cluster->events[n]);
		preload(cluster->events[n]->driver);
	}
}

/* New events */

static enum sl_status check_mode(const struct sl_event *event, struct sl_error *err)
{
	const struct sl_perf_attr *attr = &event->attr;

	if (attr->sample_period)
		return sl_refuse(
			err, EOPNOTSUPP,
			"the L2 PMU cannot sample, as its interrupt need not reach the CPU "
			"that caused the event; count it, or sample l2d_cache");
	if (event->per_task)
		return sl_refuse(err, event->cpu < 0 ? EOPNOTSUPP : EINVAL,
				 "the L2 PMU counts for a whole cluster and cannot follow a task; "
				 "open it on a CPU alone");
	if (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv || attr->exclude_idle ||
	    attr->exclude_host || attr->exclude_guest)
		return sl_refuse(
			err, EINVAL,
			"the L2 PMU cannot exclude any level, guest or idle time; drop the "
			"modifier");
	return SL_OK;
}

static enum sl_status check_config(const struct sl_event *event, struct sl_error *err)
{
	uint64_t config = event->attr.config, stray = config & ~SL_L2_CONFIG_EVENT;

	if (SL_GET(SL_L2_CONFIG_PREFIX, config) == SL_L2_PREFIX_ORIGIN)
		stray &= ~SL_L2_CONFIG_PREFIX;
	if (stray)
		return sl_refuse(err, EINVAL,
				 "config %#" PRIx64 " has stray bits %#" PRIx64
				 "; an L2 event is 0xCCG, with l2_prefix 0 or 5 and l2_reg 0",
				 config, stray);
	if (event->attr.config1 & ~SL_L2_CONFIG1_ROTATE || event->attr.config2)
		return sl_refuse(err, EINVAL, "config1 or config2 has stray bits; leave them out");
	if (counts_cycles(event))
		return SL_OK;
	if ((config & SL_L2_CONFIG_EVENT) == SL_L2_CYCLES)
		return sl_refuse(err, EINVAL, "the L2 cycle counter has no origin; drop l2_prefix");
	if (column_of(event) >= SL_L2_COLUMNS)
		return sl_refuse(err, EINVAL, "the L2 PMU has no column %u; l2_group is 0 to %d",
				 column_of(event), SL_L2_COLUMNS - 1);
	return SL_OK;
}

static enum sl_status check_member(const struct sl_event *event, const struct sl_event *member,
				   struct sl_error *err)
{
	if (member->pmu->traits & SL_PMU_SOFTWARE)
		return SL_OK;
	if (member->pmu != event->pmu)
		return sl_refuse(err, EINVAL,
				 "a group cannot mix the hardware PMUs %s and %s; split it",
				 member->pmu->name, event->pmu->name);
	if (sl_l2_events_clash(member->attr.config, event->attr.config))
		return sl_refuse(err, EINVAL,
				 "%s and %s both need %s, so cannot be in one group; split it",
				 sl_l2_event_label(member->attr.config).text,
				 sl_l2_event_label(event->attr.config).text,
				 sl_l2_resource_label(event->attr.config).text);
	return SL_OK;
}

static enum sl_status check_group(const struct sl_event *event, int owner, struct sl_error *err)
{
	if (event->leader == event)
		return SL_OK;
	SL_GROUP_EACH(member, event->leader)
		SL_TRY(check_member(event, member, err));
	if (event->leader->cpu != owner)
		return sl_refuse(err, EINVAL,
				 "the group's leader is on CPU %d, but this L2 PMU belongs to CPU "
				 "%d; open the group there",
				 event->leader->cpu, owner);
	return SL_OK;
}

static enum sl_status choose_origins(const struct sl_event *event, struct slot *slot,
				     struct sl_error *err)
{
	const struct sl_pmu_place *place = slot->cluster->place;

	slot->origins = SL_L2_FILTER_ORIGINS;
	if (!(event->attr.config & SL_L2_CONFIG_PREFIX))
		return SL_OK;
	if (sl_cpuset_count(&place->cpus) > SL_L2_ORIGINS)
		return sl_refuse(err, EINVAL,
				 "the origin filter tells only %d CPUs apart, and this cluster has "
				 "more; drop l2_prefix",
				 SL_L2_ORIGINS);
	slot->origins = SL_BIT(sl_pmu_place_rank(place, event->cpu));
	return SL_OK;
}

static enum sl_status init_event(struct sl_event *event, struct sl_error *err)
{
	struct slot *slot = event->driver;

	SL_TRY(check_mode(event, err));
	SL_TRY(check_config(event, err));
	slot->cluster = cluster_of(driver_of(event->pmu), event->cpu);
	if (!slot->cluster)
		return sl_refuse(err, EINVAL, "CPU %d has no L2 PMU; choose a CPU of its cpumask",
				 event->cpu);
	SL_TRY(check_group(event, slot->cluster->irq.cpu, err));
	SL_TRY(choose_origins(event, slot, err));
	event->cpu = slot->cluster->irq.cpu;
	put(slot->cluster, SL_L2PMPREPARE, event->attr.config & SL_L2_CONFIG_EVENT);
	return SL_OK;
}

/* Owners */

static enum sl_status publish_owners(struct driver *driver, struct sl_error *err)
{
	struct sl_cpuset owners = { 0 };

	SL_VEC_EACH(cluster, &driver->clusters)
		if (cluster->online)
			sl_cpuset_add(&owners, cluster->irq.cpu);
	return sl_pmu_publish_cpus(&driver->pmu, "cpumask", &owners, err);
}

/* Gives the interrupt and the events to @new_owner. With none, they wait for a CPU to come back. */
static void hand_over(struct driver *driver, struct cluster *cluster, int new_owner)
{
	int owner = cluster->irq.cpu;
	struct sl_error err;

	cluster->online = new_owner >= 0;
	if (new_owner >= 0 && new_owner != owner) {
		cluster->irq.cpu = new_owner;
		sl_pmu_migrate(&driver->pmu, owner, new_owner);
	}
	if (publish_owners(driver, &err) != SL_OK)
		sl_warn(sl_perf_log(driver->pmu.perf), "the L2 PMU's cpumask is out of date: %s",
			err.message);
}

static void cpu_online(struct sl_pmu *pmu, int cpu)
{
	struct cluster *cluster = cluster_of(driver_of(pmu), cpu);

	if (cluster && !cluster->online)
		hand_over(driver_of(pmu), cluster, cpu);
}

static void cpu_offline(struct sl_pmu *pmu, int cpu)
{
	struct cluster *cluster = cluster_of(driver_of(pmu), cpu);
	int new_owner = -1;

	if (!cluster || cluster->irq.cpu != cpu)
		return;
	SL_CPUSET_EACH(mate, &cluster->place->cpus)
		if (new_owner < 0 && mate != cpu && sl_cpuset_has(sl_perf_online(pmu->perf), mate))
			new_owner = mate;
	hand_over(driver_of(pmu), cluster, new_owner);
}

static const struct sl_pmu_ops l2_ops = {
	.init = init_event,
	.add = add_event,
	.del = delete_event,
	.read = read_event,
	.cpu_online = cpu_online,
	.cpu_offline = cpu_offline,
};

/* Probing */

static enum sl_status publish(struct driver *driver, struct sl_error *err)
{
	static const struct {
		const char *name, *word;
		uint64_t bits;
	} terms[] = {
		{ "event", "config", SL_L2_CONFIG_EVENT },
		{ "l2_code", "config", SL_L2_CONFIG_CODE },
		{ "l2_group", "config", SL_L2_CONFIG_GROUP },
		{ "l2_grp", "config", SL_L2_CONFIG_GROUP },
		{ "l2_reg", "config", SL_L2_CONFIG_REG },
		{ "l2_prefix", "config", SL_L2_CONFIG_PREFIX },
		{ "rotate", "config1", SL_L2_CONFIG1_ROTATE },
	};

	for (size_t i = 0; i < SL_COUNT(terms); i++)
		SL_TRY(sl_pmu_publish_term(&driver->pmu, terms[i].name, terms[i].word,
					   terms[i].bits, err));
	SL_TRY(sl_pmu_publish_events(&driver->pmu, sl_l2_events, NULL, err));
	return publish_owners(driver, err);
}

static enum sl_status probe_cluster(struct cluster *cluster, const struct sl_pmu_place *place,
				    struct sl_bus *bus, struct sl_error *err)
{
	cluster->place = place;
	cluster->irq =
		(struct sl_irq){ place->line, sl_cpuset_next(&place->cpus, -1), handle_overflow };
	SL_TRY(bus->ops->request_irq(bus, &cluster->irq, err));
	cluster->bus = bus;
	cluster->online = true;
	cluster->counters = (unsigned int)SL_GET(SL_L2PMCR_COUNTERS, get(cluster, SL_L2PMCR));
	reset(cluster);
	return SL_OK;
}

static enum sl_status probe(struct sl_pmu_set *set, struct sl_error *err)
{
	struct driver *driver = SL_CONTAINER_OF(set, struct driver, set);

	if (!sl_vec_extend(&driver->clusters, set->places->count))
		return sl_fail_memory(err);
	driver->pmu = (struct sl_pmu){
		.name = SL_L2_PMU_NAME,
		.ops = &l2_ops,
		.traits = SL_PMU_UNCORE,
		.event_size = sizeof(struct slot),
	};
	for (size_t i = 0; i < driver->clusters.count; i++)
		SL_TRY(probe_cluster(&driver->clusters.items[i], &set->places->items[i], set->bus,
				     err));
	SL_TRY(sl_pmu_register(set->perf, &driver->pmu, err));
	return publish(driver, err);
}

static void remove_all(struct sl_pmu_set *set)
{
	struct driver *driver = SL_CONTAINER_OF(set, struct driver, set);

	SL_VEC_EACH(cluster, &driver->clusters)
		if (cluster->bus)
			cluster->bus->ops->free_irq(cluster->bus, &cluster->irq);
	sl_vec_free(&driver->clusters);
}

const struct sl_pmu_driver sl_l2_pmu_driver = { sizeof(struct driver), probe, remove_all };
