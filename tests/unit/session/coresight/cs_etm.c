#include "session/aux_kinds.h"
#include "support/test.h"
#include "unit/session/mock.h"

/* The config that a cs_etm event gets, if its timestamp term has @format. */
static uint64_t default_config(const char *format, const char *typed)
{
	const struct mock_file files[] = {
		{ PMU_FILE("cs_etm/type"), "9" },
		{ PMU_FILE("cs_etm/format/timestamp"), format },
		{ PMU_FILE("cs_etm/cpu0/trcidr/trcidr0"), "0x28000ea1" },
		{ 0 },
	};
	struct sl_event_form form = { 0 };
	struct mock mock;

	mock_start(&mock, files);
	assert_ok(sl_aux_default_pmu(&mock.pmus, &form.pmu, &test_error));
	sl_aux_kind_of(form.pmu)->set_defaults(
		&(struct sl_target){ .kernel = &mock.kernel, .unbound = true },
		&(sl_texts){ .items = &typed, .count = 1 }, &form);
	sl_pmus_free(&mock.pmus);
	return form.attr.config;
}

TEST(timestamps_are_on_by_default_only_where_they_can_be_sparse)
{
	assert_int_equal(default_config("config:4-7", "cs_etm//"), 15 << 4);
	assert_int_equal(default_config("config:28", "cs_etm//"), 0);
}

TEST(a_term_that_was_typed_gets_no_default)
{
	assert_int_equal(default_config("config:4-7", "cs_etm/timestamp=0/"), 0);
}
