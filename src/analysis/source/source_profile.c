#include "analysis/source/source_profile.h"

#include "analysis/source/discriminator.h"
#include "analysis/source/unplaced.h"
#include "arch/a64.h"
#include "image/parts.h"
#include "image/source.h"

struct builder {
	const struct sl_binary_profile *binary;
	struct sl_compiler reader;
	struct sl_dwarf *dwarf;
	struct sl_body *root;
	struct sl_error *err;
};

/* GCC numbers blocks in its own way, which may change with any release. */
static bool is_by_line(const struct builder *builder, const struct sl_source_function *function)
{
	uint32_t gcc = builder->reader.gcc;

	return gcc && (gcc < SL_FIRST_GCC_WITH_DISCRIMINATORS || gcc != function->compiler.gcc);
}

static struct sl_discriminator discriminator_of(const struct sl_source_frame *frame)
{
	return sl_discriminator_unpack(frame->function.compiler, frame->at.discriminator);
}

static struct sl_source_spot spot_of(const struct builder *builder,
				     const struct sl_source_frame *frame)
{
	return (struct sl_source_spot){
		.line = (frame->at.line - frame->function.declared.line) & UINT16_MAX,
		.discriminator =
			is_by_line(builder, &frame->function) ? 0 : discriminator_of(frame).base,
	};
}

static int compare_spots(struct sl_source_spot a, struct sl_source_spot b)
{
	return a.line != b.line ? SL_COMPARE(a.line, b.line)
				: SL_COMPARE(a.discriminator, b.discriminator);
}

static int compare_bodies(const void *a, const void *b)
{
	const struct sl_body *first = a, *second = b;
	int order = compare_spots(first->called_at, second->called_at);

	return order ? order : sl_linked_name_compare(first->name, second->name);
}

static int compare_lines(const void *a, const void *b)
{
	const struct sl_counted_line *first = a, *second = b;
	int order = compare_spots(first->spot, second->spot);

	return order ? order : SL_COMPARE(first->copy, second->copy);
}

/* Finds @key in a sorted array with room for one more, or puts it in its place. */
static void *find_or_insert(void *items, size_t *count, const void *key, size_t size,
			    int (*compare)(const void *, const void *))
{
	size_t low = 0, high = *count;
	char *place;

	while (low < high) {
		size_t middle = (low + high) / 2;
		int order = compare((char *)items + middle * size, key);

		if (order == 0)
			return (char *)items + middle * size;
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	place = (char *)items + low * size;
	memmove(place + size, place, ((*count)++ - low) * size);
	return memcpy(place, key, size);
}

#define FIND_OR_INSERT(vec, key, compare)                                                    \
	(sl_vec_reserve(vec, (vec)->count + 1)                                               \
		 ? find_or_insert((vec)->items, &(vec)->count, key, sizeof(*(key)), compare) \
		 : NULL)

/* An instruction's inline stack. */
struct stack {
	uint64_t address;
	size_t depth;
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
};

/* Code that the compiler made up has no line, and so no place in a profile. */
static bool find_stack(const struct builder *builder, uint64_t address, struct stack *stack)
{
	stack->address = address;
	stack->depth = sl_dwarf_frames(builder->dwarf, address, stack->frames);
	for (size_t i = 0; i < stack->depth; i++)
		if (!stack->frames[i].function.linkage_name)
			return false;
	return stack->depth && stack->frames[0].at.line;
}

static struct sl_body function_body(const struct builder *builder,
				    const struct sl_source_function *function, uint64_t address)
{
	return (struct sl_body){
		.name = sl_binary_function_name(builder->binary, function, address),
		.by_line = is_by_line(builder, function),
	};
}

/* The body of level @i of @stack, as yet with nothing in it. */
static struct sl_body body_at(const struct builder *builder, const struct stack *stack, size_t i)
{
	const struct sl_source_function *function = &stack->frames[i].function;

	if (i + 1 == stack->depth)
		return function_body(builder, function, stack->address);
	return (struct sl_body){
		.name = sl_linked_name(function->linkage_name),
		.called_at = spot_of(builder, &stack->frames[i + 1]),
		.by_line = is_by_line(builder, function),
	};
}

/* Adds @count to the bodies that @stack names, and returns @copy of the innermost one's line. */
static struct sl_counted_line *descend(const struct builder *builder, const struct stack *stack,
				       uint32_t copy, uint64_t count)
{
	struct sl_counted_line line = { .spot = spot_of(builder, &stack->frames[0]), .copy = copy };
	struct sl_body *body = builder->root;

	for (size_t i = stack->depth; i-- > 0;) {
		struct sl_body key = body_at(builder, stack, i);

		body = FIND_OR_INSERT(&body->inlined, &key, compare_bodies);
		if (!body)
			return NULL;
		body->total += count;
	}
	return FIND_OR_INSERT(&body->lines, &line, compare_lines);
}

static enum sl_status add_instruction(const struct builder *builder, uint64_t address)
{
	struct sl_discriminator discriminator;
	struct sl_counted_line *line;
	struct stack stack;
	uint64_t count;

	if (!find_stack(builder, address, &stack))
		return SL_OK;
	discriminator = discriminator_of(&stack.frames[0]);
	count = sl_binary_runs(builder->binary, address) * discriminator.passes;
	line = descend(builder, &stack, discriminator.copy, count);
	if (!line)
		return sl_fail_memory(builder->err);
	line->count = SL_MAX(line->count, count);
	return SL_OK;
}

static bool has_run(const struct builder *builder, const struct sl_function_range *range)
{
	return range->function.linkage_name &&
	       sl_binary_touched(builder->binary, range->address, range->size);
}

static enum sl_status list_function(void *context, const struct sl_function_range *range)
{
	const struct builder *builder = context;

	if (has_run(builder, range) &&
	    !sl_vec_push(&builder->root->inlined,
			 function_body(builder, &range->function, range->address)))
		return sl_fail_memory(builder->err);
	return SL_OK;
}

/* Putting each in its place as it came would take quadratic time. */
static enum sl_status list_functions(struct builder *builder)
{
	struct sl_dwarf_visitor visitor = { .function = list_function, .context = builder };
	struct sl_body *root = builder->root;
	size_t kept = 0;

	SL_TRY(sl_dwarf_walk(builder->dwarf, &visitor, builder->err));
	sl_vec_sort(&root->inlined, compare_bodies);
	SL_VEC_EACH(body, &root->inlined)
		if (!kept || compare_bodies(&root->inlined.items[kept - 1], body) != 0)
			root->inlined.items[kept++] = *body;
	root->inlined.count = kept;
	return SL_OK;
}

/* Lines that never ran are there with 0: that is what tells a compiler that they are cold. */
static enum sl_status add_function(void *context, const struct sl_function_range *range)
{
	const struct builder *builder = context;
	struct sl_body key, *body;
	uint64_t offset;

	if (!has_run(builder, range) ||
	    !sl_elf_offset_of(builder->binary->image->elf, range->address + range->size - 1,
			      &offset))
		return SL_OK;
	for (uint64_t at = 0; at < SL_MIN(range->size, offset + 1); at += SL_A64_SIZE)
		SL_TRY(add_instruction(builder, range->address + at));
	key = function_body(builder, &range->function, range->address);
	body = FIND_OR_INSERT(&builder->root->inlined, &key, compare_bodies);
	if (!body)
		return sl_fail_memory(builder->err);
	if (range->entry - range->address < range->size)
		body->entries += sl_binary_entries(builder->binary, range->entry);
	return SL_OK;
}

/* The function that a call or a tail call enters; else a NULL name. */
static struct sl_call_target target_of(const struct sl_edge *edge)
{
	const struct sl_symbols *symbols = &edge->to_image->symbols;
	const struct sl_symbol *symbol = sl_symbols_at(symbols, edge->to);
	bool stays_inside = edge->from_image == edge->to_image &&
			    sl_symbols_whole(symbols, sl_symbols_at(symbols, edge->from)) ==
				    sl_symbols_whole(symbols, symbol);

	if (!symbol || symbol->offset != edge->to || symbol->kind == SL_SYMBOL_UNNAMED ||
	    edge->ending & SL_ENDS_RETURN || (stays_inside && !(edge->ending & SL_ENDS_CALL)))
		return (struct sl_call_target){ 0 };
	return (struct sl_call_target){ { symbol->name, strcspn(symbol->name, "@") },
					edge->count,
					edge->ending & SL_ENDS_INDIRECT };
}

static int compare_names(const void *a, const void *b)
{
	const struct sl_call_target *first = a, *second = b;

	return sl_linked_name_compare(first->name, second->name);
}

/*
 * GCC gives each call of a line its own discriminator. The call then counts its block best: other
 * instructions may be moved out of an if, and the call's copies add up where theirs cannot be told.
 */
static bool call_counts_block(const struct builder *builder, const struct sl_source_frame *frame)
{
	return builder->reader.gcc && !is_by_line(builder, &frame->function);
}

static enum sl_status add_target(const struct builder *builder, struct sl_counted_line *line,
				 struct sl_call_target target)
{
	struct sl_call_target key = { .name = target.name };
	struct sl_call_target *known = FIND_OR_INSERT(&line->targets, &key, compare_names);

	if (!known)
		return sl_fail_memory(builder->err);
	known->count += target.count;
	known->indirect |= target.indirect;
	return SL_OK;
}

static enum sl_status add_call(const struct builder *builder, const struct sl_binary_branch *branch)
{
	const struct sl_edge *edge = branch->edge;
	struct sl_call_target target;
	struct sl_counted_line *line;
	struct stack stack;

	SL_TRY(sl_image_load_symbols(edge->to_image, builder->err));
	target = target_of(edge);
	if (!(target.name.text || edge->ending & SL_ENDS_CALL) ||
	    !find_stack(builder, branch->from, &stack))
		return SL_OK;
	line = descend(builder, &stack, 0, 0);
	if (!line)
		return sl_fail_memory(builder->err);
	if (call_counts_block(builder, &stack.frames[0]))
		line->calls += edge->count * discriminator_of(&stack.frames[0]).passes;
	return target.name.text ? add_target(builder, line, target) : SL_OK;
}

static int compare_targets(const void *a, const void *b)
{
	const struct sl_call_target *first = a, *second = b;

	return first->count != second->count ? SL_COMPARE(second->count, first->count)
					     : compare_names(a, b);
}

/* Only copy 0, which comes first, has calls and targets. */
static void add_up_copies(struct sl_body *body)
{
	struct sl_counted_line *lines = body->lines.items;
	size_t kept = 0;

	SL_VEC_EACH(line, &body->lines) {
		if (kept && compare_spots(lines[kept - 1].spot, line->spot) == 0)
			lines[kept - 1].count += line->count;
		else
			lines[kept++] = *line;
	}
	body->lines.count = kept;
}

/* Puts each line's targets in their final order, and drops the bodies that never ran. */
static void settle(struct sl_body *body)
{
	size_t kept = 0;

	add_up_copies(body);
	SL_VEC_EACH(line, &body->lines) {
		line->count = line->calls ? line->calls : line->count;
		sl_vec_sort(&line->targets, compare_targets);
	}
	SL_VEC_EACH(inlined, &body->inlined) {
		if (inlined->total) {
			settle(inlined);
			body->inlined.items[kept++] = *inlined;
		} else {
			sl_body_free(inlined);
		}
	}
	body->inlined.count = kept;
}

enum sl_status sl_source_profile(const struct sl_binary_profile *binary, struct sl_compiler reader,
				 bool allow_missing, struct sl_body *root, struct sl_error *err)
{
	struct builder builder = { binary, reader, NULL, root, err };
	struct sl_dwarf_visitor visitor = { .function = add_function, .context = &builder };

	*root = (struct sl_body){ 0 };
	SL_TRY(sl_image_dwarf(binary->image, &builder.dwarf, err));
	SL_TRY(list_functions(&builder));
	SL_TRY(sl_dwarf_walk(builder.dwarf, &visitor, err));
	SL_VEC_EACH(branch, &binary->branches)
		if (branch->from != SL_ELSEWHERE)
			SL_TRY(add_call(&builder, branch));
	settle(root);
	SL_TRY(sl_check_unplaced(binary, allow_missing, binary->profile->analysis->input->log,
				 err));
	if (!root->inlined.count)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"none of the code that ran in %s has debug information; build it with -g",
			binary->image->name);
	return SL_OK;
}

void sl_body_free(struct sl_body *body)
{
	SL_VEC_EACH(line, &body->lines)
		sl_vec_free(&line->targets);
	SL_VEC_EACH(inlined, &body->inlined)
		sl_body_free(inlined);
	sl_vec_free(&body->lines);
	sl_vec_free(&body->inlined);
}

struct vote {
	const struct sl_binary_profile *binary;
	uint64_t bytes[100]; /* By release. */
};

static enum sl_status add_vote(void *context, const struct sl_function_range *range)
{
	struct vote *vote = context;
	uint32_t gcc = range->function.compiler.gcc;

	if (gcc && gcc < SL_COUNT(vote->bytes) &&
	    sl_binary_touched(vote->binary, range->address, range->size))
		vote->bytes[gcc] += range->size;
	return SL_OK;
}

enum sl_status sl_source_gcc(const struct sl_binary_profile *binary, uint32_t *release,
			     struct sl_error *err)
{
	struct vote vote = { .binary = binary };
	struct sl_dwarf_visitor visitor = { .function = add_vote, .context = &vote };
	struct sl_dwarf *dwarf;

	SL_TRY(sl_image_dwarf(binary->image, &dwarf, err));
	SL_TRY(sl_dwarf_walk(dwarf, &visitor, err));
	*release = 0;
	for (uint32_t gcc = 1; gcc < SL_COUNT(vote.bytes); gcc++)
		if (vote.bytes[gcc] > vote.bytes[*release])
			*release = gcc;
	return SL_OK;
}
