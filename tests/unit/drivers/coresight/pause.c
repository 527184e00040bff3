/* Pausing and resuming AUX trace. */
#include "unit/drivers/coresight/judge.h"

#define WITH_TRIGGERS(...) ((struct lab_options){ .triggers = true, __VA_ARGS__ })

static void assert_only_the_switch_was_written(const struct lab *lab, const char *tracer,
					       uint64_t value)
{
	unsigned int switches = 0;

	SL_VEC_EACH(write, &lab->writes) {
		assert_string_equal(write->device, tracer);
		assert_false(write->reg && strstr(write->reg, "CLAIM"));
		if (write->reg && !strcmp(write->reg, "TRCPRGCTLR")) {
			assert_int_equal(write->value, value);
			switches++;
		}
	}
	assert_int_equal(switches, 1);
	assert_in_range(lab->writes.count, 2, 3);
}

TEST(pause_and_resume_toggle_only_the_tracer)
{
	static const char *const cases[][2] = { { "quad", "etm0" },
						{ "etb", "etm0" },
						{ "armv9", "ete0" } };

	for (size_t i = 0; i < SL_COUNT(cases); i++) {
		struct lab *lab = lab_trace(cases[i][0], WITH_TRIGGERS());

		lab_switch(lab, 0, 0);
		lab_run(lab, 0, 300);
		lab_watch(lab);
		lab_pause(lab, 0);
		assert_only_the_switch_was_written(lab, cases[i][1], 0);
		assert_int_equal(lab_peek(lab, cases[i][1], SL_CS_CLAIMCLR), SL_CS_CLAIM_SELF);
		lab_run(lab, 0, 300);
		lab_watch(lab);
		lab_resume(lab, 0);
		assert_only_the_switch_was_written(lab, cases[i][1], SL_TRCPRGCTLR_ENABLE);
		lab_run(lab, 0, 300);
		assert_exact(lab);
		assert_int_equal(lab->fragments.count, 1); /* A pause does not drain. */
		lab_free(lab);
	}
}

TEST(pause_and_resume_do_nothing_on_an_event_that_has_not_started)
{
	/* On CPU 2 the event is scheduled, but was dropped. */
	struct lab *lab = lab_trace("mixed", WITH_TRIGGERS(.per_thread = true));

	sl_buffer_clear(&lab->warnings);
	lab_switch(lab, 2, 0);
	lab_watch(lab);
	lab_pause(lab, 2);
	lab_resume(lab, 2);
	assert_int_equal(lab->writes.count, 0);
	assert_int_equal(lab->warnings.size, 0);
	lab_free(lab);
}

TEST(starting_paused_enables_the_path_but_not_the_tracer)
{
	struct lab *lab = lab_trace("quad", WITH_TRIGGERS(.start_paused = true));

	lab_switch(lab, 0, 0);
	assert_true(lab_peek(lab, "tmc_etr0", SL_SINK_CTL));
	assert_int_equal(lab_peek(lab, "etm0", SL_TRCTRACEIDR), 0x10);
	assert_false(lab_peek(lab, "etm0", SL_TRCPRGCTLR));
	lab_run(lab, 0, 300);
	lab_resume(lab, 0);
	lab_run(lab, 0, 300);
	assert_exact(lab);
	lab_free(lab);
}

TEST(a_pause_survives_a_drain_and_a_move_to_another_cpu)
{
	struct lab *lab = lab_trace("per-core-etr", WITH_TRIGGERS(.per_thread = true));

	lab_switch(lab, 0, 0);
	lab_run(lab, 0, 300);
	lab_pause(lab, 0);
	lab_drain(lab, 0);
	lab_run(lab, 0, 300);
	lab_switch(lab, 0, LAB_IDLE);
	lab_switch(lab, 1, 0);
	lab_run(lab, 1, 300);
	lab_resume(lab, 1);
	lab_resume(lab, 1);
	lab_run(lab, 1, 300);
	assert_exact(lab);
	lab_free(lab);
}

TEST(a_failed_resume_stops_the_event_and_says_so)
{
	struct lab *lab = lab_trace("quad", WITH_TRIGGERS());
	struct verdict *verdict;

	lab_switch(lab, 0, 0);
	lab_run(lab, 0, 300);
	lab_pause(lab, 0);
	lab_poke(lab, "etm0", SL_TRCOSLAR, 1);
	lab_resume(lab, 0);
	assert_true(lab_said(lab, "etm0 failed to resume, so the event was stopped"));
	assert_false(lab_peek(lab, "tmc_etr0", SL_SINK_CTL));

	/* What came before is kept, and the rest counts as lost. */
	lab_finish(lab);
	assert_int_equal(lab_flags(lab), PERF_AUX_FLAG_TRUNCATED);
	verdict = judge_by_opencsd(lab);
	assert_same_path(&verdict->cpus[0].path, &lab->cpus[0].ran);
	verdict_free(verdict);
	lab_free(lab);
}

TEST(with_start_paused_cpus_that_cannot_pause_are_dropped_with_one_message)
{
	struct lab *lab = lab_new("etm0>etr0 etm1>etr1 etm2>etr2", 1);

	lab->platform.trace.devices.items[0].cannot_pause = true;
	lab->platform.trace.devices.items[4].cannot_pause = true;
	assert_ok(lab_open(lab, WITH_TRIGGERS(.start_paused = true), -1));
	assert_string_equal(sl_buffer_text(&lab->warnings),
			    "CPU 0,2 is not traced: its tracer cannot pause\n");
	lab_switch(lab, 0, 0);
	assert_false(lab_peek(lab, "tmc_etr0", SL_SINK_CTL));
	lab_free(lab);
}

TEST(without_start_paused_a_tracer_that_cannot_pause_goes_on_and_says_so)
{
	struct lab *lab = lab_trace("mixed", WITH_TRIGGERS(.per_thread = true));

	lab_switch(lab, 1, 0);
	lab_pause(lab, 1);
	assert_true(lab_peek(lab, "etm1", SL_TRCPRGCTLR));
	assert_true(lab_said(lab, "etm1 cannot pause"));
	lab_free(lab);
}
