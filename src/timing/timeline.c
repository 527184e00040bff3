#include "timing/timeline.h"

#include "timing/cost.h"

uint32_t sl_run_timeline_cycles_before(const struct sl_run_timeline *timeline, size_t index,
				       unsigned int at)
{
	const struct sl_run *run = timeline->run;
	const uint32_t id = run->path[index];
	const unsigned int from = sl_run_from(run, index);

	if (from == 0 && at == run->blocks[id].length)
		return run->costs[id].cycles;
	return sl_cost_of_instructions(&run->blocks[id], from, at);
}

void sl_run_timeline_price(struct sl_run_timeline *timeline, const struct sl_run *run)
{
	const struct sl_block_cost *costs = run->costs;
	const uint32_t *path = run->path;
	const size_t count = run->count;
	uint32_t cycles;

	timeline->run = run;
	timeline->elapsed[0] = 0;
	/* Only the first and last blocks can run in part. */
	cycles = count > 1 ? sl_run_timeline_cycles_before(timeline, 0, sl_run_to(run, 0)) : 0;
#pragma GCC unroll 8
	for (size_t i = 1; i < count; i++) {
		timeline->elapsed[i] = cycles;
		cycles += costs[path[i]].cycles;
	}
	sl_run_timeline_trim(timeline);
}

void sl_run_timeline_trim(struct sl_run_timeline *timeline)
{
	const size_t last = timeline->run->count - 1;

	timeline->elapsed[last + 1] =
		timeline->elapsed[last] +
		sl_run_timeline_cycles_before(timeline, last, timeline->run->to);
}

size_t sl_run_timeline_find(const struct sl_run_timeline *timeline, uint64_t cycles)
{
	size_t low = 0, high = timeline->run->count - 1;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (timeline->elapsed[middle + 1] < cycles)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
