#include "decode/stride_table.h"

#define SLAB_SIZE SL_TUNED(256 * SL_KIB, SL_KIB)
/* A longer jump is likely to be a tail call. */
#define NEAR_JUMP (2 * SL_KIB)

static void *allocate(struct sl_stride_table *table, size_t size)
{
	if (table->room < size) {
		uint8_t *slab = malloc(SLAB_SIZE);

		if (!slab || !sl_vec_push(&table->slabs, slab)) {
			free(slab);
			return NULL;
		}
		table->room = SLAB_SIZE;
	}
	table->room -= size;
	return *sl_vec_last(&table->slabs) + (SLAB_SIZE - table->room - size);
}

/* The ranges start at offsets in their region. */
static struct sl_stride *new_stride(struct sl_stride_table *table, const struct sl_range *ranges,
				    size_t count)
{
	struct sl_stride *stride =
		allocate(table, sizeof(*stride) + count * sizeof(*stride->ranges));
	int64_t high = 0;

	if (!stride)
		return NULL;
	*stride = (struct sl_stride){ .start = ranges->start,
				      .ending = ranges[count - 1].ending,
				      .taken = ranges[count - 1].taken,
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
	return stride;
}

static bool ends_stride(const struct sl_node *node, bool taken)
{
	return node->ending & (SL_A64_CALL | SL_A64_INDIRECT) ||
	       (taken && (size_t)abs(node->offset) > NEAR_JUMP);
}

static struct sl_stride *walk(struct sl_stride_table *table, const struct sl_graph *graph,
			      uint32_t at, struct sl_etm4_atoms atoms)
{
	struct sl_range ranges[SL_STRIDE_MOST_RANGES];
	struct sl_stride *first = NULL, **link = &first;

	for (size_t count = 0; atoms.count--; atoms.bits >>= 1) {
		const struct sl_node *node = &graph->nodes.items[at];
		const bool taken = sl_node_takes(node, atoms.bits & 1);

		ranges[count++] = (struct sl_range){ .start = node->start,
						     .size = node->length * SL_A64_SIZE,
						     .instructions = node->length,
						     .ending = node->ending,
						     .taken = taken };
		at = node->next[atoms.bits & 1];
		if (atoms.count && !ends_stride(node, taken))
			continue;
		*link = new_stride(table, ranges, count);
		if (!*link)
			return NULL;
		link = &(*link)->next;
		count = 0;
	}
	return first;
}

static uint32_t add(struct sl_stride_table *table, struct sl_map_entry *entry,
		    struct sl_stride *stride)
{
	if (stride && sl_vec_extend(&table->numbered, 1) && sl_vec_push(&table->numbered, stride))
		entry->value = table->numbered.count - 1;
	return (uint32_t)entry->value;
}

uint32_t sl_strides_of_packet(struct sl_stride_table *table, const struct sl_graph *graph,
			      uint32_t node, uint8_t header)
{
	struct sl_map_entry *entry = sl_map_insert(&table->by_packet, (uint64_t)node << 8 | header);

	if (!entry || entry->value)
		return entry ? (uint32_t)entry->value : 0;
	return add(table, entry, walk(table, graph, node, sl_etm4_atoms(header)));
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
	if (!entry || entry->value)
		return entry ? (uint32_t)entry->value : 0;
	return add(table, entry, new_stride(table, &part, 1));
}

void sl_stride_table_free(struct sl_stride_table *table)
{
	SL_VEC_EACH(slab, &table->slabs)
		free(*slab);
	sl_vec_free(&table->slabs);
	sl_vec_free(&table->numbered);
	sl_map_free(&table->by_packet);
	sl_map_free(&table->by_part);
}
