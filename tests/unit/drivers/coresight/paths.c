/* Which sink each CPU gets, its trace ID there, and how the way to it is switched on and off. */
#include "unit/drivers/coresight/judge.h"

#define THREAD_BOUND ((struct lab_options){ .per_thread = true })

static void assert_default_sink(const char *board, int cpu, const char *sink)
{
	struct sl_platform platform;
	struct sl_path path;

	assert_ok(sketch_load(board, &platform));
	assert_ok(sl_topology_default_path(&platform.trace, cpu, &path, &test_error));
	assert_string_equal(platform.trace.devices.items[sl_path_sink(&path)].name, sink);
	sl_platform_free(&platform);
}

TEST(the_default_sink_is_the_trbe_then_an_etr_then_the_nearest_then_the_first)
{
	assert_default_sink("ete0>etr0 trbe0", 0, "trbe0");
	assert_default_sink("etm0>replicator0>etb0 replicator0>etf0>funnel0>etr0", 0, "tmc_etr0");
	assert_default_sink("etm0>replicator0>funnel0>etb0 replicator0>etb1", 0, "etb1");
	assert_default_sink("etm0>replicator0>etb0 replicator0>etb1", 0, "etb0");
	assert_default_sink("etm0>etf0>tpiu0", 0, "tmc_etf0");
	assert_default_sink("etm0>etr0>catu0", 0, "tmc_etr0");
}

/* Thread 0 visits each CPU. Those not in @traced must record nothing. */
static void assert_traced_on(struct lab *lab, unsigned int traced)
{
	for (int visit = 0; visit < 2 * lab->cpu_count; visit++)
		lab_slice(lab, visit % lab->cpu_count, 0, 200);
	for (int cpu = 0; cpu < lab->cpu_count; cpu++)
		if (cpu < 32 && !(traced & SL_BIT(cpu)))
			lab->cpus[cpu].ran.count = 0;
	assert_exact(lab);
}

TEST(a_migrating_thread_is_traced_everywhere_if_each_cpu_has_its_own_sink)
{
	static const char *const boards[] = { "per-core-etr", "armv9", "etm0>etb0 etm1>etb1",
					      "etm0>etf0 etm1>tmcetb0", "etm0>etr0 etm1>sgetr0" };

	for (size_t i = 0; i < SL_COUNT(boards); i++) {
		struct lab *lab = lab_trace(boards[i], THREAD_BOUND);

		assert_traced_on(lab, ~0U);
		assert_int_equal(lab->rings.count, 1);
		assert_int_equal(lab->warnings.size, 0);
		lab_free(lab);
	}
}

TEST(a_cpu_with_no_tracer_or_an_incompatible_sink_is_dropped_and_the_user_is_told)
{
	struct lab *lab = lab_trace("mixed", THREAD_BOUND);

	assert_true(lab_said(lab, "CPU 2 is not traced: its ETB10 is incompatible with tmc_etr0"));
	assert_true(lab_said(lab, "CPU 3 is not traced: it has no tracer"));
	assert_traced_on(lab, 0x3);
	lab_free(lab);
}

TEST(sinks_of_one_subtype_but_two_drivers_are_incompatible)
{
	struct lab *lab = lab_trace("etm0>etb0 etm1>tmcetb0 etm2>etb1", THREAD_BOUND);

	assert_true(lab_said(lab, "CPU 1 is not traced"));
	assert_traced_on(lab, 0x5);
	lab_free(lab);
}

TEST(a_cpu_with_no_path_is_dropped_and_does_not_choose_the_kind_of_sink)
{
	struct lab *lab = lab_trace("etm0>tpiu0 etm1>alien0>etr0 etm2>etb0", THREAD_BOUND);

	assert_string_equal(sl_buffer_text(&lab->warnings),
			    "CPU 0-1 is not traced: it has no path to a sink\n");
	assert_traced_on(lab, 0x4);
	lab_free(lab);
}

TEST(events_bound_to_cpus_each_get_their_own_kind_of_sink)
{
	struct lab *lab = lab_new("mixed", 1);

	for (int cpu = 0; cpu < 3; cpu++)
		assert_ok(lab_open(lab, (struct lab_options){ 0 }, cpu));
	assert_traced_on(lab, 0x7);
	lab_free(lab);
}

TEST(with_no_cpu_left_the_mapping_fails_with_the_reason)
{
	struct lab *lab = lab_new("mixed", 1);

	assert_fails(lab_open(lab, (struct lab_options){ 0 }, 3), "it has no tracer");
	assert_int_equal(test_error.errnum, ENOMEM);
	lab_free(lab);
}

TEST(a_chosen_sink_overrides_the_defaults)
{
	struct lab *lab = lab_trace("per-core-etr",
				    (struct lab_options){ .per_thread = true, .sink = "tmc_etr2" });

	assert_true(lab_said(lab, "CPU 0-1,3 is not traced: it has no path to tmc_etr2"));
	assert_traced_on(lab, 0x4);
	lab_free(lab);

	lab = lab_trace("quad", (struct lab_options){ .sink = "tmc_etf0" });
	assert_traced_on(lab, ~0U);
	assert_int_equal(SL_GET(SL_HW_ID_SINK, lab->cpus[1].hw_id), 0x97979549);
	lab_free(lab);
}

TEST(hw_id_gives_the_trace_id_and_the_sink_once_for_each_cpu_that_ran)
{
	struct lab *lab = lab_trace("quad", THREAD_BOUND);

	lab_slice(lab, 2, 0, 10);
	lab_slice(lab, 2, 0, 10);
	lab_finish(lab);
	assert_int_equal(lab->cpus[2].hw_id, 0x010000a6509eae14);
	assert_int_equal(lab->cpus[2].hw_id_records, 1);
	assert_int_equal(lab->cpus[0].hw_id_records, 0);
	lab_free(lab);
}

TEST(trace_ids_are_per_sink_so_a_large_server_has_enough)
{
	for (int per_thread = 0; per_thread < 2; per_thread++) {
		struct lab *lab =
			lab_trace("server", (struct lab_options){ .per_thread = per_thread,
								  .aux_size = 64 * SL_KIB });
		int uses[SL_TRACE_IDS] = { 0 }, repeats = 0;

		assert_traced_on(lab, ~0U);
		for (int cpu = 0; cpu < 144; cpu++)
			repeats += uses[SL_GET(SL_HW_ID_TRACE_ID, lab->cpus[cpu].hw_id)]++ > 0;
		/* In one ring they repeat only once all 111 are used. */
		assert_true(per_thread ? repeats == 144 - 111 : repeats > 144 - 111);
		lab_free(lab);
	}
}

TEST(running_out_of_trace_ids_is_named_as_the_limit)
{
	struct sl_buffer board = { 0 };
	struct lab *lab;

	for (int cpu = 0; cpu < 113; cpu++)
		sl_buffer_printf(&board, "etm%d>sfunnel0 ", cpu);
	sl_buffer_printf(&board, "sfunnel0>etr0");
	lab = lab_trace(sl_buffer_text(&board), THREAD_BOUND);
	assert_true(lab_said(lab,
			     "CPU 111-112 is not traced: all 111 trace IDs of tmc_etr0 are taken"));
	lab_free(lab);
	sl_buffer_free(&board);
}

static void assert_written_in_order(const struct lab *lab, const char *expected)
{
	struct sl_buffer order = { 0 };
	const char *last = "";

	SL_VEC_EACH(write, &lab->writes) {
		if (strcmp(write->device, last) != 0)
			sl_buffer_printf(&order, "%s%s", order.size ? " " : "", write->device);
		last = write->device;
	}
	assert_string_equal(sl_buffer_text(&order), expected);
	sl_buffer_free(&order);
}

TEST(a_path_is_enabled_from_the_sink_back_and_disabled_from_the_tracer_on)
{
	struct lab *lab = lab_trace("quad", (struct lab_options){ 0 });

	lab_watch(lab);
	lab_switch(lab, 2, 0);
	assert_written_in_order(lab, "tmc_etr0 replicator0 tmc_etf0 funnel2 funnel1 etm2");
	lab_watch(lab);
	lab_switch(lab, 2, LAB_IDLE);
	/* The sink is emptied before the path goes. */
	assert_written_in_order(lab, "etm2 tmc_etr0 funnel1 funnel2 tmc_etf0 replicator0 tmc_etr0");
	lab_free(lab);
}

TEST(only_the_first_and_last_user_of_a_connection_touch_it)
{
	struct lab *lab = lab_trace("quad", (struct lab_options){ 0 });

	lab_switch(lab, 0, 1);
	lab_watch(lab);
	lab_slice(lab, 1, 0, 10);
	assert_written_in_order(lab, "funnel0 etm1 funnel0");
	assert_int_equal(lab_peek(lab, "funnel0", SL_FUNNEL_CTRL), 0x701);
	assert_int_equal(lab_peek(lab, "funnel0", SL_CS_CLAIMCLR), SL_CS_CLAIM_SELF);
	lab_free(lab);
}

TEST(a_device_that_a_debugger_has_claimed_fails_the_start_and_all_is_undone)
{
	static const char *const devices[] = { "tmc_etr0", "replicator0", "tmc_etf0", "funnel0",
					       "etm0" };

	for (size_t i = 0; i < SL_COUNT(devices); i++) {
		struct lab *lab = lab_trace("quad", (struct lab_options){ 0 });

		lab_poke(lab, devices[i], SL_CS_CLAIMSET, SL_CS_CLAIM_EXTERNAL);
		lab_slice(lab, 0, 0, 100);
		lab_finish(lab);
		assert_true(lab_said(lab, devices[i]) &&
			    lab_said(lab, "is claimed by an external debugger"));
		assert_int_equal(lab->fragments.items[0].size, 0);
		assert_int_equal(lab->fragments.items[0].flags, PERF_AUX_FLAG_TRUNCATED);
		assert_int_equal(lab_peek(lab, devices[i], SL_CS_CLAIMCLR), SL_CS_CLAIM_EXTERNAL);
		lab_free(lab);
	}
}

TEST(an_etf_cannot_be_a_link_and_a_sink_at_once)
{
	struct lab *lab = lab_new("quad", 1);

	assert_ok(lab_open(lab, (struct lab_options){ .sink = "tmc_etf0" }, 0));
	assert_ok(lab_open(lab, (struct lab_options){ 0 }, 1));
	lab_switch(lab, 0, 0);
	lab_switch(lab, 1, 1);
	assert_true(lab_said(lab, "trace from CPU 1 is lost: tmc_etf0 is in use"));
	lab_free(lab);
}

TEST(a_locked_device_ignores_writes)
{
	struct lab *lab = lab_new("quad", 1);

	sl_cs_write(lab_device(lab, "etm0"), SL_TRCTRACEIDR, 5);
	assert_int_equal(lab_peek(lab, "etm0", SL_TRCTRACEIDR), 0);
	lab_poke(lab, "etm0", SL_TRCTRACEIDR, 5);
	assert_int_equal(lab_peek(lab, "etm0", SL_TRCTRACEIDR), 5);
	lab_free(lab);
}
