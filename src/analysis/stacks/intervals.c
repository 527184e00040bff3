#include "analysis/stacks/intervals.h"

/* Joining intervals saves few cells if each has other stacks, so it stops at a least number. */
#define MAX_CELLS	600000
#define LEAST_INTERVALS 32
/* An interval has this much weight for each node, to pay for the look at them all. */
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

static void join_pairs(struct sl_intervals *intervals)
{
	struct sl_interval *all = intervals->all.items;
	size_t first = 0, kept = 0;

	for (size_t i = 0; i < intervals->all.count; i += 2) {
		const struct sl_interval second = all[SL_MIN(i + 1, intervals->all.count - 1)];

		kept = combine(intervals->cells.items, kept, first, second.cells_end);
		first = second.cells_end;
		all[i / 2] =
			(struct sl_interval){ all[i].start, SL_MAX(all[i].end, second.end), kept };
	}
	intervals->all.count = (intervals->all.count + 1) / 2;
	intervals->cells.count = kept;
	intervals->step = sl_weight_sum(intervals->step, SL_MAX(intervals->step, 2));
}

static void close_interval(struct sl_intervals *intervals, size_t most)
{
	intervals->open.cells_end = intervals->cells.count;
	intervals->failed |= !sl_vec_push(&intervals->all, intervals->open);
	intervals->filled = 0;
	if (intervals->all.count > most ||
	    (intervals->cells.count > MAX_CELLS && intervals->all.count >= 2 * LEAST_INTERVALS))
		join_pairs(intervals);
}

static void extend(struct sl_intervals *intervals, const struct sl_item *item, uint64_t amount)
{
	if (!intervals->filled)
		intervals->open.start = item->time;
	intervals->open.end = SL_MAX(intervals->open.end, item->end);
	intervals->filled = sl_weight_sum(intervals->filled, amount);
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
	       item->time > intervals->open.start;
}

/* What lies under a placeholder is found later, where it is grafted. */
void sl_intervals_cut(struct sl_intervals *intervals, const struct sl_calltree *tree)
{
	if (!sl_vec_extend(&intervals->seen, tree->nodes.count)) {
		intervals->failed = true;
		return;
	}
	for (uint32_t i = 0; i < tree->nodes.count; i++) {
		const struct sl_call_node *node = &tree->nodes.items[i];
		const struct sl_interval_cell now = { i, node->tally.self.weight,
						      node->tally.calls };
		struct sl_interval_cell *seen = &intervals->seen.items[i];

		if ((now.weight == seen->weight && now.count == seen->count) || node->placeholder)
			continue;
		intervals->failed |= !sl_vec_push(
			&intervals->cells, (struct sl_interval_cell){ i, now.weight - seen->weight,
								      now.count - seen->count });
		*seen = now;
	}
	close_interval(intervals, intervals->most_traced);
}

void sl_intervals_add_ranges(struct sl_intervals *intervals, const struct sl_item *item)
{
	extend(intervals, item, item->weight);
}

/* Samples */

static void cut_samples(struct sl_intervals *intervals)
{
	const size_t first = intervals->all.count ? sl_vec_last(&intervals->all)->cells_end : 0;

	intervals->cells.count =
		combine(intervals->cells.items, first, first, intervals->cells.count);
	close_interval(intervals, SL_MAX(intervals->most_sampled, 1));
}

void sl_intervals_add_sample(struct sl_intervals *intervals, const struct sl_item *item,
			     uint32_t node)
{
	if (intervals->filled && intervals->filled >= intervals->step)
		cut_samples(intervals);
	extend(intervals, item, 1);
	intervals->failed |=
		!sl_vec_push(&intervals->cells, (struct sl_interval_cell){ node, item->weight, 1 });
}

/* Finishing */

void sl_intervals_end(struct sl_intervals *intervals, const struct sl_calltree *tree, bool sampled)
{
	if (sampled)
		cut_samples(intervals);
	else
		sl_intervals_cut(intervals, tree);
	sl_vec_free(&intervals->seen);
}

enum sl_status sl_intervals_finish(struct sl_intervals *intervals, const struct sl_calltree *tree,
				   struct sl_error *err)
{
	SL_VEC(uint32_t) numbers = { 0 };
	size_t next = 0, kept = 0;

	for (uint32_t i = 0; i < tree->nodes.count && !intervals->failed; i++) {
		const size_t first = tree->nodes.items[i].first_number;

		intervals->failed = !sl_vec_extend(&numbers, first + 1);
		if (!intervals->failed)
			numbers.items[first] = i;
	}
	/* The tree has dropped the nodes that weigh nothing. */
	SL_VEC_EACH(interval, &intervals->all) {
		for (; next < interval->cells_end; next++) {
			struct sl_interval_cell cell = intervals->cells.items[next];

			cell.node = cell.node < numbers.count ? numbers.items[cell.node] : 0;
			if (cell.node)
				intervals->cells.items[kept++] = cell;
		}
		interval->cells_end = kept;
	}
	intervals->cells.count = kept;
	sl_vec_free(&numbers);
	return intervals->failed ? sl_fail_memory(err) : SL_OK;
}

void sl_intervals_free(struct sl_intervals *intervals)
{
	sl_vec_free(&intervals->all);
	sl_vec_free(&intervals->cells);
	sl_vec_free(&intervals->seen);
}
