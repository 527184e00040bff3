#include "session/trace/duty.h"

#include <math.h>

#include "support/test.h"

/* Plays both counters, overflow by overflow. */
static double simulate(struct sl_duty duty, uint64_t length)
{
	uint64_t now = 0, resume = duty.resume_period, pause = duty.pause_period, traced = 0;
	bool on = duty.resume_period < duty.pause_period;

	while (now < length) {
		uint64_t next = SL_MIN(resume, pause);

		traced += on ? next - now : 0;
		now = next;
		on = now == resume;
		*(on ? &resume : &pause) += on ? duty.resume_period : duty.pause_period;
	}
	return (double)traced / (double)now;
}

TEST(chosen_periods_are_safe_and_give_the_share_that_was_asked_for)
{
	static const double shares[] = { 0.0001, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.99 };

	for (size_t i = 0; i < SL_COUNT(shares); i++) {
		struct sl_duty duty = sl_duty_choose(shares[i], 100000);
		uint64_t longer = SL_MAX(duty.resume_period, duty.pause_period);
		uint64_t shorter = SL_MIN(duty.resume_period, duty.pause_period);

		assert_true(shorter >= 100000 && longer % shorter);
		assert_true(fabs(simulate(duty, 200 * longer) - shares[i]) <
			    0.05 * SL_MIN(shares[i], 1 - shares[i]));
	}
}

TEST(strobing_takes_the_preset_with_the_nearest_share)
{
	static const struct {
		double asked;
		unsigned int one_in;
	} cases[] = { { 0.99, 3 },  { 0.2, 5 },	   { 0.1, 9 },
		      { 0.05, 17 }, { 0.01, 129 }, { 0.00001, 4097 } };

	for (size_t i = 0; i < SL_COUNT(cases); i++)
		assert_int_equal(
			lround(1 / sl_duty_share_of_preset(sl_duty_choose_preset(cases[i].asked))),
			cases[i].one_in);
}
