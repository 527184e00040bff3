/* The trace buffer extension, in fill mode: one CPU's trace goes to memory as it is, unframed. */
#include "arch/etm4.h"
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
	/*
	 * Where a processor hears of interrupts late, the buffer counts as full this many bytes
	 * early. What is traced until the handler turns the unit off goes into that reserve.
	 */
	size_t margin;
	struct reserve {
		uint64_t address;
		size_t size;
	} reserve;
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

/* False after a bus error. With no @bytes, it writes packets that say nothing. */
static bool store(const struct trbe *trbe, uint64_t address, const uint8_t *bytes, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		uint8_t *to;

		part = SL_MIN(size - done, SL_MMU_PAGE - (address + done) % SL_MMU_PAGE);
		to = sl_memory_at(trbe->memory, address + done, part);
		if (!to)
			return false;
		if (bytes)
			memcpy(to, bytes + done, part);
		else
			memset(to, SL_ETM4_IGNORE, part);
	}
	return true;
}

static void fill_reserve(struct trbe *trbe, struct sl_burst burst)
{
	size_t size = SL_MIN(burst.size, trbe->reserve.size);

	store(trbe, trbe->reserve.address, burst.bytes, size);
	trbe->reserve.address += size;
	trbe->reserve.size -= size;
}

static void collect(struct sl_component *component, unsigned int port, struct sl_burst burst)
{
	struct trbe *trbe = SL_CONTAINER_OF(component, struct trbe, component);
	uint64_t *state = trbe->state, limit = state[LIMITR] & SL_TRBLIMITR_LIMIT;
	size_t size = SL_MIN(burst.size, limit - state[POINTER]);

	(void)port;
	if (!(state[LIMITR] & SL_TRBLIMITR_ENABLE))
		return;
	if (state[STATUS] & SL_TRBSR_STOPPED) {
		fill_reserve(trbe, burst);
		return;
	}
	trbe->reserve.size = 0;
	if (state[POINTER] >= limit || !store(trbe, state[POINTER], burst.bytes, size)) {
		halt(trbe, SL_TRBSR_ABORT);
		return;
	}
	state[POINTER] += size;
	if (limit - state[POINTER] <= trbe->margin) {
		trbe->reserve = (struct reserve){ state[POINTER], limit - state[POINTER] };
		store(trbe, trbe->reserve.address, NULL, trbe->reserve.size);
		state[POINTER] = state[BASE];
		halt(trbe, SL_TRBSR_WRAP | SL_TRBSR_FILLED);
	}
}

static void give_up_reserve(struct sl_model *model, unsigned int n, uint64_t value)
{
	(void)n, (void)value;
	SL_CONTAINER_OF(model, struct trbe, component.model)->reserve.size = 0;
}

static const struct sl_reg trbe_regs[] = {
	{ "TRBPTR", SL_TRBPTR, .state = POINTER, .rw = UINT64_MAX },
	{ "TRBSR", SL_TRBSR, .state = STATUS, .rw = UINT32_MAX, .written = update_irq },
	{ "TRBLIMITR", SL_TRBLIMITR, .state = LIMITR, .rw = SL_TRBLIMITR_LIMIT | SL_BITS64(5, 0),
	  .written = give_up_reserve },
	{ "TRBBASER", SL_TRBBASER, .state = BASE, .rw = SL_TRBLIMITR_LIMIT },
	{ "TRBIDR", SL_TRBIDR, .reset = SL_FIELD(SL_TRBIDR_ALIGN, ALIGNMENT) },
	{ 0 },
};

/* While it collects, the processor may ignore a write to any of its registers but the limit. */
static enum sl_rule judge(const struct sl_model *model, const struct sl_reg *reg, bool is_write)
{
	const bool collects = model->state[LIMITR] & SL_TRBLIMITR_ENABLE &&
			      !(model->state[STATUS] & SL_TRBSR_STOPPED);

	return is_write && collects && reg->index != SL_TRBLIMITR ? SL_RULE_ENABLED : SL_RULE_NONE;
}

static const struct sl_model_type trbe_type = { trbe_regs, .judge = judge };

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
	trbe->margin = device->buffer_size;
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
