#include "arch/tree.h"

#define MAX_SIZE	  (16 * SL_MIB)
#define MAX_DEPTH	  64
#define FIRST_PRIVATE_IRQ 16U
#define OWN_PREFIX	  "sightline,"

static bool remember(struct sl_map *map, uint64_t key, int node)
{
	struct sl_map_entry *entry = sl_map_insert(map, key);

	if (entry)
		entry->value = (uint64_t)node;
	return entry;
}

static int recall(const struct sl_map *map, uint64_t key)
{
	const struct sl_map_entry *entry = sl_map_find(map, key);

	return entry ? (int)entry->value : -1;
}

/* Where a property's value is, if it is one of Sightline's own; otherwise 0. */
static uint64_t own_key(const struct sl_tree *tree, int property, const char **name)
{
	const void *value = fdt_getprop_by_offset(tree->blob, property, name, NULL);

	return value && !strncmp(*name, OWN_PREFIX, strlen(OWN_PREFIX)) ? (uintptr_t)value : 0;
}

static bool index_own_properties(struct sl_tree *tree, int node)
{
	const char *name;
	int property;

	fdt_for_each_property_offset(property, tree->blob, node)
	{
		uint64_t key = own_key(tree, property, &name);

		if (key && !sl_map_insert(&tree->own, key))
			return false;
	}
	return true;
}

static void note_use(const struct sl_tree *tree, const void *value)
{
	struct sl_map_entry *entry = sl_map_find(&tree->own, (uintptr_t)value);

	if (entry)
		entry->value = true;
}

static enum sl_status index_nodes(struct sl_tree *tree, struct sl_error *err)
{
	int above[MAX_DEPTH] = { 0 }, depth = 0;

	for (int node = 0; node >= 0 && depth >= 0;
	     node = fdt_next_node(tree->blob, node, &depth)) {
		uint32_t phandle = fdt_get_phandle(tree->blob, node);

		if (depth >= MAX_DEPTH)
			return sl_fail(err, SL_E_LIMIT, "its nodes are nested more than %d deep",
				       MAX_DEPTH);
		above[depth] = node;
		if ((depth && !remember(&tree->parents, (uint64_t)node, above[depth - 1])) ||
		    (phandle && !remember(&tree->phandles, phandle, node)) ||
		    !index_own_properties(tree, node))
			return sl_fail_memory(err);
	}
	return SL_OK;
}

static enum sl_status check(const void *blob, size_t size, struct sl_error *err)
{
	int fault;

	if (size < sizeof(struct fdt_header) || fdt_magic(blob) != FDT_MAGIC)
		return sl_fail(err, SL_E_FORMAT,
			       "not a compiled device tree; make one with dtc -O dtb");
	/* Before version 16 names were whole paths, which libfdt does not check. */
	fault = fdt_version(blob) < 16 ? -FDT_ERR_BADVERSION : fdt_check_full(blob, size);
	if (fault)
		return sl_fail(err, SL_E_FORMAT, "a damaged device tree (%s); compile it again",
			       fdt_strerror(fault));
	return SL_OK;
}

enum sl_status sl_tree_new(const void *blob, size_t size, struct sl_tree **tree,
			   struct sl_error *err)
{
	struct sl_tree *made = *tree = calloc(1, sizeof(*made));

	if (size > MAX_SIZE)
		return sl_fail(err, SL_E_LIMIT, "at over 16 MiB it is too large for a device tree");
	if (made)
		made->blob = malloc(size + 1);
	if (!made || !made->blob)
		return sl_fail_memory(err);
	if (size)
		memcpy(made->blob, blob, size);
	SL_TRY(check(made->blob, size, err));
	return index_nodes(made, err);
}

void sl_tree_free(struct sl_tree *tree)
{
	if (!tree)
		return;
	sl_map_free(&tree->parents);
	sl_map_free(&tree->phandles);
	sl_map_free(&tree->own);
	free(tree->blob);
	free(tree);
}

enum sl_status sl_tree_check_all_used(const struct sl_tree *tree, struct sl_error *err)
{
	const char *name;
	int property;

	SL_TREE_EACH(node, tree)
		fdt_for_each_property_offset(property, tree->blob, node)
		{
			uint64_t key = own_key(tree, property, &name);

			if (key && !recall(&tree->own, key) && sl_tree_enabled(tree, node))
				return sl_fail(
					err, SL_E_FORMAT,
					"%.100s: %.100s means nothing here; check its spelling, the type of its value, and what kind of node this is",
					node ? sl_tree_name(tree, node) : "/", name);
		}
	return SL_OK;
}

int sl_tree_parent(const struct sl_tree *tree, int node)
{
	return recall(&tree->parents, (uint64_t)node);
}

const char *sl_tree_name(const struct sl_tree *tree, int node)
{
	const char *name = fdt_get_name(tree->blob, node, NULL);

	return name ? name : "";
}

bool sl_tree_enabled(const struct sl_tree *tree, int node)
{
	for (; node >= 0; node = sl_tree_parent(tree, node))
		if (strncmp(sl_tree_text(tree, node, "status", "okay"), "ok", 2) != 0)
			return false;
	return true;
}

struct cells {
	const fdt32_t *at;
	int count;
};

static struct cells cells_of(const struct sl_tree *tree, int node, const char *property)
{
	int size;
	const fdt32_t *at = fdt_getprop(tree->blob, node, property, &size);

	return (struct cells){ at, at ? size / (int)sizeof(*at) : 0 };
}

/* Keeps the low 64 bits of the next @count cells. */
static uint64_t take(struct cells *cells, int count)
{
	uint64_t value = 0;

	for (; count > 0 && cells->count > 0; count--, cells->count--)
		value = value << 32 | fdt32_ld(cells->at++);
	return value;
}

bool sl_tree_has(const struct sl_tree *tree, int node, const char *property)
{
	const void *value = cells_of(tree, node, property).at;

	note_use(tree, value);
	return value;
}

bool sl_tree_is(const struct sl_tree *tree, int node, const char *compatible)
{
	return fdt_node_check_compatible(tree->blob, node, compatible) == 0;
}

uint64_t sl_tree_number(const struct sl_tree *tree, int node, const char *property,
			uint64_t otherwise)
{
	struct cells cells = cells_of(tree, node, property);

	if (cells.count != 1 && cells.count != 2)
		return otherwise;
	note_use(tree, cells.at);
	return take(&cells, cells.count);
}

const char *sl_tree_text(const struct sl_tree *tree, int node, const char *property,
			 const char *otherwise)
{
	const char *text = fdt_stringlist_get(tree->blob, node, property, 0, NULL);

	note_use(tree, text);
	return text ? text : otherwise;
}

int sl_tree_follow(const struct sl_tree *tree, int node, const char *property, int index)
{
	struct cells cells = cells_of(tree, node, property);

	return cells.at && index < cells.count ? recall(&tree->phandles, fdt32_ld(cells.at + index))
					       : -1;
}

int sl_tree_cpu(const struct sl_platform *platform, int node, const char *property, int index)
{
	int target = sl_tree_follow(platform->tree, node, property, index);

	for (size_t cpu = 0; cpu < platform->cpus.count; cpu++)
		if (platform->cpus.items[cpu].node == target)
			return (int)cpu;
	return -1;
}

/* From the address space of @bus to that of its parent. With no ranges, the two are the same. */
static uint64_t translate(const struct sl_tree *tree, int bus, uint64_t address)
{
	struct cells ranges = cells_of(tree, bus, "ranges");
	int inner = fdt_address_cells(tree->blob, bus), sizes = fdt_size_cells(tree->blob, bus);
	int outer = fdt_address_cells(tree->blob, sl_tree_parent(tree, bus));

	while (inner > 0 && outer > 0 && sizes > 0 && ranges.count >= inner + outer + sizes) {
		uint64_t from = take(&ranges, inner), to = take(&ranges, outer);

		if (address - from < take(&ranges, sizes))
			return address - from + to;
	}
	return address;
}

bool sl_tree_address(const struct sl_tree *tree, int node, uint64_t *address)
{
	struct cells reg = cells_of(tree, node, "reg");
	int bus = sl_tree_parent(tree, node), width = fdt_address_cells(tree->blob, bus);

	if (width <= 0 || reg.count < width)
		return false;
	*address = take(&reg, width);
	for (; bus > 0; bus = sl_tree_parent(tree, bus))
		*address = translate(tree, bus, *address);
	return true;
}

unsigned int sl_tree_interrupt(const struct sl_tree *tree, int node)
{
	struct cells cells = cells_of(tree, node, "interrupts");
	bool is_private;

	if (cells.count < 3)
		return 0;
	is_private = take(&cells, 1) == 1;
	return (unsigned int)take(&cells, 1) +
	       (is_private ? FIRST_PRIVATE_IRQ : SL_FIRST_SHARED_IRQ);
}
