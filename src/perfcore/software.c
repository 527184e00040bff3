/* The software PMU: the clocks, and the counting of things that the core itself sees. */
#include "perfcore/core.h"

#define SHORTEST_CLOCK_PERIOD (10 * SL_MICROSECOND) /* As in Linux. */

struct clock {
	uint64_t read_at; /* The count is up to date until this board time. */
};

/* Hits */

bool sl_hit_counter_add(struct sl_event *event)
{
	event->pmu->perf->cpus[event->oncpu].hit_counters++;
	return true;
}

void sl_hit_counter_del(struct sl_event *event)
{
	event->pmu->perf->cpus[event->oncpu].hit_counters--;
}

static bool passes_filter(const struct family *family, uint64_t field)
{
	for (size_t i = 0; i < family->field_count; i++)
		if (family->field_values[i] == field)
			return true;
	return !family->field_count;
}

static bool matches_hit(const struct event *event, const struct hit *hit)
{
	const struct sl_event *base = &event->base;

	return base->pmu == hit->pmu && base->state == SL_EVENT_ACTIVE && event->key == hit->key &&
	       !(hit->in_kernel ? base->attr.exclude_kernel : base->attr.exclude_user) &&
	       passes_filter(event->family, hit->field);
}

void sl_count_hit(struct sl_perf *perf, int cpu, struct hit hit)
{
	if (!perf->cpus[cpu].hit_counters)
		return;
	SL_PRESENT_EACH(event, &perf->cpus[cpu]) {
		if (matches_hit(event, &hit)) {
			sl_event_advance(&event->base, 1);
			sl_event_overflow(&event->base);
		}
	}
}

/* Clocks */

static bool is_clock(const struct sl_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

static void software_read(struct sl_event *event)
{
	struct clock *clock = event->driver;
	uint64_t now;

	if (!is_clock(event))
		return;
	now = sl_perf_now(event->pmu->perf, event->oncpu);
	sl_event_advance(event, now - clock->read_at);
	clock->read_at = now;
}

static uint64_t software_deadline(const struct sl_event *event)
{
	const struct clock *clock = event->driver;

	if (!event->period || !is_clock(event) || event->attr.exclude_user)
		return SL_NEVER;
	return clock->read_at + (uint64_t)SL_MAX(event->period_left, 0);
}

void sl_clocks_tick(struct sl_perf *perf, int cpu)
{
	SL_PRESENT_EACH(each, &perf->cpus[cpu]) {
		struct sl_event *event = &each->base;
		const int64_t period = (int64_t)event->period;

		if (event->state != SL_EVENT_ACTIVE || software_deadline(event) == SL_NEVER)
			continue;
		software_read(event);
		if (perf->cpus[cpu].task)
			sl_event_overflow(event);
		else if (event->period_left <= 0)
			event->period_left = period + event->period_left % period;
	}
}

/* The PMU */

static enum sl_status software_init(struct sl_event *event, struct sl_error *err)
{
	const uint64_t config = event->attr.config;

	if (!is_clock(event) && config != PERF_COUNT_SW_CONTEXT_SWITCHES &&
	    config != PERF_COUNT_SW_CPU_MIGRATIONS && config != PERF_COUNT_SW_DUMMY)
		return sl_refuse(
			err, ENOENT,
			"the board models no paging or emulation, so it cannot count this; use --board host");
	sl_event_inner(event)->key = config;
	if (is_clock(event) && event->period) {
		/* A clock's frequency is just a period. */
		if (event->attr.freq)
			event->attr.sample_period = SL_SECOND / event->attr.sample_freq;
		event->attr.freq = 0;
		sl_event_set_period(sl_event_inner(event),
				    SL_MAX(event->attr.sample_period, SHORTEST_CLOCK_PERIOD));
	}
	return SL_OK;
}

static bool counts_hits(const struct sl_event *event)
{
	return !is_clock(event) && event->attr.config != PERF_COUNT_SW_DUMMY;
}

static bool software_add(struct sl_event *event)
{
	if (counts_hits(event))
		return sl_hit_counter_add(event);
	((struct clock *)event->driver)->read_at = sl_perf_now(event->pmu->perf, event->oncpu);
	return true;
}

static void software_del(struct sl_event *event)
{
	if (counts_hits(event))
		sl_hit_counter_del(event);
	software_read(event);
}

enum sl_status sl_software_register(struct sl_perf *perf, struct sl_error *err)
{
	static const struct sl_pmu_ops ops = {
		.init = software_init,
		.add = software_add,
		.del = software_del,
		.read = software_read,
		.deadline = software_deadline,
	};

	perf->software = (struct sl_pmu){ "software", &ops, SL_PMU_SOFTWARE,
					  .event_size = sizeof(struct clock) };
	return sl_pmu_register_as(perf, &perf->software, PERF_TYPE_SOFTWARE, err);
}
