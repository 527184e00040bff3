#include "vm/dsdt.h"

#include "arch/vm.h"
#include "vm/aml.h"

/* QEMU's "virt" machine. */
#define UART	       0x9000000U
#define UART_LINE      33U
#define PCI_FIRST_LINE 35U
#define PCI_PINS       4U
#define PCI_SLOTS      32U

#define GRAPH_UUID	"\x6b\xa4\x02\xab\xc7\x74\xa2\x45\xbd\x68\xf7\xd3\x44\xef\x21\x53"
#define CORESIGHT_UUID	"\xb6\xc8\xcb\x3e\x0e\x1d\xb3\x4f\x81\x07\xe6\x27\xf8\x05\xc6\xcd"
#define PROPERTIES_UUID "\x14\xd8\xff\xda\xba\x6e\x8c\x4d\x8a\x91\xbc\x9b\xbf\x4a\xa3\x01"

#define TRACE_DEVICE 'T' /* The first letter of their names. */

static void add_numbers(struct sl_buffer *aml, const uint32_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		sl_aml_number(aml, numbers[i]);
}

static void say_coherent(struct sl_buffer *aml)
{
	sl_aml_name(aml, "_CCA");
	sl_aml_number(aml, 1);
}

/* QEMU's devices */

static void add_uart(struct sl_buffer *aml)
{
	static const struct sl_aml_resource resources[] = {
		{ SL_AML_REGISTERS, UART, .size = 4 * SL_KIB },
		{ SL_AML_INTERRUPT, .start = UART_LINE },
	};
	const size_t device = sl_aml_device(aml, 'U', 0, "ARMH0011");

	sl_aml_resources(aml, resources, SL_COUNT(resources));
	sl_aml_end(aml, device);
}

static void add_pci_lines(struct sl_buffer *aml)
{
	size_t table;

	sl_aml_name(aml, "_PRT");
	table = sl_aml_package(aml, (size_t)PCI_SLOTS * PCI_PINS);
	for (uint32_t slot = 0; slot < PCI_SLOTS; slot++)
		for (uint32_t pin = 0; pin < PCI_PINS; pin++) {
			const uint32_t fields[] = { slot << 16 | 0xffff, pin, 0,
						    PCI_FIRST_LINE + (slot + pin) % PCI_PINS };
			const size_t row = sl_aml_package(aml, SL_COUNT(fields));

			add_numbers(aml, fields, SL_COUNT(fields));
			sl_aml_end(aml, row);
		}
	sl_aml_end(aml, table);
}

static void add_pci(struct sl_buffer *aml)
{
	static const struct sl_aml_resource ranges[] = {
		{ SL_AML_BUS_RANGE, .size = 1 },
		{ SL_AML_MEMORY_RANGE, 0x10000000, .size = 0x2eff0000 },
		{ SL_AML_PORT_RANGE, .size = 64 * SL_KIB, .offset = 0x3eff0000 },
	};
	static const struct sl_aml_resource config = { SL_AML_REGISTERS, SL_VM_PCI_CONFIG,
						       .size = SL_MIB };
	const size_t bridge = sl_aml_device(aml, 'P', 0, "PNP0A03");
	size_t reservation;

	say_coherent(aml);
	add_pci_lines(aml);
	sl_aml_resources(aml, ranges, SL_COUNT(ranges));
	reservation = sl_aml_device(aml, 'R', 0, "PNP0C02");
	sl_aml_resources(aml, &config, 1);
	sl_aml_end(aml, reservation);
	sl_aml_end(aml, bridge);
}

/* CoreSight */

const char *sl_vm_acpi_id(const struct sl_device *device)
{
	static const char *const ids[][2] = {
		{ "arm,coresight-dynamic-funnel", "ARMHC9FF" },
		{ "arm,coresight-static-funnel", "ARMHC9FE" },
		{ "arm,coresight-dynamic-replicator", "ARMHC98D" },
		{ "arm,coresight-static-replicator", "ARMHC985" },
		{ "arm,coresight-tmc", "ARMHC97C" },
	};

	if (sl_is_tracer(device))
		return device->cpu < 0 ? NULL : "ARMHC500";
	for (size_t i = 0; device->driven_as && i < SL_COUNT(ids); i++)
		if (!strcmp(device->driven_as, ids[i][0]))
			return ids[i][1];
	return NULL;
}

static bool is_described(const struct sl_topology *topology, const struct sl_connection *output)
{
	return sl_vm_acpi_id(&topology->devices.items[output->to]);
}

static void add_link(struct sl_buffer *aml, const struct sl_connection *output)
{
	const size_t link = sl_aml_package(aml, 4);

	sl_aml_number(aml, output->port);
	sl_aml_number(aml, output->to_port);
	sl_aml_reference(aml, TRACE_DEVICE, (size_t)output->to);
	sl_aml_number(aml, 1); /* It leads out. Linux needs no links that lead in. */
	sl_aml_end(aml, link);
}

static void add_graph(struct sl_buffer *aml, const struct sl_topology *topology,
		      const struct sl_device *device)
{
	uint32_t links = 0;
	size_t graphs, graph;

	SL_VEC_EACH(output, &device->outputs)
		links += is_described(topology, output);
	sl_aml_uuid(aml, GRAPH_UUID);
	graphs = sl_aml_package(aml, 3);
	add_numbers(aml, (const uint32_t[]){ 0, 1 }, 2); /* The revision, and how many follow. */
	graph = sl_aml_package(aml, 3 + links);
	sl_aml_number(aml, 0);
	sl_aml_uuid(aml, CORESIGHT_UUID);
	sl_aml_number(aml, links);
	SL_VEC_EACH(output, &device->outputs)
		if (is_described(topology, output))
			add_link(aml, output);
	sl_aml_end(aml, graph);
	sl_aml_end(aml, graphs);
}

static void add_flag(struct sl_buffer *aml, const char *name)
{
	size_t properties, property;

	sl_aml_uuid(aml, PROPERTIES_UUID);
	properties = sl_aml_package(aml, 1);
	property = sl_aml_package(aml, 2);
	sl_aml_text(aml, name);
	sl_aml_number(aml, 1);
	sl_aml_end(aml, property);
	sl_aml_end(aml, properties);
}

static void add_trace_device(struct sl_buffer *aml, const struct sl_topology *topology,
			     size_t index)
{
	const struct sl_device *device = &topology->devices.items[index];
	const struct sl_aml_resource registers = { SL_AML_REGISTERS, device->base,
						   .size = SL_CORESIGHT_SIZE };
	const size_t start = sl_aml_device(aml, TRACE_DEVICE, index, sl_vm_acpi_id(device));
	size_t data;

	say_coherent(aml);
	if (device->mapped)
		sl_aml_resources(aml, &registers, 1);
	sl_aml_name(aml, "_DSD");
	data = sl_aml_package(aml, device->scatter_gather ? 4 : 2);
	add_graph(aml, topology, device);
	if (device->scatter_gather)
		add_flag(aml, "arm,scatter-gather");
	sl_aml_end(aml, data);
	sl_aml_end(aml, start);
}

/* Those of @cpu, or with -1 those of none. */
static void add_trace_devices(struct sl_buffer *aml, const struct sl_topology *topology, int cpu)
{
	for (size_t i = 0; i < topology->devices.count; i++)
		if (topology->devices.items[i].cpu == cpu &&
		    sl_vm_acpi_id(&topology->devices.items[i]))
			add_trace_device(aml, topology, i);
}

/* One device stands for all the L2 PMUs, and has a child for each. */
static void add_l2_pmus(struct sl_buffer *aml, const struct sl_platform *platform)
{
	const size_t parent = sl_aml_device(aml, 'L', 0, "QCOM8130");

	/*
	 * From 7.0, Linux adds a child of its own to all ACPI devices but fans. The driver takes
	 * that for a cluster, and fails. So this says that it is a fan too.
	 */
	sl_aml_name(aml, "_CID");
	sl_aml_text(aml, "PNP0C0B");
	for (int cpu = 0; cpu < (int)platform->cpus.count; cpu++) {
		const struct sl_pmu_place *place = sl_vm_l2_pmu(platform, cpu);
		size_t cluster;

		if (!place || sl_vm_cluster_id(place) != cpu)
			continue;
		cluster = sl_aml_device(aml, 'K', (size_t)cpu, "SGHT0001");
		sl_aml_resources(
			aml, &(struct sl_aml_resource){ SL_AML_INTERRUPT, .start = place->line },
			1);
		sl_aml_end(aml, cluster);
	}
	sl_aml_end(aml, parent);
}

void sl_vm_add_dsdt(struct sl_buffer *aml, const struct sl_platform *platform)
{
	const size_t bus = sl_aml_scope(aml, "_SB_");

	for (size_t cpu = 0; cpu < platform->cpus.count; cpu++) {
		const size_t processor = sl_aml_device(aml, 'C', cpu, "ACPI0007");

		add_trace_devices(aml, &platform->trace, (int)cpu);
		sl_aml_end(aml, processor);
	}
	add_trace_devices(aml, &platform->trace, -1);
	add_l2_pmus(aml, platform);
	add_uart(aml);
	add_pci(aml);
	sl_aml_end(aml, bus);
}
