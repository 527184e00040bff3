#include "hw/spe.h"

/* The words of state. */
enum {
	CONTROL = 1,
	COUNTER,
	INTERVAL,
	FILTERS,
	ALL_EVENTS,
	NO_EVENTS,
	LATENCY,
	LIMIT,
	POINTER,
	STATUS,
	WORDS
};

_Static_assert(WORDS == SL_SPE_UNIT_WORDS, "the header has room for them");

#define RECORD_SHIFT 6U

#define FILTERED_EVENTS                                                                 \
	(SL_SPE_RETIRED | SL_SPE_L1D_ACCESS | SL_SPE_L1D_MISS | SL_SPE_TLB_ACCESS |     \
	 SL_SPE_TLB_MISS | SL_SPE_NOT_TAKEN | SL_SPE_MISPREDICTED | SL_SPE_LLC_ACCESS | \
	 SL_SPE_LLC_MISS)

static struct sl_spe_unit *unit_of(const struct sl_model *model)
{
	return SL_CONTAINER_OF(model, struct sl_spe_unit, model);
}

/* Picking */

/* Jitter delays one pick, and not those after it, so the mean interval is the one that is set. */
static void reload(struct sl_spe_unit *unit)
{
	const uint64_t interval =
		SL_MAX(unit->state[INTERVAL] & SL_PMSIRR_INTERVAL, SL_SPE_SHORTEST_PERIOD);
	const uint64_t last_delay = unit->delay;

	unit->seed = unit->seed * UINT64_C(6364136223846793005) + 1;
	unit->delay =
		unit->state[INTERVAL] & SL_PMSIRR_JITTER ? (unit->seed >> 48) % SL_SPE_JITTER : 0;
	unit->picker.left = interval - last_delay + unit->delay;
}

struct sl_picker *sl_spe_unit_picker(struct sl_spe_unit *unit)
{
	const uint64_t *state = unit->state;

	if (!(state[CONTROL] & (unit->context.level ? SL_PMSCR_EL1 : SL_PMSCR_EL0)) ||
	    !(state[LIMIT] & SL_PMBLIMITR_ENABLE) || state[STATUS] & SL_PMBSR_SERVICE)
		return NULL;
	if (!unit->picker.left)
		reload(unit);
	return &unit->picker;
}

/* Filtering */

/* An atomic is both a load and a store. */
static uint64_t types_of(const struct sl_spe_record *record)
{
	const uint64_t access = sl_spe_value(record, SL_SPE_LOAD_OR_STORE);

	if (!sl_spe_has(record, SL_SPE_LOAD_OR_STORE))
		return sl_spe_has(record, SL_SPE_BRANCH) ? SL_PMSFCR_BRANCH : 0;
	if (access & SL_SPE_EXTENDED && access & SL_SPE_ATOMIC)
		return SL_PMSFCR_LOAD | SL_PMSFCR_STORE;
	return access & SL_SPE_STORE ? SL_PMSFCR_STORE : SL_PMSFCR_LOAD;
}

static bool passes(const uint64_t *state, const struct sl_spe_record *record)
{
	const uint64_t events = record->values[SL_SPE_EVENTS];
	const uint64_t failed =
		(state[ALL_EVENTS] & ~events ? SL_PMSFCR_EVENTS : 0) |
		(state[NO_EVENTS] & events ? SL_PMSFCR_NO_EVENTS : 0) |
		(state[FILTERS] & types_of(record) ? 0 : SL_PMSFCR_TYPE) |
		(record->values[SL_SPE_TOTAL_LATENCY] < state[LATENCY] ? SL_PMSFCR_LATENCY : 0);

	return !(failed & state[FILTERS]);
}

/* The buffer */

static void update_irq(struct sl_model *model, unsigned int n, uint64_t value)
{
	(void)n, (void)value;
	sl_model_set_irq(model, model->state[STATUS] & SL_PMBSR_SERVICE);
}

static void write_record(struct sl_spe_unit *unit, const struct sl_spe_record *record)
{
	uint64_t *state = unit->state;
	const uint64_t limit = state[LIMIT] & SL_PMBLIMITR_LIMIT;
	uint8_t *to = sl_memory_at(unit->memory, state[POINTER], SL_SPE_ENCODED_SIZE);

	if (!sl_fits(state[POINTER], SL_SPE_ENCODED_SIZE, limit)) {
		state[STATUS] |= SL_PMBSR_SERVICE | SL_PMBSR_FULL | SL_PMBSR_DATA_LOST;
	} else if (!to) {
		state[STATUS] |= SL_PMBSR_SERVICE | SL_PMBSR_ABORT | SL_PMBSR_DATA_LOST;
	} else {
		sl_spe_encode(record, to);
		state[POINTER] += SL_SPE_ENCODED_SIZE;
		if (!sl_fits(state[POINTER], SL_SPE_ENCODED_SIZE, limit))
			state[STATUS] |= SL_PMBSR_SERVICE | SL_PMBSR_FULL;
	}
	update_irq(&unit->model, 0, 0);
}

/* The run ends as the buffer fills, so the interrupt is taken before anything is missed. */
static bool take_pick(struct sl_picker *picker, const struct sl_picked *picked)
{
	struct sl_spe_unit *unit = SL_CONTAINER_OF(picker, struct sl_spe_unit, picker);
	struct sl_spe_record record = sl_spe_record_of(picked, unit->context.level);
	const uint64_t control = unit->state[CONTROL];

	reload(unit);
	if (!passes(unit->state, &record))
		return true;
	if (control & SL_PMSCR_CONTEXT)
		sl_spe_put(&record, SL_SPE_CONTEXT_EL1, unit->context.id);
	if (control & SL_PMSCR_TIMESTAMP)
		sl_spe_put(&record, SL_SPE_TIMESTAMP, picked->time);
	if (!(control & SL_PMSCR_PHYSICAL))
		record.kinds &= ~SL_BIT(SL_SPE_PHYSICAL_ADDRESS);
	write_record(unit, &record);
	return !(unit->state[STATUS] & SL_PMBSR_SERVICE);
}

/* Registers */

static uint64_t counter_value(const struct sl_model *model, unsigned int n)
{
	(void)n;
	return unit_of(model)->picker.left | SL_FIELD(SL_PMSICR_EXTRA, unit_of(model)->delay);
}

static void counter_written(struct sl_model *model, unsigned int n, uint64_t value)
{
	(void)n;
	unit_of(model)->picker.left = SL_GET(SL_PMSICR_COUNT, value);
	unit_of(model)->delay = SL_GET(SL_PMSICR_EXTRA, value);
}

/* clang-format off */
static const struct sl_reg registers[] = {
	{ "PMBPTR", SL_PMBPTR, .state = POINTER, .rw = UINT64_MAX },
	{ "PMBLIMITR", SL_PMBLIMITR, .state = LIMIT, .rw = SL_PMBLIMITR_LIMIT | SL_PMBLIMITR_ENABLE },
	{ "PMBSR", SL_PMBSR, .state = STATUS, .rw = UINT32_MAX, .written = update_irq },
	{ "PMSCR", SL_PMSCR, .state = CONTROL,
	  .rw = SL_PMSCR_EL0 | SL_PMSCR_EL1 | SL_PMSCR_CONTEXT | SL_PMSCR_PHYSICAL |
		SL_PMSCR_TIMESTAMP | SL_PMSCR_PHYSICAL_TIMER },
	{ "PMSICR", SL_PMSICR, .state = COUNTER, .value = counter_value, .written = counter_written },
	{ "PMSIRR", SL_PMSIRR, .state = INTERVAL, .rw = SL_PMSIRR_INTERVAL | SL_PMSIRR_JITTER },
	{ "PMSFCR", SL_PMSFCR, .state = FILTERS,
	  .rw = SL_PMSFCR_EVENTS | SL_PMSFCR_TYPE | SL_PMSFCR_LATENCY | SL_PMSFCR_NO_EVENTS |
		SL_PMSFCR_BRANCH | SL_PMSFCR_LOAD | SL_PMSFCR_STORE },
	{ "PMSEVFR", SL_PMSEVFR, .state = ALL_EVENTS, .rw = FILTERED_EVENTS },
	{ "PMSNEVFR", SL_PMSNEVFR, .state = NO_EVENTS, .rw = FILTERED_EVENTS },
	{ "PMSLATFR", SL_PMSLATFR, .state = LATENCY, .rw = SL_PMSLATFR_LEAST },
	{ "PMSIDR", SL_PMSIDR,
	  .reset = SL_PMSIDR_FILTERS | SL_PMSIDR_INSTRUCTIONS | SL_PMSIDR_SOURCE |
		   SL_PMSIDR_CENTRED_JITTER | SL_PMSIDR_NO_EVENTS |
		   SL_FIELD(SL_PMSIDR_LARGEST_RECORD, RECORD_SHIFT) |
		   SL_FIELD(SL_PMSIDR_COUNTERS, SL_PMSIDR_16_BIT_COUNTERS) },
	{ "PMBIDR", SL_PMBIDR, .reset = SL_FIELD(SL_PMBIDR_ALIGNMENT, RECORD_SHIFT) },
	{ 0 },
};
/* clang-format on */

static const struct sl_model_type spe_type = { .regs = registers };

void sl_spe_unit_init(struct sl_spe_unit *unit, int cpu, const struct sl_memory *memory)
{
	sl_model_init(&unit->model, &spe_type, unit->state);
	unit->memory = memory;
	unit->picker.picked = take_pick;
	unit->seed = (uint64_t)cpu + 1;
}
