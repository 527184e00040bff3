/* The events that perf names by itself, whatever the machine. */
#include <ctype.h>
#include <stdio.h>

#include "session/events/names.h"

#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config

static const struct generic {
	const char *name, *alias;
	uint32_t type;
	uint64_t config;
} generics[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES) },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES) },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES) },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK) },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS) },
	{ "dummy", NULL, SOFTWARE(DUMMY) },
};

/* A cache event's config is its cache, operation and result, a byte each. */
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
				      "iTLB",	   "branch",	"node" };
static const char *const outcomes[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

#define CACHE_EVENTS (SL_COUNT(caches) * SL_COUNT(outcomes) * 2)

struct cache_event {
	char name[32];
	uint64_t config;
};

static struct cache_event cache_event(size_t index)
{
	size_t result = index % 2, operation = index / 2 % SL_COUNT(outcomes);
	size_t cache = index / 2 / SL_COUNT(outcomes);
	struct cache_event event = { .config = cache | operation << 8 | result << 16 };

	snprintf(event.name, sizeof(event.name), "%s-%s", caches[cache],
		 outcomes[operation][result]);
	return event;
}

static bool found(struct sl_perf_attr *attr, uint32_t type, uint64_t config)
{
	attr->type = type;
	attr->config = config;
	return true;
}

/* r11, or r0x11 */
static bool raw_event(const char *name, struct sl_perf_attr *attr)
{
	uint64_t config;
	char *end;

	if (name[0] != 'r' || !isxdigit((unsigned char)name[1]))
		return false;
	errno = 0;
	config = strtoull(name + 1, &end, 16);
	return !*end && !errno && found(attr, PERF_TYPE_RAW, config);
}

bool sl_generic_event(const char *name, struct sl_perf_attr *attr)
{
	for (const struct generic *row = generics; row < generics + SL_COUNT(generics); row++)
		if (strcasecmp(name, row->name) == 0 ||
		    (row->alias && strcasecmp(name, row->alias) == 0))
			return found(attr, row->type, row->config);
	for (size_t i = 0; i < CACHE_EVENTS; i++) {
		struct cache_event event = cache_event(i);

		if (strcasecmp(name, event.name) == 0)
			return found(attr, PERF_TYPE_HW_CACHE, event.config);
	}
	return raw_event(name, attr);
}

/*
 * The events that Linux's PMUv3 driver takes for the generic ones on every core, and Apple's names
 * for two of them.
 */
static const struct {
	const char *generic, *sysfs;
} equivalents[] = {
	{ "cycles", "cpu_cycles" },
	{ "cycles", "cycles" },
	{ "instructions", "inst_retired" },
	{ "instructions", "instructions" },
	{ "branches", "pc_write_retired" },
	{ "branch-misses", "br_mis_pred" },
	{ "cache-references", "l1d_cache" },
	{ "cache-misses", "l1d_cache_refill" },
	{ "bus-cycles", "bus_cycles" },
	{ "stalled-cycles-frontend", "stall_frontend" },
	{ "stalled-cycles-backend", "stall_backend" },
	{ "L1-dcache-loads", "l1d_cache" },
	{ "L1-dcache-load-misses", "l1d_cache_refill" },
	{ "L1-icache-loads", "l1i_cache" },
	{ "L1-icache-load-misses", "l1i_cache_refill" },
	{ "LLC-loads", "ll_cache_rd" },
	{ "LLC-load-misses", "ll_cache_miss_rd" },
	{ "dTLB-loads", "l1d_tlb" },
	{ "dTLB-load-misses", "l1d_tlb_refill" },
	{ "iTLB-loads", "l1i_tlb" },
	{ "iTLB-load-misses", "l1i_tlb_refill" },
	{ "branch-loads", "br_pred" },
	{ "branch-load-misses", "br_mis_pred" },
};

bool sl_generic_sysfs_event(const struct sl_pmu_info *pmu, const struct sl_perf_attr *attr,
			    struct sl_pmu_text *name)
{
	struct sl_perf_attr generic;

	for (size_t i = 0; i < SL_COUNT(equivalents); i++)
		if (sl_generic_event(equivalents[i].generic, &generic) &&
		    generic.type == attr->type && generic.config == attr->config &&
		    sl_pmu_find_event(pmu, equivalents[i].sysfs, name))
			return true;
	return false;
}

static void visit_type(uint32_t type, enum sl_event_kind kind, sl_event_visitor *visit,
		       void *context)
{
	for (const struct generic *row = generics; row < generics + SL_COUNT(generics); row++)
		if (row->type == type)
			visit(context, &(struct sl_event_name){ .kind = kind,
								.name = row->name,
								.alias = row->alias });
}

void sl_generic_events_each(sl_event_visitor *visit, void *context)
{
	visit_type(PERF_TYPE_HARDWARE, SL_EVENT_HARDWARE, visit, context);
	for (size_t i = 0; i < CACHE_EVENTS; i++) {
		struct cache_event event = cache_event(i);

		visit(context,
		      &(struct sl_event_name){ .kind = SL_EVENT_CACHE, .name = event.name });
	}
	visit_type(PERF_TYPE_SOFTWARE, SL_EVENT_SOFTWARE, visit, context);
}
