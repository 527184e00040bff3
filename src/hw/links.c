/* Funnels and replicators. The static ones have no registers, and pass everything. */
#include "hw/component.h"

enum {
	CONTROL = SL_COMPONENT_WORDS,
	PRIORITY,
	FILTER,
	WORDS = FILTER + SL_REPLICATOR_OUTPUTS
};

struct link {
	struct sl_component component;
	uint64_t state[WORDS];
	bool is_static;
};

static const struct sl_reg funnel_regs[] = {
	{ "CTRL", SL_FUNNEL_CTRL, .state = CONTROL, .reset = SL_FIELD(SL_FUNNEL_CTRL_HOLD, 3),
	  .rw = SL_FUNNEL_CTRL_ENABLE | SL_FUNNEL_CTRL_HOLD },
	{ "PRIORITY", SL_FUNNEL_PRIORITY, .state = PRIORITY, .rw = SL_BITS(23, 0) },
	{ 0 },
};

static const struct sl_reg replicator_regs[] = {
	{ "IDFILTER", SL_REPLICATOR_IDFILTER, .count = SL_REPLICATOR_OUTPUTS, .stride = 4,
	  .state = FILTER, .rw = SL_REPLICATOR_BLOCK_ALL },
	{ 0 },
};

static const struct sl_model_type funnel_type = { funnel_regs, .parent = &sl_component_type };
static const struct sl_model_type replicator_type = { replicator_regs,
						      .parent = &sl_component_type };

static void merge(struct sl_component *component, unsigned int port, struct sl_burst burst)
{
	const struct link *funnel = SL_CONTAINER_OF(component, struct link, component);

	if (funnel->is_static || (port < SL_FUNNEL_INPUTS && funnel->state[CONTROL] & SL_BIT(port)))
		sl_wire_send(component->outputs[0], burst);
}

static void replicate(struct sl_component *component, unsigned int port, struct sl_burst burst)
{
	(void)port;
	for (unsigned int i = 0; i < SL_REPLICATOR_OUTPUTS; i++)
		if (!(component->model.state[FILTER + i] & SL_BIT(burst.id / 16)))
			sl_wire_send(component->outputs[i], burst);
}

static struct link *new_link(const struct sl_device *device, const struct sl_model_type *type,
			     enum sl_coresight_part part)
{
	struct link *link =
		sl_component_new(sizeof(*link), type, offsetof(struct link, state), device);

	if (link) {
		link->state[SL_WORD_PID] = part;
		link->is_static = !device->mapped;
	}
	return link;
}

struct sl_component *sl_funnel_new(const struct sl_device *device, const struct sl_memory *memory)
{
	struct link *funnel = new_link(device, &funnel_type, SL_PID_FUNNEL);

	(void)memory;
	if (!funnel)
		return NULL;
	funnel->state[SL_WORD_DEVID] = SL_FUNNEL_INPUTS;
	funnel->state[SL_WORD_DEVTYPE] = SL_DEVTYPE_FUNNEL;
	funnel->component.receive = merge;
	return &funnel->component;
}

struct sl_component *sl_replicator_new(const struct sl_device *device,
				       const struct sl_memory *memory)
{
	struct link *replicator = new_link(device, &replicator_type, SL_PID_REPLICATOR);

	(void)memory;
	if (!replicator)
		return NULL;
	replicator->state[SL_WORD_DEVID] = SL_REPLICATOR_OUTPUTS;
	replicator->state[SL_WORD_DEVTYPE] = SL_DEVTYPE_REPLICATOR;
	replicator->component.receive = replicate;
	return &replicator->component;
}
