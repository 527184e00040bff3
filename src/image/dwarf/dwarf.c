/* Answers about addresses, and walks over all the code. */
#include <dwarf.h>

#include "base/bits.h"
#include "base/file.h"
#include "base/search.h"
#include "image/dwarf/unit.h"

static struct sl_source_line line_at(struct sl_dwarf *dwarf, struct sl_unit *unit, uint64_t address)
{
	const struct sl_line_row *row;
	size_t count;

	sl_unit_read_rows(dwarf, unit);
	count = sl_vec_count_up_to(&unit->rows, address, address);
	row = count ? &unit->rows.items[count - 1] : NULL;
	return row && address - row->address < row->size ? row->at : (struct sl_source_line){ 0 };
}

bool sl_dwarf_has_unit(struct sl_dwarf *dwarf, const char *file)
{
	SL_VEC_EACH(unit, &dwarf->units) {
		const char *name = sl_die_text(dwarf, &unit->tree, DW_AT_name);

		if (name && strcmp(sl_path_name(name), sl_path_name(file)) == 0)
			return true;
	}
	return false;
}

const char *sl_dwarf_missing_part(struct sl_dwarf *dwarf, uint64_t address)
{
	const struct sl_unit *unit = sl_unit_at(dwarf, address);

	return unit ? unit->missing_part : NULL;
}

size_t sl_dwarf_frames(struct sl_dwarf *dwarf, uint64_t address,
		       struct sl_source_frame frames[SL_MAX_INLINE_DEPTH])
{
	struct sl_unit *unit = sl_unit_at(dwarf, address);
	struct sl_source_line at;
	size_t depth = 0;

	if (!unit || unit->is_go)
		return sl_go_lines_frames(&dwarf->go, address, frames);
	at = line_at(dwarf, unit, address);
	sl_unit_read_scopes(dwarf, unit);
	for (uint32_t i = sl_spans_owner(&unit->spans, address); i != SL_NO_SPAN;) {
		const struct sl_unit_scope *scope = &unit->scopes.items[i];

		/* Too deep a stack loses levels next to the real function, never that one. */
		depth = SL_MIN(depth, SL_MAX_INLINE_DEPTH - 1);
		frames[depth++] = (struct sl_source_frame){ scope->function, at };
		at = scope->call;
		i = scope->parent;
	}
	if (!depth && at.file)
		frames[depth++] = (struct sl_source_frame){ .at = at };
	return depth;
}

enum sl_status sl_dwarf_check(const struct sl_dwarf *dwarf, struct sl_error *err)
{
	SL_TRY(sl_pass_shortage(&dwarf->supplements.shortage, err));
	return dwarf->out_of_memory || dwarf->go.out_of_memory ? sl_fail_memory(err) : SL_OK;
}

static enum sl_status visit_functions(struct sl_dwarf *dwarf, struct sl_unit *unit,
				      const struct sl_dwarf_visitor *visitor)
{
	sl_unit_read_scopes(dwarf, unit);
	SL_VEC_EACH(span, &unit->spans) {
		const struct sl_unit_scope *scope = &unit->scopes.items[span->owner];
		struct sl_function_range range = { span->start, span->end - span->start,
						   scope->entry, scope->function };

		if (scope->parent == SL_NO_SPAN && sl_unit_at(dwarf, span->start) == unit)
			SL_TRY(visitor->function(visitor->context, &range));
	}
	return SL_OK;
}

static enum sl_status visit_inlined(struct sl_dwarf *dwarf, struct sl_unit *unit,
				    const struct sl_dwarf_visitor *visitor)
{
	sl_unit_read_scopes(dwarf, unit);
	SL_VEC_EACH(scope, &unit->scopes) {
		struct sl_inlined_call call = { .callee = &scope->function, .entry = scope->entry };

		if (scope->parent == SL_NO_SPAN || sl_unit_at(dwarf, scope->entry) != unit)
			continue;
		call.caller = &unit->scopes.items[scope->parent].function;
		SL_TRY(visitor->inlined(visitor->context, &call));
	}
	return SL_OK;
}

enum sl_status sl_unit_visit(struct sl_dwarf *dwarf, struct sl_unit *unit,
			     const struct sl_dwarf_visitor *visitor)
{
	if (visitor->function && !unit->is_go)
		SL_TRY(visit_functions(dwarf, unit, visitor));
	if (visitor->inlined && !unit->is_go)
		SL_TRY(visit_inlined(dwarf, unit, visitor));
	if (visitor->row) {
		sl_unit_read_rows(dwarf, unit);
		SL_VEC_EACH(row, &unit->rows)
			SL_TRY(visitor->row(visitor->context, row));
	}
	return SL_OK;
}

static enum sl_status visit_go(struct sl_dwarf *dwarf, struct sl_dwarf_visitor visitor)
{
	if (dwarf->has_go_rows)
		visitor.row = NULL;
	return sl_go_lines_walk(&dwarf->go, &visitor);
}

enum sl_status sl_dwarf_walk(struct sl_dwarf *dwarf, const struct sl_dwarf_visitor *visitor,
			     struct sl_error *err)
{
	if (visitor->function && dwarf->missing_shared)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"the debug information goes on in %s, which is missing or of another build; put it there or beside the program",
			dwarf->missing_shared);
	if (visitor->function && dwarf->missing_part && !dwarf->has_trees)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"the debug information is split, and %s is missing or of another build; put it where it was made or beside the program, or build without -gsplit-dwarf",
			dwarf->missing_part);
	SL_VEC_EACH(unit, &dwarf->units)
		SL_TRY(sl_unit_visit(dwarf, unit, visitor));
	SL_TRY(visit_go(dwarf, *visitor));
	return sl_dwarf_check(dwarf, err);
}

/* Variables */

/* A unit that has no code, or is shared through dwz, is not among ours. */
static bool index_variables(struct sl_dwarf *dwarf)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;
	uint8_t type;

	while (dwarf->file.handle &&
	       !dwarf->dw.dwarf_get_units(dwarf->file.handle, cu, &cu, NULL, &type, &die, NULL))
		if ((type == DW_UT_compile || type == DW_UT_partial) &&
		    !sl_type_index_add_unit(dwarf->types, &die))
			return false;
	SL_VEC_EACH(unit, &dwarf->units)
		if (unit->tree.addr != unit->die.addr &&
		    !sl_type_index_add_unit(dwarf->types, &unit->tree))
			return false;
	return true;
}

enum sl_status sl_dwarf_type_at(struct sl_dwarf *dwarf, uint64_t address,
				const struct sl_data_type **type, struct sl_error *err)
{
	if (!dwarf->types) {
		SL_TRY(sl_type_index_new(&dwarf->types, err));
		if (!index_variables(dwarf))
			return sl_fail_memory(err);
	}
	return sl_type_index_find(dwarf->types, address, type) ? SL_OK : sl_fail_memory(err);
}
