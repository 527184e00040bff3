/* The trace memory controller: an ETB or ETF with its own RAM, or an ETR that writes to memory. */
#include "base/bytes.h"
#include "hw/coresight/sink.h"

enum {
	MODE = SL_SINK_WORDS,
	BUFWM,
	AXICTL,
	BASE,
	WORDS
};

#define MEMORY_WIDTH 3U /* 2^3 bytes. */

struct tmc {
	struct sl_sink_model sink;
	uint64_t state[WORDS];
	size_t consumed; /* Bytes of RAM read, or passed over, since the capture started. */

	/* An ETR's. To it a flat buffer is one long page. */
	const struct sl_memory *memory;
	uint64_t first, pointer, page_end;
	uint64_t entry; /* The address of this page's entry, or 0 if it is the last. */
};

static struct tmc *tmc_of(const struct sl_model *model)
{
	return SL_CONTAINER_OF(model, struct tmc, sink.component.model);
}

static bool is_full(const struct tmc *tmc)
{
	return tmc->state[SL_WORD_STS] & SL_SINK_STS_FULL;
}

/* With RAM */

static size_t held(const struct tmc *tmc)
{
	return is_full(tmc) ? tmc->sink.size : tmc->sink.write;
}

static size_t oldest(const struct tmc *tmc)
{
	return is_full(tmc) ? tmc->sink.write : 0;
}

static uint64_t ram_read_pointer(const struct sl_model *model, unsigned int n)
{
	const struct tmc *tmc = tmc_of(model);

	(void)n;
	return (oldest(tmc) + tmc->consumed) & (tmc->sink.size - 1);
}

static void set_ram_read_pointer(struct sl_model *model, unsigned int n, uint64_t value)
{
	struct tmc *tmc = tmc_of(model);

	(void)n;
	tmc->consumed = (sl_round_down(value, SL_SINK_WORD) - oldest(tmc)) & (tmc->sink.size - 1);
}

static uint64_t ram_write_pointer(const struct sl_model *model, unsigned int n)
{
	(void)n;
	return tmc_of(model)->sink.write;
}

static uint64_t read_data(const struct sl_model *model, unsigned int n)
{
	const struct tmc *tmc = tmc_of(model);

	if (tmc->consumed >= held(tmc))
		return SL_TMC_RRD_EMPTY;
	return sl_load32(tmc->sink.ram + ram_read_pointer(model, n));
}

static void data_was_read(struct sl_model *model, unsigned int n)
{
	struct tmc *tmc = tmc_of(model);

	(void)n;
	if (tmc->consumed < held(tmc))
		tmc->consumed += SL_SINK_WORD;
}

static void receive_in_fifo(struct sl_component *component, unsigned int port,
			    struct sl_burst burst)
{
	const struct tmc *etf = tmc_of(&component->model);

	if (etf->state[MODE] != SL_TMC_HARDWARE_FIFO)
		sl_sink_model_receive(component, port, burst);
	else if (etf->sink.running)
		sl_wire_send(component->outputs[0], burst);
}

/* As an ETR */

static void fail(struct tmc *etr)
{
	etr->state[SL_WORD_STS] |= SL_TMC_STS_MEMORY_ERROR;
	etr->sink.running = false;
}

static uint32_t load_entry(const struct tmc *etr, uint64_t address)
{
	const uint8_t *entry = sl_memory_at(etr->memory, address, sizeof(uint32_t));

	return entry ? sl_load32(entry) : 0;
}

static uint64_t page_of(uint32_t entry)
{
	return (uint64_t)SL_GET(SL_SG_FRAME, entry) * SL_SG_PAGE;
}

static void open_page(struct tmc *etr, uint64_t address)
{
	uint32_t entry = load_entry(etr, address);

	if ((entry & SL_SG_TYPE) == SL_SG_LINK) {
		address = page_of(entry);
		entry = load_entry(etr, address);
	}
	if ((entry & SL_SG_TYPE) != SL_SG_DATA && (entry & SL_SG_TYPE) != SL_SG_LAST)
		fail(etr);
	etr->entry = (entry & SL_SG_TYPE) == SL_SG_DATA ? address : 0;
	etr->pointer = page_of(entry);
	etr->page_end = etr->pointer + SL_SG_PAGE;
}

static void rewind_buffer(struct tmc *etr)
{
	if (etr->state[AXICTL] & SL_TMC_AXICTL_SG) {
		open_page(etr, etr->state[BASE]);
	} else {
		etr->entry = 0;
		etr->pointer = etr->state[BASE];
		etr->page_end = etr->pointer + etr->state[SL_WORD_RSZ] * SL_SINK_WORD;
	}
	etr->first = etr->pointer;
}

static void turn_page(struct tmc *etr)
{
	if (etr->entry) {
		open_page(etr, etr->entry + sizeof(uint32_t));
	} else {
		etr->state[SL_WORD_STS] |= SL_SINK_STS_FULL;
		rewind_buffer(etr);
	}
}

static void store_in_memory(struct sl_formatter *formatter, const uint8_t *frames, size_t size)
{
	struct tmc *etr = SL_CONTAINER_OF(formatter, struct tmc, sink.formatter);
	struct sl_model *model = &etr->sink.component.model;

	if (sl_model_has_fault(model, SL_INJECT_MEMORY_ERROR)) {
		model->faults &= ~SL_BIT(SL_INJECT_MEMORY_ERROR);
		fail(etr);
	}
	while (size && etr->sink.running) {
		size_t part = SL_MIN(size, etr->page_end - etr->pointer);
		uint8_t *to = sl_memory_at(etr->memory, etr->pointer, part);

		if (!to || !part) {
			fail(etr);
			return;
		}
		memcpy(to, frames, part);
		frames += part;
		size -= part;
		etr->pointer += part;
		if (etr->pointer == etr->page_end)
			turn_page(etr);
	}
}

/* The low and high halves of a pointer are two elements of one row. */
static uint64_t bus_write_pointer(const struct sl_model *model, unsigned int half)
{
	return tmc_of(model)->pointer >> 32 * half;
}

static uint64_t bus_read_pointer(const struct sl_model *model, unsigned int half)
{
	const struct tmc *etr = tmc_of(model);

	return (is_full(etr) ? etr->pointer : etr->first) >> 32 * half;
}

/* In every form */

static uint64_t status(const struct sl_model *model, unsigned int n)
{
	(void)n;
	return model->state[SL_WORD_STS] |
	       (sl_sink_model_is_ready(&tmc_of(model)->sink) ? SL_TMC_STS_READY : 0);
}

/* Any write of 1 restarts a TMC that has stopped: Linux does not always write 0 first. */
static void control(struct sl_model *model, unsigned int n, uint64_t value)
{
	struct tmc *tmc = tmc_of(model);

	(void)n;
	if (!(value & SL_SINK_CTL_CAPTURE)) {
		sl_sink_model_stop(&tmc->sink);
	} else if (!tmc->sink.running) {
		sl_sink_model_start(&tmc->sink);
		tmc->consumed = tmc->sink.write = 0;
		if (tmc->memory)
			rewind_buffer(tmc);
	}
}

/* Unlike an ETB10, it must be disabled first: see "Restrictions while in stopped state", DDI 0461.
 */
static enum sl_rule judge(const struct sl_model *model, const struct sl_reg *reg, bool is_write)
{
	return is_write && model->state[SL_WORD_CTL] && sl_sink_is_programmed_by(reg)
		       ? SL_RULE_STOPPED
		       : SL_RULE_NONE;
}

static const struct sl_reg tmc_regs[] = {
	{ "STS", SL_SINK_STS, .value = status, .was_read = sl_sink_model_show_ready },
	{ "CTL", SL_SINK_CTL, .state = SL_WORD_CTL, .rw = SL_SINK_CTL_CAPTURE, .written = control },
	{ "MODE", SL_TMC_MODE, .state = MODE, .rw = SL_BITS(1, 0) },
	{ "BUFWM", SL_TMC_BUFWM, .state = BUFWM, .rw = UINT32_MAX },
	{ "RWD", SL_SINK_RWD, .unkept = UINT32_MAX },
	{ "BUFLEVEL", SL_TMC_LBUFLEVEL, .count = 2, .stride = 4 },
	{ "PSCR", SL_TMC_PSCR, .unkept = SL_BITS(4, 0) },
	{ 0 },
};

static const struct sl_reg ram_regs[] = {
	{ "RRD", SL_SINK_RRD, .value = read_data, .was_read = data_was_read },
	{ "RWP", SL_SINK_RWP, .unkept = UINT32_MAX, .value = ram_write_pointer },
	{ "RRP", SL_SINK_RRP, .unkept = UINT32_MAX, .value = ram_read_pointer,
	  .written = set_ram_read_pointer },
	{ "RSZ", SL_SINK_RSZ, .state = SL_WORD_RSZ },
	{ 0 },
};

static const struct sl_reg etr_regs[] = {
	{ "RWP", SL_SINK_RWP, .count = 2, .stride = SL_TMC_RWPHI - SL_SINK_RWP,
	  .unkept = UINT32_MAX, .value = bus_write_pointer },
	{ "RRP", SL_SINK_RRP, .count = 2, .stride = SL_TMC_RRPHI - SL_SINK_RRP,
	  .unkept = UINT32_MAX, .value = bus_read_pointer },
	{ "RSZ", SL_SINK_RSZ, .state = SL_WORD_RSZ, .rw = SL_BITS(30, 0) },
	{ "RRD", SL_SINK_RRD, .reset = SL_TMC_RRD_EMPTY },
	{ "AXICTL", SL_TMC_AXICTL, .state = AXICTL, .rw = SL_BITS(11, 0) },
	{ "DBA", SL_TMC_DBALO, .state = BASE, .wide = true, .rw = SL_BITS64(39, 0) },
	{ 0 },
};

static const struct sl_model_type tmc_type = { tmc_regs, .parent = &sl_sink_type, .judge = judge };
static const struct sl_model_type ram_type = { ram_regs, .parent = &tmc_type };
static const struct sl_model_type etr_type = { etr_regs, .parent = &tmc_type,
					       .faults = SL_BIT(SL_INJECT_MEMORY_ERROR) };

static struct tmc *new_tmc(const struct sl_device *device, enum sl_tmc_config config)
{
	struct tmc *tmc =
		sl_sink_model_new(sizeof(*tmc), config == SL_TMC_ETR ? &etr_type : &ram_type,
				  offsetof(struct tmc, state), device, device->buffer_size);

	if (tmc) {
		tmc->state[SL_WORD_PID] = SL_PID_TMC;
		tmc->state[SL_WORD_DEVID] = SL_FIELD(SL_TMC_DEVID_WIDTH, MEMORY_WIDTH) |
					    SL_FIELD(SL_TMC_DEVID_CONFIG, config);
	}
	return tmc;
}

static struct sl_component *make_etb(const struct sl_device *device, const struct sl_memory *memory)
{
	struct tmc *etb = new_tmc(device, SL_TMC_ETB);

	(void)memory;
	return etb ? &etb->sink.component : NULL;
}

static struct sl_component *make_etf(const struct sl_device *device, const struct sl_memory *memory)
{
	struct tmc *etf = new_tmc(device, SL_TMC_ETF);

	(void)memory;
	if (!etf)
		return NULL;
	etf->state[SL_WORD_DEVTYPE] = SL_DEVTYPE_FIFO;
	etf->sink.component.receive = receive_in_fifo;
	return &etf->sink.component;
}

static struct sl_component *make_etr(const struct sl_device *device, const struct sl_memory *memory)
{
	struct tmc *etr = new_tmc(device, SL_TMC_ETR);

	if (!etr)
		return NULL;
	etr->state[SL_WORD_DEVID] |= device->scatter_gather ? 0 : SL_TMC_DEVID_NO_SG;
	etr->sink.formatter.store = store_in_memory;
	etr->memory = memory;
	return &etr->sink.component;
}

static enum sl_status read_ram_node(struct sl_device *device, struct sl_error *err)
{
	return sl_sink_read_ram_size(device, 64 * SL_KIB, err);
}

static enum sl_status read_etr_node(struct sl_device *device, struct sl_error *err)
{
	(void)err;
	device->scatter_gather = sl_tree_has(device->tree, device->node, "arm,scatter-gather");
	return SL_OK;
}

/* Real hardware says which form it has, so all three have one binding. */

const struct sl_cs_hardware sl_tmc_etf_hardware = {
	.kind = { "tmc_etf", "ETF", .role = SL_ROLE_LINK, .sink = SL_SINK_BUFFER },
	.bindings = { { "arm,coresight-tmc", .mapped = true } },
	.form = "etf",
	.read = read_ram_node,
	.make = make_etf,
};

const struct sl_cs_hardware sl_tmc_etb_hardware = {
	.kind = { "tmc_etb", "ETB", .sink = SL_SINK_BUFFER },
	.bindings = { { "arm,coresight-tmc", .mapped = true } },
	.form = "etb",
	.read = read_ram_node,
	.make = make_etb,
};

const struct sl_cs_hardware sl_tmc_etr_hardware = {
	.kind = { "tmc_etr", "ETR", .sink = SL_SINK_MEMORY },
	.bindings = { { "arm,coresight-tmc", .mapped = true } },
	.read = read_etr_node,
	.make = make_etr,
};
