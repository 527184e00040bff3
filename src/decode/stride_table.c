#include "decode/stride_table.h"

/* A longer jump is likely to be a tail call. */
#define NEAR_JUMP (2 * SL_KIB)

/* No stride starts a slab, so none has the number 0. */
static uint32_t allocate(struct sl_stride_table *table, size_t size)
{
	const uint32_t words = (uint32_t)(size / sizeof(uint64_t));

	if (table->used + words >= table->slabs.count * SL_SLAB_WORDS) {
		uint64_t *slab = table->slabs.count + 1 < UINT32_MAX / SL_SLAB_WORDS
					 ? malloc(SL_SLAB_WORDS * sizeof(*slab))
					 : NULL;

		if (!slab || !sl_vec_push(&table->slabs, slab)) {
			free(slab);
			return 0;
		}
		table->used = (uint32_t)(table->slabs.count - 1) * SL_SLAB_WORDS + 1;
	}
	table->used += words;
	return table->used - words;
}

static struct sl_stride *numbered(const struct sl_stride_table *table, uint32_t number)
{
	return sl_stride_numbered(table->slabs.items, number);
}

/* The ranges start at offsets in their region. */
static uint32_t add(struct sl_stride_table *table, const struct sl_range *ranges, size_t count)
{
	const struct sl_range *last = &ranges[count - 1];
	struct sl_stride *stride;
	const uint32_t number = allocate(table, sizeof(*stride) + count * sizeof(*stride->ranges));
	int64_t high = 0;

	if (!number)
		return 0;
	stride = numbered(table, number);
	*stride = (struct sl_stride){ .start = ranges->start,
				      .branch = last->taken ? last->ending : 0,
				      .count = (uint8_t)count };
	for (size_t i = 0; i < count; i++) {
		const struct sl_range *range = &ranges[i];
		const int32_t start = (int32_t)(range->start - stride->start);

		stride->ranges[i] =
			(struct sl_stride_range){ start,	 range->size,  range->instructions,
						  range->ending, range->taken, range->set };
		stride->instructions += range->instructions;
		stride->low = SL_MIN(stride->low, start);
		stride->end = (int32_t)((uint32_t)start + range->size);
		high = SL_MAX(high, stride->end);
	}
	stride->span = (uint32_t)(high - stride->low);
	return number;
}

static bool ends_stride(const struct sl_node *node, bool taken)
{
	return taken && (node->ending & (SL_A64_CALL | SL_A64_INDIRECT) ||
			 (size_t)abs(node->offset) > NEAR_JUMP);
}

static uint32_t add_packet(struct sl_stride_table *table, const struct sl_graph *graph, uint32_t at,
			   struct sl_etm4_atoms atoms)
{
	struct sl_range ranges[SL_STRIDE_MOST_RANGES];
	uint32_t first, rest;
	size_t count = 0;
	bool ends;

	do {
		const struct sl_node *node = &graph->nodes.items[at];
		const bool taken = sl_node_takes(node, atoms.bits & 1);

		ranges[count++] = (struct sl_range){ .start = node->start,
						     .size = node->length * SL_A64_SIZE,
						     .instructions = node->length,
						     .ending = node->ending,
						     .taken = taken };
		ends = ends_stride(node, taken);
		at = node->next[atoms.bits & 1];
		atoms.bits >>= 1;
	} while (--atoms.count && !ends);
	first = add(table, ranges, count);
	if (!first || !atoms.count)
		return first;
	rest = add_packet(table, graph, at, atoms);
	if (!rest)
		return 0;
	numbered(table, first)->next = numbered(table, rest);
	return first;
}

static uint32_t find_in_list(const struct sl_stride_table *table, uint32_t number, uint8_t header)
{
	while (numbered(table, number)->header != header)
		number = numbered(table, number)->older;
	return number;
}

uint32_t sl_strides_of_packet(struct sl_stride_table *table, const struct sl_graph *graph,
			      uint32_t node, uint8_t header)
{
	const struct sl_etm4_atoms atoms = sl_etm4_atoms(header);
	const uint64_t bit = SL_BIT64(header - SL_ETM4_ATOM_6);
	struct sl_node_strides *known;
	uint32_t number;

	if (!sl_vec_extend(&table->by_node, (size_t)node + 1))
		return 0;
	known = &table->by_node.items[node];
	if (atoms.count == 1) {
		if (!known->singles[atoms.bits])
			known->singles[atoms.bits] = add_packet(table, graph, node, atoms);
		return known->singles[atoms.bits];
	}
	if (known->headers & bit)
		return find_in_list(table, known->newest, header);
	number = add_packet(table, graph, node, atoms);
	if (!number)
		return 0;
	numbered(table, number)->header = header;
	numbered(table, number)->older = known->newest;
	known->headers |= bit;
	return known->newest = number;
}

uint32_t sl_stride_of_part(struct sl_stride_table *table, const struct sl_range *range)
{
	const struct sl_code_region *region = range->region;
	struct sl_range part = *range;
	struct sl_map_entry *entry;

	part.start -= region->address;
	entry = sl_map_insert_key(&table->by_part,
				  SL_KEY((uintptr_t)region->image, region->offset, region->size,
					 part.start, (uint64_t)part.size << 32 | part.instructions,
					 (uint64_t)part.ending << 1 | part.taken));
	if (entry && !entry->value)
		entry->value = add(table, &part, 1);
	return entry ? (uint32_t)entry->value : 0;
}

void sl_stride_table_free(struct sl_stride_table *table)
{
	SL_VEC_EACH(slab, &table->slabs)
		free(*slab);
	sl_vec_free(&table->slabs);
	sl_vec_free(&table->by_node);
	sl_map_free(&table->by_part);
}
