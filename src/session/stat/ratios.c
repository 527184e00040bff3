/* The figures that follow from a row of counts. */
#include "session/stat/stat.h"

#include <math.h>

#define CLOCK	     "task-clock cpu-clock"
#define CYCLES	     "cycles cpu-cycles cpu_cycles"
#define INSTRUCTIONS "instructions inst_retired"
#define BRANCHES     "branches branch-instructions br_retired br_pred branch-loads"

/* Each side lists names for the same thing. The first rule with both sides counted is used. */
static const struct rule {
	const char *over, *under;
	double factor;
	const char *unit;
} rules[] = {
	{ CYCLES, CLOCK, 1, "GHz" },
	{ INSTRUCTIONS, CYCLES, 1, "instructions per cycle" },
	{ BRANCHES, INSTRUCTIONS, 100, "% of instructions" },
	{ "ld_retired st_retired", INSTRUCTIONS, 100, "% of instructions" },
	{ "pc_write_retired", BRANCHES, 100, "% of branches" },
	{ "branch-misses branch-load-misses br_mis_pred br_mis_pred_retired", BRANCHES, 100,
	  "% of branches" },
	{ "stalled-cycles-frontend stalled-cycles-backend stall_frontend stall_backend", CYCLES,
	  100, "% of cycles" },
	{ "cache-misses", "cache-references", 100, "% of cache references" },
	{ "L1-dcache-load-misses l1d_cache_refill_rd", "L1-dcache-loads l1d_cache_rd", 100,
	  "% of L1 loads" },
	{ "L1-dcache-store-misses l1d_cache_refill_wr", "L1-dcache-stores l1d_cache_wr", 100,
	  "% of L1 stores" },
	{ "l1d_cache_refill", "l1d_cache", 100, "% of L1 accesses" },
	{ "L1-icache-load-misses l1i_cache_refill", "L1-icache-loads l1i_cache", 100,
	  "% of fetches" },
	{ "l2d_cache_refill", "l2d_cache", 100, "% of L2 accesses" },
	{ "LLC-load-misses ll_cache_miss_rd", "LLC-loads ll_cache_rd", 100, "% of LLC loads" },
	{ "dTLB-load-misses l1d_tlb_refill", "dTLB-loads l1d_tlb", 100, "% of dTLB accesses" },
	{ "iTLB-load-misses l1i_tlb_refill", "iTLB-loads l1i_tlb", 100, "% of iTLB accesses" },
	{ "l2cache_0/total-reads/ l2cache_0/total-writes/", "l2cache_0/total-requests/", 100,
	  "% of L2 requests" },
	{ "branch-misses cache-misses L1-dcache-load-misses L1-icache-load-misses LLC-load-misses "
	  "dTLB-load-misses iTLB-load-misses br_mis_pred l1d_cache_refill l1i_cache_refill "
	  "l2d_cache_refill l1d_tlb_refill l1i_tlb_refill",
	  INSTRUCTIONS, 1000, "per 1,000 instructions" },
};

static const char *modifiers_of(const char *name)
{
	return strchrnul(name, ':');
}

static bool is_among(const char *name, const char *list)
{
	size_t length = (size_t)(modifiers_of(name) - name);

	for (; *list; list += strspn(list, " ")) {
		size_t word = strcspn(list, " ");

		if (word == length && strncasecmp(list, name, length) == 0)
			return true;
		list += word;
	}
	return false;
}

static bool is_approximate(const struct sl_stat_event *event, const struct sl_count *count)
{
	return event->modelled || count->state == SL_COUNT_MULTIPLEXED;
}

/* Counts that were filtered differently do not compare. No filter changes a clock. */
static struct sl_ratio apply(const struct rule *rule, const struct sl_stat *stat,
			     const struct sl_count *counts, size_t index)
{
	const struct sl_stat_event *events = stat->events.items;

	for (size_t i = 0; i < stat->events.count; i++)
		if (counts[i].known && counts[i].value && is_among(events[i].name, rule->under) &&
		    events[i].shared == events[index].shared &&
		    (events[i].is_time ||
		     strcmp(modifiers_of(events[i].name), modifiers_of(events[index].name)) == 0))
			return (struct sl_ratio){
				rule->unit,
				rule->factor * (double)counts[index].value /
					(double)counts[i].value,
				is_approximate(&events[i], &counts[i]) ||
					is_approximate(&events[index], &counts[index]),
			};
	return (struct sl_ratio){ 0 };
}

struct sl_ratio sl_stat_ratio(const struct sl_stat *stat, const struct sl_stat_table *table,
			      size_t row, size_t event)
{
	static const struct rule rate = { NULL, CLOCK, 1e9, "per second" };
	const struct sl_stat_event *about = &stat->events.items[event];
	const struct sl_count *counts = sl_stat_row(stat, table, row);
	struct sl_ratio ratio = { 0 };

	if (!counts[event].known || (about->is_time && !table->elapsed.value))
		return ratio;
	if (about->is_time)
		return (struct sl_ratio){ "CPUs utilized",
					  (double)counts[event].value /
						  (double)table->elapsed.value,
					  is_approximate(about, &counts[event]) };
	for (size_t i = 0; i < SL_COUNT(rules) && !ratio.unit; i++)
		if (is_among(about->name, rules[i].over))
			ratio = apply(&rules[i], stat, counts, event);
	return ratio.unit || about->unit[0] ? ratio : apply(&rate, stat, counts, event);
}

struct sl_ratio sl_stat_metric(const struct sl_stat *stat, const struct sl_stat_table *table,
			       size_t row, const struct sl_metric *metric)
{
	struct sl_ratio ratio = { metric->formula->unit, NAN, false };
	double values[SL_MAX_OPERANDS];

	for (size_t i = 0; i < sl_formula_operands(metric->formula); i++) {
		const struct sl_count *count = &sl_stat_row(stat, table, row)[metric->events[i]];

		if (!count->known)
			return ratio;
		values[i] = (double)count->value;
		ratio.approximate |= is_approximate(&stat->events.items[metric->events[i]], count);
	}
	ratio.value = sl_formula_value(metric->formula, &metric->core, values);
	return ratio;
}

bool sl_stat_is_bottleneck(const struct sl_stat *stat, const struct sl_stat_table *table,
			   size_t row, const struct sl_metric *metric)
{
	const double value = sl_stat_metric(stat, table, row, metric).value;
	double rest = 100; /* What the stage does not name, or was not asked for. */

	if (metric->stage != 1)
		return false;
	SL_VEC_EACH(other, &stat->metrics) {
		if (other->stage == 1 && other->pmu == metric->pmu) {
			const double its = sl_stat_metric(stat, table, row, other).value;

			if (its > value)
				return false;
			rest -= its;
		}
	}
	return value > rest;
}
