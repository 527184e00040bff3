#include "image/dwarf/go_lines.h"

#include "base/search.h"

/* Instructions with one file, line and inlined call. */
struct sl_go_row {
	uint64_t address, size;
	struct sl_source_line at;
	int32_t call;
};

/* Steps @row, which begins as zero, and the lists of @function on. False at its end. */
static bool next_row(const struct sl_go_table *table, struct sl_go_function *function,
		     struct sl_go_row *row)
{
	const uint64_t address = row->size ? row->address + row->size : function->entry;
	const bool new_file = !row->size || function->files.end <= address;
	uint64_t end = function->entry + function->size;

	if (address >= end)
		return false;
	sl_go_list_seek(table, &function->files, address);
	sl_go_list_seek(table, &function->lines, address);
	sl_go_list_seek(table, &function->calls, address);
	end = SL_MIN(end, function->files.end);
	end = SL_MIN(end, function->lines.end);
	end = SL_MIN(end, function->calls.end);
	row->address = address;
	row->size = end - address;
	if (new_file)
		row->at.file = sl_go_file(table, function, function->files.value);
	row->at.line = (uint32_t)SL_MAX(function->lines.value, 0);
	row->call = function->calls.value;
	return true;
}

static void read_rows(struct sl_go_lines *go, struct sl_go_function function)
{
	go->function = function;
	go->rows.count = 0;
	for (struct sl_go_row row = { 0 }; next_row(&go->table, &function, &row);)
		go->out_of_memory |= !sl_vec_push(&go->rows, row);
}

static const struct sl_go_row *row_at(struct sl_go_lines *go, uint64_t address)
{
	struct sl_go_function function;
	size_t count;

	if (address - go->function.entry >= go->function.size) {
		if (!sl_go_function_at(&go->table, address, &function))
			return NULL;
		read_rows(go, function);
	}
	count = sl_vec_count_up_to(&go->rows, address, address);
	return count ? &go->rows.items[count - 1] : NULL;
}

/* Declarations */

/* The lowest rank wins: see find_first_lines(). */
static void note_line(struct sl_go_lines *go, const char *name, uint32_t line, bool at_entry)
{
	const uint64_t rank = (uint64_t)!at_entry << 32 | line;
	struct sl_map_entry *entry = sl_map_insert(&go->first_lines, (uintptr_t)name);

	if (!entry)
		go->out_of_memory = true;
	else if (line && (!entry->value || rank < entry->value))
		entry->value = rank;
}

/* Before Go 1.20, the line at a function's entry stands for its declaration, or else its lowest. */
static void find_first_lines(struct sl_go_lines *go)
{
	go->has_first_lines = true;
	for (size_t i = 0; i < go->table.count; i++) {
		struct sl_go_function function;
		struct sl_go_row row = { 0 };
		struct sl_go_call call;

		if (!sl_go_function(&go->table, i, &function))
			continue;
		while (next_row(&go->table, &function, &row))
			note_line(go,
				  sl_go_call(&go->table, &function, row.call, &call)
					  ? call.name
					  : function.name,
				  row.at.line, row.address == function.entry && row.call < 0);
	}
}

static uint32_t first_line(struct sl_go_lines *go, const char *name)
{
	const struct sl_map_entry *entry;

	if (!go->has_first_lines)
		find_first_lines(go);
	entry = sl_map_find(&go->first_lines, (uintptr_t)name);
	return entry ? (uint32_t)entry->value : 0;
}

static struct sl_source_frame frame_of(struct sl_go_lines *go, const char *name, uint32_t declared,
				       struct sl_source_line at)
{
	if (!go->table.has_declarations)
		declared = first_line(go, name);
	return (struct sl_source_frame){
		{ .name = name, .linkage_name = name, .declared = { at.file, declared, 0 } }, at
	};
}

/* Frames */

/* The row of the call that @row was inlined by, or NULL. A caller is listed before its callees. */
static const struct sl_go_row *caller_of(struct sl_go_lines *go, const struct sl_go_row *row,
					 struct sl_go_call *call)
{
	const struct sl_go_row *site = sl_go_call(&go->table, &go->function, row->call, call)
					       ? row_at(go, call->site)
					       : NULL;

	return site && site->call < row->call ? site : NULL;
}

size_t sl_go_lines_frames(struct sl_go_lines *go, uint64_t address,
			  struct sl_source_frame frames[SL_MAX_INLINE_DEPTH])
{
	const struct sl_go_row *row = row_at(go, address), *site;
	struct sl_go_call call;
	size_t depth = 0;

	if (!row || !row->at.file)
		return 0;
	/* Too deep a stack loses levels next to the real function, never that one. */
	for (; (site = caller_of(go, row, &call)); row = site)
		if (depth < SL_MAX_INLINE_DEPTH - 1)
			frames[depth++] = frame_of(go, call.name, call.line, row->at);
	frames[depth] = frame_of(go, go->function.name, go->function.line, row->at);
	return depth + 1;
}

/* Walking */

static enum sl_status visit_function(struct sl_go_lines *go, const struct sl_go_function *function,
				     const struct sl_dwarf_visitor *visitor)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	const size_t depth = sl_go_lines_frames(go, function->entry, frames);
	struct sl_function_range range = { function->entry, function->size,
					   .entry = function->entry };

	if (!depth)
		return SL_OK;
	range.function = frames[depth - 1].function;
	return visitor->function(visitor->context, &range);
}

/*
 * Visits the calls that @address is in, unless they have been @seen. The compiler marks each call
 * with an instruction of the calling line. That stands for its entry, which the table does not
 * give.
 */
static enum sl_status visit_calls(struct sl_go_lines *go, uint64_t address, struct sl_map *seen,
				  const struct sl_dwarf_visitor *visitor)
{
	const struct sl_go_row *row = row_at(go, address);
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	struct sl_go_call call;

	for (; row && caller_of(go, row, &call); row = row_at(go, call.site)) {
		struct sl_map_entry *entry = sl_map_insert(seen, (uint64_t)row->call);
		const struct sl_inlined_call inlined = { &frames[1].function, &frames[0].function,
							 call.site };

		go->out_of_memory |= !entry;
		if (!entry || entry->value++ || sl_go_lines_frames(go, row->address, frames) < 2)
			break;
		SL_TRY(visitor->inlined(visitor->context, &inlined));
	}
	return SL_OK;
}

/* The visitor may ask about other code, so this walk has lists of its own. */
static enum sl_status visit_rows(struct sl_go_lines *go, struct sl_go_function function,
				 struct sl_map *seen, const struct sl_dwarf_visitor *visitor)
{
	for (struct sl_go_row row = { 0 }; next_row(&go->table, &function, &row);) {
		const struct sl_line_row line = { row.address, row.size, row.at, true };

		if (visitor->inlined && row.call >= 0)
			SL_TRY(visit_calls(go, row.address, seen, visitor));
		if (visitor->row && row.at.file)
			SL_TRY(visitor->row(visitor->context, &line));
	}
	return SL_OK;
}

enum sl_status sl_go_lines_walk(struct sl_go_lines *go, const struct sl_dwarf_visitor *visitor)
{
	enum sl_status status = SL_OK;

	for (size_t i = 0; i < go->table.count && status == SL_OK; i++) {
		struct sl_go_function function;
		struct sl_map seen = { 0 };

		if (!sl_go_function(&go->table, i, &function))
			continue;
		if (visitor->function)
			status = visit_function(go, &function, visitor);
		if (status == SL_OK)
			status = visit_rows(go, function, &seen, visitor);
		sl_map_free(&seen);
	}
	return status;
}

void sl_go_lines_list_files(const struct sl_go_lines *go,
			    void (*visit)(void *context, const char *file), void *context)
{
	const char *last = NULL;

	for (size_t i = 0; i < go->table.count; i++) {
		struct sl_go_function function;
		struct sl_go_row row = { 0 };

		if (!sl_go_function(&go->table, i, &function))
			continue;
		for (; next_row(&go->table, &function, &row); last = row.at.file)
			if (row.at.file && row.at.file != last)
				visit(context, row.at.file);
	}
}

void sl_go_lines_free(struct sl_go_lines *go)
{
	sl_vec_free(&go->rows);
	sl_map_free(&go->first_lines);
}
