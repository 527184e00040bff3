#include "analysis/lanes.h"

#include "base/bits.h"

#define ASSUMED_PACE	   1.0
#define LEAST_MEASURED_RUN 1000 /* Instructions. Fewer say little about the pace. */

static struct sl_lane_item *open_stretch(struct sl_lane *lane, const struct sl_runner *runner)
{
	struct sl_lane_item item = { .stretch.runner = *runner, .first = lane->ranges.count };

	if ((lane->sealed || lane->timed == lane->items.count) && !sl_vec_push(&lane->items, item))
		return NULL;
	lane->sealed = false;
	return sl_vec_last(&lane->items);
}

bool sl_lane_add_ranges(struct sl_lane *lane, const struct sl_runner *runner,
			const struct sl_range *ranges, size_t count)
{
	struct sl_lane_item *item;
	uint64_t instructions = 0;

	if (!sl_vec_reserve(&lane->ranges, lane->ranges.count + count))
		return false;
	item = open_stretch(lane, runner);
	if (!item)
		return false;
	for (size_t i = 0; i < count; i++)
		instructions += ranges[i].instructions;
	memcpy(lane->ranges.items + lane->ranges.count, ranges, count * sizeof(*ranges));
	lane->ranges.count += count;
	item->stretch.count += count;
	item->stretch.instructions += instructions;
	return true;
}

bool sl_lane_add_event(struct sl_lane *lane, const struct sl_runner *runner,
		       struct sl_trace_event event)
{
	lane->sealed = true;
	event.context = NULL;
	return sl_vec_push(&lane->items, (struct sl_lane_item){ .stretch.runner = *runner,
								.event = event,
								.first = lane->ranges.count });
}

void sl_lane_break(struct sl_lane *lane)
{
	lane->sealed = true;
	lane->running = false;
	lane->resumed = lane->items.count;
}

static uint64_t waiting_instructions(const struct sl_lane *lane)
{
	uint64_t sum = 0;

	for (size_t i = lane->timed; i < lane->items.count; i++)
		sum += lane->items.items[i].stretch.instructions;
	return sum;
}

static double likely_pace(const struct sl_lane *lane)
{
	return lane->pace > 0 ? lane->pace : ASSUMED_PACE;
}

static uint64_t at_most(double time, uint64_t limit)
{
	return time < (double)limit ? (uint64_t)time : limit;
}

/* Times the waiting items so that they end at @end, and take @busy in all. The rest is a break. */
static void share_out(struct sl_lane *lane, uint64_t end, uint64_t busy, uint64_t instructions)
{
	uint64_t start = lane->clock, done = 0;
	double pace = (double)busy / (double)SL_MAX(instructions, 1);

	for (; lane->timed < lane->items.count; lane->timed++) {
		struct sl_stretch *stretch = &lane->items.items[lane->timed].stretch;

		if (lane->timed >= lane->resumed)
			start = end - busy;
		stretch->start = start + at_most((double)done * pace, busy);
		done += stretch->instructions;
		stretch->end =
			start + (done < instructions ? at_most((double)done * pace, busy) : busy);
	}
	lane->clock = end;
}

void sl_lane_stamp(struct sl_lane *lane, uint64_t time)
{
	uint64_t instructions = waiting_instructions(lane);
	uint64_t end = SL_MAX(time, lane->clock), busy = end - lane->clock;

	if (!lane->running)
		busy = at_most((double)instructions * likely_pace(lane), busy);
	else if (instructions >= LEAST_MEASURED_RUN)
		lane->pace = (double)busy / (double)instructions;
	share_out(lane, end, busy, instructions);
	lane->running = true;
}

void sl_lane_estimate(struct sl_lane *lane, uint64_t earliest)
{
	uint64_t instructions = waiting_instructions(lane);
	uint64_t busy = (uint64_t)SL_MIN((double)instructions * likely_pace(lane), UINT32_MAX);

	if (lane->timed == lane->items.count)
		return;
	lane->clock = SL_MAX(lane->clock, earliest);
	share_out(lane, lane->clock + busy, busy, instructions);
}

uint64_t sl_lane_horizon(const struct sl_lane *lane)
{
	return lane->timed < lane->items.count ? lane->clock : UINT64_MAX;
}

/* An exception goes with the stretch before it: what it causes on other CPUs must come after. */
static uint64_t turn_of(const struct sl_lane_item *item)
{
	return item->event.kind == SL_TRACE_EXCEPTION ? 0 : item->stretch.start;
}

const struct sl_lane_item *sl_lanes_take(struct sl_lane *lanes, size_t count, uint64_t horizon)
{
	struct sl_lane *first = NULL;
	struct sl_lane_item *item;

	for (struct sl_lane *lane = lanes; lane < lanes + count; lane++) {
		uint64_t turn;

		if (lane->taken == lane->timed)
			continue;
		turn = turn_of(&lane->items.items[lane->taken]);
		if (first ? turn < horizon : turn <= horizon) {
			first = lane;
			horizon = turn;
		}
	}
	if (!first)
		return NULL;
	item = &first->items.items[first->taken++];
	item->stretch.ranges = item->stretch.count ? first->ranges.items + item->first : NULL;
	return item;
}

void sl_lane_compact(struct sl_lane *lane)
{
	size_t items = lane->taken;
	size_t ranges =
		items < lane->items.count ? lane->items.items[items].first : lane->ranges.count;

	if (!items)
		return;
	lane->items.count -= items;
	lane->ranges.count -= ranges;
	memmove(lane->items.items, lane->items.items + items,
		lane->items.count * sizeof(*lane->items.items));
	if (ranges)
		memmove(lane->ranges.items, lane->ranges.items + ranges,
			lane->ranges.count * sizeof(*lane->ranges.items));
	SL_VEC_EACH(item, &lane->items)
		item->first -= ranges;
	lane->resumed -= SL_MIN(lane->resumed, items);
	lane->timed -= items;
	lane->taken = 0;
}

void sl_lane_free(struct sl_lane *lane)
{
	sl_vec_free(&lane->ranges);
	sl_vec_free(&lane->items);
}
