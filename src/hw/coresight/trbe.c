/* The trace buffer extension, in fill mode: one CPU's trace goes to memory as it is, unframed. */
#include "hw/coresight/component.h"

enum {
	LIMITR = SL_COMPONENT_WORDS,
	POINTER,
	BASE,
	STATUS,
	WORDS
};

#define ALIGNMENT 6U /* 2^6 bytes, as on Neoverse N2. */
#define USUAL_IRQ 31U

struct trbe {
	struct sl_component component;
	uint64_t state[WORDS];
	const struct sl_memory *memory;
};

static void update_irq(struct sl_model *model, unsigned int n, uint64_t value)
{
	(void)n, (void)value;
	sl_model_set_irq(model, model->state[STATUS] & SL_TRBSR_IRQ);
}

static void halt(struct trbe *trbe, uint64_t reason)
{
	trbe->state[STATUS] |= reason | SL_TRBSR_STOPPED | SL_TRBSR_IRQ;
	update_irq(&trbe->component.model, 0, 0);
}

static void collect(struct sl_component *component, unsigned int port, struct sl_burst burst)
{
	struct trbe *trbe = SL_CONTAINER_OF(component, struct trbe, component);
	uint64_t *state = trbe->state, limit = state[LIMITR] & SL_TRBLIMITR_LIMIT;
	size_t size = SL_MIN(burst.size, limit - state[POINTER]);
	uint8_t *to;

	(void)port;
	if (!(state[LIMITR] & SL_TRBLIMITR_ENABLE) || state[STATUS] & SL_TRBSR_STOPPED)
		return;
	to = sl_memory_at(trbe->memory, state[POINTER], size);
	if (!to || state[POINTER] >= limit) {
		halt(trbe, SL_TRBSR_ABORT);
		return;
	}
	memcpy(to, burst.bytes, size);
	state[POINTER] += size;
	if (state[POINTER] == limit) {
		state[POINTER] = state[BASE];
		halt(trbe, SL_TRBSR_WRAP | SL_TRBSR_FILLED);
	}
}

static const struct sl_reg trbe_regs[] = {
	{ "TRBPTR", SL_TRBPTR, .state = POINTER, .rw = UINT64_MAX },
	{ "TRBSR", SL_TRBSR, .state = STATUS, .rw = UINT32_MAX, .written = update_irq },
	{ "TRBLIMITR", SL_TRBLIMITR, .state = LIMITR, .rw = SL_TRBLIMITR_LIMIT | SL_BITS64(5, 0) },
	{ "TRBBASER", SL_TRBBASER, .state = BASE, .rw = SL_TRBLIMITR_LIMIT },
	{ "TRBIDR", SL_TRBIDR, .reset = SL_FIELD(SL_TRBIDR_ALIGN, ALIGNMENT) },
	{ 0 },
};

static const struct sl_model_type trbe_type = { .regs = trbe_regs };

static enum sl_status read_node(struct sl_device *device, struct sl_error *err)
{
	unsigned int irq = sl_tree_interrupt(device->tree, device->node);

	(void)err;
	device->irq = irq ? irq : USUAL_IRQ;
	return SL_OK;
}

static struct sl_component *make(const struct sl_device *device, const struct sl_memory *memory)
{
	struct trbe *trbe =
		sl_component_new(sizeof(*trbe), &trbe_type, offsetof(struct trbe, state), device);

	if (!trbe)
		return NULL;
	trbe->component.receive = collect;
	trbe->memory = memory;
	return &trbe->component;
}

bool sl_trbe_is_enabled(const struct sl_component *trbe)
{
	return trbe->model.state[LIMITR] & SL_TRBLIMITR_ENABLE;
}

const struct sl_cs_hardware sl_trbe_hardware = {
	.kind = { "trbe", "TRBE", .sink = SL_SINK_PER_CPU },
	.bindings = { { .compatible = "arm,trace-buffer-extension" } },
	.read = read_node,
	.make = make,
};
