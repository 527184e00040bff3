/* The ETB10: a ring of RAM whose pointers count words, and are the driver's to reset. */
#include "base/bytes.h"
#include "hw/coresight/sink.h"

struct etb {
	struct sl_sink_model sink;
	uint64_t state[SL_SINK_WORDS];
};

static struct sl_sink_model *etb_of(const struct sl_model *model)
{
	return &SL_CONTAINER_OF(model, struct etb, sink.component.model)->sink;
}

static size_t next_word(const struct sl_sink_model *etb, size_t offset)
{
	return offset + SL_SINK_WORD == etb->size ? 0 : offset + SL_SINK_WORD;
}

static uint64_t read_data(const struct sl_model *model, unsigned int n)
{
	(void)n;
	return sl_load32(etb_of(model)->ram + etb_of(model)->read);
}

static void data_was_read(struct sl_model *model, unsigned int n)
{
	struct sl_sink_model *etb = etb_of(model);

	(void)n;
	etb->read = next_word(etb, etb->read);
}

static void write_data(struct sl_model *model, unsigned int n, uint64_t value)
{
	struct sl_sink_model *etb = etb_of(model);

	(void)n;
	sl_store32(etb->ram + etb->write, (uint32_t)value);
	etb->write = next_word(etb, etb->write);
}

/* Element 0 is the read pointer, and 1 the write pointer. */
static uint64_t pointer(const struct sl_model *model, unsigned int n)
{
	return (n ? etb_of(model)->write : etb_of(model)->read) / SL_SINK_WORD;
}

static void set_pointer(struct sl_model *model, unsigned int n, uint64_t value)
{
	struct sl_sink_model *etb = etb_of(model);

	*(n ? &etb->write : &etb->read) = value * SL_SINK_WORD % etb->size;
}

static void control(struct sl_model *model, unsigned int n, uint64_t value)
{
	struct sl_sink_model *etb = etb_of(model);

	(void)n;
	if (!(value & SL_SINK_CTL_CAPTURE))
		sl_sink_model_stop(etb);
	else if (!etb->running)
		sl_sink_model_start(etb);
}

static const struct sl_reg etb_regs[] = {
	{ "RRD", SL_SINK_RRD, .value = read_data, .was_read = data_was_read },
	{ "RWD", SL_SINK_RWD, .unkept = UINT32_MAX, .written = write_data },
	{ "RRP/RWP", SL_SINK_RRP, .count = 2, .stride = 4, .unkept = UINT32_MAX, .value = pointer,
	  .written = set_pointer },
	{ "STS", SL_SINK_STS, .state = SL_WORD_STS },
	{ "RDP", SL_SINK_RSZ, .state = SL_WORD_RSZ },
	{ "CTL", SL_SINK_CTL, .state = SL_WORD_CTL, .rw = SL_SINK_CTL_CAPTURE, .written = control },
	{ 0 },
};

static const struct sl_model_type etb_type = { etb_regs, .parent = &sl_sink_type };

static enum sl_status read_node(struct sl_device *device, struct sl_error *err)
{
	return sl_sink_read_ram_size(device, 8 * SL_KIB, err);
}

static struct sl_component *make(const struct sl_device *device, const struct sl_memory *memory)
{
	struct etb *etb = sl_sink_model_new(sizeof(*etb), &etb_type, offsetof(struct etb, state),
					    device, device->buffer_size);

	(void)memory;
	if (!etb)
		return NULL;
	etb->state[SL_WORD_PID] = SL_PID_ETB10;
	return &etb->sink.component;
}

const struct sl_cs_hardware sl_etb10_hardware = {
	.kind = { "etb", "ETB10", .sink = SL_SINK_BUFFER },
	.bindings = { { "arm,coresight-etb10", .mapped = true } },
	.read = read_node,
	.make = make,
};
