/* A host's CoreSight devices, from a folder laid out as sysfs is. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/wiring.h"
#include "support/test.h"

static void add_device(const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "%s/connections", name);
	mkdir(name, 0700);
	mkdir(path, 0700);
}

static void add_link(const char *device, const char *port, const char *peer)
{
	char path[64], target[64];

	add_device(device);
	snprintf(path, sizeof(path), "%s/connections/%s", device, port);
	snprintf(target, sizeof(target), "../../../20040000.device/%s", peer);
	assert_int_equal(symlink(target, path), 0);
}

TEST(a_hosts_graph_is_read_from_the_links_in_sysfs)
{
	struct sl_topology topology = { 0 };
	struct sl_path path;

	add_link("etm10", "out:0", "funnel0");
	add_link("funnel0", "in:3", "etm10");
	add_link("funnel0", "out:0", "replicator0");
	add_link("replicator0", "out:0", "tpiu0");
	add_link("replicator0", "out:1", "tmc_etr0");
	add_device("tpiu0");
	add_device("tmc_etr0");
	add_device("cti_cpu0");
	assert_ok(sl_topology_read_sysfs(".", &topology, &test_error));
	assert_int_equal(topology.devices.count, 5);
	assert_ok(sl_topology_default_path(&topology, 10, &path, &test_error));
	assert_int_equal(path.length, 4);
	assert_int_equal(path.steps[1].in, 3);
	assert_int_equal(path.steps[2].out, 1);
	assert_string_equal(topology.devices.items[sl_path_sink(&path)].name, "tmc_etr0");
	sl_topology_free(&topology);
}

TEST(a_host_with_no_coresight_bus_has_no_devices)
{
	struct sl_topology topology = { 0 };

	assert_ok(sl_topology_read_sysfs("absent", &topology, &test_error));
	assert_int_equal(topology.devices.count, 0);
}
