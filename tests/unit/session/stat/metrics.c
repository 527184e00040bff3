/* Real Neoverse cores are mocked, and Arm's own files judge the metrics that each gets. */
#include "session/stat/metrics.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>

#include "support/test.h"
#include "unit/session/mock.h"

struct machine {
	struct mock mock;
	struct mock_file files[16];
	sl_event_list events;
	sl_metrics metrics;
};

/* An early N2 does say that it has ten slots. */
static void start(struct machine *machine, const char *midr, unsigned int counters)
{
	*machine =
		(struct machine){ .files = {
					  { PMU_FILE("armv8_pmuv3_0/type"), "8" },
					  { PMU_FILE("armv8_pmuv3_0/cpus"), "0-3" },
					  { PMU_FILE("armv8_pmuv3_0/format/event"), "config:0-15" },
					  { PMU_FILE("armv8_pmuv3_0/caps/slots"), "0x0000000a" },
					  { PMU_FILE("armv8_pmuv3_0/events/cpu_cycles"),
					    "event=0x0011" },
					  { PMU_FILE("armv8_pmuv3_0/events/inst_retired"),
					    "event=0x0008" },
					  { SL_PERF_CPUS "/cpu0/" SL_PERF_MIDR, midr },
				  } };
	mock_start(&machine->mock, machine->files);
	machine->mock.counters = counters;
}

static enum sl_status plan(struct machine *machine, const char *names)
{
	const struct sl_metric_choice choice = { &names, names != NULL, names ? 0 : 2 };

	sl_events_free(&machine->events);
	sl_vec_free(&machine->metrics);
	return sl_metrics_plan(&machine->mock.pmus, &choice, &machine->events, &machine->metrics,
			       &test_error);
}

static void stop(struct machine *machine)
{
	sl_events_free(&machine->events);
	sl_vec_free(&machine->metrics);
	sl_pmus_free(&machine->mock.pmus);
}

/* Each event's number gives a count that no other has. */
static double count_of(uint64_t number)
{
	return (double)(1000 + number * 7919 % 100003);
}

/* Arm's formulas */

struct expression {
	const char *at;
	const json_t *events;
};

static double take_sum(struct expression *in);

static char next(struct expression *in)
{
	in->at += strspn(in->at, " ");
	return *in->at;
}

static double take_operand(struct expression *in)
{
	char word[64];
	double value;
	int length;

	if (next(in) == '(') {
		in->at++;
		value = take_sum(in);
		assert_int_equal(*in->at++, ')');
		return value;
	}
	assert_int_equal(sscanf(in->at, "%63[A-Z0-9_]%n", word, &length), 1);
	in->at += length;
	if (isdigit((unsigned char)word[0]))
		return strtod(word, NULL);
	return count_of(strtoull(
		json_string_value(json_object_get(json_object_get(in->events, word), "code")), NULL,
		16));
}

static double take_product(struct expression *in)
{
	double value = take_operand(in);

	while (next(in) == '*' || next(in) == '/')
		value = *in->at++ == '*' ? value * take_operand(in) : value / take_operand(in);
	return value;
}

static double take_sum(struct expression *in)
{
	double value = take_product(in);

	while (next(in) == '+' || next(in) == '-')
		value = *in->at++ == '+' ? value + take_product(in) : value - take_product(in);
	return value;
}

static double our_value(const struct machine *machine, const struct sl_metric *metric)
{
	double counts[SL_MAX_OPERANDS];

	for (size_t i = 0; i < sl_formula_operands(metric->formula); i++)
		counts[i] = count_of(
			machine->events.items[metric->events[i]].forms.items[0].attr.config);
	return sl_formula_value(metric->formula, &metric->core, counts);
}

static void check_formulas(struct machine *machine, const json_t *file)
{
	const json_t *metrics = json_object_get(file, "metrics");

	assert_ok(plan(machine, NULL));
	assert_int_equal(machine->metrics.count, json_object_size(metrics));
	SL_VEC_EACH(metric, &machine->metrics) {
		const json_t *arms = json_object_get(metrics, metric->formula->name);
		struct expression formula = { json_string_value(json_object_get(arms, "formula")),
					      json_object_get(file, "events") };
		double wanted;

		assert_non_null(formula.at);
		wanted = take_sum(&formula);
		assert_true(fabs(our_value(machine, metric) - wanted) <= 1e-9 * fabs(wanted));
		assert_string_equal(metric->formula->unit,
				    json_string_value(json_object_get(arms, "units")));
	}
}

static bool lists(const json_t *list, const char *name)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (strcmp(json_string_value(json_array_get(list, i)), name) == 0)
			return true;
	return false;
}

static void check_groups(struct machine *machine, json_t *file)
{
	json_t *groups, *first_stage, *group;
	const char *name;

	assert_int_equal(json_unpack(file, "{s{so} s{s{s{so}}}}", "groups", "metrics", &groups,
				     "methodologies", "topdown_methodology", "metric_grouping",
				     "stage_1", &first_stage),
			 0);
	json_object_foreach(groups, name, group)
	{
		const json_t *members = json_object_get(group, "metrics");

		assert_ok(plan(machine, name));
		assert_int_equal(machine->metrics.count, json_array_size(members));
		SL_VEC_EACH(metric, &machine->metrics) {
			assert_true(lists(members, metric->formula->name));
			assert_int_equal(metric->stage, lists(first_stage, name) ? 1 : 2);
		}
	}
}

TEST(each_neoverse_core_gets_the_formulas_units_and_groups_of_arms_file)
{
	static const struct {
		const char *midr, *file;
	} cores[] = {
		{ "0x00000000413fd0c1", "facts/timing/neoverse-n1.json" },
		{ "0x00000000410fd490", "facts/timing/neoverse-n2.json" },
		{ "0x00000000410fd492", "facts/timing/neoverse-n2.json" },
		{ "0x000000006d0fd490", "facts/timing/neoverse-n2.json" },
		{ "0x00000000410fd493", "facts/timing/neoverse-n2-r0p3.json" },
		{ "0x00000000411fd401", "facts/timing/neoverse-v1.json" },
		{ "0x00000000410fd4f1", "facts/timing/neoverse-v2.json" },
	};

	for (size_t i = 0; i < SL_COUNT(cores); i++) {
		json_t *file = json_load_file(test_shared(cores[i].file), 0, NULL);
		struct machine machine;

		assert_non_null(file);
		start(&machine, cores[i].midr, 6);
		check_formulas(&machine, file);
		check_groups(&machine, file);
		stop(&machine);
		json_decref(file);
	}
}

/* Groups of events */

static size_t counters_of(const struct machine *machine, size_t leader)
{
	size_t counters = 0;

	SL_VEC_EACH(event, &machine->events)
		counters += event->leader == leader && strcmp(event->name, "cpu_cycles") != 0;
	return counters;
}

static size_t leader_of(const struct machine *machine, const struct sl_metric *metric,
			size_t operand)
{
	return machine->events.items[metric->events[operand]].leader;
}

TEST(the_events_of_a_metric_share_a_group_that_fits_the_pmu)
{
	struct machine machine;

	start(&machine, "0x410fd4f1", 6);
	assert_ok(plan(&machine, NULL));
	SL_VEC_EACH(metric, &machine.metrics) {
		assert_in_range(counters_of(&machine, leader_of(&machine, metric, 0)), 1, 6);
		for (size_t i = 1; i < sl_formula_operands(metric->formula); i++)
			assert_int_equal(leader_of(&machine, metric, i),
					 leader_of(&machine, metric, 0));
	}
	assert_ok(plan(&machine, "TopdownL1"));
	assert_int_equal(machine.events.count, 7);
	assert_int_equal(counters_of(&machine, 0), 6);
	stop(&machine);
}

TEST(groups_shrink_for_a_hypervisor_and_for_the_watchdog)
{
	struct machine machine;

	start(&machine, "0x411fd401", 2);
	assert_ok(plan(&machine, NULL));
	SL_VEC_EACH(event, &machine.events)
		assert_in_range(counters_of(&machine, event->leader), 0, 2);
	machine.mock.counters = 6;
	machine.files[7] = (struct mock_file){ SL_PERF_SYSCTL "/nmi_watchdog", "1" };
	assert_ok(plan(&machine, NULL));
	SL_VEC_EACH(event, &machine.events)
		assert_in_range(counters_of(&machine, event->leader), 1, 5);
	stop(&machine);
}

TEST(another_core_gets_what_its_events_allow)
{
	struct machine machine;

	start(&machine, "0x410fd034", 6);
	assert_ok(plan(&machine, NULL));
	assert_int_equal(machine.metrics.count, 1);
	SL_VEC_EACH(metric, &machine.metrics)
		assert_string_equal(metric->formula->name, "ipc");
	assert_int_equal(plan(&machine, "ipc,retiring"), SL_E_UNSUPPORTED);
	assert_int_equal(plan(&machine, "retirng"), SL_E_NOT_FOUND);
	assert_non_null(strstr(test_error.message, "did you mean retiring?"));
	stop(&machine);
}
