/* The least that a PMU's driver can be. It drives a board's first toy PMU. */
#include "drivers/pmus.h"
#include "drivers/publish.h"

struct driver {
	struct sl_pmu_set set;
	struct sl_pmu pmu;
};

static const struct sl_pmu_set *set_of(const struct sl_event *event)
{
	return &SL_CONTAINER_OF(event->pmu, struct driver, pmu)->set;
}

static uint64_t counter_of(const struct sl_event *event)
{
	return set_of(event)->places->items[0].base + sizeof(uint64_t) * event->attr.config;
}

static enum sl_status init_event(struct sl_event *event, struct sl_error *err)
{
	if (event->per_task || event->attr.sample_period ||
	    !sl_pmu_event_find(set_of(event)->places->items[0].events, event->attr.config))
		return sl_refuse(err, EINVAL, "the toy PMU only counts its own events, on a CPU");
	sl_write64(set_of(event)->bus, counter_of(event), 0);
	return SL_OK;
}

static bool add_event(struct sl_event *event)
{
	uint64_t *previous = event->driver;

	*previous = sl_read64(set_of(event)->bus, counter_of(event));
	return true;
}

static void read_event(struct sl_event *event)
{
	uint64_t *previous = event->driver, now = sl_read64(set_of(event)->bus, counter_of(event));

	sl_event_advance(event, now - *previous);
	*previous = now;
}

static const struct sl_pmu_ops ops = {
	.init = init_event,
	.add = add_event,
	.del = read_event,
	.read = read_event,
};

static enum sl_status probe(struct sl_pmu_set *set, struct sl_error *err)
{
	struct sl_pmu *pmu = &SL_CONTAINER_OF(set, struct driver, set)->pmu;
	const struct sl_pmu_place *place = &set->places->items[0];

	*pmu = (struct sl_pmu){ place->name, &ops, SL_PMU_UNCORE, .event_size = sizeof(uint64_t) };
	SL_TRY(sl_pmu_register(set->perf, pmu, err));
	SL_TRY(sl_pmu_publish(pmu, "cpumask", err, "%d", sl_cpuset_next(&place->cpus, -1)));
	SL_TRY(sl_pmu_publish_term(pmu, "event", "config", SL_BITS64(7, 0), err));
	return sl_pmu_publish_events(pmu, place->events, NULL, err);
}

const struct sl_pmu_driver sl_toy_pmu_driver = { sizeof(struct driver), .probe = probe };
