#include "analysis/source_profile.h"

#include "arch/a64.h"
#include "image/source.h"

struct builder {
	const struct sl_binary_profile *binary;
	enum sl_discriminators discriminators;
	struct sl_dwarf *dwarf;
	struct sl_body *root;
	struct sl_error *err;
};

/* LLVM packs several numbers into a discriminator, each in 1, 7 or 14 bits. */
static uint32_t llvm_number(uint32_t packed)
{
	if (packed & 1)
		return 0;
	return (packed >> 1 & 0x1f) | (packed & 0x40 ? packed >> 2 & 0xfe0 : 0);
}

/* How many passes of the source's loop one pass of the instruction stands for. */
static uint32_t llvm_copies(uint32_t packed)
{
	return SL_MAX(llvm_number(packed >> (packed & 1 ? 1 : packed & 0x40 ? 14 : 7)), 1);
}

static uint32_t discriminator_of(const struct builder *builder, uint32_t recorded)
{
	if (builder->discriminators == SL_LLVM_DISCRIMINATORS)
		return llvm_number(recorded);
	return builder->discriminators == SL_PLAIN_DISCRIMINATORS ? recorded : 0;
}

static struct sl_source_spot spot_of(const struct builder *builder,
				     const struct sl_source_frame *frame)
{
	return (struct sl_source_spot){
		.line = (frame->at.line - frame->function.declared.line) & UINT16_MAX,
		.discriminator = discriminator_of(builder, frame->at.discriminator),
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

	return order ? order : strcmp(first->name, second->name);
}

static int compare_lines(const void *a, const void *b)
{
	return compare_spots(((const struct sl_counted_line *)a)->spot,
			     ((const struct sl_counted_line *)b)->spot);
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

/* Adds @count to the bodies that the frames name, and returns the innermost one's line. */
static struct sl_counted_line *descend(const struct builder *builder,
				       const struct sl_source_frame *frames, size_t depth,
				       uint64_t count)
{
	struct sl_body *body = builder->root;
	struct sl_source_spot spot = { 0 };

	while (depth-- > 0) {
		struct sl_body key = { .name = frames[depth].function.linkage_name,
				       .called_at = spot };

		body = FIND_OR_INSERT(&body->inlined, &key, compare_bodies);
		if (!body)
			return NULL;
		body->total += count;
		spot = spot_of(builder, &frames[depth]);
	}
	return FIND_OR_INSERT(&body->lines, &(struct sl_counted_line){ .spot = spot },
			      compare_lines);
}

/* Code that the compiler made up has no line, and so no place in a profile. */
static size_t frames_at(const struct builder *builder, uint64_t address,
			struct sl_source_frame *frames)
{
	size_t depth = sl_dwarf_frames(builder->dwarf, address, frames);

	for (size_t i = 0; i < depth; i++)
		if (!frames[i].function.linkage_name)
			return 0;
	return depth && frames[0].at.line ? depth : 0;
}

static enum sl_status add_instruction(const struct builder *builder, uint64_t address)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	size_t depth = frames_at(builder, address, frames);
	uint64_t count = sl_binary_runs(builder->binary, address);
	struct sl_counted_line *line;

	if (!depth)
		return SL_OK;
	if (builder->discriminators == SL_LLVM_DISCRIMINATORS)
		count *= llvm_copies(frames[0].at.discriminator);
	line = descend(builder, frames, depth, count);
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
	struct sl_body body = { .name = range->function.linkage_name };

	if (has_run(builder, range) && !sl_vec_push(&builder->root->inlined, body))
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
	struct sl_body key = { .name = range->function.linkage_name }, *body;
	uint64_t offset;

	if (!has_run(builder, range) ||
	    !sl_elf_offset_of(builder->binary->image->elf, range->address + range->size - 1,
			      &offset))
		return SL_OK;
	for (uint64_t at = 0; at < SL_MIN(range->size, offset + 1); at += SL_A64_SIZE)
		SL_TRY(add_instruction(builder, range->address + at));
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
	const struct sl_symbol *symbol = sl_symbols_at(&edge->to_image->symbols, edge->to);
	bool stays_inside = symbol && edge->from_image == edge->to_image &&
			    edge->from - symbol->offset < symbol->size;

	if (!symbol || symbol->offset != edge->to || symbol->kind == SL_SYMBOL_UNNAMED ||
	    edge->ending & SL_ENDS_RETURN || (stays_inside && !(edge->ending & SL_ENDS_CALL)))
		return (struct sl_call_target){ 0 };
	return (struct sl_call_target){ symbol->name, strcspn(symbol->name, "@"), edge->count,
					edge->ending & SL_ENDS_INDIRECT };
}

static int compare_names(const void *a, const void *b)
{
	const struct sl_call_target *first = a, *second = b;
	int order = strncmp(first->name, second->name, SL_MIN(first->length, second->length));

	return order ? order : SL_COMPARE(first->length, second->length);
}

static enum sl_status add_call(const struct builder *builder, const struct sl_transfer *transfer)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	struct sl_call_target target, *known;
	struct sl_counted_line *line;
	size_t depth;

	SL_TRY(sl_image_load_symbols(transfer->edge->to_image, builder->err));
	target = target_of(transfer->edge);
	depth = target.name ? frames_at(builder, transfer->from, frames) : 0;
	if (!depth)
		return SL_OK;
	target.count = 0;
	line = descend(builder, frames, depth, 0);
	known = line ? FIND_OR_INSERT(&line->targets, &target, compare_names) : NULL;
	if (!known)
		return sl_fail_memory(builder->err);
	known->count += transfer->edge->count;
	known->indirect |= target.indirect;
	return SL_OK;
}

static int compare_targets(const void *a, const void *b)
{
	const struct sl_call_target *first = a, *second = b;

	return first->count != second->count ? SL_COMPARE(second->count, first->count)
					     : compare_names(a, b);
}

/* Puts each line's targets in their final order, and drops the bodies that never ran. */
static void settle(struct sl_body *body)
{
	size_t kept = 0;

	SL_VEC_EACH(line, &body->lines)
		sl_vec_sort(&line->targets, compare_targets);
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

enum sl_status sl_source_profile(const struct sl_binary_profile *binary,
				 enum sl_discriminators discriminators, struct sl_body *root,
				 struct sl_error *err)
{
	struct builder builder = { binary, discriminators, NULL, root, err };
	struct sl_dwarf_visitor visitor = { .function = add_function, .context = &builder };

	*root = (struct sl_body){ 0 };
	SL_TRY(sl_image_dwarf(binary->image, &builder.dwarf, err));
	SL_TRY(list_functions(&builder));
	SL_TRY(sl_dwarf_walk(builder.dwarf, &visitor, err));
	SL_VEC_EACH(transfer, &binary->transfers)
		if (transfer->from)
			SL_TRY(add_call(&builder, transfer));
	settle(root);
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
