/* The SPE row of SL_AUX_KINDS: gives each CPU a unit, if the tree has the node. */
#include "hw/spe.h"
#include "soc/aux_model.h"

struct spe {
	struct sl_aux_model model;
	SL_VEC(struct sl_spe_unit) units; /* By CPU, or empty. */
};

static struct spe *spe_of(struct sl_aux_model *model)
{
	return SL_CONTAINER_OF(model, struct spe, model);
}

static enum sl_status build(struct sl_aux_model *model, const struct sl_platform *platform,
			    struct sl_interconnect *bus, struct sl_error *err)
{
	struct spe *spe = spe_of(model);
	const unsigned int line = sl_spe_interrupt(platform);

	if (line && !sl_vec_extend(&spe->units, platform->cpus.count))
		return sl_fail_memory(err);
	for (int cpu = 0; cpu < (int)spe->units.count; cpu++) {
		struct sl_spe_unit *unit = &spe->units.items[cpu];
		const struct sl_window window = { .name = SL_SPE_PMU, .model = &unit->model };

		sl_spe_unit_init(unit, cpu, &bus->memory);
		SL_TRY(sl_interconnect_wire_irq(bus, &unit->model, line, cpu, err));
		SL_TRY(sl_interconnect_attach(bus, cpu, window, err));
	}
	return SL_OK;
}

static void release(struct sl_aux_model *model)
{
	sl_vec_free(&spe_of(model)->units);
}

static void enter(struct sl_aux_model *model, int cpu, const struct sl_context *context,
		  uint64_t pc)
{
	(void)pc;
	if (spe_of(model)->units.count)
		spe_of(model)->units.items[cpu].context = *context;
}

static struct sl_picker *picker(struct sl_aux_model *model, int cpu)
{
	struct spe *spe = spe_of(model);

	return spe->units.count ? sl_spe_unit_picker(&spe->units.items[cpu]) : NULL;
}

const struct sl_aux_hardware sl_spe_hardware = {
	.size = sizeof(struct spe),
	.build = build,
	.release = release,
	.enter = enter,
	.picker = picker,
};
