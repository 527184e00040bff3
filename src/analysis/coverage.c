#include "analysis/coverage.h"

#include "arch/a64.h"
#include "base/bytes.h"
#include "image/source.h"

struct builder {
	const struct sl_binary_profile *binary;
	sl_coverage *coverage;
	struct sl_error *err;
};

static enum sl_status add(const struct builder *builder, struct sl_covered item)
{
	return !item.file || !item.line || sl_vec_push(builder->coverage, item)
		       ? SL_OK
		       : sl_fail_memory(builder->err);
}

static enum sl_status add_function(void *context, const struct sl_function_range *range)
{
	const struct builder *builder = context;

	if (!range->function.linkage_name || range->entry - range->address >= range->size)
		return SL_OK;
	return add(builder, (struct sl_covered){
				    .file = range->function.declared.file,
				    .kind = SL_COVERED_FUNCTION,
				    .line = range->function.declared.line,
				    .name = range->function.linkage_name,
				    .place = range->entry,
				    .count = sl_binary_entries(builder->binary, range->entry),
			    });
}

static enum sl_status add_branches(const struct builder *builder, const struct sl_line_row *row,
				   uint64_t offset)
{
	const struct sl_extent *code = sl_image_code(builder->binary->image, offset);
	uint64_t size = code ? SL_MIN(row->size, code->offset + code->size - offset) : 0;

	for (uint64_t at = 0; at + SL_A64_SIZE <= size; at += SL_A64_SIZE) {
		if (!(sl_a64_flow(sl_load32(code->bytes + (offset - code->offset) + at)).class &
		      SL_A64_CONDITIONAL))
			continue;
		SL_TRY(add(builder,
			   (struct sl_covered){
				   .file = row->at.file,
				   .kind = SL_COVERED_BRANCH,
				   .line = row->at.line,
				   .place = row->address + at,
				   .count = sl_binary_runs(builder->binary, row->address + at),
				   .taken = sl_binary_taken(builder->binary, row->address + at),
			   }));
	}
	return SL_OK;
}

/* Only a statement's start counts for its line: other parts may be moved out of an if. */
static enum sl_status add_row(void *context, const struct sl_line_row *row)
{
	const struct builder *builder = context;
	const struct sl_image *image = builder->binary->image;
	const struct sl_symbol *function;
	uint64_t offset;

	if (!sl_elf_offset_of(image->elf, row->address, &offset))
		return SL_OK;
	SL_TRY(add_branches(builder, row, offset));
	if (!row->is_statement)
		return SL_OK;
	function = sl_symbols_at(&image->symbols, offset);
	return add(builder, (struct sl_covered){
				    .file = row->at.file,
				    .kind = SL_COVERED_LINE,
				    .line = row->at.line,
				    .place = function ? function->offset : 0,
				    .count = sl_binary_runs(builder->binary, row->address),
			    });
}

/* 0 for things that become one: the copies of a function, and of a line. */
static int compare_subjects(const struct sl_covered *a, const struct sl_covered *b)
{
	int order = strcmp(a->file, b->file);

	if (order || a->kind != b->kind)
		return order ? order : SL_COMPARE(a->kind, b->kind);
	if (a->line != b->line)
		return SL_COMPARE(a->line, b->line);
	if (a->kind == SL_COVERED_BRANCH)
		return SL_COMPARE(a->place, b->place);
	return a->kind == SL_COVERED_FUNCTION ? strcmp(a->name, b->name) : 0;
}

static int compare(const void *a, const void *b)
{
	const struct sl_covered *first = a, *second = b;
	int order = compare_subjects(first, second);

	if (order || first->place != second->place)
		return order ? order : SL_COMPARE(first->place, second->place);
	return SL_COMPARE(second->count, first->count);
}

/* Within a function a line ran as often as its busiest statement. Different functions add up. */
static void merge(sl_coverage *coverage)
{
	struct sl_covered *kept = coverage->items;

	sl_vec_sort(coverage, compare);
	for (const struct sl_covered *item = kept + 1; item < coverage->items + coverage->count;
	     item++) {
		if (compare_subjects(kept, item) != 0) {
			*++kept = *item;
		} else if (kept->place != item->place) {
			kept->place = item->place;
			kept->count += item->count;
		}
	}
	coverage->count = (size_t)(kept + 1 - coverage->items);
}

enum sl_status sl_coverage_of(const struct sl_binary_profile *binary, sl_coverage *coverage,
			      struct sl_error *err)
{
	struct builder builder = { binary, coverage, err };
	struct sl_dwarf *dwarf;

	*coverage = (sl_coverage){ 0 };
	SL_TRY(sl_image_dwarf(binary->image, &dwarf, err));
	SL_TRY(sl_dwarf_walk(dwarf, &(struct sl_dwarf_visitor){ add_row, add_function, &builder },
			     err));
	if (!coverage->count)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "the debug information of %s has no lines; build it with -g",
			       binary->image->name);
	merge(coverage);
	return SL_OK;
}
