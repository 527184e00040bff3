#include "soc/counters.h"

#include "hw/pmu.h"
#include "soc/kinds.h"

/* A PMU that counts a core's signals. */
struct pmu_link {
	struct sl_pmu_model *pmu;
	unsigned int rank;
};

struct core {
	unsigned int level; /* Its exception level. */
	SL_VEC(struct pmu_link) links;
};

struct sl_counters {
	const struct sl_platform *platform;
	struct sl_interconnect *bus;
	SL_VEC(struct core) cores;
	SL_VEC(struct sl_pmu_model *) pmus;
	SL_VEC(struct sl_pmu_model *) clocked; /* Those of them that follow the time. */
	/*
	 * Every signal that a PMU has asked for. A model that has started keeps running on all
	 * cores, so that it is not stale when a multiplexed event's turn comes round again.
	 */
	uint64_t prepared;
};

/* Makes the PMU of @cpu, or the one that it is the first to share. */
static enum sl_status add_pmu(struct sl_counters *counters, const struct sl_pmu_hardware *hardware,
			      const struct sl_pmu_place *place, int cpu, struct sl_error *err)
{
	struct sl_pmu_model *pmu = calloc(1, hardware->size);

	if (!pmu || !sl_vec_push(&counters->pmus, pmu)) {
		free(pmu);
		return sl_fail_memory(err);
	}
	*pmu = (struct sl_pmu_model){ .hardware = hardware,
				      .tree = counters->platform->tree,
				      .place = place,
				      .core = &counters->platform->cpus.items[cpu].core,
				      .hertz = counters->platform->cpus.items[cpu].hertz,
				      .prepared = &counters->prepared };
	hardware->init(pmu);
	if (hardware->advance && !sl_vec_push(&counters->clocked, pmu))
		return sl_fail_memory(err);
	return sl_interconnect_wire_irq(counters->bus, &pmu->model, place->line,
					place->shared ? -1 : cpu, err);
}

static enum sl_status connect_cpu(struct sl_counters *counters, int cpu, struct pmu_link link,
				  struct sl_error *err)
{
	struct sl_pmu_model *pmu = link.pmu;
	struct sl_window window = { pmu->place->name, &pmu->model, .base = pmu->place->base };

	if (!sl_vec_push(&counters->cores.items[cpu].links, link))
		return sl_fail_memory(err);
	if (pmu->extension)
		SL_TRY(sl_interconnect_attach(
			counters->bus, cpu,
			(struct sl_window){ window.name, .model = pmu->extension }, err));
	if (!pmu->hardware->mapped)
		return sl_interconnect_attach(counters->bus, cpu, window, err);
	return link.rank ? SL_OK : sl_interconnect_map(counters->bus, window, err);
}

static enum sl_status build_place(struct sl_counters *counters,
				  const struct sl_pmu_hardware *hardware,
				  const struct sl_pmu_place *place, struct sl_error *err)
{
	struct pmu_link link = { 0 };

	SL_CPUSET_EACH(cpu, &place->cpus) {
		if (!link.rank || !place->shared)
			SL_TRY(add_pmu(counters, hardware, place, cpu, err));
		link.pmu = *sl_vec_last(&counters->pmus);
		SL_TRY(connect_cpu(counters, cpu, link, err));
		link.rank++;
	}
	return SL_OK;
}

static enum sl_status build(struct sl_counters *counters, struct sl_error *err)
{
	if (!sl_vec_extend(&counters->cores, counters->platform->cpus.count))
		return sl_fail_memory(err);
	for (size_t row = 0; sl_pmu_kinds[row]; row++)
		SL_VEC_EACH(place, &counters->platform->counting.pmus.items[row])
			SL_TRY(build_place(counters, sl_pmu_kinds[row], place, err));
	return SL_OK;
}

enum sl_status sl_counters_new(const struct sl_platform *platform, struct sl_interconnect *bus,
			       struct sl_counters **counters, struct sl_error *err)
{
	struct sl_counters *made = calloc(1, sizeof(*made));
	enum sl_status status;

	if (!made)
		return sl_fail_memory(err);
	made->platform = platform;
	made->bus = bus;
	status = build(made, err);
	if (status == SL_OK)
		*counters = made;
	else
		sl_counters_free(made);
	return status;
}

void sl_counters_free(struct sl_counters *counters)
{
	if (!counters)
		return;
	SL_VEC_EACH(core, &counters->cores)
		sl_vec_free(&core->links);
	SL_VEC_EACH(pmu, &counters->pmus)
		free(*pmu);
	sl_vec_free(&counters->cores);
	sl_vec_free(&counters->pmus);
	sl_vec_free(&counters->clocked);
	free(counters);
}

static void add_to_pmus(const struct core *core, unsigned int level, const uint64_t *counts)
{
	SL_VEC_EACH(link, &core->links)
		link->pmu->hardware->count(link->pmu, (struct sl_pmu_source){ link->rank, level },
					   counts);
}

/* Raises each of @signals once. */
static void raise_once(const struct core *core, unsigned int level, uint64_t signals)
{
	if (signals) {
		uint64_t counts[SL_SIGNALS] = { 0 };

		SL_BITS_EACH(signal, signals)
			counts[signal] = 1;
		add_to_pmus(core, level, counts);
	}
}

void sl_counters_enter(struct sl_counters *counters, int cpu, const struct sl_context *context)
{
	struct core *core = &counters->cores.items[cpu];

	/* The instruction that returns to a program is the kernel's, and is filtered as such. */
	if (context->level == 0)
		raise_once(core, 1, counters->prepared & SL_SIGNAL_BIT(EXCEPTION_RETURN));
	core->level = context->level;
}

void sl_counters_exception(struct sl_counters *counters, int cpu, enum sl_exception exception)
{
	static const uint64_t kinds[SL_EXCEPTION_FIQ + 1] = {
		[SL_EXCEPTION_CALL] = SL_SIGNAL_BIT(SYSCALL),
		[SL_EXCEPTION_DATA_FAULT] = SL_SIGNAL_BIT(DATA_ABORT),
		[SL_EXCEPTION_IRQ] = SL_SIGNAL_BIT(IRQ),
	};
	struct core *core = &counters->cores.items[cpu];

	raise_once(core, core->level,
		   counters->prepared & (SL_SIGNAL_BIT(EXCEPTION) | kinds[exception]));
}

bool sl_counters_prepare(const struct sl_counters *counters, int cpu, struct sl_signal_tally *tally)
{
	const struct core *core = &counters->cores.items[cpu];

	if (!counters->prepared)
		return false;
	*tally = (struct sl_signal_tally){ .wanted = counters->prepared };
	SL_VEC_EACH(link, &core->links) {
		struct sl_pmu_source from = { link->rank, core->level };

		if (link->pmu->hardware->limit)
			link->pmu->hardware->limit(link->pmu, from, tally);
	}
	return true;
}

void sl_counters_add(struct sl_counters *counters, int cpu, const struct sl_run_timeline *timeline,
		     const struct sl_signal_tally *tally)
{
	const struct core *core = &counters->cores.items[cpu];

	SL_VEC_EACH(link, &core->links)
		if (link->pmu->hardware->follow)
			link->pmu->hardware->follow(
				link->pmu, (struct sl_pmu_source){ link->rank, core->level },
				timeline);
	add_to_pmus(core, core->level, tally->counts);
}

bool sl_counters_are_on(const struct sl_counters *counters, int cpu)
{
	SL_VEC_EACH(link, &counters->cores.items[cpu].links)
		if (!link->pmu->hardware->is_on || link->pmu->hardware->is_on(link->pmu))
			return true;
	return false;
}

void sl_counters_advance(struct sl_counters *counters, uint64_t time)
{
	SL_VEC_EACH(pmu, &counters->clocked)
		(*pmu)->hardware->advance(*pmu, time);
}
