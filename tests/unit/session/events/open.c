#include "session/events/open.h"

#include "support/test.h"
#include "unit/session/mock.h"

#define EACH_RELEASE(release) \
	for (enum mock_release release = MOCK_LINUX_6_6; (release) <= MOCK_LINUX_5_10; (release)++)

static struct mock mock;

/* Opens the event's form number @form on this thread. */
static enum sl_status open_form(const char *text, size_t form, int cpu)
{
	sl_event_list events = { 0 };
	struct sl_perf_attr attr;
	enum sl_status status;
	int handle;

	assert_ok(sl_events_parse(&mock.pmus, text, &events, &test_error));
	attr = events.items[0].forms.items[form].attr;
	status = sl_event_open(&mock.pmus, events.items, &attr,
			       sl_event_trial_place(&mock.pmus, cpu), &handle, &test_error);
	sl_events_free(&events);
	return status;
}

TEST(a_generic_event_on_a_cpu_reaches_that_cpus_pmu_on_every_kernel)
{
	EACH_RELEASE(release)
	{
		mock_start_release(&mock, mock_big_little, release);
		assert_ok(open_form("instructions", 0, 1));
		assert_string_equal(mock.opened_pmu->name, "big");
		assert_ok(open_form("instructions", 1, 2));
		assert_string_equal(mock.opened_pmu->name, "little");
		assert_int_equal((uint32_t)mock.opened.config, PERF_COUNT_HW_INSTRUCTIONS);
		assert_ok(open_form("little/LLC-loads/", 0, 3));
		assert_string_equal(mock.opened_pmu->name, "little");
		sl_pmus_free(&mock.pmus);
	}
}

TEST(a_generic_event_on_no_cpu_reaches_each_pmu_once_on_every_kernel)
{
	EACH_RELEASE(release)
	{
		mock_start_release(&mock, mock_big_little, release);
		assert_ok(open_form("instructions", 0, -1));
		assert_string_equal(mock.opened_pmu->name, "big");
		assert_ok(open_form("instructions/period=9/u", 1, -1));
		assert_string_equal(mock.opened_pmu->name, "little");
		assert_int_equal(mock.opened.config,
				 release == MOCK_LINUX_6_6
					 ? UINT64_C(9) << 32 | PERF_COUNT_HW_INSTRUCTIONS
					 : 0x08);
		assert_true(mock.opened.sample_period == 9 && mock.opened.exclude_kernel);
		sl_pmus_free(&mock.pmus);
	}
}

TEST(an_event_that_an_old_kernel_would_count_on_the_wrong_pmu_is_refused)
{
	mock_start_release(&mock, mock_big_little, MOCK_LINUX_5_10);
	assert_int_equal(open_form("L1-dcache-stores", 1, -1), SL_E_SYSTEM);
	assert_non_null(strstr(test_error.message, "leave out --per-thread"));
	sl_pmus_free(&mock.pmus);
}

TEST(guests_are_excluded_only_for_a_pmu_that_needs_it)
{
	mock_start(&mock, mock_big_little);
	assert_ok(open_form("cycles", 0, 0));
	assert_false(mock.opened.exclude_guest);
	mock.apple = true;
	assert_ok(open_form("mesh_0/bytes/", 0, 0));
	assert_ok(open_form("cycles", 0, 0));
	assert_true(mock.opened.exclude_guest && !mock.opened.exclude_kernel);
	mock.user_only = true;
	assert_ok(open_form("cycles", 0, 0));
	assert_true(mock.opened.exclude_guest && mock.opened.exclude_kernel);
	sl_pmus_free(&mock.pmus);
}

TEST(no_fallback_leaves_out_what_the_user_asked_for)
{
	mock_start(&mock, mock_big_little);
	mock.apple = true;
	assert_int_equal(open_form("cycles:GH", 0, 0), SL_E_SYSTEM);
	assert_int_equal(test_error.errnum, EOPNOTSUPP);
	mock.user_only = true;
	assert_int_equal(open_form("cycles:uk", 0, 0), SL_E_SYSTEM);
	assert_int_equal(test_error.errnum, EACCES);
	sl_pmus_free(&mock.pmus);
}
