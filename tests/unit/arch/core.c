#include "arch/core.h"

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
