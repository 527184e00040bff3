/* What "record" asks of Linux for SPE and branch records. */
#include "session/recorder/record.h"

#include "support/test.h"
#include "unit/session/mock.h"

#define TS_ENABLE    SL_BIT64(0)
#define PA_ENABLE    SL_BIT64(1)
#define JITTER	     SL_BIT64(16)
#define LOADS_STORES SL_BITS64(34, 33)

/* Plans the recording, and opens its first event, whose attr is then mock->opened. */
static enum sl_status try_recording(struct mock *mock, struct sl_record_options options,
				    const char *event)
{
	const struct sl_target target = { .kernel = &mock->kernel, .pmus = mock->pmus };
	sl_event_list events = { 0 };
	enum sl_status status;

	options.events = (sl_texts){ &event, event != NULL, 1 };
	status = sl_record_events(&target, &options, &events, &test_error);
	if (status == SL_OK)
		status = sl_event_try(&mock->pmus, events.items, &test_error);
	sl_events_free(&events);
	return status;
}

static void expect_refusal(struct mock *mock, struct sl_record_options options, const char *event,
			   const char *words)
{
	assert_true(try_recording(mock, options, event) != SL_OK);
	if (!strstr(test_error.message, words))
		test_fail(__FILE__, __LINE__, words, test_error.message);
}

TEST(data_is_recorded_with_physical_addresses_only_where_they_are_allowed)
{
	const struct sl_record_options data = { .data = true };
	struct mock mock;

	mock_start(&mock, mock_spe);
	assert_ok(try_recording(&mock, data, NULL));
	assert_int_equal(mock.opened.config, TS_ENABLE | PA_ENABLE | JITTER | LOADS_STORES);
	assert_int_equal(mock.opened.sample_period, 4096);
	mock.user_only = true;
	assert_ok(try_recording(&mock, data, NULL));
	assert_int_equal(mock.opened.config, TS_ENABLE | JITTER | LOADS_STORES);
	assert_true(mock.opened.exclude_kernel);
	expect_refusal(&mock, data, "arm_spe/pa_enable=1/u", "perf_event_paranoid=1");
	sl_pmus_free(&mock.pmus);
}

TEST(a_period_is_rounded_as_the_kernel_will_and_typed_terms_stay)
{
	struct mock mock;

	mock_start(&mock, mock_spe);
	assert_ok(try_recording(&mock, (struct sl_record_options){ .period = 700 }, "arm_spe_0"));
	assert_int_equal(mock.opened.sample_period, 1024);
	assert_ok(try_recording(&mock, (struct sl_record_options){ .period = 1400 },
				"arm_spe_1/jitter=0,ts_enable=0/"));
	assert_int_equal(mock.opened.sample_period, 1280);
	assert_int_equal(mock.opened.config, 0);
	expect_refusal(&mock, (struct sl_record_options){ 0 }, "arm_spe/event_filter=1/",
		       "cannot filter in that way");
	sl_pmus_free(&mock.pmus);
}

TEST(the_capture_has_the_mean_period_where_jitter_lengthens_it)
{
	struct sl_perf_attr attr = { .config = JITTER, .sample_period = 1024 };
	struct mock mock;

	mock_start(&mock, mock_spe);
	sl_arm_spe_recorder.amend(sl_pmus_named(&mock.pmus, "arm_spe_1"), &attr);
	assert_int_equal(attr.sample_period, 1024);
	sl_arm_spe_recorder.amend(sl_pmus_named(&mock.pmus, "arm_spe_0"), &attr);
	assert_int_equal(attr.sample_period, 1152);
	sl_pmus_free(&mock.pmus);
}

TEST(branch_filters_are_perfs)
{
	struct mock mock;

	mock_start(&mock, mock_brbe);
	mock.user_only = true;
	assert_ok(try_recording(&mock, (struct sl_record_options){ .branches = true }, NULL));
	assert_true(mock.opened.sample_type & PERF_SAMPLE_BRANCH_STACK);
	assert_int_equal(mock.opened.branch_sample_type, PERF_SAMPLE_BRANCH_ANY);
	assert_ok(try_recording(&mock, (struct sl_record_options){ .branch_filter = "U" }, NULL));
	assert_int_equal(mock.opened.branch_sample_type,
			 PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER);
	expect_refusal(&mock, (struct sl_record_options){ .branch_filter = "cond,k" }, NULL,
		       "perf_event_paranoid=1");
	expect_refusal(&mock, (struct sl_record_options){ .branch_filter = "any," }, NULL,
		       "'' is no branch filter");
	mock.user_only = false;
	expect_refusal(&mock, (struct sl_record_options){ .branch_filter = "stack" }, NULL,
		       "none of that kind");
	expect_refusal(&mock, (struct sl_record_options){ .data = true }, NULL, "no arm_spe PMU");
	sl_pmus_free(&mock.pmus);
}
