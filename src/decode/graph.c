#include "decode/graph.h"

#include <sys/mman.h>

#include "base/bytes.h"

/* Code with no waypoint is cut at multiples of this, so that all ways into it share its blocks. */
#define STRETCH		  (16 * SL_KIB)
#define PAGE_INSTRUCTIONS (SL_PAGE_LINES * SL_LINE_INSTRUCTIONS)
#define HUGE_PAGE	  (2 * SL_MIB)
#define FIRST_TARGETS	  SL_TUNED(4096U, 16U)
#define DENSE_TARGETS	  SL_TUNED(SL_BIT(16), 64U)
/* Past this many, addresses are forgotten and looked up again. */
#define MOST_TARGETS SL_TUNED(SL_BIT(20), 256U)

_Static_assert(+SL_ENDS_DIRECT == SL_A64_DIRECT && +SL_ENDS_INDIRECT == SL_A64_INDIRECT &&
		       +SL_ENDS_CONDITIONAL == SL_A64_CONDITIONAL && +SL_ENDS_CALL == SL_A64_CALL &&
		       +SL_ENDS_RETURN == SL_A64_RETURN && +SL_ENDS_ERET == SL_A64_ERET &&
		       +SL_ENDS_ISB == SL_A64_ISB && +SL_ENDS_WAIT == SL_A64_WAIT &&
		       +SL_ENDS_TSTART == SL_A64_TSTART,
	       "a range's ending is its last instruction's class");

static uint32_t fail(struct sl_graph *graph, enum sl_status status)
{
	if (graph->status == SL_OK)
		graph->status = status;
	return SL_NO_NODE;
}

static void *get(struct sl_graph *graph, struct sl_map *table, const void *key, size_t key_size,
		 size_t record_size)
{
	void *record = sl_map_record(table, (struct sl_key){ key, key_size }, record_size);

	if (!record)
		fail(graph, SL_E_MEMORY);
	return record;
}

static struct sl_node disassemble(const struct sl_segment *segment, uint64_t start)
{
	struct sl_node node = { .start = start, .segment = segment };
	uint64_t end = SL_MIN(segment->size, sl_round_up(start + STRETCH, STRETCH));

	for (uint64_t at = start; at + SL_A64_SIZE <= end; at += SL_A64_SIZE) {
		uint32_t opcode = sl_load32(segment->bytes + at);
		struct sl_a64_flow flow;

		node.length++;
		if (!sl_a64_may_branch(opcode))
			continue;
		flow = sl_a64_flow(opcode);
		if (flow.class & segment->waypoints) {
			node.ending = (uint16_t)flow.class;
			node.offset = flow.offset;
			break;
		}
	}
	return node;
}

static struct sl_node_page *page_at(struct sl_graph *graph, const struct sl_segment *segment,
				    uint64_t start)
{
	struct sl_node_page *page = graph->last_page;

	if (page && page->segment == segment && page->start == start)
		return page;
	page = sl_map_record(&graph->page_at, SL_KEY((uintptr_t)segment, start), sizeof(*page));
	if (page && graph->pages.count < graph->page_at.count && !sl_vec_push(&graph->pages, page))
		return NULL;
	return graph->last_page = page;
}

/* Where the number of the block at @start is kept. NULL when memory runs out. */
static uint32_t *slot_at(struct sl_graph *graph, const struct sl_segment *segment, uint64_t start)
{
	const uint64_t index = start / SL_A64_SIZE % PAGE_INSTRUCTIONS;
	struct sl_node_page *page = page_at(graph, segment, start - index * SL_A64_SIZE);
	uint32_t *line = page ? &page->lines[index / SL_LINE_INSTRUCTIONS] : NULL;

	if (line && !*line && sl_vec_push(&graph->lines, (struct sl_node_line){ 0 }))
		*line = (uint32_t)graph->lines.count - 1;
	return line && *line ? &graph->lines.items[*line].nodes[index % SL_LINE_INSTRUCTIONS]
			     : NULL;
}

static uint32_t node_at(struct sl_graph *graph, const struct sl_segment *segment, uint64_t start)
{
	uint32_t *slot;

	if (!sl_segment_holds(segment, start))
		return SL_NO_NODE;
	if (sl_graph_is_full(graph))
		return fail(graph, SL_E_LIMIT);
	__builtin_prefetch(segment->bytes + start);
	slot = slot_at(graph, segment, start);
	if (slot && *slot)
		return *slot;
	if (!slot || !sl_vec_push(&graph->nodes, disassemble(segment, start)))
		return fail(graph, SL_E_MEMORY);
	return *slot = (uint32_t)graph->nodes.count - 1;
}

static int compare_pages(const void *left, const void *right)
{
	const struct sl_node_page *const *one = left, *const *other = right;
	const struct sl_place a = sl_segment_place((*one)->segment, (*one)->start);
	const struct sl_place b = sl_segment_place((*other)->segment, (*other)->start);

	if (a.image != b.image)
		return SL_COMPARE((uintptr_t)a.image, (uintptr_t)b.image);
	return a.owner != b.owner ? SL_COMPARE(a.owner, b.owner) : SL_COMPARE(a.offset, b.offset);
}

void sl_graph_sort_pages(struct sl_graph *graph)
{
	sl_vec_sort(&graph->pages, compare_pages);
}

uint32_t sl_graph_follow(struct sl_graph *graph, uint32_t node, bool atom)
{
	const struct sl_node *from = &graph->nodes.items[node];
	bool taken = sl_node_takes(from, atom);
	uint32_t next = from->next[atom];

	if (next || !from->ending || (taken && from->ending & SL_A64_INDIRECT))
		return next;
	next = node_at(graph, from->segment, taken ? sl_node_target(from) : sl_node_end(from));
	graph->nodes.items[node].next[atom] = next;
	return next;
}

uint32_t sl_graph_add_runs(struct sl_graph *graph, uint32_t node, unsigned int header,
			   uint64_t runs)
{
	for (struct sl_etm4_atoms atoms = sl_graph_atoms(graph, header); atoms.count;
	     atoms.count--, atoms.bits >>= 1) {
		struct sl_node *block = &graph->nodes.items[node];

		block->runs += runs;
		block->taken += sl_node_takes(block, atoms.bits & 1) * runs;
		node = block->next[atoms.bits & 1];
	}
	return node;
}

const struct sl_space_view *sl_graph_view(struct sl_graph *graph, uint64_t space,
					  uint32_t waypoints)
{
	struct sl_space_view key = { space, waypoints, 0 };
	struct sl_space_view *view = get(graph, &graph->views, &key,
					 offsetof(struct sl_space_view, number), sizeof(key));

	if (view && !view->number)
		view->number = (uint32_t)graph->views.count;
	return view;
}

static const struct sl_segment *segment_of(struct sl_graph *graph,
					   const struct sl_code_region *region, uint64_t waypoints)
{
	struct sl_segment key = { .place = { region->image, region->owner, region->offset },
				  .bytes = region->bytes,
				  .size = region->size,
				  .waypoints = waypoints };

	return get(graph, &graph->segments, &key, sizeof(key), sizeof(key));
}

static struct sl_code_ref ask(struct sl_graph *graph, const struct sl_space_view *view,
			      uint64_t address)
{
	struct sl_code_region region = { 0 };
	const struct sl_segment *segment;
	struct sl_code_ref code = { 0 };

	pthread_mutex_lock(graph->lock);
	graph->options->find_code(graph->options->user, view->space, address, &region);
	pthread_mutex_unlock(graph->lock);
	if (address - region.address >= region.size)
		return code;
	code.region = get(graph, &graph->regions, &region, sizeof(region), sizeof(region));
	segment = code.region && region.bytes ? segment_of(graph, &region, view->waypoints) : NULL;
	if (segment)
		code.node = node_at(graph, segment, address - region.address);
	return code;
}

static struct sl_cached_target *add_target(struct sl_graph *graph, struct sl_cached_target target,
					   struct sl_code_ref code)
{
	struct sl_cached_target *slot =
		sl_target_slot(graph->targets, graph->target_mask, target.view, target.address);

	*slot = target;
	graph->code_refs[slot - graph->targets] = code;
	graph->target_count++;
	return slot;
}

/* A large one is worth huge pages. */
void *sl_huge_table(size_t size)
{
	void *table = aligned_alloc(SL_MIN(size, HUGE_PAGE), size);

	if (table && size >= HUGE_PAGE)
		madvise(table, size, MADV_HUGEPAGE);
	return table ? memset(table, 0, size) : NULL;
}

/* Unless the table grows, it is emptied. */
static bool resize_targets(struct sl_graph *graph, size_t capacity)
{
	struct sl_cached_target *old = graph->targets,
				*targets = sl_huge_table(capacity * sizeof(*targets));
	struct sl_code_ref *old_code_refs = graph->code_refs,
			   *code_refs = malloc(capacity * sizeof(*code_refs));
	size_t kept = old && capacity > graph->target_mask + 1 ? graph->target_mask + 1 : 0;

	if (!targets || !code_refs) {
		free(targets);
		free(code_refs);
		return fail(graph, SL_E_MEMORY);
	}
	graph->targets = targets;
	graph->code_refs = code_refs;
	graph->target_mask = capacity - 1;
	graph->target_count = 0;
	graph->targets_emptied += old && !kept;
	for (size_t i = 0; i < kept; i++)
		if (old[i].view)
			add_target(graph, old[i], old_code_refs[i]);
	free(old);
	free(old_code_refs);
	return true;
}

struct sl_cached_target *sl_graph_look_up(struct sl_graph *graph, const struct sl_space_view *view,
					  uint64_t address)
{
	struct sl_cached_target *target =
		sl_target_slot(graph->targets, graph->target_mask, view->number, address);
	size_t capacity = graph->target_mask + 1;

	if (target->view)
		return target;
	/* A small table is kept sparse, for few probes, and a large one dense, for few cache
	 * misses. */
	if (graph->target_count >= capacity / (capacity < DENSE_TARGETS ? 4 : 2) &&
	    !resize_targets(graph, SL_MIN(2 * capacity, MOST_TARGETS)))
		return NULL;
	return add_target(graph,
			  (struct sl_cached_target){ .address = address, .view = view->number },
			  ask(graph, view, address));
}

bool sl_graph_init(struct sl_graph *graph, const struct sl_decoder_options *options,
		   pthread_mutex_t *lock)
{
	*graph = (struct sl_graph){ .options = options, .lock = lock };
	for (unsigned int header = SL_ETM4_ATOM_6; header <= UINT8_MAX; header++)
		graph->atoms[header - SL_ETM4_ATOM_6] = sl_etm4_atoms(header);
	return sl_vec_extend(&graph->nodes, SL_NO_NODE + 1) && sl_vec_extend(&graph->lines, 1) &&
	       resize_targets(graph, FIRST_TARGETS);
}

void sl_graph_free(struct sl_graph *graph)
{
	sl_vec_free(&graph->nodes);
	sl_vec_free(&graph->lines);
	sl_vec_free(&graph->pages);
	sl_map_free(&graph->page_at);
	sl_map_free(&graph->segments);
	sl_map_free(&graph->regions);
	sl_map_free(&graph->views);
	free(graph->targets);
	free(graph->code_refs);
}
