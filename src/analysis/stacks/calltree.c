#include "analysis/stacks/calltree.h"

static void add_total(struct sl_tally *tally, struct sl_cost cost, double time)
{
	sl_cost_add(&tally->total, cost);
	tally->total_time += time;
}

static bool is_on_stack(const struct sl_calltree *tree, uint32_t node, uint32_t function)
{
	for (; node != SL_CALLTREE_ROOT; node = tree->nodes.items[node].parent)
		if (tree->nodes.items[node].function == function)
			return true;
	return false;
}

static uint32_t add_node(struct sl_calltree *tree, uint32_t parent, uint32_t function)
{
	const struct sl_call_node *above = &tree->nodes.items[parent];
	struct sl_call_node node = { .parent = parent,
				     .function = function,
				     .placeholder = above->placeholder,
				     .depth = above->depth + 1,
				     .first_number = (uint32_t)tree->nodes.count };

	node.repeats = node.depth >= SL_CALLTREE_EXACT_DEPTH - 1 && function != SL_LABEL_OMITTED &&
		       is_on_stack(tree, parent, function);
	if (sl_vec_extend(&tree->changed, tree->nodes.count + 1) && sl_vec_push(&tree->nodes, node))
		return (uint32_t)tree->nodes.count - 1;
	tree->failed = true;
	return SL_CALLTREE_ROOT;
}

static uint32_t find_or_add(struct sl_calltree *tree, uint32_t parent, uint32_t function)
{
	struct sl_map_entry *entry = sl_map_insert(&tree->children, sl_child_key(parent, function));

	tree->failed |= !entry;
	if (entry && !entry->value)
		entry->value = add_node(tree, parent, function);
	return entry ? (uint32_t)entry->value : SL_CALLTREE_ROOT;
}

/* Code with no names is one function for each mapping. */
static bool is_nameless(const struct sl_calltree *tree, uint32_t function)
{
	const struct sl_function *entry = sl_calltree_function(tree, function);

	return !sl_function_linkage_name(entry) && !sl_function_is_line(entry);
}

/*
 * The node that already stands for a call of @function from @node, within the nameless code at the
 * end of its stack; or 0. So neither one mapping nor two that call each other make a chain.
 */
static uint32_t find_in_nameless(const struct sl_calltree *tree, uint32_t node, uint32_t function)
{
	const struct sl_call_node *nodes = tree->nodes.items, *caller = &nodes[node];
	const struct sl_call_node *above = &nodes[caller->parent];

	if (caller->function == function)
		return is_nameless(tree, function) ? node : 0;
	return above->function == function && nodes[above->parent].function == caller->function &&
			       is_nameless(tree, function) && is_nameless(tree, caller->function)
		       ? caller->parent
		       : 0;
}

/* The node that says that frames are omitted where @node is. */
static uint32_t omit(struct sl_calltree *tree, uint32_t node)
{
	const uint32_t parent = tree->nodes.items[node].parent;

	return tree->nodes.items[parent].function == SL_LABEL_OMITTED
		       ? parent
		       : find_or_add(tree, parent, SL_LABEL_OMITTED);
}

static uint32_t child_of(struct sl_calltree *tree, uint32_t parent, uint32_t function)
{
	const struct sl_call_node *above = &tree->nodes.items[parent];
	const uint32_t same = find_in_nameless(tree, parent, function);

	if (same)
		return same;
	if (tree->nodes.count >= SL_CALLTREE_MAX_NODES &&
	    !sl_map_find(&tree->children, sl_child_key(parent, function))) {
		tree->crowded = true;
		parent = find_or_add(tree, SL_CALLTREE_ROOT, SL_LABEL_OMITTED);
	} else if (above->repeats || (above->depth >= SL_CALLTREE_MAX_DEPTH - 1 &&
				      above->function != SL_LABEL_OMITTED)) {
		parent = omit(tree, parent);
	}
	return find_or_add(tree, parent, function);
}

uint32_t sl_calltree_find_child(struct sl_calltree *tree, struct sl_recent_children *recent,
				uint32_t parent, uint32_t function)
{
	*recent = (struct sl_recent_children){ { sl_child_key(parent, function), recent->keys[0] },
					       { child_of(tree, parent, function),
						 recent->nodes[0] } };
	return recent->nodes[0];
}

uint32_t sl_calltree_placeholder(struct sl_calltree *tree)
{
	const uint32_t node = add_node(tree, SL_CALLTREE_ROOT, SL_LABEL_UNKNOWN_CALLER);

	tree->nodes.items[node].placeholder = node;
	return node;
}

void sl_calltree_note_doubtful(struct sl_calltree *tree, uint32_t node)
{
	struct sl_call_node *noted = &tree->nodes.items[node];

	if (noted->is_noted)
		return;
	noted->is_noted = sl_vec_push(&tree->noted, node);
	tree->failed |= !noted->is_noted;
}

/* What lies under @onto as @node does under its placeholder. */
static uint32_t counterpart(struct sl_calltree *tree, uint32_t node, uint32_t onto)
{
	const struct sl_call_node its = tree->nodes.items[node];

	return node == its.placeholder
		       ? onto
		       : sl_calltree_child(tree, counterpart(tree, its.parent, onto), its.function);
}

static void move_tally(struct sl_calltree *tree, uint32_t from, uint32_t to)
{
	struct sl_tally *source = &tree->nodes.items[from].tally;
	struct sl_tally *target = &tree->nodes.items[to].tally;

	/* A function's weight wraps below 0 if it has given some to what was inlined in it. */
	target->calls += source->calls;
	target->self.weight += source->self.weight;
	target->self_time += source->self_time;
	*source = (struct sl_tally){ 0 };
	tree->nodes.items[from].is_noted = false;
	sl_calltree_note_change(tree, to);
}

void sl_calltree_graft(struct sl_calltree *tree, uint32_t placeholder, uint32_t onto)
{
	size_t kept = 0;

	SL_VEC_EACH(node, &tree->noted) {
		if (tree->nodes.items[*node].placeholder == placeholder)
			move_tally(tree, *node, counterpart(tree, *node, onto));
		else
			tree->noted.items[kept++] = *node;
	}
	tree->noted.count = kept;
}

static uint32_t label_of(struct sl_calltree *tree, const char *text)
{
	uint32_t label = SL_LABEL_OMITTED;

	tree->failed |= sl_functions_label(tree->functions, text, &label, NULL) != SL_OK;
	return label;
}

uint32_t sl_calltree_thread(struct sl_calltree *tree, const struct sl_thread *thread,
			    uint32_t number)
{
	const char *name = thread && thread->name[0] ? thread->name : "[unknown thread]";
	const uint32_t label =
		tree->threads
			? label_of(tree, sl_thread_title(&tree->threads->all.items[number]).text)
			: label_of(tree, name);

	return sl_calltree_child(tree, SL_CALLTREE_ROOT, label);
}

/* Equal weights go by name, so that the order never depends on which was met first. */
static int compare_functions(const struct sl_calltree *tree, uint32_t left, uint32_t right)
{
	return sl_function_compare(sl_calltree_function(tree, left),
				   sl_calltree_function(tree, right));
}

static int compare_siblings(const void *left, const void *right, void *context)
{
	const struct sl_calltree *tree = context;
	const struct sl_call_node *a = &tree->nodes.items[*(const uint32_t *)left];
	const struct sl_call_node *b = &tree->nodes.items[*(const uint32_t *)right];

	if (a->tally.total.weight != b->tally.total.weight)
		return SL_COMPARE(b->tally.total.weight, a->tally.total.weight);
	return compare_functions(tree, a->function, b->function);
}

/* Where a node goes, and how many places it and the nodes under it take. */
struct slot {
	uint32_t place, size;
	uint32_t children; /* How many it has; then where they start in the order. */
};

/* A parent always has a lower number than its children. */
static void add_up(struct sl_calltree *tree, struct slot *slots)
{
	struct sl_call_node *nodes = tree->nodes.items;

	for (size_t i = tree->nodes.count; i-- > 1;) {
		struct sl_tally *tally = &nodes[i].tally;

		add_total(tally, tally->self, tally->self_time);
		add_total(&nodes[nodes[i].parent].tally, tally->total, tally->total_time);
		slots[i].size += tally->total.weight > 0;
		slots[nodes[i].parent].size += slots[i].size;
		slots[nodes[i].parent].children++;
	}
}

/* Lists the nodes but the root, by parent, and siblings heaviest first. */
static void put_in_order(struct sl_calltree *tree, struct slot *slots, uint32_t *order)
{
	const size_t count = tree->nodes.count;

	for (size_t i = 1; i < count; i++)
		slots[i].children += slots[i - 1].children;
	for (size_t i = count; i-- > 1;)
		order[--slots[tree->nodes.items[i].parent].children] = (uint32_t)i;
	for (size_t i = 0; i + 1 < count; i++)
		if (slots[i + 1].children - slots[i].children > 1)
			qsort_r(order + slots[i].children,
				slots[i + 1].children - slots[i].children, sizeof(*order),
				compare_siblings, tree);
}

static void place_all(const struct sl_calltree *tree, const uint32_t *order, struct slot *slots,
		      struct sl_call_node *placed)
{
	uint32_t parent = SL_CALLTREE_ROOT, place = 1;

	placed[0] = tree->nodes.items[SL_CALLTREE_ROOT];
	for (size_t i = 0; i + 1 < tree->nodes.count; i++) {
		const struct sl_call_node *node = &tree->nodes.items[order[i]];

		if (!node->tally.total.weight)
			continue;
		if (node->parent != parent) {
			parent = node->parent;
			place = slots[parent].place + 1;
		}
		slots[order[i]].place = place;
		placed[place] = *node;
		placed[place].parent = slots[parent].place;
		place += slots[order[i]].size;
	}
}

enum sl_status sl_calltree_finish(struct sl_calltree *tree, struct sl_error *err)
{
	size_t count = tree->nodes.count;
	struct slot *slots = calloc(count, sizeof(*slots));
	uint32_t *order = calloc(count, sizeof(*order));
	struct sl_call_node *unplaced = tree->nodes.items, *placed = calloc(count, sizeof(*placed));
	bool failed = tree->failed || !slots || !order || !placed;

	sl_map_free(&tree->children);
	free(tree->recent);
	tree->recent = NULL;
	if (!failed) {
		add_up(tree, slots);
		put_in_order(tree, slots, order);
		place_all(tree, order, slots, placed);
		tree->nodes.items = placed;
		tree->nodes.count = slots[SL_CALLTREE_ROOT].size + 1;
		tree->nodes.capacity = count;
	}
	free(slots);
	free(order);
	free(failed ? placed : unplaced);
	return failed ? sl_fail_memory(err) : SL_OK;
}

/* The function whose tally @node belongs in, or SL_LABEL_ALL for none. */
static uint32_t tallied_under(const struct sl_calltree *tree, const struct sl_call_node *node,
			      enum sl_relation relation, struct sl_function_match *match)
{
	uint32_t caller = tree->nodes.items[node->parent].function;

	if (node->depth <= 1)
		return SL_LABEL_ALL;
	if (relation == SL_CALLERS)
		return sl_function_matches(match, node->function) ? caller : SL_LABEL_ALL;
	if (relation == SL_CALLEES && !sl_function_matches(match, caller))
		return SL_LABEL_ALL;
	return node->function;
}

static int compare_tallies(const void *left, const void *right, void *tree)
{
	const struct sl_function_tally *a = left, *b = right;

	if (a->tally.total.weight != b->tally.total.weight)
		return SL_COMPARE(b->tally.total.weight, a->tally.total.weight);
	return compare_functions(tree, a->function, b->function);
}

enum sl_status sl_calltree_tally(const struct sl_calltree *tree, enum sl_relation relation,
				 struct sl_function_match *match, sl_tallies *tallies,
				 struct sl_error *err)
{
	size_t count = tree->functions->all.count;
	uint32_t path[SL_CALLTREE_MAX_DEPTH], depth = 0;
	uint32_t *on_path = calloc(count, sizeof(*on_path));

	if (!on_path || !sl_vec_extend(tallies, count)) {
		free(on_path);
		return sl_fail_memory(err);
	}
	for (const struct sl_call_node *node = tree->nodes.items + 1;
	     node < tree->nodes.items + tree->nodes.count; node++) {
		uint32_t function = tallied_under(tree, node, relation, match);
		struct sl_tally *tally = &tallies->items[function].tally;

		while (depth && depth >= node->depth)
			on_path[path[--depth]]--;
		path[depth++] = function;
		tallies->items[function].function = function;
		tally->calls += node->tally.calls;
		tally->self_time += node->tally.self_time;
		sl_cost_add(&tally->self, node->tally.self);
		if (!on_path[function]++)
			add_total(tally, node->tally.total, node->tally.total_time);
	}
	free(on_path);
	tallies->items[SL_LABEL_ALL] = (struct sl_function_tally){ 0 };
	qsort_r(tallies->items, count, sizeof(*tallies->items), compare_tallies, (void *)tree);
	while (tallies->count && !sl_vec_last(tallies)->tally.total.weight)
		tallies->count--;
	return SL_OK;
}

enum sl_status sl_calltree_check_match(const struct sl_calltree *tree,
				       struct sl_function_match *match, struct sl_error *err)
{
	SL_VEC_EACH(node, &tree->nodes)
		if (sl_function_matches(match, node->function))
			return SL_OK;
	return sl_function_match_fail(match, err);
}

enum sl_status sl_calltree_init(struct sl_calltree *tree, struct sl_functions *functions,
				struct sl_error *err)
{
	*tree = (struct sl_calltree){ .functions = functions,
				      .recent = calloc(SL_RECENT_CHILDREN, sizeof(*tree->recent)) };
	label_of(tree, "all");
	label_of(tree, "[unknown caller]");
	label_of(tree, SL_OMITTED);
	return tree->recent && !tree->failed && sl_vec_extend(&tree->nodes, 1) &&
			       sl_vec_extend(&tree->changed, 1)
		       ? SL_OK
		       : sl_fail_memory(err);
}

void sl_calltree_free(struct sl_calltree *tree)
{
	sl_vec_free(&tree->nodes);
	sl_vec_free(&tree->noted);
	sl_vec_free(&tree->changed);
	free(tree->recent);
	sl_map_free(&tree->children);
}
