#include "analysis/queries/diff_stacks.h"

/* Finds or adds the change for @name under the one at @parent. NULL when memory runs out. */
static struct sl_node_change *change_for(struct sl_node_changes *changes, uint32_t parent,
					 const char *name)
{
	struct sl_map_entry *entry = NULL;
	struct sl_buffer key = { 0 };

	sl_buffer_printf(&key, "%u %s", parent, name);
	if (!key.failed)
		entry = sl_map_insert_key(&changes->index, sl_text_key(key.data));
	sl_buffer_free(&key);
	if (entry && !entry->value && sl_vec_extend(&changes->all, changes->all.count + 1))
		entry->value = changes->all.count;
	return entry && entry->value ? &changes->all.items[entry->value - 1] : NULL;
}

static bool add_tree(struct sl_node_changes *changes, const struct sl_calltree *tree,
		     enum sl_side side)
{
	changes->of_node.count = 0;
	SL_VEC_EACH(node, &tree->nodes) {
		const char *name = sl_calltree_function(tree, node->function)->name;
		const uint32_t parent = node->depth && !changes->by_function
						? changes->of_node.items[node->parent] + 1
						: 0;
		struct sl_node_change *change =
			change_for(changes, parent, node->depth > 1 ? name : "");

		if (!change ||
		    !sl_vec_push(&changes->of_node, (uint32_t)(change - changes->all.items)))
			return false;
		if (changes->by_function)
			continue;
		change->self[side] += node->tally.self.weight;
		change->total[side] += node->tally.total.weight;
	}
	return true;
}

static bool add_functions(struct sl_node_changes *changes, const struct sl_event_diff *event)
{
	SL_VEC_EACH(row, &event->functions.all) {
		struct sl_node_change *change = change_for(changes, 0, row->about->name);

		if (!change)
			return false;
		for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++)
			change->self[side] += row->self[side];
	}
	return true;
}

enum sl_status sl_diff_stacks(const struct sl_event_diff *event, struct sl_node_changes *changes,
			      struct sl_error *err)
{
	const struct sl_stacks *before = event->sides[SL_BEFORE]->stacks;
	const struct sl_stacks *after = event->sides[SL_AFTER]->stacks;

	if (!after || !event->has_functions)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"a flame graph needs the later run's stacks and the earlier's functions; "
			"compare a capture with an earlier one, or with its baseline");
	changes->by_function = !before || event->flattened;
	if (!(changes->by_function ? add_functions(changes, event)
				   : add_tree(changes, &before->tree, SL_BEFORE)) ||
	    !add_tree(changes, &after->tree, SL_AFTER))
		return sl_fail_memory(err);
	SL_VEC_EACH(change, &changes->all)
		if (!changes->by_function && !change->total[SL_AFTER])
			changes->gone += change->self[SL_BEFORE];
	return SL_OK;
}

void sl_node_changes_free(struct sl_node_changes *changes)
{
	sl_vec_free(&changes->all);
	sl_vec_free(&changes->of_node);
	sl_map_free(&changes->index);
}
