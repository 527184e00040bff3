#include "drivers/coresight/etm.h"

#define SYNC_PERIOD 12U /* 2^12 bytes. */
/* The first that can be programmed. They are a pair, and stand for counters 0 and 1 at zero. */
#define CLOCK_SELECTOR	2U
#define WINDOW_SELECTOR 3U

struct etm {
	struct sl_cs_device device;
	bool is_ete, has_sequencer, strobes;
	unsigned int comparators, counters, selectors, least_threshold;
	uint32_t allowed;		    /* What TRFCR should be while it runs. */
	uint32_t phase[SL_STROBE_COUNTERS]; /* Where the counters stood when it last strobed. */
};

static struct etm *etm_of(const struct sl_cs_device *device)
{
	return SL_CONTAINER_OF(device, struct etm, device);
}

static bool is_ete(const struct sl_cs_device *etm)
{
	return etm_of(etm)->is_ete;
}

unsigned int sl_etm_comparators(const struct sl_cs_device *etm)
{
	return etm_of(etm)->comparators;
}

/* Starting and stopping, which is all that a pause and a resume do */

static void allow_trace(const struct sl_cs_device *etm, uint32_t levels)
{
	if (is_ete(etm))
		sl_write64(etm->bus, sl_sysreg_address(etm->info->cpu, SL_TRFCR_EL1),
			   SL_FIELD(SL_TRFCR_TIME, SL_TRFCR_VIRTUAL) | levels);
}

static void halt(const struct sl_cs_device *etm)
{
	allow_trace(etm, 0);
	sl_cs_modify(etm, SL_TRCPRGCTLR, SL_TRCPRGCTLR_ENABLE, 0);
	sl_cs_wait(etm, SL_TRCSTATR, SL_TRCSTATR_PMSTABLE, SL_TRCSTATR_PMSTABLE);
}

static bool run(const struct sl_cs_device *etm)
{
	if (is_ete(etm))
		sl_cs_write(etm, SL_TRCRSR, SL_TRCRSR_TA);
	allow_trace(etm, etm_of(etm)->allowed);
	sl_cs_write(etm, SL_TRCPRGCTLR, SL_TRCPRGCTLR_ENABLE);
	return sl_cs_wait(etm, SL_TRCSTATR, SL_TRCSTATR_IDLE, 0);
}

bool sl_etm_pause(struct sl_cs_device *etm)
{
	if (etm->info->cannot_pause)
		return false;
	sl_cs_unlock(etm);
	halt(etm);
	sl_cs_lock(etm);
	return true;
}

bool sl_etm_resume(struct sl_cs_device *etm)
{
	bool running;

	if (etm->info->cannot_pause)
		return false;
	sl_cs_unlock(etm);
	running = run(etm);
	sl_cs_lock(etm);
	return running;
}

/* Configuration */

/* The registers that choose which instructions are traced. */
struct view {
	uint32_t control, ranges, points;
	uint32_t comparator_levels;
	uint64_t addresses[2 * SL_MAX_FILTERS];
	unsigned int used;
};

/* A filter whose file is not mapped watches address 0, where nothing runs. */
static void add_filter(struct view *view, const struct sl_filter *filter)
{
	uint64_t first = filter->mapped ? filter->address : 0;
	uint32_t comparator = SL_BIT(view->used);

	view->addresses[view->used++] = first;
	if (filter->action == SL_FILTER_RANGE) {
		view->ranges |= SL_BIT(view->used / 2);
		/* The upper comparator is part of the range. */
		view->addresses[view->used++] = filter->mapped ? first + filter->size - 1 : 0;
	} else if (filter->action == SL_FILTER_START) {
		view->points |= SL_FIELD(SL_TRCVISSCTLR_START, comparator);
	} else {
		view->points |= SL_FIELD(SL_TRCVISSCTLR_STOP, comparator);
	}
}

/* The kernel is at level 1, so the hypervisor's is always left out. */
static struct view plan_view(const struct sl_etm_config *config)
{
	unsigned int excluded = (config->exclude_user ? SL_BIT(0) : 0) |
				(config->exclude_kernel ? SL_BIT(1) : 0) | SL_BIT(2);
	struct view view = {
		.control = (config->strobe.window ? WINDOW_SELECTOR : SL_ETM4_EVENT_ALWAYS) |
			   SL_FIELD(SL_TRCVICTLR_EXCLUDE_NS, excluded) |
			   (config->started ? SL_TRCVICTLR_STARTED : 0),
		.comparator_levels = SL_FIELD(SL_TRCACATR_EXCLUDE_NS, excluded),
	};

	for (size_t i = 0; i < config->filter_count; i++)
		add_filter(&view, &config->filters[i]);
	return view;
}

struct counter {
	uint32_t reload, control, value;
};

/*
 * Counter 0 is a clock: it counts cycles, and reloads itself. To strobe, counter 1 counts its
 * ticks. The window is open while that is at zero, and the next tick reloads it.
 */
static struct counter plan_counter(const struct etm *etm, const struct sl_etm_config *config,
				   unsigned int i)
{
	const uint32_t clock = SL_ETM4_EVENT_ALWAYS | SL_TRCCNTCTLR_SELF_RELOAD;
	const uint32_t both = SL_ETM4_EVENT_IS_PAIR | CLOCK_SELECTOR / 2;
	const uint32_t ticks = CLOCK_SELECTOR | SL_FIELD(SL_TRCCNTCTLR_RELOAD, both);

	if (config->strobe.window && i < SL_STROBE_COUNTERS) {
		const uint32_t reload = i ? config->strobe.period : config->strobe.window;

		return (struct counter){ reload, i ? ticks : clock, SL_MIN(etm->phase[i], reload) };
	}
	if (config->timestamp_period && i == 0)
		return (struct counter){ config->timestamp_period, clock,
					 config->timestamp_period };
	return (struct counter){ 0 };
}

static void clear_sequencer(const struct sl_cs_device *etm)
{
	for (unsigned int i = 0; i < SL_ETM4_TRANSITIONS; i++)
		sl_cs_write(etm, SL_TRCSEQEVR + 4 * i, 0);
	sl_cs_write(etm, SL_TRCSEQRSTEVR, 0);
	sl_cs_write(etm, SL_TRCSEQSTR, 0);
}

static void write_resources(const struct etm *etm, const struct sl_etm_config *config)
{
	if (etm->has_sequencer)
		clear_sequencer(&etm->device);
	for (unsigned int i = 0; i < etm->counters; i++) {
		const struct counter counter = plan_counter(etm, config, i);

		sl_cs_write(&etm->device, SL_TRCCNTRLDVR + 4 * i, counter.reload);
		sl_cs_write(&etm->device, SL_TRCCNTCTLR + 4 * i, counter.control);
		sl_cs_write(&etm->device, SL_TRCCNTVR + 4 * i, counter.value);
	}
	for (unsigned int i = 0; CLOCK_SELECTOR + i < etm->selectors; i++)
		sl_cs_write(&etm->device, SL_TRCRSCTLR + 4 * (CLOCK_SELECTOR + i),
			    plan_counter(etm, config, i).control ? sl_etm4_select_counter(i) : 0);
}

/* Or a thread that never ran for a whole period at a time would never be traced. */
static void save_phase(struct etm *etm)
{
	for (unsigned int i = 0; etm->strobes && i < SL_STROBE_COUNTERS; i++)
		etm->phase[i] = sl_cs_read(&etm->device, SL_TRCCNTVR + 4 * i);
}

static void write_config(const struct etm *etm, const struct sl_etm_config *config)
{
	const struct view view = plan_view(config);
	const bool counts_cycles = config->options & SL_TRCCONFIGR_CCI;
	const uint32_t writes[][2] = {
		{ SL_TRCCONFIGR, config->options },
		{ SL_TRCAUXCTLR, 0 },
		{ SL_TRCEVENTCTL0R, 0 },
		{ SL_TRCEVENTCTL1R, 0 },
		{ SL_TRCTSCTLR, config->timestamp_period ? CLOCK_SELECTOR : 0 },
		{ SL_TRCSYNCPR, SYNC_PERIOD },
		{ SL_TRCCCCTLR,
		  counts_cycles ? SL_MAX(config->cycle_threshold, etm->least_threshold) : 0 },
		{ SL_TRCBBCTLR, 0 },
		{ SL_TRCTRACEIDR, config->trace_id },
		{ SL_TRCVICTLR, view.control },
		{ SL_TRCVIIECTLR, view.ranges },
		{ SL_TRCVISSCTLR, view.points },
	};

	for (size_t i = 0; i < SL_COUNT(writes); i++)
		sl_cs_write(&etm->device, writes[i][0], writes[i][1]);
	write_resources(etm, config);
	for (unsigned int i = 0; i < etm->comparators; i++) {
		sl_cs_write64(&etm->device, SL_TRCACVR + 8 * i, view.addresses[i]);
		sl_cs_write64(&etm->device, SL_TRCACATR + 8 * i,
			      i < view.used ? view.comparator_levels : 0);
	}
}

/* Enabling and disabling */

static void keep_power(const struct sl_cs_device *etm, bool up)
{
	if (etm->info->mapped)
		sl_cs_modify(etm, SL_TRCPDCR, SL_TRCPDCR_POWER_UP, up ? SL_TRCPDCR_POWER_UP : 0);
}

static void open_locks(const struct sl_cs_device *etm)
{
	sl_cs_unlock(etm);
	if (!is_ete(etm))
		sl_cs_write(etm, SL_TRCOSLAR, 0);
}

bool sl_etm_disable(struct sl_cs_device *etm)
{
	bool started;

	sl_cs_unlock(etm);
	keep_power(etm, false);
	halt(etm);
	started = sl_cs_read(etm, SL_TRCVICTLR) & SL_TRCVICTLR_STARTED;
	save_phase(etm_of(etm));
	sl_cs_disclaim(etm);
	sl_cs_lock(etm);
	return started;
}

bool sl_etm_enable(struct sl_cs_device *etm, const struct sl_etm_config *config)
{
	open_locks(etm);
	if (!sl_cs_claim(etm)) {
		sl_cs_lock(etm);
		return false;
	}
	sl_cs_write(etm, SL_TRCPRGCTLR, 0);
	sl_cs_wait(etm, SL_TRCSTATR, SL_TRCSTATR_IDLE, SL_TRCSTATR_IDLE);
	write_config(etm_of(etm), config);
	keep_power(etm, true);
	etm_of(etm)->strobes = config->strobe.window;
	etm_of(etm)->allowed = (config->exclude_user ? 0 : SL_TRFCR_USER) |
			       (config->exclude_kernel ? 0 : SL_TRFCR_KERNEL);
	if ((!config->paused || etm->info->cannot_pause) && !run(etm)) {
		sl_etm_disable(etm);
		return false;
	}
	sl_cs_lock(etm);
	return true;
}

static enum sl_status probe(struct sl_cs_device *device, struct sl_error *err)
{
	uint32_t architecture = sl_cs_read(device, SL_CS_DEVARCH) & ~SL_TRCDEVARCH_MINOR;
	uint32_t resources = sl_cs_read(device, SL_TRCIDR4);
	struct etm *etm = etm_of(device);

	if (architecture != (is_ete(device) ? SL_TRCDEVARCH_ETE : SL_TRCDEVARCH_ETM4))
		return sl_fail(err, SL_E_NOT_FOUND, "%s is no such tracer; check the device tree",
			       device->info->name);
	etm->comparators =
		2 * SL_MIN(SL_GET(SL_TRCIDR4_ADDRESS_PAIRS, resources), (uint32_t)SL_MAX_FILTERS);
	etm->selectors = 2 * (SL_GET(SL_TRCIDR4_SELECTOR_PAIRS, resources) + 1);
	etm->counters = SL_GET(SL_TRCIDR5_COUNTERS, sl_cs_read(device, SL_TRCIDR5));
	etm->has_sequencer = sl_cs_read(device, SL_TRCIDR5) & SL_TRCIDR5_STATES;
	etm->least_threshold = SL_GET(SL_TRCIDR3_CCITMIN, sl_cs_read(device, SL_TRCIDR3));
	open_locks(device);
	sl_cs_disclaim(device);
	sl_cs_lock(device);
	return SL_OK;
}

static enum sl_status probe_ete(struct sl_cs_device *device, struct sl_error *err)
{
	etm_of(device)->is_ete = true;
	return probe(device, err);
}

const struct sl_cs_driver sl_etm4_driver = { .size = sizeof(struct etm), .probe = probe };
const struct sl_cs_driver sl_ete_driver = { .size = sizeof(struct etm), .probe = probe_ete };
