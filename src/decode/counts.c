/* Adding up what the workers counted. */
#include "decode/decoder.h"

#define NODES_AHEAD 8U

#define COMPARE_BY(field)                                                        \
	do {                                                                     \
		if (a->field != b->field)                                        \
			return (uint64_t)a->field < (uint64_t)b->field ? -1 : 1; \
	} while (0)

static int compare_ranges(const void *left, const void *right)
{
	const struct sl_range_count *a = left, *b = right;

	COMPARE_BY(image);
	COMPARE_BY(owner);
	COMPARE_BY(offset);
	COMPARE_BY(size);
	COMPARE_BY(instructions);
	COMPARE_BY(ending);
	return 0;
}

static int compare_edges(const void *left, const void *right)
{
	const struct sl_edge_count *a = left, *b = right;

	COMPARE_BY(from_image);
	COMPARE_BY(to_image);
	COMPARE_BY(owner);
	COMPARE_BY(from);
	COMPARE_BY(to);
	COMPARE_BY(ending);
	return 0;
}

static int compare_spaces(const void *left, const void *right)
{
	const struct sl_space_count *a = left, *b = right;

	return SL_COMPARE(a->space, b->space);
}

static int compare_missing(const void *left, const void *right)
{
	const struct sl_missing_count *a = left, *b = right;

	return SL_COMPARE((uintptr_t)a->image, (uintptr_t)b->image);
}

/*
 * Sorts a list, and makes one entry of those that compare equal by adding each, @from, @to the
 * first. Entries whose @total comes to 0 go: they are what a slice counted and took back.
 */
#define MERGE(list, compare, total, add)                                                  \
	do {                                                                              \
		__typeof__((list)->items) to, from, end;                                  \
		size_t kept = 0;                                                          \
                                                                                          \
		if (!(list)->count)                                                       \
			break;                                                            \
		sl_vec_sort(list, compare);                                               \
		for (from = (list)->items, end = from + (list)->count; from < end;) {     \
			to = &(list)->items[kept];                                        \
			for (*to = *from++; from < end && compare(to, from) == 0; from++) \
				(add);                                                    \
			kept += to->total != 0;                                           \
		}                                                                         \
		(list)->count = kept;                                                     \
	} while (0)

static bool add_range(struct sl_count_lists *counts, const struct sl_part_tally *part)
{
	return sl_vec_push(&counts->ranges,
			   (struct sl_range_count){ part->place.image, part->place.owner,
						    part->place.offset, part->runs, part->taken,
						    part->size, part->instructions,
						    (uint16_t)part->ending });
}

static bool add_edge(struct sl_count_lists *counts, const struct sl_edge_tally *edge)
{
	const struct sl_place *from = &edge->from.place;

	return sl_vec_push(&counts->edges,
			   (struct sl_edge_count){ from->image, edge->to_image, from->owner,
						   from->offset, edge->to, edge->count,
						   (uint16_t)edge->from.ending });
}

static bool add_node_edge(struct sl_count_lists *counts, const struct sl_node *from,
			  struct sl_place to, uint64_t count)
{
	return add_edge(counts, &(struct sl_edge_tally){ sl_node_branch(from), to.image, to.offset,
							 count });
}

static bool add_node(struct sl_count_lists *counts, const struct sl_node *node, bool with_edges)
{
	struct sl_part_tally whole = { sl_segment_place(node->segment, node->start),
				       node->length * SL_A64_SIZE,
				       node->length,
				       node->ending,
				       node->runs,
				       node->taken };
	uint64_t target = sl_node_target(node);

	if (with_edges && node->taken && node->ending & SL_A64_DIRECT &&
	    sl_segment_holds(node->segment, target) &&
	    !add_node_edge(counts, node, sl_segment_place(node->segment, target), node->taken))
		return false;
	return add_range(counts, &whole);
}

static bool add_page(struct sl_count_lists *counts, const struct sl_graph *graph,
		     const struct sl_node_page *page, bool with_edges)
{
	uint32_t found[SL_PAGE_LINES * SL_LINE_INSTRUCTIONS];
	size_t count = 0;

	for (size_t line = 0; line < SL_PAGE_LINES; line++) {
		const uint32_t *nodes = graph->lines.items[page->lines[line]].nodes;

		/* Whether a block starts at an instruction is as good as random, so this does not
		 * branch. */
		for (size_t i = 0; page->lines[line] && i < SL_LINE_INSTRUCTIONS; i++) {
			found[count] = nodes[i];
			count += nodes[i] != SL_NO_NODE;
		}
	}
	for (size_t i = 0; i < count; i++) {
		const struct sl_node *node = &graph->nodes.items[found[i]];

		__builtin_prefetch(
			&graph->nodes.items[found[SL_MIN(i + NODES_AHEAD, count - 1)]].runs);
		if ((node->runs || node->taken) && !add_node(counts, node, with_edges))
			return false;
	}
	return true;
}

/* They are added in the order of the code, which leaves little to sort. */
static bool add_nodes(struct sl_count_lists *counts, struct sl_graph *graph, bool with_edges)
{
	if (!sl_vec_reserve(&counts->ranges, counts->ranges.count + graph->nodes.count))
		return false;
	sl_graph_sort_pages(graph);
	SL_VEC_EACH(page, &graph->pages)
		if (!add_page(counts, graph, *page, with_edges))
			return false;
	return true;
}

static bool add_worker(struct sl_count_lists *counts, struct sl_worker *worker)
{
	const struct sl_node *nodes = worker->graph.nodes.items;
	bool ok;

	sl_steps_spread(&worker->steps, &worker->graph);
	sl_passages_spread(&worker->passages, &worker->graph);
	ok = add_nodes(counts, &worker->graph, worker->setup->options.count_edges);
	SL_MAP_EACH(entry, &worker->node_edges) {
		const struct sl_node *to = &nodes[(uint32_t)entry->key];

		ok &= add_node_edge(counts, &nodes[entry->key >> 32],
				    sl_segment_place(to->segment, to->start), entry->value);
	}
	SL_MAP_EACH(entry, &worker->parts)
		ok &= add_range(counts, entry->bytes);
	SL_MAP_EACH(entry, &worker->edges)
		ok &= add_edge(counts, entry->bytes);
	SL_MAP_EACH(entry, &worker->spaces)
		ok &= sl_vec_push(&counts->spaces,
				  (struct sl_space_count){ entry->key, entry->value });
	SL_MAP_EACH(entry, &worker->missing)
		ok &= sl_vec_push(
			&counts->missing,
			(struct sl_missing_count){ (const void *)entry->key, entry->value });
	return ok;
}

bool sl_counts_gather(struct sl_decoder *decoder)
{
	struct sl_count_lists *counts = &decoder->counts;

	counts->ranges.count = counts->edges.count = counts->spaces.count = counts->missing.count =
		0;
	for (size_t i = 0; i < decoder->worker_count; i++)
		if (!add_worker(counts, decoder->workers[i]))
			return false;
	MERGE(&counts->ranges, compare_ranges, runs,
	      (to->runs += from->runs, to->taken += from->taken));
	MERGE(&counts->edges, compare_edges, count, to->count += from->count);
	MERGE(&counts->spaces, compare_spaces, instructions,
	      to->instructions += from->instructions);
	MERGE(&counts->missing, compare_missing, gaps, to->gaps += from->gaps);
	counts->view = (struct sl_trace_counts){ counts->ranges.items, counts->edges.items,
						 counts->spaces.items, counts->missing.items,
						 counts->ranges.count, counts->edges.count,
						 counts->spaces.count, counts->missing.count };
	return true;
}

void sl_counts_free(struct sl_count_lists *counts)
{
	sl_vec_free(&counts->ranges);
	sl_vec_free(&counts->edges);
	sl_vec_free(&counts->spaces);
	sl_vec_free(&counts->missing);
}
