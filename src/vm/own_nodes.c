/*
 * Phandles keep their numbers, since nothing says which cells of a property hold them. Those that
 * dtc gives are far below QEMU's.
 */
#include "vm/own_nodes.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "arch/tree.h"
#include "arch/vm.h"

#define FIRST_QEMU_PHANDLE 0x8000U
#define MOST_DEPTH	   16

struct copier {
	const struct sl_platform *platform;
	const void *from;
	void *to;
	uint64_t ram_end;
	const struct sl_log *log;
	int failure;
};

/* Patterns for what ties a node to hardware that the guest lacks, or has elsewhere. */
static const char *const ties[] = {
	"reg",		 "ranges",    "interrupt*", "clock*",	     "assigned-clock*",
	"power-domain*", "iommu*",    "reset*",	    "interconnect*", "*-supply",
	"*gpio*",	 "pinctrl-*", "mbox*",	    "dma-ranges",    "required-opps",
	"cache-level",	 "cpu",	      "cpus",	    "device_type",
};

static bool is_tie(const char *property)
{
	for (size_t i = 0; i < SL_COUNT(ties); i++)
		if (!fnmatch(ties[i], property, 0))
			return true;
	return false;
}

static int checked(struct copier *copier, int result)
{
	if (result < 0 && !copier->failure)
		copier->failure = result;
	return result;
}

static void copy_properties(struct copier *copier, int from, int to)
{
	int property, size;

	fdt_for_each_property_offset(property, copier->from, from)
	{
		const char *name;
		const void *value = fdt_getprop_by_offset(copier->from, property, &name, &size);

		if (value && !is_tie(name) && !fdt_getprop(copier->to, to, name, NULL))
			checked(copier, fdt_setprop(copier->to, to, name, value, size));
	}
}

static void copy_devices(struct copier *copier)
{
	SL_VEC_EACH(device, &copier->platform->trace.devices) {
		char name[64];
		int node;

		snprintf(name, sizeof(name), "%s@%" PRIx64, device->name, device->base);
		node = fdt_subnode_offset(copier->to, 0, device->mapped ? name : device->name);
		if (node >= 0 && device->node > 0)
			copy_properties(copier, device->node, node);
	}
}

/* Nodes with no hardware */

static bool is_hardware(const struct copier *copier, int node)
{
	int property;

	SL_VEC_EACH(device, &copier->platform->trace.devices)
		if (device->node == node)
			return true;
	fdt_for_each_property_offset(property, copier->from, node)
	{
		const char *name;

		if (fdt_getprop_by_offset(copier->from, property, &name, NULL) && is_tie(name))
			return true;
	}
	return false;
}

static bool can_be_copied(const struct copier *copier, int node)
{
	const char *name = fdt_get_name(copier->from, node, NULL);
	int depth = 0;

	if (!strcmp(name, "aliases") || name[0] == '_' || !strcmp(name, "reserved-memory") ||
	    fdt_subnode_offset(copier->to, 0, name) >= 0)
		return false;
	do {
		if (depth >= MOST_DEPTH || is_hardware(copier, node))
			return false;
		node = fdt_next_node(copier->from, node, &depth);
	} while (node >= 0 && depth > 0);
	return true;
}

static int copy_node(struct copier *copier, int node, int parent)
{
	const int made = checked(copier, fdt_add_subnode(copier->to, parent,
							 fdt_get_name(copier->from, node, NULL)));

	copy_properties(copier, node, made);
	return made;
}

static void copy_subtree(struct copier *copier, int node)
{
	int parents[MOST_DEPTH + 1] = { 0 }, depth = 0;

	do {
		parents[depth + 1] = copy_node(copier, node, parents[depth]);
		node = fdt_next_node(copier->from, node, &depth);
	} while (node >= 0 && depth > 0);
}

/* Reserved memory, whose numbers must have two cells each, as in QEMU's tree */

static void copy_size(struct copier *copier, int from, int to, const char *property)
{
	const uint64_t size = sl_tree_number(copier->platform->tree, from, property, 0);

	if (size)
		checked(copier, fdt_setprop_u64(copier->to, to, property, size));
}

static uint64_t take_cells(const fdt32_t **cells, int count)
{
	uint64_t value = 0;

	while (count--)
		value = value << 32 | fdt32_ld((*cells)++);
	return value;
}

/* Adds the ranges of @property that are in the guest's RAM. Returns whether all of them are. */
static bool copy_ranges(struct copier *copier, int from, int to, const char *property)
{
	const int parent = sl_tree_parent(copier->platform->tree, from);
	const int address_cells = fdt_address_cells(copier->from, parent);
	const int size_cells = fdt_size_cells(copier->from, parent);
	int size;
	const fdt32_t *cells = fdt_getprop(copier->from, from, property, &size);
	bool fits = true;

	if (!cells || address_cells <= 0 || size_cells <= 0)
		return !cells;
	for (int left = size / 4 / (address_cells + size_cells); left; left--) {
		const uint64_t start = take_cells(&cells, address_cells);
		const uint64_t length = take_cells(&cells, size_cells);

		if (sl_fits(start - SL_VM_RAM_BASE, length, copier->ram_end - SL_VM_RAM_BASE)) {
			checked(copier, fdt_appendprop_u64(copier->to, to, property, start));
			checked(copier, fdt_appendprop_u64(copier->to, to, property, length));
		} else {
			fits = false;
		}
	}
	return fits;
}

static void copy_region(struct copier *copier, int region, int parent)
{
	const int made = copy_node(copier, region, parent);

	copy_size(copier, region, made, "size");
	copy_size(copier, region, made, "alignment");
	fdt_delprop(copier->to, made, "alloc-ranges");
	copy_ranges(copier, region, made, "alloc-ranges");
	if (copy_ranges(copier, region, made, "reg"))
		return;
	checked(copier, fdt_del_node(copier->to, made));
	sl_warn(copier->log,
		"the reserved memory %s is left out, as the guest's RAM is from %#" PRIx64
		" to %#" PRIx64 "; move it, or raise --memory",
		fdt_get_name(copier->from, region, NULL), (uint64_t)SL_VM_RAM_BASE,
		copier->ram_end);
}

static void copy_reserved_memory(struct copier *copier)
{
	const int from = fdt_subnode_offset(copier->from, 0, "reserved-memory");
	int to, region;

	if (from < 0)
		return;
	to = checked(copier, fdt_add_subnode(copier->to, 0, "reserved-memory"));
	checked(copier, fdt_setprop_u32(copier->to, to, "#address-cells", 2));
	checked(copier, fdt_setprop_u32(copier->to, to, "#size-cells", 2));
	checked(copier, fdt_setprop(copier->to, to, "ranges", "", 0));
	fdt_for_each_subnode(region, copier->from, from) copy_region(copier, region, to);
}

enum sl_status sl_vm_add_own_nodes(struct sl_buffer *tree, const struct sl_platform *platform,
				   uint64_t ram_end, const struct sl_log *log, struct sl_error *err)
{
	struct copier copier = { platform, platform->tree->blob, .ram_end = ram_end, .log = log };
	uint32_t last_phandle = 0;
	int node;

	if (fdt_find_max_phandle(copier.from, &last_phandle) || last_phandle >= FIRST_QEMU_PHANDLE)
		return sl_fail(
			err, SL_E_LIMIT,
			"the board has phandles from %#x on, which are QEMU's; let dtc number them",
			FIRST_QEMU_PHANDLE);
	sl_buffer_add(tree, NULL, 2 * (size_t)fdt_totalsize(copier.from) + SL_KIB);
	SL_TRY(sl_buffer_check(tree, err));
	copier.to = tree->data;
	checked(&copier, fdt_open_into(copier.to, copier.to, (int)tree->size));
	copy_devices(&copier);
	copy_reserved_memory(&copier);
	fdt_for_each_subnode(node, copier.from, 0)
	{
		if (can_be_copied(&copier, node))
			copy_subtree(&copier, node);
	}
	if (copier.failure || checked(&copier, fdt_pack(copier.to)))
		return sl_fail(err, SL_E_FORMAT, "cannot give the guest the board's own nodes (%s)",
			       fdt_strerror(copier.failure));
	tree->size = fdt_totalsize(copier.to);
	return SL_OK;
}
