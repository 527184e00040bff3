/* Opening debug information: finding its parts, and listing its units by address. */
#include <dwarf.h>

#include "image/dwarf/unit.h"

static const char *split_name(struct sl_dwarf *dwarf, Dwarf_Die *skeleton)
{
	const char *name = sl_die_text(dwarf, skeleton, DW_AT_dwo_name);

	return name ? name : sl_die_text(dwarf, skeleton, DW_AT_GNU_dwo_name);
}

/* The skeleton itself stands in for a .dwo file that is not to be had. */
static void find_split_tree(struct sl_dwarf *dwarf, Dwarf_CU *cu, struct sl_unit *unit)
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
	struct sl_unit unit = { 0 };
	Dwarf_CU *cu = NULL;
	uint8_t type;

	while (!dwarf->dw.dwarf_get_units(dwarf->file.handle, cu, &cu, NULL, &type, &unit.die,
					  NULL)) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		unit.tree = unit.die;
		unit.missing_part = NULL;
		unit.folder = sl_die_text(dwarf, &unit.die, DW_AT_comp_dir);
		if (type == DW_UT_skeleton)
			find_split_tree(dwarf, cu, &unit);
		else
			dwarf->has_trees = true;
		unit.compiler = sl_compiler_of(sl_die_text(dwarf, &unit.tree, DW_AT_producer));
		unit.is_go = dwarf->go.table.count &&
			     sl_die_number(dwarf, &unit.die, DW_AT_language) == DW_LANG_Go;
		unit.is_cxx = is_cxx(sl_die_number(dwarf, &unit.tree, DW_AT_language));
		dwarf->has_go_rows |= unit.is_go;
		if (sl_die_add_spans(dwarf, &dwarf->spans, &unit.die, dwarf->units.count) &&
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
