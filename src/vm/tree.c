#include "vm/tree.h"

#include <inttypes.h>
#include <libfdt.h>
#include <stdio.h>

#include "arch/spe_unit.h"
#include "arch/vm.h"
#include "vm/dsdt.h"
#include "vm/firmware.h"
#include "vm/vm.h"

#define ROOM_PER_DEVICE	   (2 * SL_KIB)
#define FIRST_PRIVATE_LINE 16U

/* The guest gets only the devices that have a model. NULL for the rest. */
static const char *binding_of(const struct sl_device *device)
{
	return sl_is_tracer(device) && device->cpu < 0 ? NULL : device->driven_as;
}

/* QEMU has those of the core PMUs, the timers, the serial ports and PCI. */
static bool is_free_line(unsigned int line)
{
	return (line > 16 && line < SL_VM_PMU_LINE) || line == 31 || (line > 41 && line < 288);
}

static enum sl_status check_line(unsigned int line, const char *title, const char *board,
				 struct sl_error *err)
{
	if (!line || is_free_line(line))
		return SL_OK;
	return sl_fail(err, SL_E_UNSUPPORTED,
		       "the %s of %s has an interrupt that QEMU uses or lacks; give it a private "
		       "one from 1 to 6 or 15, or a shared one from 10 to 255",
		       title, board);
}

static enum sl_status check_acpi(const struct sl_topology *trace, const char *board,
				 struct sl_error *err)
{
	SL_VEC_EACH(device, &trace->devices)
		if (binding_of(device) && device->cpu < 0 && !sl_vm_acpi_id(device))
			return sl_fail(
				err, SL_E_UNSUPPORTED,
				"Linux finds the L2 PMU of %s only by ACPI, and %s only by a "
				"device tree; leave one of them out",
				board, device->name);
	return SL_OK;
}

enum sl_status sl_vm_check_board(const struct sl_platform *platform, const char *board,
				 struct sl_error *err)
{
	const struct sl_topology *trace = &platform->trace;

	SL_VEC_EACH(device, &trace->devices)
		SL_TRY(check_line(device->irq, device->kind->title, board, err));
	SL_TRY(check_line(sl_spe_interrupt(platform), "SPE unit", board, err));
	SL_VEC_EACH(places, &platform->counting.pmus)
		SL_VEC_EACH(place, places)
			if (place->shared)
				SL_TRY(check_line(place->line, place->title, board, err));
	if (sl_vm_has_l2_pmu(platform))
		SL_TRY(check_acpi(trace, board, err));
	if (platform->cpus.count > SL_VM_MAX_CPUS || trace->devices.count > SL_VM_MAX_DEVICES)
		return sl_fail(err, SL_E_LIMIT,
			       "%s is too large for a virtual machine; choose a board with at most "
			       "%d CPUs and %d trace devices",
			       board, SL_VM_MAX_CPUS, SL_VM_MAX_DEVICES);
	return SL_OK;
}

/* After a failure, libfdt refuses the negative node, so it is enough to look at the end. */
struct writer {
	void *tree;
	const struct sl_topology *topology;
	uint32_t first_phandle;
	int failure;
};

static int checked(struct writer *writer, int result)
{
	if (result < 0 && !writer->failure)
		writer->failure = result;
	return result;
}

static void set_cell(struct writer *writer, int node, const char *name, uint32_t value)
{
	checked(writer, fdt_setprop_u32(writer->tree, node, name, value));
}

static void add_text(struct writer *writer, int node, const char *name, const char *text)
{
	checked(writer, fdt_appendprop(writer->tree, node, name, text, (int)strlen(text) + 1));
}

static int subnode(struct writer *writer, int parent, const char *name)
{
	int node = fdt_subnode_offset(writer->tree, parent, name);

	return node >= 0 ? node : checked(writer, fdt_add_subnode(writer->tree, parent, name));
}

static uint32_t phandle_of(struct writer *writer, const char *path)
{
	return fdt_get_phandle(writer->tree, checked(writer, fdt_path_offset(writer->tree, path)));
}

/* Each connection has two numbers, one for each end. */
static uint32_t output_phandle(const struct writer *writer, const struct sl_device *from,
			       const struct sl_connection *connection)
{
	ptrdiff_t number = (from - writer->topology->devices.items) * SL_REPLICATOR_OUTPUTS +
			   (connection - from->outputs.items);

	return writer->first_phandle + 2 * (uint32_t)number;
}

static void add_port(struct writer *writer, int device, const char *group, unsigned int number,
		     uint32_t own, uint32_t remote)
{
	int node = subnode(writer, device, group);
	char name[32];

	set_cell(writer, node, "#address-cells", 1);
	set_cell(writer, node, "#size-cells", 0);
	snprintf(name, sizeof(name), "port@%x", number);
	node = subnode(writer, node, name);
	set_cell(writer, node, "reg", number);
	node = subnode(writer, node, "endpoint");
	set_cell(writer, node, "phandle", own);
	set_cell(writer, node, "remote-endpoint", remote);
}

static void add_ports(struct writer *writer, int node, const struct sl_device *device)
{
	SL_VEC_EACH(from, &writer->topology->devices)
		SL_VEC_EACH(connection, &from->outputs) {
			const struct sl_device *to =
				&writer->topology->devices.items[connection->to];
			uint32_t output = output_phandle(writer, from, connection);

			if (!binding_of(from) || !binding_of(to) ||
			    to->kind->sink == SL_SINK_PER_CPU)
				continue;
			if (from == device)
				add_port(writer, node, "out-ports", connection->port, output,
					 output + 1);
			if (to == device)
				add_port(writer, node, "in-ports", connection->to_port, output + 1,
					 output);
		}
}

static void add_registers(struct writer *writer, int node, uint64_t address)
{
	add_text(writer, node, "compatible", "arm,primecell");
	checked(writer,
		fdt_appendprop_addrrange(writer->tree, 0, node, "reg", address, SL_CORESIGHT_SIZE));
	set_cell(writer, node, "clocks", phandle_of(writer, "/apb-pclk"));
	add_text(writer, node, "clock-names", "apb_pclk");
}

/* One node stands for the devices of all the CPUs. */
static void add_private_unit(struct writer *writer, const char *name, const char *binding,
			     unsigned int line)
{
	/* The GIC's cells: private, the number among those, and level-triggered. */
	const fdt32_t cells[] = { cpu_to_fdt32(1), cpu_to_fdt32(line - FIRST_PRIVATE_LINE),
				  cpu_to_fdt32(4) };
	const int node = subnode(writer, 0, name);

	checked(writer, fdt_setprop(writer->tree, node, "interrupts", cells, sizeof(cells)));
	checked(writer,
		fdt_setprop(writer->tree, node, "compatible", binding, (int)strlen(binding) + 1));
}

static void add_device(struct writer *writer, size_t index)
{
	const struct sl_device *device = &writer->topology->devices.items[index];
	char name[64];
	int node;

	if (device->kind->sink == SL_SINK_PER_CPU) {
		add_private_unit(writer, device->kind->prefix, binding_of(device), device->irq);
		return;
	}
	snprintf(name, sizeof(name), "%s@%" PRIx64, device->name, device->base);
	node = subnode(writer, 0, device->mapped ? name : device->name);
	add_text(writer, node, "compatible", binding_of(device));
	if (device->mapped)
		add_registers(writer, node, device->base);
	if (device->cpu >= 0) {
		snprintf(name, sizeof(name), "/cpus/cpu@%d", device->cpu);
		set_cell(writer, node, "cpu", phandle_of(writer, name));
	}
	if (device->scatter_gather)
		checked(writer, fdt_setprop(writer->tree, node, "arm,scatter-gather", "", 0));
	add_ports(writer, node, device);
}

enum sl_status sl_vm_add_devices(struct sl_buffer *tree, const struct sl_platform *platform,
				 struct sl_error *err)
{
	const struct sl_topology *topology = &platform->trace;
	struct writer writer = { .topology = topology };

	sl_buffer_add(tree, NULL, (topology->devices.count + 1) * ROOM_PER_DEVICE);
	SL_TRY(sl_buffer_check(tree, err));
	writer.tree = tree->data;
	if (checked(&writer, fdt_check_full(writer.tree, tree->size)) == 0 &&
	    checked(&writer, fdt_open_into(writer.tree, writer.tree, (int)tree->size)) == 0)
		checked(&writer, fdt_generate_phandle(writer.tree, &writer.first_phandle));
	/* A new node goes first, and the kernel numbers devices in the order of the tree. */
	for (size_t i = topology->devices.count; !writer.failure && i--;)
		if (binding_of(&topology->devices.items[i]))
			add_device(&writer, i);
	if (!writer.failure && sl_spe_interrupt(platform))
		add_private_unit(&writer, "spe", SL_SPE_BINDING, sl_spe_interrupt(platform));
	if (!writer.failure && sl_vm_has_l2_pmu(platform))
		checked(&writer, sl_vm_announce_firmware(writer.tree));
	if (writer.failure || checked(&writer, fdt_pack(writer.tree)))
		return sl_fail(
			err, SL_E_FORMAT,
			"cannot add to QEMU's device tree (%s); use Debian's qemu-system-arm",
			fdt_strerror(writer.failure));
	tree->size = fdt_totalsize(writer.tree);
	return SL_OK;
}
