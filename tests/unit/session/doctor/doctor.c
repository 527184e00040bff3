#include "session/doctor/doctor.h"

#include "support/test.h"
#include "unit/session/mock.h"

static const struct mock_file no_drivers[] = {
	{ PMU_FILE("software/type"), "1" },
	{ SL_PERF_SYSCTL "/perf_event_paranoid", "3" },
	{ 0 },
};

static const struct mock_file two_tracers[] = {
	{ PMU_FILE("cs_etm/type"), "9" },
	{ PMU_FILE("cs_etm/cpu0/trcidr/trcidr0"), "0x28000ea1" },
	{ PMU_FILE("cs_etm/cpu1/trcidr/trcidr0"), "0x28000ea1" },
	{ SL_PERF_SYSCTL "/perf_event_mlock_kb", "516" },
	{ 0 },
};

/* Checks the verdict, and that one of its findings has @words. */
static void expect(struct mock *mock, enum sl_ability ability, bool available, const char *words)
{
	struct sl_checkup checkup;
	bool found = false;

	assert_ok(sl_checkup_run(&checkup, &mock->pmus, &test_error));
	assert_int_equal(checkup.verdicts[ability].available, available);
	SL_VEC_EACH(finding, &checkup.verdicts[ability].findings)
		found |= strstr(*finding, words) != NULL;
	sl_checkup_free(&checkup);
	if (!found)
		test_fail(__FILE__, __LINE__, words, "no finding says so");
}

TEST(drivers_that_are_not_loaded_are_named)
{
	struct mock mock;

	mock_start(&mock, no_drivers);
	expect(&mock, SL_TRACING, false, "modprobe -a coresight-etm4x");
	expect(&mock, SL_TRACING, false, "coresight-trbe");
	sl_pmus_free(&mock.pmus);
}

TEST(perf_event_paranoid_is_named_with_the_level_that_would_do)
{
	struct mock mock;

	mock_start(&mock, no_drivers);
	mock.open_error = EACCES;
	expect(&mock, SL_COUNTING, false,
	       "is 3; run as root, or 'sudo sysctl kernel.perf_event_paranoid=2'");
	sl_pmus_free(&mock.pmus);
}

TEST(the_locked_memory_limit_is_named)
{
	struct mock mock;

	mock_start(&mock, two_tracers);
	mock.map_error = EPERM;
	expect(&mock, SL_SAMPLING, false, "perf_event_mlock_kb is 516");
	sl_pmus_free(&mock.pmus);
}

TEST(cpus_with_no_sink_and_cpus_with_no_tracer_are_told_apart)
{
	struct mock mock;

	mock_start(&mock, two_tracers);
	mock.aux_error = ENOMEM;
	expect(&mock, SL_TRACING, false, "CPU 0-1: no sink can be reached");
	expect(&mock, SL_TRACING, false, "CPU 2-3: it has no tracer");
	sl_pmus_free(&mock.pmus);
}

static void expect_no_findings(struct mock *mock)
{
	struct sl_checkup checkup;

	assert_ok(sl_checkup_run(&checkup, &mock->pmus, &test_error));
	for (enum sl_ability ability = SL_COUNTING; ability <= SL_SAMPLING; ability++) {
		assert_true(checkup.verdicts[ability].available);
		assert_int_equal(checkup.verdicts[ability].findings.count, 0);
	}
	sl_checkup_free(&checkup);
}

TEST(old_kernels_and_apples_cores_can_count_and_sample)
{
	struct mock mock;

	for (enum mock_release release = MOCK_LINUX_6_6; release <= MOCK_LINUX_5_10; release++) {
		mock_start_release(&mock, mock_big_little, release);
		expect_no_findings(&mock);
		mock.apple = mock.user_only = true;
		expect_no_findings(&mock);
		sl_pmus_free(&mock.pmus);
	}
}

TEST(sampling_is_not_available_if_the_default_event_of_record_is_refused)
{
	struct mock mock;

	mock_start(&mock, mock_big_little);
	mock.no_counters = true;
	expect(&mock, SL_SAMPLING, false, "cycles: this machine does not have that event");
	expect(&mock, SL_COUNTING, true, "cycles, instructions, branches, branch-misses: this");
	sl_pmus_free(&mock.pmus);
}

TEST(what_stands_in_the_way_of_spe_is_named)
{
	struct mock mock;

	mock_start(&mock, mock_brbe);
	expect(&mock, SL_SAMPLING_SPE, false, "modprobe arm_spe_pmu");
	expect(&mock, SL_SAMPLING_SPE, false, "kpti=off");
	sl_pmus_free(&mock.pmus);
	mock_start(&mock, mock_spe);
	expect(&mock, SL_SAMPLING_SPE, true, "CPU 3: it has no SPE");
	mock.user_only = true;
	expect(&mock, SL_SAMPLING_SPE, true, "no physical addresses");
	mock.open_error = EBUSY;
	expect(&mock, SL_SAMPLING_SPE, false, "CPU 0-2: another session");
	sl_pmus_free(&mock.pmus);
}

TEST(without_branch_records_spe_is_offered_if_it_is_there)
{
	struct mock mock;

	mock_start(&mock, mock_spe);
	expect(&mock, SL_SAMPLING_BRANCHES, false, "'-e arm_spe/branch_filter=1/'");
	sl_pmus_free(&mock.pmus);
	mock_start(&mock, mock_big_little);
	expect(&mock, SL_SAMPLING_BRANCHES, false, "virtual machine; use --board quad");
	sl_pmus_free(&mock.pmus);
}
