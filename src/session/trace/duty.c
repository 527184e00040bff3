#include "session/trace/duty.h"

#include <math.h>

#include "arch/strobe.h"

#define USUAL_SAMPLE_RATE 100000
/* More than a core does in a second, twice over because either counter can stop the group. */
#define FASTEST_CORE UINT64_C(10000000000)
/* However fast the kernel may sample, shorter windows would be mostly overhead. */
#define LEAST_PERIOD 20000
#define CANDIDATES   500
#define TOLERANCE    0.025 /* Of the share, in a long run. */
#define MOST_ROUNDS  512

uint64_t sl_duty_shortest_period(struct sl_kernel *kernel)
{
	uint64_t rate = 0;

	sl_kernel_view_number(kernel, &rate, NULL, SL_PERF_SYSCTL "/perf_event_max_sample_rate");
	return SL_MAX(FASTEST_CORE / (rate ? rate : USUAL_SAMPLE_RATE), LEAST_PERIOD);
}

/*
 * What @duty traces over the first @rounds of its longer period. The rarer counter changes the
 * state, and the next overflow of the other changes it back.
 */
static double share_of(struct sl_duty duty, unsigned int rounds)
{
	uint64_t longer = SL_MAX(duty.resume_period, duty.pause_period);
	uint64_t shorter = SL_MIN(duty.resume_period, duty.pause_period), changed = 0;
	double share;

	for (uint64_t round = 1; round <= rounds; round++)
		changed += shorter - round * longer % shorter;
	share = (double)changed / (double)(longer * rounds);
	return longer == duty.resume_period ? share : 1 - share;
}

static double error_of(struct sl_duty duty, double share)
{
	double error = 0;

	for (unsigned int rounds = 4; rounds <= MOST_ROUNDS; rounds += rounds / 2)
		error += fabs(share_of(duty, rounds) - share) * sqrt(rounds);
	return error;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	return b ? common_divisor(b, a % b) : a;
}

/*
 * A stretch lasts half the shorter period on average, which gives the longer one roughly. But near
 * a multiple the counters keep in step for ages, so the neighbour that settles soonest is taken.
 */
struct sl_duty sl_duty_choose(double share, uint64_t shortest)
{
	const uint64_t shorter = shortest | 1;
	const double ideal = (double)shorter / (2 * SL_MIN(share, 1 - share));
	const double reach = SL_MIN(TOLERANCE * ideal, (double)shorter / 2);
	struct sl_duty best = { 0 };
	double least = INFINITY;

	for (int i = 0; i <= CANDIDATES; i++) {
		uint64_t longer = (uint64_t)(ideal + reach * (2.0 * i / CANDIDATES - 1));
		struct sl_duty duty;
		double error;

		for (longer = SL_MAX(longer, shorter + 1); common_divisor(longer, shorter) > 1;)
			longer++;
		duty = share <= 0.5 ? (struct sl_duty){ longer, shorter }
				    : (struct sl_duty){ shorter, longer };
		error = error_of(duty, share);
		if (error < least) {
			least = error;
			best = duty;
		}
	}
	return best;
}

double sl_duty_share_of_preset(unsigned int preset)
{
	return 1.0 / (sl_strobe_preset(preset).period + 1);
}

/* Other shares would take a change to configfs, which holds for every user of the machine. */
unsigned int sl_duty_choose_preset(double share)
{
	unsigned int preset = 1;

	while (preset < SL_STROBE_PRESETS &&
	       share < sqrt(sl_duty_share_of_preset(preset) * sl_duty_share_of_preset(preset + 1)))
		preset++;
	return preset;
}

static const struct sl_perf_attr *attr_of(const struct sl_event_spec *event)
{
	return &event->forms.items[0].attr;
}

static bool counts_quickly(const struct sl_perf_attr *attr)
{
	uint32_t event = (uint32_t)attr->config;

	return attr->type == PERF_TYPE_HARDWARE &&
	       (event == PERF_COUNT_HW_CPU_CYCLES || event == PERF_COUNT_HW_INSTRUCTIONS);
}

static bool keep_in_step(const struct sl_perf_attr *resume, const struct sl_perf_attr *pause)
{
	return resume->aux_action & SL_AUX_RESUME && pause->aux_action & SL_AUX_PAUSE &&
	       resume->type == pause->type && resume->config == pause->config &&
	       resume->config2 == pause->config2 && !resume->freq && !pause->freq &&
	       resume->sample_period > 1 && pause->sample_period > 1 &&
	       (resume->sample_period % pause->sample_period == 0 ||
		pause->sample_period % resume->sample_period == 0);
}

void sl_duty_check(const struct sl_target *target, const sl_event_list *events)
{
	uint64_t shortest = sl_duty_shortest_period(target->kernel);

	SL_VEC_EACH(event, events) {
		const struct sl_perf_attr *attr = attr_of(event);

		if (attr->aux_action && counts_quickly(attr) && !attr->freq &&
		    attr->sample_period < shortest / 4)
			sl_warn(target->log,
				"%s overflows so often that Linux may throttle it, and the trace "
				"with it; use a period of %llu or more, or --duty",
				event->name, (unsigned long long)shortest);
		SL_VEC_EACH(other, events)
			if (keep_in_step(attr, attr_of(other)))
				sl_warn(target->log,
					"one of the periods of %s and %s divides the other, so they "
					"overflow together and windows may be empty; use --duty",
					event->name, other->name);
	}
}
