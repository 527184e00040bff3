#include "image/dwarf/unit.h"

#include <dwarf.h>
#include <stdio.h>

/* Of an inlined call: DW_AT_GNU_discriminator, which older headers lack. */
#define AT_DISCRIMINATOR 0x2136

/* Attributes */

/* Linkers leave what they discard at 0 or 1. */
uint64_t sl_die_add_spans(struct sl_dwarf *dwarf, sl_spans *spans, Dwarf_Die *die, size_t owner)
{
	Dwarf_Addr base, start, end, first = 0;

	for (ptrdiff_t at = 0; (at = dwarf->dw.dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (start <= 1 || end <= start)
			continue;
		if (!sl_vec_push(spans, (struct sl_span){ start, end, .owner = (uint32_t)owner }))
			dwarf->out_of_memory = true;
		first = first ? first : start;
	}
	return first;
}

const char *sl_die_text(struct sl_dwarf *dwarf, Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf->dw.dwarf_formstring(dwarf->dw.dwarf_attr_integrate(die, name, &attribute));
}

uint32_t sl_die_number(struct sl_dwarf *dwarf, Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf->dw.dwarf_formudata(dwarf->dw.dwarf_attr_integrate(die, name, &attribute), &number);
	return (uint32_t)number;
}

const char *sl_unit_whole_path(struct sl_dwarf *dwarf, const struct sl_unit *unit, const char *path)
{
	struct sl_map_entry *entry;
	char *whole;

	if (!path || path[0] == '/' || !unit->folder || unit->folder[0] != '/')
		return path;
	entry = sl_map_insert(&dwarf->paths, (uintptr_t)path);
	if (entry && !entry->pointer &&
	    asprintf(&whole, "%s/%s", unit->folder, path + (strncmp(path, "./", 2) ? 0 : 2)) > 0)
		entry->pointer = whole;
	if (entry && entry->pointer)
		return entry->pointer;
	dwarf->out_of_memory = true;
	return path;
}

/* libdw's own dwarf_decl_file() takes file 0, which DWARF 5 allows, for none. */
static const char *file_of(struct sl_dwarf *dwarf, const struct sl_unit *unit, Dwarf_Die *die,
			   unsigned int name)
{
	const struct libdw *dw = &dwarf->dw;
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die owner;

	if (dw->dwarf_formudata(dw->dwarf_attr_integrate(die, name, &attribute), &index) ||
	    !dw->dwarf_cu_die(attribute.cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dw->dwarf_getsrcfiles(&owner, &files, NULL))
		return NULL;
	return sl_unit_whole_path(dwarf, unit, dw->dwarf_filesrc(files, index, NULL, NULL));
}

/* Scopes */

static struct sl_source_line declaration_of(struct sl_dwarf *dwarf, const struct sl_unit *unit,
					    Dwarf_Die *die)
{
	return (struct sl_source_line){ file_of(dwarf, unit, die, DW_AT_decl_file),
					sl_die_number(dwarf, die, DW_AT_decl_line), 0 };
}

/* A local class's method is mangled with _ZZ by clang, and is often given no linkage name by GCC.
 */
static bool may_be_local(struct sl_dwarf *dwarf, Dwarf_Die *die, const char *linkage_name)
{
	return linkage_name ? strncmp(linkage_name, "_ZZ", 3) == 0
			    : dwarf->dw.dwarf_hasattr_integrate(die, DW_AT_object_pointer);
}

/* GCC writes no line for a lambda or an implicit method, but counts from that of its class. */
static void ask_parents(struct sl_dwarf *dwarf, const struct sl_unit *unit, Dwarf_Die *die,
			struct sl_source_function *function)
{
	struct sl_parents parents;
	struct sl_source_line outer;

	if (!sl_nesting_parents(dwarf->nesting, *die, &parents))
		dwarf->out_of_memory = true;
	if (!function->declared.line && parents.type.addr && unit->compiler.gcc)
		function->declared = declaration_of(dwarf, unit, &parents.type);
	if (!parents.function.addr)
		return;
	outer = declaration_of(dwarf, unit, &parents.function);
	if (outer.file && function->declared.file &&
	    strcmp(outer.file, function->declared.file) == 0)
		function->outer_line = outer.line;
}

static struct sl_source_function function_of(struct sl_dwarf *dwarf, const struct sl_unit *unit,
					     Dwarf_Die *die)
{
	struct sl_source_function function = {
		.name = sl_die_text(dwarf, die, DW_AT_name),
		.linkage_name = sl_die_text(dwarf, die, DW_AT_linkage_name),
		.declared = declaration_of(dwarf, unit, die),
		.column = sl_die_number(dwarf, die, DW_AT_decl_column),
		.compiler = unit->compiler,
	};

	if (!function.linkage_name)
		function.linkage_name = sl_die_text(dwarf, die, DW_AT_MIPS_linkage_name);
	if (!function.declared.line || may_be_local(dwarf, die, function.linkage_name))
		ask_parents(dwarf, unit, die, &function);
	/* GCC mangles nothing that is static, in an unnamed namespace, or made with a lambda. */
	if (!function.linkage_name && function.name && unit->is_cxx) {
		function.qualified_name = sl_nesting_qualified_name(dwarf->nesting, *die);
		dwarf->out_of_memory |= !function.qualified_name;
	}
	if (!function.linkage_name)
		function.linkage_name = function.name;
	return function;
}

/* Returns the new scope, or SL_NO_SPAN if @die has no code. */
static uint32_t add_scope(struct sl_dwarf *dwarf, struct sl_unit *unit, Dwarf_Die *die,
			  uint32_t parent)
{
	struct sl_unit_scope scope = { .parent = parent };
	Dwarf_Addr entry;

	if (!sl_vec_reserve(&unit->scopes, unit->scopes.count + 1)) {
		dwarf->out_of_memory = true;
		return SL_NO_SPAN;
	}
	scope.entry = sl_die_add_spans(dwarf, &unit->spans, die, unit->scopes.count);
	if (!scope.entry)
		return SL_NO_SPAN;
	if (parent != SL_NO_SPAN && !dwarf->dw.dwarf_entrypc(die, &entry))
		scope.entry = entry;
	scope.function = function_of(dwarf, unit, die);
	scope.call = (struct sl_source_line){ file_of(dwarf, unit, die, DW_AT_call_file),
					      sl_die_number(dwarf, die, DW_AT_call_line),
					      sl_die_number(dwarf, die, AT_DISCRIMINATOR) };
	unit->scopes.items[unit->scopes.count] = scope;
	return (uint32_t)unit->scopes.count++;
}

static void add_children(struct sl_dwarf *dwarf, struct sl_unit *unit, Dwarf_Die *die,
			 uint32_t scope, unsigned int nesting)
{
	Dwarf_Die child;

	if (nesting == SL_MAX_DIE_DEPTH || dwarf->dw.dwarf_child(die, &child))
		return;
	do {
		int tag = dwarf->dw.dwarf_tag(&child);
		uint32_t inner = scope;

		if (tag == DW_TAG_subprogram)
			inner = add_scope(dwarf, unit, &child, SL_NO_SPAN);
		else if (tag == DW_TAG_inlined_subroutine && scope != SL_NO_SPAN)
			inner = add_scope(dwarf, unit, &child, scope);
		add_children(dwarf, unit, &child, inner, nesting + 1);
	} while (!dwarf->dw.dwarf_siblingof(&child, &child));
}

void sl_unit_read_scopes(struct sl_dwarf *dwarf, struct sl_unit *unit)
{
	if (unit->has_scopes)
		return;
	unit->has_scopes = true;
	add_children(dwarf, unit, &unit->tree, SL_NO_SPAN, 0);
	sl_spans_sort(&unit->spans);
}

/* Lines */

struct sl_unit *sl_unit_at(struct sl_dwarf *dwarf, uint64_t address)
{
	uint32_t index = sl_spans_owner(&dwarf->spans, address);

	return index == SL_NO_SPAN ? NULL : &dwarf->units.items[index];
}

static void note_file(struct sl_dwarf *dwarf, struct sl_unit *unit, const char *file)
{
	struct sl_map_entry *entry = sl_map_insert_key(&dwarf->unit_of_file, sl_text_key(file));

	if (!entry)
		dwarf->out_of_memory = true;
	else if (!entry->pointer)
		entry->pointer = unit;
}

static void add_row(struct sl_dwarf *dwarf, struct sl_unit *unit, Dwarf_Line *line,
		    Dwarf_Line *next)
{
	const struct libdw *dw = &dwarf->dw;
	struct sl_line_row row = { 0 };
	Dwarf_Addr end;
	bool is_end;
	int number;

	if (dw->dwarf_lineendsequence(line, &is_end) || is_end || dw->dwarf_lineno(line, &number) ||
	    dw->dwarf_lineaddr(line, &row.address) || dw->dwarf_lineaddr(next, &end) ||
	    sl_unit_at(dwarf, row.address) != unit)
		return;
	row.size = end - row.address;
	row.at.file = sl_unit_whole_path(dwarf, unit, dw->dwarf_linesrc(line, NULL, NULL));
	row.at.line = (uint32_t)number;
	dw->dwarf_linediscriminator(line, &row.at.discriminator);
	dw->dwarf_linebeginstatement(line, &row.is_statement);
	if (row.at.file && (!unit->rows.count || sl_vec_last(&unit->rows)->at.file != row.at.file))
		note_file(dwarf, unit, row.at.file);
	if (!sl_vec_push(&unit->rows, row))
		dwarf->out_of_memory = true;
}

void sl_unit_read_rows(struct sl_dwarf *dwarf, struct sl_unit *unit)
{
	Dwarf_Lines *lines;
	size_t count;

	if (unit->has_rows)
		return;
	unit->has_rows = true;
	if (dwarf->dw.dwarf_getsrclines(&unit->die, &lines, &count))
		return;
	for (size_t i = 1; i < count; i++)
		add_row(dwarf, unit, dwarf->dw.dwarf_onesrcline(lines, i - 1),
			dwarf->dw.dwarf_onesrcline(lines, i));
}
