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

void sl_sink_model_start(struct sl_sink_model *sink)
{
	sink->component.model.state[SL_WORD_STS] = 0;
	sink->running = sink->unseen = true;
}

bool sl_sink_model_is_ready(const struct sl_sink_model *sink)
{
	return !sink->running &&
	       !(sink->unseen && sl_model_has_fault(&sink->component.model, SL_INJECT_STUCK_READY));
}

void sl_sink_model_show_ready(struct sl_model *model, unsigned int n)
{
	(void)n;
	sink_of(model)->unseen &= !sl_sink_model_is_ready(sink_of(model));
}

void sl_sink_model_stop(struct sl_sink_model *sink)
{
	if (sink->running)
		sl_formatter_flush(&sink->formatter);
	sink->running = sink->flushing = false;
}

static void flush(struct sl_model *model, unsigned int n, uint64_t value)
{
	struct sl_sink_model *sink = sink_of(model);

	(void)n;
	if (!(value & SL_SINK_FFCR_FLUSH) || !sink->running)
		return;
	sink->flushing = sl_model_has_fault(model, SL_INJECT_STUCK_FLUSH);
	if (sink->flushing)
		return;
	sl_formatter_flush(&sink->formatter);
	sink->running &= !(value & SL_SINK_FFCR_STOP_ON_FLUSH);
}

static uint64_t flush_control(const struct sl_model *model, unsigned int n)
{
	(void)n;
	return model->state[SL_WORD_FFCR] | (sink_of(model)->flushing ? SL_SINK_FFCR_FLUSH : 0);
}

static uint64_t flush_status(const struct sl_model *model, unsigned int n)
{
	(void)n;
	return (sl_sink_model_is_ready(sink_of(model)) ? SL_SINK_FFSR_STOPPED : 0) |
	       (sink_of(model)->flushing ? SL_SINK_FFSR_FLUSHING : 0);
}

static enum sl_rule judge(const struct sl_model *model, const struct sl_reg *reg, bool is_write)
{
	const struct sl_sink_model *sink = sink_of(model);

	if (!is_write)
		return reg->index == SL_SINK_RRD && sink->unseen ? SL_RULE_NOT_READY : SL_RULE_NONE;
	return sink->running && sl_sink_is_programmed_by(reg) ? SL_RULE_ENABLED : SL_RULE_NONE;
}

static const struct sl_reg sink_regs[] = {
	{ "FFCR", SL_SINK_FFCR, .state = SL_WORD_FFCR, .rw = SL_BITS(13, 0) & ~SL_SINK_FFCR_FLUSH,
	  .unkept = SL_SINK_FFCR_FLUSH, .value = flush_control, .written = flush },
	{ "FFSR", SL_SINK_FFSR, .value = flush_status, .was_read = sl_sink_model_show_ready },
	{ "TRG", SL_SINK_TRG, .state = SL_WORD_TRG, .rw = UINT32_MAX },
	{ 0 },
};

const struct sl_model_type sl_sink_type = {
	sink_regs,
	.parent = &sl_component_type,
	.judge = judge,
	.faults = SL_BIT(SL_INJECT_STUCK_FLUSH) | SL_BIT(SL_INJECT_STUCK_READY),
};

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
