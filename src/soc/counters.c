#include "soc/counters.h"

#include "hw/l2_pmu.h"
#include "hw/pipeline.h"
#include "hw/pmuv3.h"
#include "hw/retire.h"

struct core {
	struct sl_pmuv3 pmu;
	struct sl_pipeline pipeline;
	struct sl_context context;
	struct sl_l2_pmu *l2_pmu; /* May be NULL. */
	unsigned int origin;	  /* How that knows this core. */
};

struct sl_counters {
	SL_VEC(struct core) cores;
	SL_VEC(struct sl_cache) l2_caches;
	SL_VEC(struct sl_l2_pmu) l2_pmus;
	/*
	 * Every signal that a PMU has asked for. A model that has started keeps running on all
	 * cores, so that it is not stale when a multiplexed event's turn comes round again.
	 */
	uint64_t prepared;
};

static enum sl_status build_core(struct sl_counters *counters, const struct sl_counting *counting,
				 int cpu, struct sl_error *err)
{
	const struct sl_core_geometry *geometry = &counting->cores.items[cpu];
	const struct sl_pmu_place *cluster = sl_pmu_place_of(&counting->l2_pmus, cpu);
	struct core *core = &counters->cores.items[cpu];

	sl_pmuv3_init(&core->pmu, &counters->prepared);
	if (cluster) {
		core->l2_pmu = &counters->l2_pmus.items[cluster - counting->l2_pmus.items];
		core->origin = sl_pmu_place_rank(cluster, cpu);
	}
	return sl_pipeline_init(&core->pipeline, geometry, &counters->l2_caches.items[geometry->l2],
				err);
}

static enum sl_status build(struct sl_counters *counters, const struct sl_platform *platform,
			    struct sl_error *err)
{
	const struct sl_counting *counting = &platform->counting;

	if (!sl_vec_extend(&counters->cores, counting->cores.count) ||
	    !sl_vec_extend(&counters->l2_caches, counting->l2_caches.count) ||
	    !sl_vec_extend(&counters->l2_pmus, counting->l2_pmus.count))
		return sl_fail_memory(err);
	for (size_t i = 0; i < counters->l2_caches.count; i++)
		SL_TRY(sl_cache_init(&counters->l2_caches.items[i], &counting->l2_caches.items[i],
				     err));
	for (size_t i = 0; i < counters->l2_pmus.count; i++) {
		int first = sl_cpuset_next(&counting->l2_pmus.items[i].cpus, -1);

		sl_l2_pmu_init(&counters->l2_pmus.items[i], platform->cpus.items[first].hertz,
			       &counters->prepared);
	}
	for (size_t cpu = 0; cpu < counters->cores.count; cpu++)
		SL_TRY(build_core(counters, counting, (int)cpu, err));
	return SL_OK;
}

static enum sl_status attach(struct sl_interconnect *bus, const struct sl_pmu_place *place, int cpu,
			     struct sl_model *model, struct sl_error *err)
{
	return sl_interconnect_attach(
		bus, cpu, (struct sl_window){ .name = place->name, .model = model }, err);
}

static enum sl_status wire(struct sl_counters *counters, const struct sl_counting *counting,
			   struct sl_interconnect *bus, struct sl_error *err)
{
	SL_VEC_EACH(place, &counting->core_pmus)
		SL_CPUSET_EACH(cpu, &place->cpus) {
			struct sl_model *model = &counters->cores.items[cpu].pmu.model;

			SL_TRY(sl_interconnect_wire_irq(bus, model, place->line, cpu, err));
			SL_TRY(attach(bus, place, cpu, model, err));
		}
	for (size_t i = 0; i < counters->l2_pmus.count; i++) {
		const struct sl_pmu_place *place = &counting->l2_pmus.items[i];
		struct sl_model *model = &counters->l2_pmus.items[i].port;

		SL_TRY(sl_interconnect_wire_irq(bus, model, place->line, -1, err));
		SL_CPUSET_EACH(cpu, &place->cpus)
			SL_TRY(attach(bus, place, cpu, model, err));
	}
	return SL_OK;
}

enum sl_status sl_counters_new(const struct sl_platform *platform, struct sl_interconnect *bus,
			       struct sl_counters **counters, struct sl_error *err)
{
	struct sl_counters *made = calloc(1, sizeof(*made));
	enum sl_status status = made ? build(made, platform, err) : sl_fail_memory(err);

	if (status == SL_OK)
		status = wire(made, &platform->counting, bus, err);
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
		sl_pipeline_release(&core->pipeline);
	SL_VEC_EACH(cache, &counters->l2_caches)
		sl_cache_release(cache);
	sl_vec_free(&counters->cores);
	sl_vec_free(&counters->l2_caches);
	sl_vec_free(&counters->l2_pmus);
	free(counters);
}

/* Raises each of @signals once. */
static void raise_once(struct core *core, unsigned int level, uint64_t signals)
{
	if (sl_pmuv3_is_counting(&core->pmu)) {
		uint64_t counts[SL_SIGNALS] = { 0 };

		SL_BITS_EACH(signal, signals)
			counts[signal] = 1;
		sl_pmuv3_count(&core->pmu, level, counts);
	}
}

void sl_counters_enter(struct sl_counters *counters, int cpu, const struct sl_context *context)
{
	struct core *core = &counters->cores.items[cpu];

	/* The instruction that returns to a program is the kernel's, and is filtered as such. */
	if (context->level == 0)
		raise_once(core, 1, SL_SIGNAL_BIT(EXCEPTION_RETURN));
	core->context = *context;
}

void sl_counters_exception(struct sl_counters *counters, int cpu, enum sl_exception exception)
{
	static const uint64_t kinds[SL_EXCEPTION_FIQ + 1] = {
		[SL_EXCEPTION_CALL] = SL_SIGNAL_BIT(SYSCALL),
		[SL_EXCEPTION_DATA_FAULT] = SL_SIGNAL_BIT(DATA_ABORT),
		[SL_EXCEPTION_IRQ] = SL_SIGNAL_BIT(IRQ),
	};
	struct core *core = &counters->cores.items[cpu];

	raise_once(core, core->context.level, SL_SIGNAL_BIT(EXCEPTION) | kinds[exception]);
}

/* What can be worked out from the instructions cuts first; the pipeline cannot be wound back. */
static void count_run(struct core *core, struct sl_run *run, uint64_t prepared)
{
	struct sl_tally tally = { .wanted = prepared };

	sl_pmuv3_ask(&core->pmu, core->context.level, &tally);
	sl_retire_cut(run, &tally);
	sl_pipeline_run(&core->pipeline, run, core->context.space, &tally);
	sl_retire_count(run, &tally);
	sl_pmuv3_count(&core->pmu, core->context.level, tally.counts);
	if (core->l2_pmu)
		sl_l2_pmu_count(core->l2_pmu, core->origin, tally.counts);
}

void sl_counters_run(struct sl_counters *counters, int cpu, struct sl_run *run)
{
	struct core *core = &counters->cores.items[cpu];

	if (counters->prepared || sl_pmuv3_is_counting(&core->pmu))
		count_run(core, run, counters->prepared);
}

void sl_counters_advance(struct sl_counters *counters, uint64_t time)
{
	SL_VEC_EACH(pmu, &counters->l2_pmus)
		sl_l2_pmu_advance(pmu, time);
}

bool sl_counters_want_accesses(const struct sl_counters *counters)
{
	return counters->prepared & SL_SIGNALS_OF_ACCESSES;
}
