#include "session/events/events.h"

#include "support/test.h"
#include "unit/session/mock.h"

static struct mock mock;
static sl_event_list events;

static void finish(void)
{
	sl_events_free(&events);
	sl_pmus_free(&mock.pmus);
}

static enum sl_status parse(const char *text)
{
	finish();
	mock_start(&mock, mock_big_little);
	return sl_events_parse(&mock.pmus, text, &events, &test_error);
}

static const struct sl_perf_attr *attr(size_t event, size_t form)
{
	assert_true(event < events.count && form < events.items[event].forms.count);
	return &events.items[event].forms.items[form].attr;
}

TEST(a_generic_event_has_one_form_per_kind_of_core)
{
	assert_ok(parse("instructions,r11,task-clock"));
	assert_int_equal(attr(0, 0)->config, UINT64_C(8) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	assert_int_equal(attr(0, 1)->config, UINT64_C(9) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	assert_int_equal(attr(1, 1)->type, 9);
	assert_int_equal(attr(1, 1)->config, 0x11);
	assert_int_equal(events.items[2].forms.count, 1);
	assert_int_equal(sl_event_form_on(&events.items[1], 3)->attr.type, 9);
	finish();
}

TEST(an_alias_is_found_in_any_case_on_the_cores_that_have_it)
{
	assert_ok(parse("INST_RETIRED, inst_spec"));
	assert_int_equal(attr(0, 1)->config, 8);
	assert_int_equal(events.items[1].forms.count, 1);
	assert_null(sl_event_form_on(&events.items[1], 2));
	finish();
}

TEST(a_term_is_spread_over_the_bits_of_its_format)
{
	assert_ok(parse("mesh/bytes/,big/event=0x11,long,period=50,name='a,b/c'/u"));
	assert_int_equal(attr(0, 0)->config, UINT64_C(0x200000001));
	assert_true(events.items[0].scale == 0.5);
	assert_string_equal(events.items[0].unit, "MiB");
	assert_int_equal(attr(1, 0)->config1, 1);
	assert_int_equal(attr(1, 0)->sample_period, 50);
	assert_string_equal(events.items[1].name, "a,b/c");
	assert_fails(parse("mesh_0/event=0x100/"), "at most 0xff");
	finish();
}

TEST(a_group_passes_its_modifiers_on_and_pins_only_its_leader)
{
	assert_ok(parse("cs,{cycles:k,L1-dcache-load-misses}:uD,faults"));
	assert_int_equal(events.items[2].leader, 1);
	assert_int_equal(events.items[3].leader, 3);
	assert_true(attr(1, 0)->pinned && !attr(1, 0)->exclude_kernel && !attr(1, 0)->exclude_user);
	assert_true(!attr(2, 0)->pinned && attr(2, 0)->exclude_kernel);
	assert_int_equal((uint32_t)attr(2, 0)->config, 0x10000);
	assert_false(attr(3, 0)->exclude_kernel);
	finish();
}

TEST(sinks_tracepoints_and_aux_actions_are_written_as_in_perf)
{
	assert_ok(parse("cs_etm/@tmc_etr0,aux-action=start-paused/u,"
			"syscalls:sys_enter_read/aux-action=resume/,syscalls:sys_enter_read:u"));
	assert_int_equal(attr(0, 0)->config2, 0xa6509eae);
	assert_int_equal(attr(0, 0)->aux_action, SL_AUX_START_PAUSED);
	assert_int_equal(attr(1, 0)->aux_action, SL_AUX_RESUME);
	assert_int_equal(attr(2, 0)->config, 77);
	assert_true(attr(2, 0)->exclude_kernel);
	finish();
}

TEST(a_mistyped_name_gets_the_nearest_right_one)
{
	assert_fails(parse("instrucions"), "did you mean 'instructions'");
	assert_fails(parse("inst_retird:u"), "did you mean 'inst_retired'");
	assert_fails(parse("syscalls:sys_enter_raed"), "did you mean 'syscalls:sys_enter_read'");
	assert_fails(parse("cs_emt//"), "did you mean 'cs_etm'");
	assert_fails(parse("big/evnt=1/"), "did you mean 'event'");
	assert_fails(parse("cs_etm/@etr/"), "has tmc_etr0");
	finish();
}

TEST(bad_syntax_is_refused_with_its_cause_and_adds_nothing)
{
	assert_fails(parse("cycles,"), "stray comma");
	assert_int_equal(events.count, 0);
	assert_fails(parse("{cycles,cs"), "no closing brace");
	assert_fails(parse("{cs,{cycles}}"), "do not nest");
	assert_fails(parse("big/event=1"), "no end");
	assert_fails(parse("cycles:x"), "not a list of modifiers");
	assert_fails(parse("cycles/period=0/"), "period needs a number");
	assert_fails(parse("cycles/aux-action=stop/"), "start-paused, pause or resume");
	finish();
}

TEST(any_jumble_of_syntax_is_parsed_or_refused)
{
	static const char *const pieces[] = { "cycles", "big", "/",  "/",    ",",    "{",
					      "}",	":",   "u",  "=",    "'",    " ",
					      "@",	"1",   "r1", "name", "event" };
	uint64_t seed = 1;
	int accepted = 0;

	for (int round = 0; round < 3000; round++) {
		struct sl_buffer text = { 0 };

		for (uint64_t length = test_random(&seed, 8); length; length--)
			sl_buffer_printf(&text, "%s", pieces[test_random(&seed, SL_COUNT(pieces))]);
		accepted += parse(sl_buffer_text(&text)) == SL_OK;
		SL_VEC_EACH(event, &events)
			assert_true(event->forms.count && event->leader < events.count);
		sl_buffer_free(&text);
	}
	assert_in_range(accepted, 10, 2000);
	finish();
}
