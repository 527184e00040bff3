#include "analysis/calltree.h"

#include "base/bits.h"
#include "base/text.h"

static void add_weight(struct sl_weight *sum, struct sl_weight part)
{
	sum->count += part.count;
	sum->cost += part.cost;
}

static uint64_t key_of(uint32_t parent, uint32_t function)
{
	return (uint64_t)parent << 32 | function;
}

static uint32_t find_or_add(struct sl_calltree *tree, uint32_t parent, uint32_t function)
{
	struct sl_map_entry *entry = sl_map_insert(&tree->children, key_of(parent, function));
	struct sl_call_node node = { .parent = parent,
				     .function = function,
				     .depth = tree->nodes.items[parent].depth + 1 };

	if (entry && !entry->value && sl_vec_push(&tree->nodes, node))
		entry->value = tree->nodes.count - 1;
	if (entry && entry->value)
		return (uint32_t)entry->value;
	tree->failed = true;
	return SL_CALLTREE_ROOT;
}

uint32_t sl_calltree_child(struct sl_calltree *tree, uint32_t parent, uint32_t function)
{
	const struct sl_call_node *above = &tree->nodes.items[parent];

	if (tree->nodes.count >= SL_CALLTREE_MAX_NODES &&
	    !sl_map_find(&tree->children, key_of(parent, function))) {
		tree->crowded = true;
		parent = find_or_add(tree, SL_CALLTREE_ROOT, SL_LABEL_OMITTED);
	} else if (above->depth == SL_CALLTREE_MAX_DEPTH - 2) {
		parent = find_or_add(tree, parent, SL_LABEL_OMITTED);
	} else if (above->depth == SL_CALLTREE_MAX_DEPTH) {
		parent = above->parent;
	}
	return find_or_add(tree, parent, function);
}

static uint32_t add_label(struct sl_calltree *tree, const char *text)
{
	struct sl_function label = { .name = strdup(text) };

	if (label.name && sl_vec_push(&tree->functions.all, label))
		return (uint32_t)tree->functions.all.count - 1;
	free(label.name);
	tree->failed = true;
	return SL_LABEL_OMITTED;
}

uint32_t sl_calltree_thread(struct sl_calltree *tree, const struct sl_thread *thread)
{
	const char *name = thread && thread->name[0] ? thread->name : "[unknown thread]";
	struct sl_map_entry *entry =
		sl_map_insert(&tree->labels, sl_hash_bytes(name, strlen(name)));

	if (entry && !entry->value)
		entry->value = add_label(tree, name);
	tree->failed |= !entry;
	return sl_calltree_child(tree, SL_CALLTREE_ROOT,
				 entry ? (uint32_t)entry->value : SL_LABEL_OMITTED);
}

/* Equal weights go by name, so that the order never depends on which was met first. */
static int compare_functions(const struct sl_calltree *tree, uint32_t left, uint32_t right)
{
	return sl_function_compare(sl_calltree_function(tree, left),
				   sl_calltree_function(tree, right));
}

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct sl_calltree *tree = context;
	const struct sl_call_node *a = &tree->nodes.items[*(const uint32_t *)left];
	const struct sl_call_node *b = &tree->nodes.items[*(const uint32_t *)right];

	if (a->parent != b->parent)
		return SL_COMPARE(a->parent, b->parent);
	if (a->total.count != b->total.count)
		return SL_COMPARE(b->total.count, a->total.count);
	return compare_functions(tree, a->function, b->function);
}

/* Where a node goes, and how many places it and the nodes under it take. */
struct seat {
	uint32_t place, size;
};

/* A parent always has a lower number than its children. */
static void add_up(struct sl_calltree *tree, struct seat *seats)
{
	struct sl_call_node *nodes = tree->nodes.items;

	for (size_t i = tree->nodes.count; i-- > 1;) {
		add_weight(&nodes[i].total, nodes[i].self);
		add_weight(&nodes[nodes[i].parent].total, nodes[i].total);
		seats[i].size += nodes[i].total.count > 0;
		seats[nodes[i].parent].size += seats[i].size;
	}
}

/* @order lists the nodes but the root, with siblings together. */
static void seat_all(const struct sl_calltree *tree, const uint32_t *order, struct seat *seats,
		     struct sl_call_node *seated)
{
	uint32_t parent = SL_CALLTREE_ROOT, place = 1;

	seated[0] = tree->nodes.items[SL_CALLTREE_ROOT];
	for (size_t i = 0; i + 1 < tree->nodes.count; i++) {
		const struct sl_call_node *node = &tree->nodes.items[order[i]];

		if (!node->total.count)
			continue;
		if (node->parent != parent) {
			parent = node->parent;
			place = seats[parent].place + 1;
		}
		seats[order[i]].place = place;
		seated[place] = *node;
		seated[place].parent = seats[parent].place;
		place += seats[order[i]].size;
	}
}

enum sl_status sl_calltree_finish(struct sl_calltree *tree, struct sl_error *err)
{
	size_t count = tree->nodes.count;
	struct seat *seats = calloc(count, sizeof(*seats));
	uint32_t *order = calloc(count, sizeof(*order));
	struct sl_call_node *seated = calloc(count, sizeof(*seated));
	bool failed = tree->failed || !seats || !order || !seated;

	sl_map_free(&tree->children);
	if (!failed) {
		add_up(tree, seats);
		for (uint32_t i = 1; i < count; i++)
			order[i - 1] = i;
		qsort_r(order, count - 1, sizeof(*order), compare_nodes, tree);
		seat_all(tree, order, seats, seated);
		tree->nodes.count = seats[SL_CALLTREE_ROOT].size + 1;
		memcpy(tree->nodes.items, seated, tree->nodes.count * sizeof(*seated));
	}
	free(seats);
	free(order);
	free(seated);
	return failed ? sl_fail_memory(err) : SL_OK;
}

/* The function whose tally @node belongs in, or SL_LABEL_ALL for none. */
static uint32_t tallied_under(const struct sl_calltree *tree, const struct sl_call_node *node,
			      enum sl_relation relation, struct sl_sought *sought)
{
	uint32_t caller = tree->nodes.items[node->parent].function;

	if (node->depth <= 1)
		return SL_LABEL_ALL;
	if (relation == SL_CALLERS)
		return sl_is_sought(sought, node->function) ? caller : SL_LABEL_ALL;
	if (relation == SL_CALLEES && !sl_is_sought(sought, caller))
		return SL_LABEL_ALL;
	return node->function;
}

static int compare_tallies(const void *left, const void *right, void *tree)
{
	const struct sl_function_tally *a = left, *b = right;

	if (a->total.count != b->total.count)
		return SL_COMPARE(b->total.count, a->total.count);
	return compare_functions(tree, a->function, b->function);
}

enum sl_status sl_calltree_tally(const struct sl_calltree *tree, enum sl_relation relation,
				 struct sl_sought *sought, sl_tallies *tallies,
				 struct sl_error *err)
{
	size_t count = tree->functions.all.count;
	uint32_t path[SL_CALLTREE_MAX_DEPTH], depth = 0;
	uint32_t *on_path = calloc(count, sizeof(*on_path));

	if (!on_path || !sl_vec_extend(tallies, count)) {
		free(on_path);
		return sl_fail_memory(err);
	}
	for (const struct sl_call_node *node = tree->nodes.items + 1;
	     node < tree->nodes.items + tree->nodes.count; node++) {
		uint32_t function = tallied_under(tree, node, relation, sought);
		struct sl_function_tally *tally = &tallies->items[function];

		while (depth && depth >= node->depth)
			on_path[path[--depth]]--;
		path[depth++] = function;
		tally->function = function;
		tally->calls += node->calls;
		add_weight(&tally->self, node->self);
		if (!on_path[function]++)
			add_weight(&tally->total, node->total);
	}
	free(on_path);
	tallies->items[SL_LABEL_ALL] = (struct sl_function_tally){ 0 };
	qsort_r(tallies->items, count, sizeof(*tallies->items), compare_tallies, (void *)tree);
	while (tallies->count && !sl_vec_last(tallies)->total.count)
		tallies->count--;
	return SL_OK;
}

/* Whether @name is @last inside a namespace or a class. */
static bool is_qualified(const char *name, const char *last)
{
	size_t length = strlen(name), tail = strlen("::") + strlen(last);

	return length > tail && strncmp(name + length - tail, "::", strlen("::")) == 0 &&
	       strcmp(name + length - strlen(last), last) == 0;
}

/* The name that @typed may have been meant for, or NULL. */
static const char *likely_name(const struct sl_calltree *tree, const char *typed)
{
	struct sl_suggestion suggestion = { .typed = typed };

	SL_VEC_EACH(function, &tree->functions.all) {
		if (!function->symbol || strcmp(function->name, typed) == 0)
			continue;
		if (is_qualified(function->name, typed))
			return function->name;
		sl_suggest(&suggestion, function->name);
	}
	return suggestion.best;
}

enum sl_status sl_calltree_check_sought(const struct sl_calltree *tree, struct sl_sought *sought,
					struct sl_error *err)
{
	const char *likely;

	SL_VEC_EACH(node, &tree->nodes)
		if (sl_is_sought(sought, node->function))
			return SL_OK;
	likely = likely_name(tree, sought->name);
	if (likely)
		return sl_fail(err, SL_E_NOT_FOUND, "no function called %s ran; did you mean %s?",
			       sought->name, likely);
	return sl_fail(err, SL_E_NOT_FOUND,
		       "no function called %s ran, unless it was inlined; "
		       "'sightline report' lists those that did",
		       sought->name);
}

enum sl_status sl_calltree_init(struct sl_calltree *tree, struct sl_error *err)
{
	*tree = (struct sl_calltree){ 0 };
	add_label(tree, "all");
	add_label(tree, "[unknown caller]");
	add_label(tree, "[frames omitted]");
	return !tree->failed && sl_vec_extend(&tree->nodes, 1) ? SL_OK : sl_fail_memory(err);
}

void sl_calltree_free(struct sl_calltree *tree)
{
	sl_functions_free(&tree->functions);
	sl_vec_free(&tree->nodes);
	sl_map_free(&tree->children);
	sl_map_free(&tree->labels);
}
