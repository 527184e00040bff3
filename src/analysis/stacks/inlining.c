#include "analysis/stacks/inlining.h"

#include "arch/a64.h"
#include "base/tuning.h"

#define COUNTED_RANGES SL_TUNED(32768, 8)
#define CACHED_NODES   SL_TUNED(16384, 8)

/* What the runs of a range under a node add up to. */
struct counted_range {
	uint64_t offset;
	uint32_t node, instructions;
	uint64_t weight;
	double pace; /* The time of each of its instructions. */
};

struct cached_node {
	uint64_t key;
	uint32_t above, node;
};

/* The root has no code, so an entry of all zeroes matches nothing. */
struct sl_inlining_tables {
	struct counted_range ranges[COUNTED_RANGES];
	struct cached_node by_site[CACHED_NODES], by_chain[CACHED_NODES];
	SL_VEC(struct sl_image *) images; /* For each function: one that describes it. */
};

void sl_inlining_init(struct sl_inlining *inlining, struct sl_calltree *tree, bool inlined,
		      bool lines)
{
	*inlining = (struct sl_inlining){ tree, .chains = { .functions = tree->functions,
							    .with_inlined = inlined,
							    .with_lines = lines } };
	tree->inlining = inlined || lines ? inlining : NULL;
}

void sl_inlining_free(struct sl_inlining *inlining)
{
	if (inlining->tables)
		sl_vec_free(&inlining->tables->images);
	free(inlining->tables);
	sl_inline_chains_free(&inlining->chains);
}

static bool have_tables(struct sl_inlining *inlining)
{
	if (!inlining->tables)
		inlining->tables = calloc(1, sizeof(*inlining->tables));
	inlining->chains.failed |= !inlining->tables;
	return inlining->tables;
}

static inline size_t place_of(uint32_t node, uint64_t key, size_t size)
{
	return sl_hash(key * 0x10001 + node) % size;
}

/* A full tree would file the inlined function apart from the real one, so there it is left out. */
static uint32_t child_of(struct sl_calltree *tree, uint32_t node, uint32_t function)
{
	if (tree->nodes.count < SL_CALLTREE_MAX_NODES)
		return sl_calltree_child(tree, node, function);
	tree->crowded = true;
	return node;
}

static uint32_t descend(struct sl_inlining *inlining, uint32_t node, uint32_t chain,
			bool with_lines)
{
	const uint64_t key = (uint64_t)chain << 1 | with_lines;
	struct cached_node *cached = &inlining->tables->by_chain[place_of(node, key, CACHED_NODES)];
	struct sl_inline_chain entry;
	uint32_t inner;

	if (chain == SL_EMPTY_CHAIN)
		return node;
	if (cached->key == key && cached->above == node)
		return cached->node;
	entry = inlining->chains.all.items[chain];
	inner = descend(inlining, node, entry.outer, with_lines);
	if (with_lines ||
	    !sl_function_is_line(sl_calltree_function(inlining->tree, entry.function)))
		inner = child_of(inlining->tree, inner, entry.function);
	*cached = (struct cached_node){ key, node, inner };
	return inner;
}

static bool is_recursive(const struct sl_calltree *tree, uint32_t node)
{
	const uint32_t function = tree->nodes.items[node].function;

	while (node != SL_CALLTREE_ROOT) {
		node = tree->nodes.items[node].parent;
		if (tree->nodes.items[node].function == function)
			return true;
	}
	return false;
}

/*
 * Only the outermost level of a recursion has the lines of its calls. With them all, a function
 * that calls itself from two lines would double the stacks at each level.
 */
static uint32_t node_at(struct sl_inlining *inlining, uint32_t node, struct sl_image *image,
			uint64_t offset, bool is_call)
{
	const uint32_t chain =
		sl_inline_chain_at(&inlining->chains, image, offset, &(uint32_t){ 1 });

	return descend(inlining, node, chain,
		       inlining->chains.with_lines &&
			       !(is_call && is_recursive(inlining->tree, node)));
}

uint32_t sl_inlining_frame(struct sl_inlining *inlining, uint32_t node,
			   const struct sl_sample_frame *frame, bool is_caller)
{
	if (!sl_inline_chains_cover(&inlining->chains, frame->image, frame->function) ||
	    !have_tables(inlining))
		return node;
	return node_at(inlining, node, frame->image, frame->offset, is_caller);
}

bool sl_inlining_applies(struct sl_inlining *inlining, struct sl_image *image, uint32_t function,
			 uint64_t offset, uint64_t size)
{
	if (!sl_inline_chains_cover(&inlining->chains, image, function) ||
	    !sl_inline_chains_in(&inlining->chains, image, offset, size) || !have_tables(inlining))
		return false;
	if (!sl_vec_extend(&inlining->tables->images, (size_t)function + 1)) {
		inlining->chains.failed = true;
		return false;
	}
	inlining->tables->images.items[function] = image;
	return true;
}

/* NULL if @node is not the function's own, as after memory ran out. */
static struct sl_image *image_of(const struct sl_inlining *inlining, uint32_t node)
{
	const uint32_t function = inlining->tree->nodes.items[node].function;

	return function < inlining->tables->images.count ? inlining->tables->images.items[function]
							 : NULL;
}

uint32_t sl_inlining_site(struct sl_inlining *inlining, uint32_t node, uint64_t offset)
{
	struct cached_node *cached =
		&inlining->tables->by_site[place_of(node, offset, CACHED_NODES)];
	struct sl_image *image;

	if (SL_LIKELY(cached->key == offset && cached->above == node))
		return cached->node;
	image = image_of(inlining, node);
	*cached =
		(struct cached_node){ offset, node,
				      image ? node_at(inlining, node, image, offset, true) : node };
	return cached->node;
}

/* The call may still be open, so that its node owes the weight until it ends. */
static void move_weight(struct sl_calltree *tree, const struct counted_range *range, uint32_t to,
			uint32_t first, uint32_t count)
{
	const uint64_t weight = sl_weight_part(range->weight, first, count, range->instructions);
	const double time = range->pace * count;
	struct sl_tally *source = &tree->nodes.items[range->node].tally;
	struct sl_tally *target = &tree->nodes.items[to].tally;

	source->self.weight -= weight;
	target->self.weight += weight;
	source->self_time -= time;
	target->self_time += time;
	sl_calltree_note_change(tree, range->node);
	sl_calltree_note(tree, to);
}

static void expand(struct sl_inlining *inlining, const struct counted_range *range)
{
	struct sl_image *image = image_of(inlining, range->node);
	uint64_t offset = range->offset;

	for (uint32_t left = image ? range->instructions : 0, count; left; left -= count) {
		uint32_t chain;

		count = left;
		chain = sl_inline_chain_at(&inlining->chains, image, offset, &count);
		if (chain != SL_EMPTY_CHAIN)
			move_weight(inlining->tree, range,
				    descend(inlining, range->node, chain, true),
				    range->instructions - left, count);
		offset += (uint64_t)count * SL_A64_SIZE;
	}
}

static __attribute__((noinline)) void
replace(struct sl_inlining *inlining, struct counted_range *counted, struct counted_range run)
{
	expand(inlining, counted);
	*counted = run;
	/* Weight under a placeholder may be moved at any time. */
	if (inlining->tree->nodes.items[run.node].placeholder) {
		expand(inlining, counted);
		*counted = (struct counted_range){ 0 };
	}
}

/* Adds one @run of a range of @size bytes. */
static inline __attribute__((always_inline)) void count_run(struct sl_inlining *inlining,
							    struct counted_range run, uint32_t size)
{
	struct counted_range *counted =
		&inlining->tables->ranges[place_of(run.node, run.offset, COUNTED_RANGES)];

	if (SL_LIKELY(counted->offset == run.offset && counted->node == run.node &&
		      counted->instructions == run.instructions)) {
		counted->weight += run.weight;
		counted->pace += run.pace;
	} else if (size == run.instructions * SL_A64_SIZE) { /* Not Thumb. */
		replace(inlining, counted, run);
	}
}

void sl_inlining_count(struct sl_inlining *inlining, uint32_t node, const struct sl_range *range,
		       const struct sl_range *end, const uint64_t *cycles, uint64_t bias,
		       double pace)
{
	for (; range < end; range++) {
		struct counted_range run = { range->start + bias, node, range->instructions,
					     range->instructions, pace };

		if (cycles) {
			run.weight = *cycles++;
			run.pace = pace * (double)run.weight / SL_MAX(range->instructions, 1U);
		}
		count_run(inlining, run, range->size);
	}
}

void sl_inlining_count_stride(struct sl_inlining *inlining, uint32_t node,
			      const struct sl_stride *stride, uint64_t offset, double pace)
{
	for (const struct sl_stride_range *range = stride->ranges, *end = range + stride->count;
	     range < end; range++)
		count_run(inlining,
			  (struct counted_range){ offset + (uint64_t)(int64_t)range->start, node,
						  range->instructions, range->instructions, pace },
			  range->size);
}

bool sl_inlining_flush(struct sl_inlining *inlining)
{
	for (size_t i = 0; inlining->tables && i < COUNTED_RANGES; i++) {
		struct counted_range *counted = &inlining->tables->ranges[i];

		if (!counted->instructions)
			continue;
		expand(inlining, counted);
		*counted = (struct counted_range){ 0 };
	}
	return !inlining->chains.failed;
}
