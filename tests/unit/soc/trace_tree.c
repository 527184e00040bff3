/* Device trees that are odd, wrong or damaged. */
#include "arch/tree.h"
#include "base/buffer.h"
#include "unit/soc/sketch.h"

static void assert_problem(const char *board, const char *words)
{
	struct sl_platform platform;

	assert_ok(sketch_load(board, &platform));
	assert_int_equal(platform.trace.problems.count, 1);
	assert_non_null(strstr(platform.trace.problems.items[0], words));
	sl_platform_free(&platform);
}

TEST(a_cycle_is_named_with_its_devices)
{
	assert_problem("etm0>funnel0>etf0>replicator0>etr0 replicator0>funnel0",
		       "cycle: funnel0 -> tmc_etf0 -> replicator0 -> funnel0");
	assert_problem("cpu0 funnel0>funnel0", "cycle: funnel0 -> funnel0");
}

TEST(a_cycle_is_cut_at_a_replicator_so_that_all_its_sources_keep_their_sink)
{
	struct sl_platform platform;
	struct sl_path path;

	assert_ok(sketch_load(
		"etm0>funnel0>replicator0>funnel1>funnel0 etm1>funnel1 replicator0>etr0",
		&platform));
	assert_non_null(strstr(platform.trace.problems.items[0], "from replicator0 to funnel1"));
	for (int cpu = 0; cpu < 2; cpu++)
		assert_ok(sl_topology_default_path(&platform.trace, cpu, &path, &test_error));
	sl_platform_free(&platform);
}

TEST(a_dangling_port_is_named)
{
	assert_problem("etm0>funnel0>nowhere0", "funnel@10001000: dangling port: output 0");
	assert_problem("etm0>funnel0>etb0 nowhere0>funnel0", "dangling port: input 1");
	assert_problem("etm0>etm1", "which has no input there");
}

TEST(an_unknown_device_is_named)
{
	assert_problem("etm0>alien0>etr0", "unknown device \"acme,coresight-teleporter\"");
}

TEST(ports_and_tracers_beyond_what_hardware_has_are_named)
{
	assert_problem("etm0>etb0 etm0>etb1", "output 1 is more than the device has");
	assert_problem("etm0>etb0 ete0>etb1", "CPU 0 has a tracer already");
	assert_problem(
		"etm0>funnel0 etm1>funnel0 etm2>funnel0 etm3>funnel0 etm4>funnel0 etm5>funnel0 "
		"etm6>funnel0 etm7>funnel0 etm8>funnel0>etr0",
		"has too few inputs");
}

TEST(a_path_too_long_or_too_branched_is_refused)
{
	struct sl_buffer chain = { 0 }, diamonds = { 0 };
	struct sl_platform platform;

	for (int i = 0; i < SL_MAX_TRACE_PATH; i++)
		sl_buffer_printf(&chain, "%s>funnel%d", i ? "" : "etm0", i);
	assert_fails(sketch_load(sl_buffer_text(&chain), &platform), "more than 32 devices");
	for (int i = 0; i < 10; i++)
		sl_buffer_printf(&diamonds, "%s>sreplicator%d>sfunnel%d sreplicator%d>sfunnel%d",
				 i ? "" : "etm0", i, i, i, i);
	assert_fails(sketch_load(sl_buffer_text(&diamonds), &platform), "more than 256 ways");
	sl_buffer_free(&chain);
	sl_buffer_free(&diamonds);
}

TEST(a_ram_size_must_be_a_power_of_two)
{
	struct sl_platform platform;

	assert_fails(sketch_load("etm0>etb0/3000", &platform), "power of two");
}

TEST(the_built_in_boards_have_no_problems)
{
	static const struct {
		const char *name;
		size_t cpus;
		int clusters;
	} boards[] = { { "quad", 4, 2 },	 { "juno", 6, 2 },  { "etb", 2, 1 },
		       { "per-core-etr", 4, 1 }, { "armv9", 4, 1 }, { "mixed", 4, 1 },
		       { "server", 144, 18 } };

	for (size_t i = 0; i < SL_COUNT(boards); i++) {
		struct sl_platform platform;

		assert_ok(sketch_load(boards[i].name, &platform));
		assert_int_equal(platform.cpus.count, boards[i].cpus);
		assert_int_equal(platform.clusters, boards[i].clusters);
		assert_int_equal(platform.trace.problems.count, 0);
		sl_platform_free(&platform);
	}
}

static bool builds(const void *tree, size_t size)
{
	struct sl_platform platform;
	struct sl_soc *soc = NULL;
	bool built;

	test_error.message[0] = '\0';
	built = sl_platform_parse(tree, size, &platform, &test_error) == SL_OK &&
		sl_soc_new(&platform, &soc, &test_error) == SL_OK;
	assert_true(built || test_error.message[0]);
	sl_soc_free(soc);
	sl_platform_free(&platform);
	return built;
}

TEST(a_damaged_tree_is_read_or_refused_with_a_reason)
{
	struct sl_platform juno;
	uint64_t seed = 1;
	size_t size, built = 0;

	assert_ok(sketch_load("juno", &juno));
	size = fdt_totalsize(juno.tree->blob);
	for (size_t cut = 0; cut < size; cut += 97)
		assert_false(builds(juno.tree->blob, cut));
	for (int i = 0; i < 1500; i++) {
		uint8_t *byte = (uint8_t *)juno.tree->blob + test_random(&seed, size), was = *byte;

		*byte = (uint8_t)test_random(&seed, i % 2 ? 256 : 40);
		built += builds(juno.tree->blob, size);
		*byte = was;
	}
	assert_in_range(built, 100, 1400);
	sl_platform_free(&juno);
}
