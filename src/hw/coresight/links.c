/* Funnels and replicators. The static ones have no registers, and pass everything. */
#include "hw/coresight/component.h"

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

static struct sl_component *make_funnel(const struct sl_device *device,
					const struct sl_memory *memory)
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

static struct sl_component *make_replicator(const struct sl_device *device,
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

#define DYNAMIC_FUNNEL	  "arm,coresight-dynamic-funnel"
#define STATIC_FUNNEL	  "arm,coresight-static-funnel"
#define STATIC_REPLICATOR "arm,coresight-static-replicator"

const struct sl_cs_hardware sl_funnel_hardware = {
	.kind = { "funnel", "funnel", .role = SL_ROLE_LINK },
	.bindings = { { DYNAMIC_FUNNEL, .mapped = true },
		      { "arm,coresight-funnel", .mapped = true, .driven_as = DYNAMIC_FUNNEL },
		      { STATIC_FUNNEL, .mapped = false } },
	.inputs = SL_FUNNEL_INPUTS,
	.make = make_funnel,
};

const struct sl_cs_hardware sl_replicator_hardware = {
	.kind = { "replicator", "replicator", .role = SL_ROLE_LINK },
	.bindings = { { "arm,coresight-dynamic-replicator", .mapped = true },
		      { STATIC_REPLICATOR, .mapped = false },
		      { "arm,coresight-replicator", .driven_as = STATIC_REPLICATOR } },
	.outputs = SL_REPLICATOR_OUTPUTS,
	.make = make_replicator,
};

/* To trace that only passes through, Qualcomm's links are static funnels. */

const struct sl_cs_hardware sl_tpda_hardware = {
	.kind = { "tpda", "TPDA", .role = SL_ROLE_LINK },
	.bindings = { { "qcom,coresight-tpda", .driven_as = STATIC_FUNNEL } },
	.make = make_funnel,
};

const struct sl_cs_hardware sl_tnoc_hardware = {
	.kind = { "traceNoc", "trace network", .role = SL_ROLE_LINK },
	.bindings = { { "qcom,coresight-tnoc", .driven_as = STATIC_FUNNEL },
		      { "qcom,coresight-itnoc", .driven_as = STATIC_FUNNEL } },
	.make = make_funnel,
};
