#include "session/stat/count.h"

#include <math.h>

static uint64_t nearest(long double value)
{
	return value >= 0x1p64L - 1 ? UINT64_MAX : (uint64_t)roundl(value);
}

static uint64_t extrapolate(uint64_t count, uint64_t whole, uint64_t part)
{
	return part >= whole ? count : nearest((long double)count * whole / part);
}

/* Each is scaled by itself: one kind of core may be short of counters while another is not. */
void sl_count_add(struct sl_count_sum *sum, struct sl_reading reading)
{
	sum->counters++;
	sum->sum.count += reading.count;
	sum->sum.enabled += reading.enabled;
	sum->sum.running += reading.running;
	if (!reading.running) {
		sum->estimate += reading.count;
		return;
	}
	sum->estimate += extrapolate(reading.count, reading.enabled, reading.running);
	sum->covered += reading.enabled;
}

struct sl_count sl_count_total(const struct sl_count_sum *sum)
{
	struct sl_count count = { .sum = sum->sum };

	if (sum->evicted)
		count.state = SL_COUNT_CONFLICT;
	else if (sum->sum.running < sum->sum.enabled)
		count.state = SL_COUNT_MULTIPLEXED;
	else if (sum->counters)
		count.state = SL_COUNT_WHOLE;
	count.known = !sum->evicted && (sum->covered || sum->estimate);
	if (count.known)
		count.value = sum->covered
				      ? extrapolate(sum->estimate, sum->sum.enabled, sum->covered)
				      : sum->estimate;
	return count;
}

/* Welford's method, which stays exact while the runs agree. */
void sl_count_sample(struct sl_count_mean *mean, const struct sl_count *count)
{
	long double error = count->value - mean->value, weight;

	mean->state = SL_MAX(mean->state, count->state);
	if (!count->known && mean->runs)
		return;
	mean->runs += count->known;
	weight = SL_MAX(mean->runs, 1U);

	mean->value += error / weight;
	mean->squared_error += error * (count->value - mean->value);
	mean->count += (count->sum.count - mean->count) / weight;
	mean->enabled += (count->sum.enabled - mean->enabled) / weight;
	mean->running += (count->sum.running - mean->running) / weight;
}

struct sl_count sl_count_average(const struct sl_count_mean *mean)
{
	struct sl_count count = {
		.state = mean->state,
		.known = mean->runs > 0,
		.value = nearest(mean->value),
		.sum = { nearest(mean->count), nearest(mean->enabled), nearest(mean->running) },
	};

	if (mean->runs > 1 && mean->value > 0)
		count.spread = (double)(sqrtl(mean->squared_error / (mean->runs - 1) / mean->runs) /
					mean->value);
	return count;
}
