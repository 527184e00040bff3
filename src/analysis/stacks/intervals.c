#include "analysis/stacks/intervals.h"

/* Undoing cuts saves few cells if each interval has other stacks, so it stops at a least number. */
#define MAX_CELLS  600000
#define LEAST_CUTS 32
/* Between cuts there is this much weight for each node, to pay for the look at them all. */
#define WEIGHT_PER_NODE 8

static int by_node(const void *left, const void *right)
{
	const struct sl_interval_cell *a = left, *b = right;

	return SL_COMPARE(a->node, b->node);
}

/* Moves the cells from @first up to @end down to @to, as one for each node. Gives their end. */
static size_t combine(struct sl_interval_cell *cells, size_t to, size_t first, size_t end)
{
	const size_t start = to;

	if (first < end)
		sl_sort(cells + first, end - first, sizeof(*cells), by_node);
	for (size_t i = first; i < end; i++) {
		if (to > start && cells[to - 1].node == cells[i].node) {
			cells[to - 1].weight = sl_weight_sum(cells[to - 1].weight, cells[i].weight);
			cells[to - 1].count += cells[i].count;
		} else {
			cells[to++] = cells[i];
		}
	}
	return to;
}

static void join_pairs(struct sl_interval_series *series)
{
	struct sl_interval *all = series->all.items;
	size_t first = 0, cells = 0, kept = 0;

	for (size_t i = 0; i < series->all.count; i++) {
		struct sl_interval joined = { all[i].start, all[i].end, .cut = all[i].cut / 2 };

		if (i + 1 < series->all.count && all[i + 1].cut / 2 == joined.cut) {
			i++;
			joined.end = SL_MAX(joined.end, all[i].end);
		}
		joined.cells_end = cells =
			combine(series->cells.items, cells, first, all[i].cells_end);
		first = all[i].cells_end;
		all[kept++] = joined;
	}
	series->all.count = kept;
	series->cells.count = cells;
}

static void undo_every_other_cut(struct sl_intervals *intervals)
{
	intervals->cells = 0;
	SL_VEC_EACH(series, &intervals->series) {
		join_pairs(series);
		intervals->cells += series->cells.count;
	}
	intervals->cuts = (intervals->cuts + 1) / 2;
	intervals->step = sl_weight_sum(intervals->step, SL_MAX(intervals->step, 2));
}

/* A thread that has not run can gain cells too, as by a graft. They go to its last interval. */
static void close_intervals(struct sl_intervals *intervals, size_t most)
{
	SL_VEC_EACH(series, &intervals->series) {
		series->open.cut = intervals->cuts;
		if (series->is_open)
			intervals->failed |= !sl_vec_push(&series->all, series->open);
		if (series->all.count)
			sl_vec_last(&series->all)->cells_end = series->cells.count;
		series->is_open = false;
	}
	intervals->filled = 0;
	if (++intervals->cuts > most ||
	    (intervals->cells > MAX_CELLS && intervals->cuts >= 2 * LEAST_CUTS))
		undo_every_other_cut(intervals);
}

static void extend(struct sl_interval_series *series, const struct sl_item *item)
{
	if (!series->is_open)
		series->open = (struct sl_interval){ .start = item->time };
	series->is_open = true;
	series->open.end = SL_MAX(series->open.end, item->end);
}

static void add_cell(struct sl_intervals *intervals, uint32_t series, struct sl_interval_cell cell)
{
	intervals->failed |= !sl_vec_push(&intervals->series.items[series].cells, cell);
	intervals->cells++;
}

/* Trace */

/* A byte of trace is rarely less than an instruction, and often several. */
void sl_intervals_begin_trace(struct sl_intervals *intervals, const struct sl_capture *capture)
{
	uint64_t bytes = 0;

	SL_VEC_EACH(piece, &capture->pieces)
		bytes += piece->size;
	intervals->step = intervals->most_traced ? 2 * bytes / intervals->most_traced : UINT64_MAX;
}

bool sl_intervals_are_due(const struct sl_intervals *intervals, const struct sl_calltree *tree,
			  const struct sl_item *item)
{
	return intervals->filled > SL_MAX(intervals->step, WEIGHT_PER_NODE * tree->nodes.count) &&
	       item->time != intervals->latest;
}

/* That of the node's thread, or the first if it is under none. A node remembers it, plus one. */
static uint32_t series_of(struct sl_intervals *intervals, const struct sl_calltree *tree,
			  uint32_t node)
{
	const uint32_t parent = tree->nodes.items[node].parent;
	uint32_t *series = &intervals->by_node.items[node].series;

	if (!*series && parent != SL_CALLTREE_ROOT) {
		*series = series_of(intervals, tree, parent) + 1;
	} else if (!*series) {
		const struct sl_map_entry *thread = sl_map_find(&intervals->by_thread_node, node);

		*series = thread ? (uint32_t)thread->value : 1;
	}
	return *series - 1;
}

/* What lies under a placeholder is found later, where it is grafted. */
static void add_gain(struct sl_intervals *intervals, const struct sl_calltree *tree,
		     uint32_t number)
{
	const struct sl_call_node *node = &tree->nodes.items[number];
	struct sl_node_so_far *so_far = &intervals->by_node.items[number];
	const struct sl_interval_cell gain = { number, node->tally.self.weight - so_far->weight,
					       node->tally.calls - so_far->count };

	if (!(gain.weight | gain.count) || node->placeholder)
		return;
	add_cell(intervals, series_of(intervals, tree, number), gain);
	so_far->weight += gain.weight;
	so_far->count += gain.count;
}

void sl_intervals_cut(struct sl_intervals *intervals, struct sl_calltree *tree)
{
	bool *first = tree->changed.items, *end = first + tree->nodes.count;

	intervals->failed |= !sl_vec_extend(&intervals->by_node, tree->nodes.count);
	if (intervals->failed || !intervals->series.count)
		return;
	for (bool *at = first; (at = memchr(at, true, (size_t)(end - at))); *at++ = false)
		add_gain(intervals, tree, (uint32_t)(at - first));
	close_intervals(intervals, intervals->most_traced);
}

/* Plus one; 0 when memory runs out. Threads that share a node share a series. */
static uint32_t find_series(struct sl_intervals *intervals, uint32_t node)
{
	struct sl_map_entry *entry = sl_map_insert(&intervals->by_thread_node, node);

	if (!entry || entry->value)
		return entry ? (uint32_t)entry->value : 0;
	if (!sl_vec_extend(&intervals->series, intervals->series.count + 1))
		return 0;
	entry->value = intervals->series.count;
	return (uint32_t)entry->value;
}

void sl_intervals_add_ranges(struct sl_intervals *intervals, struct sl_calltree *tree,
			     const struct sl_item *item)
{
	uint32_t *series;

	intervals->failed |= !sl_vec_extend(&intervals->by_thread, (size_t)item->who.thread + 1);
	if (intervals->failed)
		return;
	series = &intervals->by_thread.items[item->who.thread];
	if (!*series)
		*series = find_series(intervals,
				      sl_calltree_thread(tree, item->thread, item->who.thread));
	if (*series)
		extend(&intervals->series.items[*series - 1], item);
	intervals->failed |= !*series;
	intervals->filled = sl_weight_sum(intervals->filled, item->weight);
	intervals->latest = item->time;
}

/* Samples */

static void cut_samples(struct sl_intervals *intervals)
{
	struct sl_interval_series *series = intervals->series.items;
	const size_t first = series->all.count ? sl_vec_last(&series->all)->cells_end : 0;

	intervals->cells = series->cells.count =
		combine(series->cells.items, first, first, series->cells.count);
	close_intervals(intervals, SL_MAX(intervals->most_sampled, 1));
}

void sl_intervals_add_sample(struct sl_intervals *intervals, const struct sl_item *item,
			     uint32_t node)
{
	intervals->failed |= !sl_vec_extend(&intervals->series, 1);
	if (intervals->failed)
		return;
	if (intervals->filled && intervals->filled >= intervals->step)
		cut_samples(intervals);
	extend(intervals->series.items, item);
	add_cell(intervals, 0, (struct sl_interval_cell){ node, item->weight, 1 });
	intervals->filled++;
}

/* Finishing */

void sl_intervals_end(struct sl_intervals *intervals, struct sl_calltree *tree, bool sampled)
{
	if (!sampled)
		sl_intervals_cut(intervals, tree);
	else if (intervals->filled)
		cut_samples(intervals);
	sl_vec_free(&intervals->by_node);
}

/* The tree has dropped the nodes that weigh nothing, and those have the number 0. */
static void renumber(struct sl_interval_series *series, const uint32_t *numbers, size_t count)
{
	size_t next = 0, kept = 0;

	SL_VEC_EACH(interval, &series->all) {
		for (; next < interval->cells_end; next++) {
			struct sl_interval_cell cell = series->cells.items[next];

			cell.node = cell.node < count ? numbers[cell.node] : 0;
			if (cell.node)
				series->cells.items[kept++] = cell;
		}
		interval->cells_end = kept;
	}
	series->cells.count = kept;
}

enum sl_status sl_intervals_finish(struct sl_intervals *intervals, const struct sl_calltree *tree,
				   struct sl_error *err)
{
	SL_VEC(uint32_t) numbers = { 0 };

	for (uint32_t i = 0; i < tree->nodes.count && !intervals->failed; i++) {
		const size_t first = tree->nodes.items[i].first_number;

		intervals->failed = !sl_vec_extend(&numbers, first + 1);
		if (!intervals->failed)
			numbers.items[first] = i;
	}
	SL_VEC_EACH(series, &intervals->series)
		renumber(series, numbers.items, numbers.count);
	sl_vec_free(&numbers);
	return intervals->failed ? sl_fail_memory(err) : SL_OK;
}

void sl_intervals_free(struct sl_intervals *intervals)
{
	SL_VEC_EACH(series, &intervals->series) {
		sl_vec_free(&series->all);
		sl_vec_free(&series->cells);
	}
	sl_vec_free(&intervals->series);
	sl_vec_free(&intervals->by_node);
	sl_vec_free(&intervals->by_thread);
	sl_map_free(&intervals->by_thread_node);
}
