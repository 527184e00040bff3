#include "image/layout.h"

#include "base/bits.h"

/* A treap: ordered by address, and kept shallow by being a heap of random priorities. */
struct sl_layout_node {
	struct sl_mapping mapping;
	sl_layout left, right;
	uint32_t priority;
};

struct halves {
	sl_layout low, high;
};

static struct sl_layout_node *node_of(const struct sl_layouts *layouts, sl_layout layout)
{
	return &layouts->nodes.items[layout - 1];
}

static sl_layout add_node(struct sl_layouts *layouts, struct sl_layout_node node)
{
	if (layouts->nodes.count < SL_MAX_LAYOUT_NODES && sl_vec_push(&layouts->nodes, node))
		return (sl_layout)layouts->nodes.count;
	layouts->failed = true;
	return 0;
}

/* The address of @layouts goes into the priority so that no input can arrange a deep tree. */
static sl_layout add_leaf(struct sl_layouts *layouts, struct sl_mapping mapping)
{
	uint64_t priority = sl_hash(sl_hash((uintptr_t)layouts) + layouts->nodes.count);

	return add_node(layouts,
			(struct sl_layout_node){ mapping, .priority = (uint32_t)priority });
}

static sl_layout writable(struct sl_layouts *layouts, sl_layout layout)
{
	if (!layout || layout > layouts->frozen)
		return layout;
	return add_node(layouts, *node_of(layouts, layout));
}

struct sl_mapping sl_mapping_clip(struct sl_mapping mapping, uint64_t start, uint64_t end)
{
	uint64_t skipped = start > mapping.start ? start - mapping.start : 0;

	mapping.start += skipped;
	mapping.offset += skipped;
	if (mapping.patch)
		mapping.patch += skipped;
	mapping.end = SL_MIN(mapping.end, end);
	return mapping;
}

/* Parts the mappings that start below @address from the rest. */
static struct halves split(struct sl_layouts *layouts, sl_layout layout, uint64_t address)
{
	struct halves below;

	layout = writable(layouts, layout);
	if (!layout)
		return (struct halves){ 0, 0 };
	if (node_of(layouts, layout)->mapping.start < address) {
		below = split(layouts, node_of(layouts, layout)->right, address);
		node_of(layouts, layout)->right = below.low;
		return (struct halves){ layout, below.high };
	}
	below = split(layouts, node_of(layouts, layout)->left, address);
	node_of(layouts, layout)->left = below.high;
	return (struct halves){ below.low, layout };
}

/* Changes only nodes along the facing edges, which a split has just made writable. */
static sl_layout join(struct sl_layouts *layouts, sl_layout low, sl_layout high)
{
	if (!low || !high)
		return low ? low : high;
	if (node_of(layouts, low)->priority > node_of(layouts, high)->priority) {
		node_of(layouts, low)->right = join(layouts, node_of(layouts, low)->right, high);
		return low;
	}
	node_of(layouts, high)->left = join(layouts, low, node_of(layouts, high)->left);
	return high;
}

/* Cuts the last mapping short at @address. A split has just made its node writable. */
static void end_at(struct sl_layouts *layouts, sl_layout layout, uint64_t address)
{
	while (layout && node_of(layouts, layout)->right)
		layout = node_of(layouts, layout)->right;
	if (layout && node_of(layouts, layout)->mapping.end > address)
		node_of(layouts, layout)->mapping.end = address;
}

sl_layout sl_layout_add(struct sl_layouts *layouts, sl_layout layout,
			const struct sl_mapping *mapping)
{
	const struct sl_mapping *cut = sl_layout_at(layouts, layout, mapping->end);
	sl_layout remainder = 0, added, high;
	struct halves around;

	if (cut && cut->start < mapping->end)
		remainder = add_leaf(layouts, sl_mapping_clip(*cut, mapping->end, UINT64_MAX));
	added = add_leaf(layouts, *mapping);
	around = split(layouts, layout, mapping->start);
	high = split(layouts, around.high, mapping->end).high;
	if (layouts->failed)
		return 0;
	end_at(layouts, around.low, mapping->start);
	return join(layouts, join(layouts, around.low, added), join(layouts, remainder, high));
}

const struct sl_mapping *sl_layout_from(const struct sl_layouts *layouts, sl_layout layout,
					uint64_t address)
{
	const struct sl_mapping *best = NULL;

	while (layout) {
		const struct sl_layout_node *node = node_of(layouts, layout);

		if (node->mapping.end > address)
			best = &node->mapping;
		layout = node->mapping.end > address ? node->left : node->right;
	}
	return best;
}

const struct sl_mapping *sl_layout_at(const struct sl_layouts *layouts, sl_layout layout,
				      uint64_t address)
{
	const struct sl_mapping *mapping = sl_layout_from(layouts, layout, address);

	return mapping && mapping->start <= address ? mapping : NULL;
}

void sl_layouts_freeze(struct sl_layouts *layouts)
{
	layouts->frozen = layouts->nodes.count;
}

void sl_layouts_free(struct sl_layouts *layouts)
{
	sl_vec_free(&layouts->nodes);
	*layouts = (struct sl_layouts){ 0 };
}

const uint8_t *sl_mapping_bytes(const struct sl_mapping *mapping, uint64_t address, size_t size)
{
	uint64_t into = address - mapping->start, offset = mapping->offset + into;
	const struct sl_extent *code;

	if (!mapping->image || !sl_fits(into, size, mapping->end - mapping->start))
		return NULL;
	if (mapping->patch)
		return mapping->patch + into;
	code = sl_image_code(mapping->image, offset);
	return code && sl_fits(offset - code->offset, size, code->size)
		       ? code->bytes + (offset - code->offset)
		       : NULL;
}
