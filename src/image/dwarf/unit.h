/*
 * The units of one file's debug information, for the files of this folder. A unit's rows and scopes
 * are read when they are first wanted. A shortage of memory is noted, for sl_dwarf_check().
 */
#ifndef SL_IMAGE_DWARF_UNIT_H
#define SL_IMAGE_DWARF_UNIT_H

#include "base/dynlib.h"
#include "base/map.h"
#include "image/dwarf/dwarf.h"
#include "image/dwarf/file.h"
#include "image/dwarf/go_lines.h"
#include "image/dwarf/nesting.h"
#include "image/dwarf/spans.h"
#include "image/dwarf/supplements.h"
#include "image/dwarf/type_index.h"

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
struct sl_unit_scope {
	struct sl_source_function function;
	struct sl_source_line call; /* In the parent. */
	uint64_t entry;
	uint32_t parent; /* Or SL_NO_SPAN. */
};

struct sl_unit {
	Dwarf_Die die;
	Dwarf_Die tree; /* Differs with split DWARF. */
	const char *folder;
	const char *missing_part; /* Its .dwo file, if that was not found. */
	struct sl_compiler compiler;
	bool is_go; /* Only its rows are used, which unlike those of Go's table mark statements. */
	bool is_cxx, has_rows, has_scopes;
	SL_VEC(struct sl_line_row) rows;
	SL_VEC(struct sl_unit_scope) scopes;
	sl_spans spans;
};

struct sl_dwarf {
	struct libdw dw;
	struct sl_dwarf_file file;
	struct sl_supplements supplements;
	struct sl_nesting *nesting;
	struct sl_type_index *types; /* NULL until a type is wanted. */
	struct sl_go_lines go;
	SL_VEC(struct sl_unit) units;
	sl_spans spans;
	struct sl_map paths; /* From libdw's relative path to our whole one. */
	struct sl_map unit_of_file;
	const char *missing_part;   /* The first .dwo file that was not found. */
	const char *missing_shared; /* The dwz file, if that was not. */
	bool has_trees, has_go_rows, out_of_memory;
};

/* Returns the first address, or 0 if there is none. */
uint64_t sl_die_add_spans(struct sl_dwarf *dwarf, sl_spans *spans, Dwarf_Die *die, size_t owner);
/* An attribute's value; NULL or 0 if there is none. */
const char *sl_die_text(struct sl_dwarf *dwarf, Dwarf_Die *die, unsigned int name);
uint32_t sl_die_number(struct sl_dwarf *dwarf, Dwarf_Die *die, unsigned int name);

/* NULL if no unit holds @address. */
struct sl_unit *sl_unit_at(struct sl_dwarf *dwarf, uint64_t address);
/* @path is libdw's, which may be relative to the unit's folder. */
const char *sl_unit_whole_path(struct sl_dwarf *dwarf, const struct sl_unit *unit,
			       const char *path);
void sl_unit_read_scopes(struct sl_dwarf *dwarf, struct sl_unit *unit);
void sl_unit_read_rows(struct sl_dwarf *dwarf, struct sl_unit *unit);
/* In dwarf.c. */
enum sl_status sl_unit_visit(struct sl_dwarf *dwarf, struct sl_unit *unit,
			     const struct sl_dwarf_visitor *visitor);

#endif
