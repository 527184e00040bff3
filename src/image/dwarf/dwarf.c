#include "image/dwarf/dwarf.h"

#include <dwarf.h>
#include <stdio.h>

#include "base/bits.h"
#include "base/dynlib.h"
#include "base/file.h"
#include "base/map.h"
#include "base/search.h"
#include "image/dwarf/file.h"
#include "image/dwarf/file_table.h"
#include "image/dwarf/go_lines.h"
#include "image/dwarf/nesting.h"
#include "image/dwarf/spans.h"
#include "image/dwarf/supplements.h"
#include "image/dwarf/type_index.h"

#define NONE SL_NO_SPAN /* Of a unit or a scope. */
/* Of an inlined call: DW_AT_GNU_discriminator, which older headers lack. */
#define AT_DISCRIMINATOR 0x2136

/* clang-format off */
#define LIBDW_CALLS(X) \
	X(dwarf_get_units) X(dwarf_ranges) \
	X(dwarf_child) X(dwarf_siblingof) X(dwarf_tag) X(dwarf_cu_die) X(dwarf_attr_integrate) \
	X(dwarf_formstring) X(dwarf_formudata) X(dwarf_getsrcfiles) \
	X(dwarf_filesrc) X(dwarf_getsrclines) X(dwarf_onesrcline) X(dwarf_lineaddr) \
	X(dwarf_lineno) X(dwarf_linesrc) X(dwarf_linediscriminator) X(dwarf_lineendsequence) \
	X(dwarf_linebeginstatement) X(dwarf_entrypc) X(dwarf_hasattr_integrate)
/* clang-format on */
SL_DYNLIB(libdw, LIBDW_CALLS)

/* A function's own code, or a copy of it inlined in another scope. */
struct scope {
	struct sl_source_function function;
	struct sl_source_line call; /* In the parent. */
	uint64_t entry;
	uint32_t parent;
};

struct unit {
	Dwarf_Die die;
	Dwarf_Die tree; /* Differs with split DWARF. */
	const char *folder;
	const char *missing_part; /* Its .dwo file, if that was not found. */
	struct sl_compiler compiler;
	bool is_go; /* Only its rows are used, which unlike those of Go's table mark statements. */
	bool is_cxx, has_rows, has_scopes;
	SL_VEC(struct sl_line_row) rows;
	SL_VEC(struct scope) scopes;
	sl_spans spans;
};

struct sl_dwarf {
	struct libdw dw;
	struct sl_dwarf_file file;
	struct sl_supplements supplements;
	struct sl_nesting *nesting;
	struct sl_type_index *types; /* NULL until a type is wanted. */
	struct sl_go_lines go;
	SL_VEC(struct unit) units;
	sl_spans spans;
	struct sl_map paths; /* From libdw's relative path to our whole one. */
	struct sl_map unit_of_file;
	const char *missing_part;   /* The first .dwo file that was not found. */
	const char *missing_shared; /* The dwz file, if that was not. */
	bool has_trees, has_go_rows, out_of_memory;
};

/* Attributes */

/* Returns the first address, or 0 if there is none. Linkers leave what they discard at 0 or 1. */
static uint64_t add_spans(struct sl_dwarf *dwarf, sl_spans *spans, Dwarf_Die *die, size_t owner)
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

static const char *text_of(struct sl_dwarf *dwarf, Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf->dw.dwarf_formstring(dwarf->dw.dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_of(struct sl_dwarf *dwarf, Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf->dw.dwarf_formudata(dwarf->dw.dwarf_attr_integrate(die, name, &attribute), &number);
	return (uint32_t)number;
}

static const char *whole_path(struct sl_dwarf *dwarf, const struct unit *unit, const char *path)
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
static const char *file_of(struct sl_dwarf *dwarf, const struct unit *unit, Dwarf_Die *die,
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
	return whole_path(dwarf, unit, dw->dwarf_filesrc(files, index, NULL, NULL));
}

/* Scopes */

static struct sl_source_line declaration_of(struct sl_dwarf *dwarf, const struct unit *unit,
					    Dwarf_Die *die)
{
	return (struct sl_source_line){ file_of(dwarf, unit, die, DW_AT_decl_file),
					number_of(dwarf, die, DW_AT_decl_line), 0 };
}

/* A local class's method is mangled with _ZZ by clang, and is often given no linkage name by GCC.
 */
static bool may_be_local(struct sl_dwarf *dwarf, Dwarf_Die *die, const char *linkage_name)
{
	return linkage_name ? strncmp(linkage_name, "_ZZ", 3) == 0
			    : dwarf->dw.dwarf_hasattr_integrate(die, DW_AT_object_pointer);
}

/* GCC writes no line for a lambda or an implicit method, but counts from that of its class. */
static void ask_parents(struct sl_dwarf *dwarf, const struct unit *unit, Dwarf_Die *die,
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

static struct sl_source_function function_of(struct sl_dwarf *dwarf, const struct unit *unit,
					     Dwarf_Die *die)
{
	struct sl_source_function function = {
		.name = text_of(dwarf, die, DW_AT_name),
		.linkage_name = text_of(dwarf, die, DW_AT_linkage_name),
		.declared = declaration_of(dwarf, unit, die),
		.column = number_of(dwarf, die, DW_AT_decl_column),
		.compiler = unit->compiler,
	};

	if (!function.linkage_name)
		function.linkage_name = text_of(dwarf, die, DW_AT_MIPS_linkage_name);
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

/* Returns the new scope, or NONE if @die has no code. */
static uint32_t add_scope(struct sl_dwarf *dwarf, struct unit *unit, Dwarf_Die *die,
			  uint32_t parent)
{
	struct scope scope = { .parent = parent };
	Dwarf_Addr entry;

	if (!sl_vec_reserve(&unit->scopes, unit->scopes.count + 1)) {
		dwarf->out_of_memory = true;
		return NONE;
	}
	scope.entry = add_spans(dwarf, &unit->spans, die, unit->scopes.count);
	if (!scope.entry)
		return NONE;
	if (parent != NONE && !dwarf->dw.dwarf_entrypc(die, &entry))
		scope.entry = entry;
	scope.function = function_of(dwarf, unit, die);
	scope.call = (struct sl_source_line){ file_of(dwarf, unit, die, DW_AT_call_file),
					      number_of(dwarf, die, DW_AT_call_line),
					      number_of(dwarf, die, AT_DISCRIMINATOR) };
	unit->scopes.items[unit->scopes.count] = scope;
	return (uint32_t)unit->scopes.count++;
}

static void add_children(struct sl_dwarf *dwarf, struct unit *unit, Dwarf_Die *die, uint32_t scope,
			 unsigned int nesting)
{
	Dwarf_Die child;

	if (nesting == SL_MAX_DIE_DEPTH || dwarf->dw.dwarf_child(die, &child))
		return;
	do {
		int tag = dwarf->dw.dwarf_tag(&child);
		uint32_t inner = scope;

		if (tag == DW_TAG_subprogram)
			inner = add_scope(dwarf, unit, &child, NONE);
		else if (tag == DW_TAG_inlined_subroutine && scope != NONE)
			inner = add_scope(dwarf, unit, &child, scope);
		add_children(dwarf, unit, &child, inner, nesting + 1);
	} while (!dwarf->dw.dwarf_siblingof(&child, &child));
}

static void read_scopes(struct sl_dwarf *dwarf, struct unit *unit)
{
	if (unit->has_scopes)
		return;
	unit->has_scopes = true;
	add_children(dwarf, unit, &unit->tree, NONE, 0);
	sl_spans_sort(&unit->spans);
}

/* Lines */

static struct unit *unit_at(struct sl_dwarf *dwarf, uint64_t address)
{
	uint32_t index = sl_spans_owner(&dwarf->spans, address);

	return index == NONE ? NULL : &dwarf->units.items[index];
}

static void note_file(struct sl_dwarf *dwarf, struct unit *unit, const char *file)
{
	struct sl_map_entry *entry = sl_map_insert_key(&dwarf->unit_of_file, sl_text_key(file));

	if (!entry)
		dwarf->out_of_memory = true;
	else if (!entry->pointer)
		entry->pointer = unit;
}

static void add_row(struct sl_dwarf *dwarf, struct unit *unit, Dwarf_Line *line, Dwarf_Line *next)
{
	const struct libdw *dw = &dwarf->dw;
	struct sl_line_row row = { 0 };
	Dwarf_Addr end;
	bool is_end;
	int number;

	if (dw->dwarf_lineendsequence(line, &is_end) || is_end || dw->dwarf_lineno(line, &number) ||
	    dw->dwarf_lineaddr(line, &row.address) || dw->dwarf_lineaddr(next, &end) ||
	    unit_at(dwarf, row.address) != unit)
		return;
	row.size = end - row.address;
	row.at.file = whole_path(dwarf, unit, dw->dwarf_linesrc(line, NULL, NULL));
	row.at.line = (uint32_t)number;
	dw->dwarf_linediscriminator(line, &row.at.discriminator);
	dw->dwarf_linebeginstatement(line, &row.is_statement);
	if (row.at.file && (!unit->rows.count || sl_vec_last(&unit->rows)->at.file != row.at.file))
		note_file(dwarf, unit, row.at.file);
	if (!sl_vec_push(&unit->rows, row))
		dwarf->out_of_memory = true;
}

static void read_rows(struct sl_dwarf *dwarf, struct unit *unit)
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

static struct sl_source_line line_at(struct sl_dwarf *dwarf, struct unit *unit, uint64_t address)
{
	const struct sl_line_row *row;
	size_t count;

	read_rows(dwarf, unit);
	count = sl_vec_count_up_to(&unit->rows, address, address);
	row = count ? &unit->rows.items[count - 1] : NULL;
	return row && address - row->address < row->size ? row->at : (struct sl_source_line){ 0 };
}

bool sl_dwarf_has_unit(struct sl_dwarf *dwarf, const char *file)
{
	SL_VEC_EACH(unit, &dwarf->units) {
		const char *name = text_of(dwarf, &unit->tree, DW_AT_name);

		if (name && strcmp(sl_path_name(name), sl_path_name(file)) == 0)
			return true;
	}
	return false;
}

const char *sl_dwarf_missing_part(struct sl_dwarf *dwarf, uint64_t address)
{
	const struct unit *unit = unit_at(dwarf, address);

	return unit ? unit->missing_part : NULL;
}

size_t sl_dwarf_frames(struct sl_dwarf *dwarf, uint64_t address,
		       struct sl_source_frame frames[SL_MAX_INLINE_DEPTH])
{
	struct unit *unit = unit_at(dwarf, address);
	struct sl_source_line at;
	size_t depth = 0;

	if (!unit || unit->is_go)
		return sl_go_lines_frames(&dwarf->go, address, frames);
	at = line_at(dwarf, unit, address);
	read_scopes(dwarf, unit);
	for (uint32_t i = sl_spans_owner(&unit->spans, address); i != NONE;) {
		const struct scope *scope = &unit->scopes.items[i];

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

static enum sl_status visit_functions(struct sl_dwarf *dwarf, struct unit *unit,
				      const struct sl_dwarf_visitor *visitor)
{
	read_scopes(dwarf, unit);
	SL_VEC_EACH(span, &unit->spans) {
		const struct scope *scope = &unit->scopes.items[span->owner];
		struct sl_function_range range = { span->start, span->end - span->start,
						   scope->entry, scope->function };

		if (scope->parent == NONE && unit_at(dwarf, span->start) == unit)
			SL_TRY(visitor->function(visitor->context, &range));
	}
	return SL_OK;
}

static enum sl_status visit_inlined(struct sl_dwarf *dwarf, struct unit *unit,
				    const struct sl_dwarf_visitor *visitor)
{
	read_scopes(dwarf, unit);
	SL_VEC_EACH(scope, &unit->scopes) {
		struct sl_inlined_call call = { .callee = &scope->function, .entry = scope->entry };

		if (scope->parent == NONE || unit_at(dwarf, scope->entry) != unit)
			continue;
		call.caller = &unit->scopes.items[scope->parent].function;
		SL_TRY(visitor->inlined(visitor->context, &call));
	}
	return SL_OK;
}

static enum sl_status visit_unit(struct sl_dwarf *dwarf, struct unit *unit,
				 const struct sl_dwarf_visitor *visitor)
{
	if (visitor->function && !unit->is_go)
		SL_TRY(visit_functions(dwarf, unit, visitor));
	if (visitor->inlined && !unit->is_go)
		SL_TRY(visit_inlined(dwarf, unit, visitor));
	if (visitor->row) {
		read_rows(dwarf, unit);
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
		SL_TRY(visit_unit(dwarf, unit, visitor));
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

/* Source files */

static struct unit *unit_of(const struct sl_dwarf *dwarf, const char *file)
{
	const struct sl_map_entry *entry = sl_map_find_key(&dwarf->unit_of_file, sl_text_key(file));

	return entry ? entry->pointer : NULL;
}

enum sl_status sl_dwarf_walk_unit_of(struct sl_dwarf *dwarf, const char *file,
				     const struct sl_dwarf_visitor *visitor)
{
	struct unit *unit = unit_of(dwarf, file);

	return unit ? visit_unit(dwarf, unit, visitor) : SL_OK;
}

bool sl_dwarf_md5(struct sl_dwarf *dwarf, const char *file, struct sl_md5 *md5)
{
	struct unit *unit = unit_of(dwarf, file);
	struct sl_scanner table = dwarf->file.lines;
	Dwarf_Files *files;
	size_t count;

	if (!unit || dwarf->dw.dwarf_getsrcfiles(&unit->die, &files, &count))
		return false;
	sl_take(&table, number_of(dwarf, &unit->die, DW_AT_stmt_list));
	for (size_t i = 0; i < count; i++) {
		const char *path =
			whole_path(dwarf, unit, dwarf->dw.dwarf_filesrc(files, i, NULL, NULL));

		if (path && strcmp(path, file) == 0 && sl_file_table_md5(table, i, md5))
			return true;
	}
	return false;
}

void sl_dwarf_list_files(struct sl_dwarf *dwarf, void (*visit)(void *context, const char *file),
			 void *context)
{
	if (!dwarf->has_go_rows)
		sl_go_lines_list_files(&dwarf->go, visit, context);
	SL_VEC_EACH(unit, &dwarf->units) {
		Dwarf_Files *files;
		size_t count;

		if (dwarf->dw.dwarf_getsrcfiles(&unit->die, &files, &count))
			continue;
		for (size_t i = 0; i < count; i++) {
			const char *path = whole_path(
				dwarf, unit, dwarf->dw.dwarf_filesrc(files, i, NULL, NULL));

			if (path)
				visit(context, path);
		}
	}
}

/* Opening */

static const char *split_name(struct sl_dwarf *dwarf, Dwarf_Die *skeleton)
{
	const char *name = text_of(dwarf, skeleton, DW_AT_dwo_name);

	return name ? name : text_of(dwarf, skeleton, DW_AT_GNU_dwo_name);
}

/* The skeleton itself stands in for a .dwo file that is not to be had. */
static void find_split_tree(struct sl_dwarf *dwarf, Dwarf_CU *cu, struct unit *unit)
{
	const char *name = split_name(dwarf, &unit->die);
	Dwarf_Die tree;

	if (sl_supplements_join_split(&dwarf->supplements, cu, unit->folder, name, &tree)) {
		unit->tree = tree;
		dwarf->has_trees = true;
	} else {
		unit->missing_part = name;
		dwarf->missing_part = dwarf->missing_part ? dwarf->missing_part : name;
	}
}

static bool is_cxx(uint32_t language)
{
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14;
}

/* From the units themselves: clang writes no .debug_aranges. */
static enum sl_status index_units(struct sl_dwarf *dwarf, struct sl_error *err)
{
	struct unit unit = { 0 };
	Dwarf_CU *cu = NULL;
	uint8_t type;

	while (!dwarf->dw.dwarf_get_units(dwarf->file.handle, cu, &cu, NULL, &type, &unit.die,
					  NULL)) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		unit.tree = unit.die;
		unit.missing_part = NULL;
		unit.folder = text_of(dwarf, &unit.die, DW_AT_comp_dir);
		if (type == DW_UT_skeleton)
			find_split_tree(dwarf, cu, &unit);
		else
			dwarf->has_trees = true;
		unit.compiler = sl_compiler_of(text_of(dwarf, &unit.tree, DW_AT_producer));
		unit.is_go = dwarf->go.table.count &&
			     number_of(dwarf, &unit.die, DW_AT_language) == DW_LANG_Go;
		unit.is_cxx = is_cxx(number_of(dwarf, &unit.tree, DW_AT_language));
		dwarf->has_go_rows |= unit.is_go;
		if (add_spans(dwarf, &dwarf->spans, &unit.die, dwarf->units.count) &&
		    !sl_vec_push(&dwarf->units, unit))
			return sl_fail_memory(err);
	}
	sl_spans_sort(&dwarf->spans);
	return sl_dwarf_check(dwarf, err);
}

static enum sl_status begin(struct sl_dwarf *dwarf, const struct sl_elf *elf, struct sl_error *err)
{
	SL_TRY(libdw_load(&dwarf->dw, SL_LIBDW, err));
	SL_TRY(sl_nesting_new(&dwarf->nesting, err));
	SL_TRY(sl_dwarf_file_open(&dwarf->file, elf, err));
	dwarf->missing_shared = sl_supplements_join_shared(&dwarf->supplements);
	return index_units(dwarf, err);
}

static bool has_dwarf(const struct sl_elf *elf)
{
	GElf_Shdr header;

	return elf && (sl_elf_section(elf, ".debug_info", &header) ||
		       sl_elf_section(elf, ".zdebug_info", &header));
}

enum sl_status sl_dwarf_open(const struct sl_elf *elf, const struct sl_elf *debug,
			     struct sl_dwarf_finder finder, struct sl_dwarf **dwarf,
			     struct sl_error *err)
{
	const struct sl_elf *source = has_dwarf(debug) ? debug : elf;
	const struct sl_go_table go = sl_go_table_of(elf);
	struct sl_dwarf *made;
	enum sl_status status;

	if (!has_dwarf(source) && !go.count)
		return sl_fail(
			err, SL_E_NOT_FOUND,
			"%s has no debug information; build it with -g, or put its debug file under --sysroot",
			elf->path);
	if (source->header.e_type == ET_REL)
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "%s is not linked, so its debug information has no addresses",
			       elf->path);
	made = calloc(1, sizeof(*made));
	if (!made)
		return sl_fail_memory(err);
	made->supplements = (struct sl_supplements){ source, &made->file, .finder = finder };
	made->go.table = go;
	status = has_dwarf(source) ? begin(made, source, err) : SL_OK;
	if (status == SL_OK)
		*dwarf = made;
	else
		sl_dwarf_close(made);
	return status;
}

const char *sl_dwarf_missing(const struct sl_dwarf *dwarf)
{
	return dwarf->missing_shared ? dwarf->missing_shared : dwarf->missing_part;
}

void sl_dwarf_close(struct sl_dwarf *dwarf)
{
	if (!dwarf)
		return;
	SL_VEC_EACH(unit, &dwarf->units) {
		sl_vec_free(&unit->rows);
		sl_vec_free(&unit->scopes);
		sl_vec_free(&unit->spans);
	}
	SL_MAP_EACH(path, &dwarf->paths)
		free(path->pointer);
	sl_map_free(&dwarf->paths);
	sl_map_free(&dwarf->unit_of_file);
	sl_type_index_free(dwarf->types);
	sl_nesting_free(dwarf->nesting);
	sl_go_lines_free(&dwarf->go);
	sl_vec_free(&dwarf->units);
	sl_vec_free(&dwarf->spans);
	sl_dwarf_file_close(&dwarf->file);
	sl_supplements_free(&dwarf->supplements);
	free(dwarf);
}
