/* What an event counted, and how several counters' readings make one such figure. */
#ifndef SL_SESSION_STAT_COUNT_H
#define SL_SESSION_STAT_COUNT_H

#include "base/bits.h"

enum sl_count_state {
	SL_COUNT_ABSENT, /* It has no counter in this place. */
	SL_COUNT_WHOLE,
	SL_COUNT_MULTIPLEXED, /* It took turns with others, so the value is an estimate. */
	SL_COUNT_CONFLICT,    /* Another event had what it needed, and they did not take turns. */
	SL_COUNT_UNSUPPORTED,
};

struct sl_reading {
	uint64_t count;
	uint64_t enabled; /* For how many nanoseconds it had something to watch... */
	uint64_t running; /* ...and for how many of those it had a counter. */
};

struct sl_count {
	enum sl_count_state state;
	bool known; /* False if nothing was counted, which is not the same as a count of 0. */
	uint64_t value;
	struct sl_reading sum; /* With no scaling. */
	double spread;	       /* Of a mean: its standard error, as a share of it. */
};

/* Adds up counters that each watched something else. All zeroes is an empty sum. */
struct sl_count_sum {
	struct sl_reading sum;
	uint64_t estimate, covered; /* Of the counters that ran at all, and their enabled time. */
	size_t counters;
	bool evicted; /* One was pinned, and did not fit. */
};

void sl_count_add(struct sl_count_sum *sum, struct sl_reading reading);
struct sl_count sl_count_total(const struct sl_count_sum *sum);

/* The mean of one count over several runs. All zeroes has seen none. */
struct sl_count_mean {
	enum sl_count_state state; /* The worst. */
	size_t runs;		   /* Those with a known value. */
	long double value, squared_error, count, enabled, running;
};

void sl_count_sample(struct sl_count_mean *mean, const struct sl_count *count);
struct sl_count sl_count_average(const struct sl_count_mean *mean);

#endif
