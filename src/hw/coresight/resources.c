#include "hw/coresight/resources.h"

#define FIRST_PROGRAMMABLE 2U /* Selector. */
/* The control of a counter that counts every cycle, for ever. */
#define FREE_RUNNING (SL_ETM4_EVENT_ALWAYS | SL_TRCCNTCTLR_SELF_RELOAD)

static bool reloads_itself(const struct sl_trace_counter *counter)
{
	return counter->control & SL_TRCCNTCTLR_SELF_RELOAD;
}

/* A counter that reloads itself is "at zero" for one cycle only, as it does so. */
static unsigned int counters_at_zero(const struct sl_resources *resources)
{
	unsigned int at_zero = resources->expired;

	for (unsigned int i = 0; i < SL_RESOURCE_COUNTERS; i++)
		if (!reloads_itself(&resources->counters[i]) && !resources->counters[i].value)
			at_zero |= SL_BIT(i);
	return at_zero;
}

/* The tracer has no resources in the other groups. */
static unsigned int active_in_group(const struct sl_resources *resources, unsigned int group)
{
	switch (group) {
	case SL_TRCRSCTLR_COUNTERS:
		return counters_at_zero(resources) |
		       SL_FIELD(SL_TRCRSCTLR_STATES, SL_BIT(resources->state));
	case SL_TRCRSCTLR_POINTS:
		return resources->matches.points;
	case SL_TRCRSCTLR_RANGES:
		return resources->matches.ranges;
	default:
		return 0;
	}
}

/* The first pair is reserved, and so are the selectors that the tracer lacks. */
static bool is_active(const struct sl_resources *resources, uint32_t event)
{
	const unsigned int first = 2 * (event & SL_ETM4_EVENT_PAIR);

	if (!(event & SL_ETM4_EVENT_IS_PAIR))
		return resources->selected >> (event & SL_ETM4_EVENT_SELECTOR) & 1;
	if (first < FIRST_PROGRAMMABLE || first >= SL_RESOURCE_SELECTORS)
		return false;
	return ((resources->selected >> first & 3) == 3) !=
	       !!(resources->selectors[first] & SL_TRCRSCTLR_INVERT_PAIR);
}

static void update_selectors(struct sl_resources *resources)
{
	resources->selected = SL_BIT(SL_ETM4_EVENT_ALWAYS);
	for (unsigned int i = FIRST_PROGRAMMABLE; i < SL_RESOURCE_SELECTORS; i++) {
		const uint32_t control = resources->selectors[i];
		const bool any = control & SL_TRCRSCTLR_SELECT &
				 active_in_group(resources, SL_GET(SL_TRCRSCTLR_GROUP, control));

		if (any != !!(control & SL_TRCRSCTLR_INVERT))
			resources->selected |= SL_BIT(i);
	}
	resources->in_view = is_active(resources, resources->view_event);
}

static bool goes_forward(const struct sl_resources *resources, unsigned int transition)
{
	return is_active(resources,
			 SL_GET(SL_TRCSEQEVR_FORWARD, resources->transitions[transition]));
}

static bool goes_back(const struct sl_resources *resources, unsigned int transition)
{
	return is_active(resources,
			 SL_GET(SL_TRCSEQEVR_BACK, resources->transitions[transition])) &&
	       !goes_forward(resources, transition);
}

/* It can pass several states in one cycle. A reset comes first, and then going forward. */
static unsigned int next_state(const struct sl_resources *resources)
{
	unsigned int state = resources->state;

	if (is_active(resources, resources->reset_event))
		return 0;
	while (state < SL_ETM4_TRANSITIONS && goes_forward(resources, state))
		state++;
	while (state > 0 && goes_back(resources, state - 1))
		state--;
	return state;
}

/* Returns whether it reloaded, which is what a counter that is @chained to it counts. */
static bool tick_counter(struct sl_resources *resources, unsigned int i, bool chained)
{
	struct sl_trace_counter *counter = &resources->counters[i];
	const bool counts = is_active(resources, SL_GET(SL_TRCCNTCTLR_COUNT, counter->control)) ||
			    (chained && counter->control & SL_TRCCNTCTLR_CHAIN);
	const bool expires = counts && !counter->value && reloads_itself(counter);

	if (expires || is_active(resources, SL_GET(SL_TRCCNTCTLR_RELOAD, counter->control))) {
		if (expires || counter->value != counter->reload)
			resources->quiet = 0;
		resources->expired |= expires ? SL_BIT(i) : 0;
		counter->value = counter->reload;
		return true;
	}
	if (counts && counter->value) {
		counter->value--;
		resources->counting |= SL_BIT(i);
		resources->quiet =
			SL_MIN(resources->quiet, counter->value ? counter->value - 1 : 0);
	}
	return false;
}

/* One cycle. If it changes no resource, then nor will those after it, until a counter runs out. */
static void tick(struct sl_resources *resources)
{
	const unsigned int state = next_state(resources);
	const bool changes =
		state != resources->state || resources->expired || resources->matches.points;
	bool reloaded = false;

	resources->quiet = changes ? 0 : UINT64_MAX;
	resources->state = state;
	resources->expired = resources->counting = resources->matches.points = 0;
	for (unsigned int i = 0; i < SL_RESOURCE_COUNTERS; i++)
		reloaded = tick_counter(resources, i, reloaded);
	update_selectors(resources);
}

static void run_down(struct sl_resources *resources, uint64_t cycles)
{
	resources->quiet -= cycles;
	for (unsigned int i = 0; i < SL_RESOURCE_COUNTERS; i++)
		if (resources->counting & SL_BIT(i))
			resources->counters[i].value -= (uint32_t)cycles;
}

bool sl_resources_pass(struct sl_resources *resources, uint64_t cycles)
{
	bool wants_timestamp = false;

	while (cycles) {
		const uint64_t quiet = SL_MIN(cycles, resources->quiet);

		wants_timestamp |= is_active(resources, resources->timestamp_event);
		if (quiet)
			run_down(resources, quiet);
		else
			tick(resources);
		cycles -= quiet ? quiet : 1;
	}
	return wants_timestamp;
}

void sl_resources_match(struct sl_resources *resources, struct sl_matches matches)
{
	if (!matches.points && matches.ranges == resources->matches.ranges)
		return;
	resources->matches.points |= matches.points;
	resources->matches.ranges = matches.ranges;
	resources->quiet = 0;
	update_selectors(resources);
}

/* Most traces use nothing, or one counter as a clock for timestamps. Those need no cycle's work. */

void sl_resources_catch_up(struct sl_resources *resources, uint64_t cycles)
{
	for (unsigned int i = 0; i < SL_RESOURCE_COUNTERS; i++) {
		struct sl_trace_counter *counter = &resources->counters[i];

		if (counter->control != FREE_RUNNING)
			continue;
		if (cycles <= counter->value)
			counter->value -= (uint32_t)cycles;
		else
			counter->value =
				counter->reload -
				(uint32_t)((cycles - counter->value - 1) % (counter->reload + 1));
	}
}

/* 0 if the timestamp event does not come at a fixed rate. */
static uint64_t timestamp_period(const struct sl_resources *resources)
{
	const uint32_t event = resources->timestamp_event;

	if (event < FIRST_PROGRAMMABLE)
		return event == SL_ETM4_EVENT_ALWAYS ? 1 : UINT64_MAX;
	for (unsigned int i = 0; i < SL_RESOURCE_COUNTERS && event < SL_RESOURCE_SELECTORS; i++)
		if (resources->counters[i].control == FREE_RUNNING &&
		    resources->selectors[event] == sl_etm4_select_counter(i))
			return resources->counters[i].reload + 1;
	return 0;
}

static bool is_live(const struct sl_resources *resources)
{
	bool live = resources->view_event != SL_ETM4_EVENT_ALWAYS || resources->reset_event ||
		    !timestamp_period(resources);

	for (unsigned int i = 0; i < SL_ETM4_TRANSITIONS; i++)
		live |= resources->transitions[i] != 0;
	for (unsigned int i = 0; i < SL_RESOURCE_COUNTERS; i++)
		live |= resources->counters[i].control &&
			resources->counters[i].control != FREE_RUNNING;
	return live;
}

static unsigned int named_in_group(const struct sl_resources *resources, unsigned int group)
{
	unsigned int named = 0;

	for (unsigned int i = FIRST_PROGRAMMABLE; i < SL_RESOURCE_SELECTORS; i++)
		if (SL_GET(SL_TRCRSCTLR_GROUP, resources->selectors[i]) == group)
			named |= resources->selectors[i] & SL_TRCRSCTLR_SELECT;
	return named;
}

void sl_resources_start(struct sl_resources *resources)
{
	resources->live = is_live(resources);
	resources->watched = (struct sl_matches){ named_in_group(resources, SL_TRCRSCTLR_POINTS),
						  named_in_group(resources, SL_TRCRSCTLR_RANGES) };
	resources->timestamp_period = resources->live ? UINT64_MAX : timestamp_period(resources);
	update_selectors(resources);
}
