/* The registers of an ETMv4.4 or an ETE. hw/coresight/tracer.c does the tracing. */
#include "hw/coresight/tracer.h"

#define COUNTERS	SL_RESOURCE_COUNTERS
#define SELECTORS	SL_RESOURCE_SELECTORS
#define LEAST_THRESHOLD 4U
#define ETM4_MINOR	4U /* From 4.4 on, perf knows that there are authenticated branches. */

enum {
	PRGCTLR = SL_COMPONENT_WORDS,
	CONFIGR,
	TSCTLR,
	SYNCPR,
	CCCTLR,
	TRACEIDR,
	VICTLR,
	VIIECTLR,
	VISSCTLR,
	OS_LOCKED,
	PDCR,
	TRFCR,
	IDR1,
	SEQRSTEVR,
	SEQSTR,
	SEQEVR,
	CNTRLDVR = SEQEVR + SL_ETM4_TRANSITIONS,
	CNTCTLR = CNTRLDVR + COUNTERS,
	CNTVR = CNTCTLR + COUNTERS,
	RSCTLR = CNTVR + COUNTERS,
	ACVR = RSCTLR + SELECTORS,
	ACATR = ACVR + SL_VIEW_COMPARATORS,
	WORDS = ACATR + SL_VIEW_COMPARATORS
};

struct etm {
	struct sl_component component;
	uint64_t state[WORDS];
	struct sl_tracer tracer;
};

static struct etm *etm_of(const struct sl_model *model)
{
	return SL_CONTAINER_OF(model, struct etm, component.model);
}

struct sl_tracer *sl_etm_tracer(struct sl_component *etm)
{
	return &etm_of(&etm->model)->tracer;
}

static struct sl_resources programmed_resources(const uint64_t *state)
{
	struct sl_resources resources = {
		.reset_event = (uint32_t)state[SEQRSTEVR],
		.state = (uint32_t)state[SEQSTR],
		.view_event = state[VICTLR] & SL_TRCVICTLR_EVENT,
		.timestamp_event = (uint32_t)state[TSCTLR],
	};

	for (unsigned int i = 0; i < SELECTORS; i++)
		resources.selectors[i] = (uint32_t)state[RSCTLR + i];
	for (unsigned int i = 0; i < COUNTERS; i++)
		resources.counters[i] = (struct sl_trace_counter){
			.control = (uint32_t)state[CNTCTLR + i],
			.reload = (uint32_t)state[CNTRLDVR + i],
			.value = (uint32_t)state[CNTVR + i],
		};
	for (unsigned int i = 0; i < SL_ETM4_TRANSITIONS; i++)
		resources.transitions[i] = (uint32_t)state[SEQEVR + i];
	return resources;
}

static struct sl_view programmed_view(const uint64_t *state)
{
	uint32_t control = (uint32_t)state[VICTLR];
	struct sl_view view = {
		.include = SL_GET(SL_TRCVIIECTLR_INCLUDE, (uint32_t)state[VIIECTLR]),
		.exclude = SL_GET(SL_TRCVIIECTLR_EXCLUDE, (uint32_t)state[VIIECTLR]),
		.start = SL_GET(SL_TRCVISSCTLR_START, (uint32_t)state[VISSCTLR]),
		.stop = SL_GET(SL_TRCVISSCTLR_STOP, (uint32_t)state[VISSCTLR]),
		.excluded_levels = SL_GET(SL_TRCVICTLR_EXCLUDE_NS, control),
		.started = control & SL_TRCVICTLR_STARTED,
	};

	for (unsigned int i = 0; i < SL_VIEW_COMPARATORS; i++) {
		view.addresses[i] = state[ACVR + i];
		view.ignored_levels[i] = SL_GET(SL_TRCACATR_EXCLUDE_NS, (uint32_t)state[ACATR + i]);
	}
	return view;
}

static struct sl_tracer_settings programmed_settings(const uint64_t *state)
{
	unsigned int threshold = SL_MAX((unsigned int)state[CCCTLR], LEAST_THRESHOLD);

	return (struct sl_tracer_settings){
		.id = (unsigned int)state[TRACEIDR],
		.options = (uint32_t)state[CONFIGR],
		.cycle_threshold = state[CONFIGR] & SL_TRCCONFIGR_CCI ? threshold : 0,
		.sync_period = state[SYNCPR] ? SL_BIT64(state[SYNCPR]) : UINT64_MAX,
		.view = programmed_view(state),
		.resources = programmed_resources(state),
	};
}

/* What tracing changes can be read once the tracer is idle, and it goes on from there. */
static void keep_progress(uint64_t *state, const struct sl_tracer_settings *settings)
{
	state[VICTLR] &= ~(uint64_t)SL_TRCVICTLR_STARTED;
	state[VICTLR] |= settings->view.started ? SL_TRCVICTLR_STARTED : 0;
	state[SEQSTR] = settings->resources.state;
	for (unsigned int i = 0; i < COUNTERS; i++)
		state[CNTVR + i] = settings->resources.counters[i].value;
}

/* It traces while it is enabled and the OS lock is open. */
static void start_or_stop(struct sl_model *model, unsigned int n, uint64_t value)
{
	struct sl_tracer *tracer = &etm_of(model)->tracer;
	uint64_t *state = model->state;
	bool enable = state[PRGCTLR] && !state[OS_LOCKED];

	(void)n, (void)value;
	if (enable && !tracer->enabled) {
		struct sl_tracer_settings settings = programmed_settings(state);

		sl_tracer_start(tracer, &settings);
	} else if (!enable && tracer->enabled) {
		sl_tracer_stop(tracer);
		keep_progress(state, &tracer->settings);
	}
}

static uint64_t status(const struct sl_model *model, unsigned int n)
{
	(void)n;
	return etm_of(model)->tracer.enabled ? 0 : SL_TRCSTATR_IDLE | SL_TRCSTATR_PMSTABLE;
}

static uint64_t os_lock_status(const struct sl_model *model, unsigned int n)
{
	(void)n;
	if (etm_of(model)->tracer.is_ete)
		return SL_TRCOSLSR_CPU_LOCK;
	return SL_TRCOSLSR_OWN_LOCK | (model->state[OS_LOCKED] ? SL_TRCOSLSR_LOCKED : 0);
}

static void allow_levels(struct sl_model *model, unsigned int n, uint64_t value)
{
	(void)n;
	sl_tracer_prohibit(&etm_of(model)->tracer, ~value & (SL_TRFCR_USER | SL_TRFCR_KERNEL));
}

#define IDR0                                                                      \
	(SL_TRCIDR0_RES1 | SL_TRCIDR0_BB | SL_TRCIDR0_CCI | SL_TRCIDR0_RETSTACK | \
	 SL_FIELD(SL_TRCIDR0_TSSIZE, 8) | SL_TRCIDR0_COMMOPT)
#define IDR2                                                                \
	(SL_FIELD(SL_TRCIDR2_IASIZE, 8) | SL_FIELD(SL_TRCIDR2_CIDSIZE, 4) | \
	 SL_FIELD(SL_TRCIDR2_CCSIZE, 8))
#define IDR3 (SL_FIELD(SL_TRCIDR3_CCITMIN, LEAST_THRESHOLD) | SL_TRCIDR3_LEVELS_NS)
#define IDR4                                                           \
	(SL_FIELD(SL_TRCIDR4_ADDRESS_PAIRS, SL_VIEW_COMPARATORS / 2) | \
	 SL_FIELD(SL_TRCIDR4_SELECTOR_PAIRS, SELECTORS / 2 - 1))
#define IDR5                                                                                      \
	(SL_FIELD(SL_TRCIDR5_ID_BITS, 7) | SL_FIELD(SL_TRCIDR5_STATES, SL_ETM4_TRANSITIONS + 1) | \
	 SL_FIELD(SL_TRCIDR5_COUNTERS, COUNTERS))

#define OPTIONS                                                                        \
	(SL_TRCCONFIGR_BB | SL_TRCCONFIGR_CCI | SL_TRCCONFIGR_CID | SL_TRCCONFIGR_TS | \
	 SL_TRCCONFIGR_RS)
/* A field with a bit for each of @count things, in both halves of a register. */
#define TWO_SETS(count) (SL_BITS((count)-1, 0) | SL_BITS((count) + 15, 16))

static const struct sl_reg etm_regs[] = {
	{ "TRCPRGCTLR", SL_TRCPRGCTLR, .state = PRGCTLR, .rw = SL_TRCPRGCTLR_ENABLE,
	  .written = start_or_stop },
	{ "TRCSTATR", SL_TRCSTATR, .value = status },
	{ "TRCCONFIGR", SL_TRCCONFIGR, .state = CONFIGR, .rw = OPTIONS },
	{ "TRCTSCTLR", SL_TRCTSCTLR, .state = TSCTLR, .rw = SL_BITS(7, 0) },
	{ "TRCSYNCPR", SL_TRCSYNCPR, .state = SYNCPR, .rw = SL_TRCSYNCPR_PERIOD },
	{ "TRCCCCTLR", SL_TRCCCCTLR, .state = CCCTLR, .rw = SL_TRCCCCTLR_THRESHOLD },
	{ "TRCTRACEIDR", SL_TRCTRACEIDR, .state = TRACEIDR, .rw = SL_TRCTRACEIDR_ID },
	{ "TRCVICTLR", SL_TRCVICTLR, .state = VICTLR,
	  .rw = SL_TRCVICTLR_EVENT | SL_TRCVICTLR_STARTED | SL_TRCVICTLR_EXCLUDE_NS },
	{ "TRCVIIECTLR", SL_TRCVIIECTLR, .state = VIIECTLR,
	  .rw = TWO_SETS(SL_VIEW_COMPARATORS / 2) },
	{ "TRCVISSCTLR", SL_TRCVISSCTLR, .state = VISSCTLR, .rw = TWO_SETS(SL_VIEW_COMPARATORS) },
	{ "TRCSEQEVR", SL_TRCSEQEVR, SL_ETM4_TRANSITIONS, 4, SEQEVR,
	  .rw = SL_TRCSEQEVR_FORWARD | SL_TRCSEQEVR_BACK },
	{ "TRCSEQRSTEVR", SL_TRCSEQRSTEVR, .state = SEQRSTEVR, .rw = SL_BITS(7, 0) },
	{ "TRCSEQSTR", SL_TRCSEQSTR, .state = SEQSTR, .rw = SL_TRCSEQSTR_STATE },
	{ "TRCCNTRLDVR", SL_TRCCNTRLDVR, COUNTERS, 4, CNTRLDVR, .rw = UINT16_MAX },
	{ "TRCCNTCTLR", SL_TRCCNTCTLR, COUNTERS, 4, CNTCTLR, .rw = SL_BITS(17, 0) },
	{ "TRCCNTVR", SL_TRCCNTVR, COUNTERS, 4, CNTVR, .rw = UINT16_MAX },
	{ "TRCRSCTLR", SL_TRCRSCTLR, SELECTORS, 4, RSCTLR, .rw = SL_BITS(21, 0) },
	{ "TRCACVR", SL_TRCACVR, SL_VIEW_COMPARATORS, 8, ACVR, .wide = true, .rw = UINT64_MAX },
	{ "TRCACATR", SL_TRCACATR, SL_VIEW_COMPARATORS, 8, ACATR, .wide = true,
	  .rw = SL_TRCACATR_EXCLUDE_NS },
	{ "TRCOSLSR", SL_TRCOSLSR, .value = os_lock_status },
	{ "TRCIDR0", SL_TRCIDR0, .reset = IDR0 },
	{ "TRCIDR1", SL_TRCIDR1, .state = IDR1 },
	{ "TRCIDR2", SL_TRCIDR2, .reset = IDR2 },
	{ "TRCIDR3", SL_TRCIDR3, .reset = IDR3 },
	{ "TRCIDR4", SL_TRCIDR4, .reset = IDR4 },
	{ "TRCIDR5", SL_TRCIDR5, .reset = IDR5 },
	{ 0 },
};

static const struct sl_reg etm4_regs[] = {
	{ "TRCOSLAR", SL_TRCOSLAR, .state = OS_LOCKED, .reset = 1, .rw = 1,
	  .written = start_or_stop },
	{ "TRCPDCR", SL_TRCPDCR, .state = PDCR, .rw = SL_TRCPDCR_POWER_UP },
	{ "TRCPDSR", SL_TRCPDSR, .reset = SL_TRCPDSR_POWERED },
	{ 0 },
};

/* TRFCR is the processor's, but every processor with an ETE has it. */
static const struct sl_reg ete_regs[] = {
	{ "TRCRSR", SL_TRCRSR, .unkept = SL_BITS(12, 8) | SL_BITS(3, 0) },
	{ "TRFCR", SL_TRFCR_EL1, .state = TRFCR,
	  .rw = SL_TRFCR_USER | SL_TRFCR_KERNEL | SL_TRFCR_TIME, .written = allow_levels },
	{ 0 },
};

/* What a tracer with these ID registers must have, but that has no effect on the model. */
static const struct sl_reg inert_regs[] = {
	{ "TRCAUXCTLR", SL_TRCAUXCTLR, .unkept = UINT32_MAX },
	{ "TRCEVENTCTL0R", SL_TRCEVENTCTL0R, .unkept = UINT32_MAX },
	{ "TRCEVENTCTL1R", SL_TRCEVENTCTL1R, .unkept = SL_BITS(3, 0) },
	{ "TRCBBCTLR", SL_TRCBBCTLR, .unkept = SL_BITS(8, 0) },
	{ "TRCIDR8-13", SL_TRCIDR8, .count = 6, .stride = 4 },
	{ "TRCIMSPEC0", SL_TRCIMSPEC0, .unkept = SL_BITS(7, 4) },
	{ "TRCIDR6-7", SL_TRCIDR5 + 4, .count = 2, .stride = 4 },
	{ 0 },
};

/* Nothing that says what to trace may change while it traces. */
static enum sl_rule judge(const struct sl_model *model, const struct sl_reg *reg, bool is_write)
{
	const bool programs = (reg->index > SL_TRCPRGCTLR && reg->index < SL_TRCOSLAR) ||
			      (reg->index >= SL_TRCACVR && reg->index < SL_CS_ITCTRL);

	return is_write && programs && etm_of(model)->tracer.enabled ? SL_RULE_ENABLED
								     : SL_RULE_NONE;
}

static const struct sl_model_type inert_type = { inert_regs, .parent = &sl_component_type };
static const struct sl_model_type etm_type = { etm_regs, .parent = &inert_type, .judge = judge,
					       .faults = SL_BIT(SL_INJECT_OVERFLOW) };
static const struct sl_model_type etm4_type = { etm4_regs, .parent = &etm_type };
static const struct sl_model_type ete_type = { ete_regs, .parent = &etm_type };

static void identify(uint64_t *state, bool is_ete)
{
	const uint32_t arm = SL_FIELD(SL_TRCIDR1_DESIGNER, 'A') | SL_TRCIDR1_RES1;

	state[SL_WORD_PID] = SL_PID_ETM4;
	state[SL_WORD_DEVTYPE] = SL_DEVTYPE_TRACER;
	if (is_ete) {
		state[SL_WORD_DEVARCH] = SL_TRCDEVARCH_ETE;
		state[IDR1] = arm | SL_TRCIDR1_MAJOR | SL_TRCIDR1_MINOR;
	} else {
		state[SL_WORD_DEVARCH] =
			SL_TRCDEVARCH_ETM4 | SL_FIELD(SL_TRCDEVARCH_MINOR, ETM4_MINOR);
		state[IDR1] = arm | SL_FIELD(SL_TRCIDR1_MAJOR, 4) |
			      SL_FIELD(SL_TRCIDR1_MINOR, ETM4_MINOR);
	}
}

static struct sl_component *new_etm(const struct sl_device *device, bool is_ete)
{
	struct etm *etm = sl_component_new(sizeof(*etm), is_ete ? &ete_type : &etm4_type,
					   offsetof(struct etm, state), device);

	if (!etm)
		return NULL;
	identify(etm->state, is_ete);
	etm->tracer.is_ete = is_ete;
	etm->tracer.output = &etm->component.outputs[0];
	if (is_ete)
		allow_levels(&etm->component.model, 0, 0);
	sl_encoder_init(&etm->tracer.encoder);
	return &etm->component;
}

static struct sl_component *make_etm4(const struct sl_device *device,
				      const struct sl_memory *memory)
{
	(void)memory;
	return new_etm(device, false);
}

static struct sl_component *make_ete(const struct sl_device *device, const struct sl_memory *memory)
{
	(void)memory;
	return new_etm(device, true);
}

static enum sl_status read_node(struct sl_device *device, struct sl_error *err)
{
	(void)err;
	device->cannot_pause = sl_tree_has(device->tree, device->node, "sightline,cannot-pause");
	return SL_OK;
}

const struct sl_cs_hardware sl_etm4_hardware = {
	.kind = { "etm", "ETMv4", .role = SL_ROLE_TRACER },
	.bindings = { { "arm,coresight-etm4x", .mapped = true },
		      { "arm,coresight-etm4x-sysreg", .mapped = false } },
	.read = read_node,
	.make = make_etm4,
};

const struct sl_cs_hardware sl_ete_hardware = {
	.kind = { "ete", "ETE", .role = SL_ROLE_TRACER },
	.bindings = { { .compatible = "arm,embedded-trace-extension" } },
	.feeds_own_sink = true,
	.read = read_node,
	.make = make_ete,
};
