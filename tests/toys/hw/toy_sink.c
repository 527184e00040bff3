/* The least that a sink's hardware can be: 2 KiB of RAM, which shows in its registers. */
#include "base/bytes.h"
#include "hw/coresight/sink.h"

#define RAM	 0x400U
#define RAM_SIZE 0x800U

struct toy {
	struct sl_sink_model sink;
	uint64_t state[SL_SINK_WORDS];
};

static struct sl_sink_model *sink_of(const struct sl_model *model)
{
	return SL_CONTAINER_OF(model, struct sl_sink_model, component.model);
}

static uint64_t ram_word(const struct sl_model *model, unsigned int n)
{
	return sl_load32(sink_of(model)->ram + (size_t)n * SL_SINK_WORD);
}

static uint64_t write_pointer(const struct sl_model *model, unsigned int n)
{
	(void)n;
	return sink_of(model)->write;
}

static void control(struct sl_model *model, unsigned int n, uint64_t value)
{
	struct sl_sink_model *sink = sink_of(model);

	(void)n;
	sl_sink_model_stop(sink);
	if (value & SL_SINK_CTL_CAPTURE) {
		model->state[SL_WORD_STS] = sink->write = 0;
		sink->running = true;
	}
}

static const struct sl_reg regs[] = {
	{ "CTL", SL_SINK_CTL, .unkept = SL_SINK_CTL_CAPTURE, .written = control },
	{ "STS", SL_SINK_STS, .state = SL_WORD_STS },
	{ "RWP", SL_SINK_RWP, .value = write_pointer },
	{ "RAM", RAM, RAM_SIZE / SL_SINK_WORD, SL_SINK_WORD, .value = ram_word },
	{ 0 },
};

static const struct sl_model_type type = { regs, .parent = &sl_sink_type };

static enum sl_status read_node(struct sl_device *device, struct sl_error *err)
{
	(void)err;
	device->buffer_size = RAM_SIZE;
	return SL_OK;
}

static struct sl_component *make(const struct sl_device *device, const struct sl_memory *memory)
{
	(void)memory;
	return sl_sink_model_new(sizeof(struct toy), &type, offsetof(struct toy, state), device,
				 device->buffer_size);
}

const struct sl_cs_hardware sl_toy_sink_hardware = {
	.kind = { "toy", "toy sink", .sink = SL_SINK_BUFFER },
	.bindings = { { "acme,toy-sink", .mapped = true } },
	.read = read_node,
	.make = make,
};
