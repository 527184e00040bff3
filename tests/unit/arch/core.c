#include "arch/core.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/core_builtin.h"
#include "support/test.h"

TEST(each_built_in_core_loads_by_the_name_of_its_file)
{
	struct sl_core core;

	for (const struct sl_builtin_core *builtin = sl_builtin_cores; builtin->name; builtin++) {
		assert_ok(sl_core_load(builtin->name, &core, &test_error));
		assert_string_equal(core.name, builtin->name);
	}
	assert_ok(sl_core_load("cortex-a76", &core, &test_error));
	assert_string_equal(core.name, "neoverse-n1");
	assert_fails(sl_core_load("cortex-a57", &core, &test_error), "give one of cortex-a53, ");
}

TEST(a_device_trees_cpu_gets_the_core_that_is_most_like_it)
{
	static const char *const pairs[][2] = {
		{ "arm,cortex-a53", "cortex-a53" },   { "arm,cortex-a57", "cortex-a72" },
		{ "arm,cortex-a76", "neoverse-n1" },  { "arm,neoverse-n2", "neoverse-v2" },
		{ "acme,roadrunner", "neoverse-n1" }, { "", "neoverse-n1" },
	};
	struct sl_core core;

	for (size_t i = 0; i < SL_COUNT(pairs); i++) {
		assert_ok(sl_core_load_compatible(pairs[i][0], &core, &test_error));
		assert_string_equal(core.name, pairs[i][1]);
	}
}

/* Loads the first built-in core's file, with @new in place of @old. */
static enum sl_status load_edited(const char *old, const char *new, struct sl_core *core)
{
	const char *text = sl_builtin_cores[0].text, *at = strstr(text, old);
	const int fd = memfd_create("core", 0);
	enum sl_status status;
	char path[32];

	assert_non_null(at);
	assert_true(dprintf(fd, "%.*s%s%s", (int)(at - text), text, new, at + strlen(old)) > 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	status = sl_core_load(path, core, &test_error);
	close(fd);
	return status;
}

TEST(a_users_file_gives_timings_in_hundredths)
{
	struct sl_core core;
	const struct sl_op_timing *alu = &core.timings[SL_OP_ALU];

	assert_ok(load_edited("\nalu = latency 1, integer",
			      "\nALU = multiply 2.25, latency 3.5, branch", &core));
	assert_int_equal(alu->latency, 350);
	assert_int_equal(alu->accumulator, 350);
	assert_string_equal(core.ports[alu->uses[0].port].name, "multiply");
	assert_int_equal(alu->uses[0].cycles, 225);
	assert_int_equal(alu->uses[1].cycles, 100);
}

TEST(a_bad_file_is_refused_with_the_place_and_the_cause)
{
	static const char *const cases[][3] = {
		{ "width = 2", "wdith = 2",
		  "wdith under [pipeline]: there is no such key; did you mean width?" },
		{ "width = 2", "width = 0", "it must be from 1 to 16" },
		{ "width = 2", "width = 4", "slots must be at least the width" },
		{ "width = 2", "", "lacks the key width under [pipeline]" },
		{ "in-order = yes", "in-order = 1", "it must be yes or no" },
		{ "returns = 8", "returns = 7", "it must be a power of two" },
		{ "refill-front-end = 8", "refill-front-end = 9", "at most mispredict-penalty" },
		{ "name = cortex-a53", "name = \033[2J", "printable ASCII" },
		{ "integer = 2", "integer = 0", "from 1 to 16 pipes" },
		{ "\nalu = latency 1, integer", "", "lacks the key alu under [instructions]" },
		{ "\nalu =", "\nallu =", "did you mean alu?" },
		{ "\nalu = latency 1,", "\nalu =", "it needs a latency" },
		{ "\nalu = latency 1", "\nalu = latency 1.125", "at most two decimals" },
		{ "\nalu = latency 1", "\nalu = latency 99999999999", "a number up to 500" },
		{ "\nalu = latency 1", "\nalu = latency 1, adder", "nor a port" },
		{ "\nalu = latency 1", "\nalu = latency 1, branch, divide", "at most two ports" },
		{ "\nalu = latency 1", "\nalu = latency 1, wide 0.5", "wide must be from 1" },
	};
	struct sl_core core;

	for (size_t i = 0; i < SL_COUNT(cases); i++)
		assert_fails(load_edited(cases[i][0], cases[i][1], &core), cases[i][2]);
	assert_fails(sl_core_load("./absent.ini", &core, &test_error), "absent.ini");
}
