#include "analysis/source/coverage.h"

#include "arch/a64.h"
#include "base/bytes.h"
#include "base/file.h"
#include "image/source.h"

struct builder {
	const struct sl_binary_profile *binary;
	struct sl_dwarf *dwarf;
	struct sl_coverage *coverage;
	struct sl_error *err;
};

/* Units that reach one header by different ways must agree on its name. NULL without memory. */
static const char *plain_path(struct sl_coverage *coverage, const char *path)
{
	struct sl_map_entry *entry;

	if (path[0] != '/' || (!strstr(path, "/../") && !strstr(path, "/./")))
		return path;
	entry = sl_map_insert_key(&coverage->paths, sl_text_key(path));
	if (!entry)
		return NULL;
	if (!entry->pointer)
		entry->pointer = realpath(path, NULL);
	if (!entry->pointer && errno != ENOMEM)
		entry->pointer = strdup(path);
	return entry->pointer;
}

/* Compilers put the code that they make up in files such as <built-in> and <artificial>. */
static bool is_source(const char *path)
{
	const char *name = path ? sl_path_name(path) : NULL;

	return name && !(name[0] == '<' && name[strlen(name) - 1] == '>');
}

static enum sl_status add(const struct builder *builder, struct sl_covered item)
{
	if (!item.line || !is_source(item.file))
		return SL_OK;
	item.file = plain_path(builder->coverage, item.file);
	if (!item.file || !sl_vec_push(&builder->coverage->all, item))
		return sl_fail_memory(builder->err);
	return SL_OK;
}

static enum sl_status add_line(const struct builder *builder, const char *file, uint32_t line,
			       uint64_t place, uint64_t count)
{
	return add(builder,
		   (struct sl_covered){ file, SL_COVERED_LINE, line, place, .count = count });
}

/* Functions */

static struct sl_covered function_item(const struct sl_source_function *function)
{
	uint32_t line = function->linkage_name ? function->declared.line : 0;

	return (struct sl_covered){
		.file = function->declared.file,
		.kind = SL_COVERED_FUNCTION,
		.line = line && function->outer_line ? function->outer_line : line,
		.name = function->linkage_name,
		.own_line = line,
	};
}

static enum sl_status add_calls(const struct builder *builder,
				const struct sl_source_function *function, uint64_t entry,
				uint64_t count)
{
	struct sl_covered item = function_item(function);

	item.place = entry;
	item.count = count;
	SL_TRY(add(builder, item));
	return add_line(builder, item.file, item.line, 0, 0);
}

/* GCC splits "name.part.0" off a function. To enter that is not to call the function again. */
static enum sl_status add_function(void *context, const struct sl_function_range *range)
{
	const struct builder *builder = context;
	const struct sl_symbol *symbol = sl_binary_symbol(builder->binary, range->entry);
	bool is_part = symbol && strstr(symbol->name, ".part.");

	return add_calls(builder, &range->function, range->entry,
			 is_part ? 0 : sl_binary_entries(builder->binary, range->entry));
}

/* Such a part may be inlined again, and then looks like a copy of the function in itself. */
static enum sl_status add_inlined(void *context, const struct sl_inlined_call *call)
{
	const struct builder *builder = context;
	bool is_part = call->callee->linkage_name == call->caller->linkage_name;

	return add_calls(builder, call->callee, call->entry,
			 is_part ? 0 : sl_binary_runs(builder->binary, call->entry));
}

/* Trace may start in the middle of a function, and optimised code may go round its entry. */
static enum sl_status note_run(const struct builder *builder, uint64_t address)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	size_t depth = sl_dwarf_frames(builder->dwarf, address, frames);

	for (size_t i = 0; i < depth; i++) {
		struct sl_covered item = function_item(&frames[i].function);

		item.has_run = true;
		SL_TRY(add(builder, item));
		SL_TRY(add_line(builder, item.file, item.line, 0, 0));
	}
	return SL_OK;
}

/* Lines and branches */

/* Counts the instruction at @address for the line of @row. */
static enum sl_status add_run(const struct builder *builder, const struct sl_line_row *row,
			      uint64_t address)
{
	const struct sl_symbol *function = sl_binary_symbol(builder->binary, address);
	uint64_t count = sl_binary_runs(builder->binary, address);

	if (count && row->size)
		SL_TRY(note_run(builder, address));
	return add_line(builder, row->at.file, row->at.line, function ? function->offset : 0,
			count);
}

static enum sl_status add_branch(const struct builder *builder, const struct sl_line_row *row,
				 uint64_t address)
{
	SL_TRY(add_run(builder, row, address));
	return add(builder, (struct sl_covered){
				    .file = row->at.file,
				    .kind = SL_COVERED_BRANCH,
				    .line = row->at.line,
				    .place = address,
				    .count = sl_binary_runs(builder->binary, address),
				    .taken = sl_binary_taken(builder->binary, address),
			    });
}

static enum sl_status add_branches(const struct builder *builder, const struct sl_line_row *row,
				   uint64_t offset)
{
	const struct sl_extent *code = sl_image_code(builder->binary->image, offset);
	uint64_t size = code ? SL_MIN(row->size, code->offset + code->size - offset) : 0;

	for (uint64_t at = 0; at + SL_A64_SIZE <= size; at += SL_A64_SIZE)
		if (sl_a64_flow(sl_load32(code->bytes + (offset - code->offset) + at)).class &
		    SL_A64_CONDITIONAL)
			SL_TRY(add_branch(builder, row, row->address + at));
	return SL_OK;
}

/* Only its branches and a statement's start count for a line: the rest may be moved out of an if.
 */
static enum sl_status add_row(void *context, const struct sl_line_row *row)
{
	const struct builder *builder = context;
	uint64_t offset;

	if (!sl_binary_image_offset(builder->binary, row->address, &offset))
		return SL_OK;
	SL_TRY(add_branches(builder, row, offset));
	return row->is_statement ? add_run(builder, row, row->address) : SL_OK;
}

/* Merging */

/* 0 for things that become one: the copies of a function, and of a line. */
static int compare_subjects(const struct sl_covered *a, const struct sl_covered *b)
{
	int order = a->file == b->file ? 0 : strcmp(a->file, b->file);

	if (order || a->line != b->line)
		return order ? order : SL_COMPARE(a->line, b->line);
	if (a->kind != b->kind)
		return SL_COMPARE(a->kind, b->kind);
	if (a->kind == SL_COVERED_BRANCH)
		return SL_COMPARE(a->place, b->place);
	if (a->own_line != b->own_line)
		return SL_COMPARE(a->own_line, b->own_line);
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
static void merge(struct sl_coverage *coverage)
{
	struct sl_covered *kept = coverage->all.items, *end = kept + coverage->all.count;

	sl_vec_sort(&coverage->all, compare);
	for (const struct sl_covered *item = kept + 1; item < end; item++) {
		if (compare_subjects(kept, item) != 0) {
			*++kept = *item;
			continue;
		}
		kept->count += kept->place != item->place ? item->count : 0;
		kept->place = item->place;
		kept->has_run |= item->has_run;
	}
	coverage->all.count = (size_t)(kept + 1 - coverage->all.items);
}

/* As in gcov, the line of a function's name counts its calls, if it has no code that ran. */
static void count_headings(struct sl_coverage *coverage)
{
	uint64_t calls = 0;
	bool any_has_run = false;

	SL_VEC_EACH(item, &coverage->all) {
		if (item->kind == SL_COVERED_FUNCTION) {
			item->count = SL_MAX(item->count, item->has_run);
			calls += item->own_line == item->line ? item->count : 0;
			any_has_run |= item->count != 0;
		} else if (item->kind == SL_COVERED_LINE) {
			if (!item->count)
				item->count = SL_MAX(calls, any_has_run);
			calls = 0;
			any_has_run = false;
		}
	}
}

static bool find_shared_names(struct sl_coverage *coverage)
{
	struct sl_map latest = { 0 }; /* The last function that had each name. */
	bool ok = true;

	SL_VEC_EACH(item, &coverage->all) {
		struct sl_map_entry *entry;
		struct sl_covered *other;

		if (item->kind != SL_COVERED_FUNCTION)
			continue;
		entry = sl_map_insert_key(&latest, sl_text_key(item->name));
		ok = entry;
		if (!ok)
			break;
		other = entry->pointer;
		if (other && strcmp(other->file, item->file) == 0)
			other->shares_name = item->shares_name = true;
		entry->pointer = item;
	}
	sl_map_free(&latest);
	return ok;
}

enum sl_status sl_coverage_of(const struct sl_binary_profile *binary, struct sl_coverage *coverage,
			      struct sl_error *err)
{
	struct builder builder = { binary, NULL, coverage, err };
	struct sl_dwarf_visitor visitor = { add_row, add_function, add_inlined, &builder };

	*coverage = (struct sl_coverage){ 0 };
	SL_TRY(sl_image_dwarf(binary->image, &builder.dwarf, err));
	SL_TRY(sl_dwarf_walk(builder.dwarf, &visitor, err));
	if (!coverage->all.count)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "the debug information of %s has no lines; build it with -g",
			       binary->image->name);
	merge(coverage);
	count_headings(coverage);
	return find_shared_names(coverage) ? SL_OK : sl_fail_memory(err);
}

void sl_coverage_free(struct sl_coverage *coverage)
{
	SL_MAP_EACH(path, &coverage->paths)
		free(path->pointer);
	sl_map_free(&coverage->paths);
	sl_vec_free(&coverage->all);
}
