#include "image/address_space.h"

#include "base/bits.h"

/* A treap: ordered by address, and kept shallow by being a heap of random priorities. */
struct sl_mapping_node {
	struct sl_mapping mapping;
	sl_address_space left, right;
	uint32_t priority;
};

struct halves {
	sl_address_space low, high;
};

static struct sl_mapping_node *node_of(const struct sl_address_spaces *spaces,
				       sl_address_space space)
{
	return &spaces->nodes.items[space - 1];
}

static sl_address_space add_node(struct sl_address_spaces *spaces, struct sl_mapping_node node)
{
	if (spaces->nodes.count < SL_MAX_MAPPING_NODES && sl_vec_push(&spaces->nodes, node))
		return (sl_address_space)spaces->nodes.count;
	spaces->failed = true;
	return 0;
}

/* The address of @spaces goes into the priority so that no input can arrange a deep tree. */
static sl_address_space add_leaf(struct sl_address_spaces *spaces, struct sl_mapping mapping)
{
	uint64_t priority = sl_hash(sl_hash((uintptr_t)spaces) + spaces->nodes.count);

	return add_node(spaces,
			(struct sl_mapping_node){ mapping, .priority = (uint32_t)priority });
}

static sl_address_space writable(struct sl_address_spaces *spaces, sl_address_space space)
{
	if (!space || space > spaces->frozen)
		return space;
	return add_node(spaces, *node_of(spaces, space));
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
static struct halves split(struct sl_address_spaces *spaces, sl_address_space space,
			   uint64_t address)
{
	struct halves below;

	space = writable(spaces, space);
	if (!space)
		return (struct halves){ 0, 0 };
	if (node_of(spaces, space)->mapping.start < address) {
		below = split(spaces, node_of(spaces, space)->right, address);
		node_of(spaces, space)->right = below.low;
		return (struct halves){ space, below.high };
	}
	below = split(spaces, node_of(spaces, space)->left, address);
	node_of(spaces, space)->left = below.high;
	return (struct halves){ below.low, space };
}

/* Changes only nodes along the facing edges, which a split has just made writable. */
static sl_address_space join(struct sl_address_spaces *spaces, sl_address_space low,
			     sl_address_space high)
{
	if (!low || !high)
		return low ? low : high;
	if (node_of(spaces, low)->priority > node_of(spaces, high)->priority) {
		node_of(spaces, low)->right = join(spaces, node_of(spaces, low)->right, high);
		return low;
	}
	node_of(spaces, high)->left = join(spaces, low, node_of(spaces, high)->left);
	return high;
}

/* Cuts the last mapping short at @address. A split has just made its node writable. */
static void end_at(struct sl_address_spaces *spaces, sl_address_space space, uint64_t address)
{
	while (space && node_of(spaces, space)->right)
		space = node_of(spaces, space)->right;
	if (space && node_of(spaces, space)->mapping.end > address)
		node_of(spaces, space)->mapping.end = address;
}

sl_address_space sl_address_space_add(struct sl_address_spaces *spaces, sl_address_space space,
				      const struct sl_mapping *mapping)
{
	const struct sl_mapping *cut = sl_address_space_at(spaces, space, mapping->end);
	sl_address_space remainder = 0, added, high;
	struct halves around;

	if (cut && cut->start < mapping->end)
		remainder = add_leaf(spaces, sl_mapping_clip(*cut, mapping->end, UINT64_MAX));
	added = add_leaf(spaces, *mapping);
	around = split(spaces, space, mapping->start);
	high = split(spaces, around.high, mapping->end).high;
	if (spaces->failed)
		return 0;
	end_at(spaces, around.low, mapping->start);
	return join(spaces, join(spaces, around.low, added), join(spaces, remainder, high));
}

const struct sl_mapping *sl_address_space_from(const struct sl_address_spaces *spaces,
					       sl_address_space space, uint64_t address)
{
	const struct sl_mapping *best = NULL;

	while (space) {
		const struct sl_mapping_node *node = node_of(spaces, space);

		if (node->mapping.end > address)
			best = &node->mapping;
		space = node->mapping.end > address ? node->left : node->right;
	}
	return best;
}

const struct sl_mapping *sl_address_space_before(const struct sl_address_spaces *spaces,
						 sl_address_space space, uint64_t address)
{
	const struct sl_mapping *best = NULL;

	while (space) {
		const struct sl_mapping_node *node = node_of(spaces, space);

		if (node->mapping.end <= address)
			best = &node->mapping;
		space = node->mapping.end > address ? node->left : node->right;
	}
	return best;
}

const struct sl_mapping *sl_address_space_at(const struct sl_address_spaces *spaces,
					     sl_address_space space, uint64_t address)
{
	const struct sl_mapping *mapping = sl_address_space_from(spaces, space, address);

	return mapping && mapping->start <= address ? mapping : NULL;
}

void sl_address_spaces_freeze(struct sl_address_spaces *spaces)
{
	spaces->frozen = spaces->nodes.count;
}

void sl_address_spaces_free(struct sl_address_spaces *spaces)
{
	sl_vec_free(&spaces->nodes);
	*spaces = (struct sl_address_spaces){ 0 };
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
