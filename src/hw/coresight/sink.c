#include "hw/coresight/sink.h"

#define LEAST_RAM_SIZE SL_KIB
#define MOST_RAM_SIZE  (16 * SL_MIB)

static struct sl_sink_model *sink_of(const struct sl_model *model)
{
	return SL_CONTAINER_OF(model, struct sl_sink_model, component.model);
}

static void store_in_ram(struct sl_formatter *formatter, const uint8_t *frames, size_t size)
{
	struct sl_sink_model *sink = SL_CONTAINER_OF(formatter, struct sl_sink_model, formatter);

	while (size) {
		size_t part = SL_MIN(size, sink->size - sink->write);

		memcpy(sink->ram + sink->write, frames, part);
		frames += part;
		size -= part;
		sink->write += part;
		if (sink->write == sink->size) {
			sink->write = 0;
			sink->component.model.state[SL_WORD_STS] |= SL_SINK_STS_FULL;
		}
	}
}

void sl_sink_model_receive(struct sl_component *component, unsigned int port, struct sl_burst burst)
{
	struct sl_sink_model *sink = sink_of(&component->model);

	(void)port;
	if (sink->running)
		sl_formatter_add(&sink->formatter, burst);
}

void sl_sink_model_stop(struct sl_sink_model *sink)
{
	if (sink->running)
		sl_formatter_flush(&sink->formatter);
	sink->running = false;
}

/* A flush takes no time, so its bit always reads as 0. */
static void flush(struct sl_model *model, unsigned int n, uint64_t value)
{
	struct sl_sink_model *sink = sink_of(model);

	(void)n;
	if (!(value & SL_SINK_FFCR_FLUSH) || !sink->running)
		return;
	sl_formatter_flush(&sink->formatter);
	sink->running = !(value & SL_SINK_FFCR_STOP_ON_FLUSH);
}

static uint64_t flush_status(const struct sl_model *model, unsigned int n)
{
	(void)n;
	return sink_of(model)->running ? 0 : SL_SINK_FFSR_STOPPED;
}

static const struct sl_reg sink_regs[] = {
	{ "FFCR", SL_SINK_FFCR, .state = SL_WORD_FFCR, .rw = SL_BITS(13, 0) & ~SL_SINK_FFCR_FLUSH,
	  .written = flush },
	{ "FFSR", SL_SINK_FFSR, .value = flush_status },
	{ "TRG", SL_SINK_TRG, .state = SL_WORD_TRG, .rw = UINT32_MAX },
	{ 0 },
};

const struct sl_model_type sl_sink_type = { sink_regs, .parent = &sl_component_type };

enum sl_status sl_sink_read_ram_size(struct sl_device *device, size_t usual, struct sl_error *err)
{
	uint64_t size = sl_tree_number(device->tree, device->node, "sightline,ram-size", usual);

	if (!sl_is_power_of_two(size) || size < LEAST_RAM_SIZE || size > MOST_RAM_SIZE)
		return sl_fail(err, SL_E_FORMAT,
			       "%s: sightline,ram-size must be a power of two from 1 KiB to 16 MiB",
			       sl_tree_name(device->tree, device->node));
	device->buffer_size = (uint32_t)size;
	return SL_OK;
}

void *sl_sink_model_new(size_t size, const struct sl_model_type *type, size_t state_offset,
			const struct sl_device *device, size_t ram_size)
{
	struct sl_sink_model *sink = sl_component_new(size + ram_size, type, state_offset, device);

	if (!sink)
		return NULL;
	sink->component.receive = sl_sink_model_receive;
	sink->component.model.state[SL_WORD_RSZ] = ram_size / SL_SINK_WORD;
	sink->component.model.state[SL_WORD_DEVTYPE] = SL_DEVTYPE_BUFFER;
	sink->formatter.store = store_in_ram;
	sink->ram = (uint8_t *)sink + size;
	sink->size = ram_size;
	return sink;
}
