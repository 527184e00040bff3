/* What the debug information says of source files. */
#include <dwarf.h>

#include "image/dwarf/file_table.h"
#include "image/dwarf/unit.h"

static struct sl_unit *unit_of(const struct sl_dwarf *dwarf, const char *file)
{
	const struct sl_map_entry *entry = sl_map_find_key(&dwarf->unit_of_file, sl_text_key(file));

	return entry ? entry->pointer : NULL;
}

enum sl_status sl_dwarf_walk_unit_of(struct sl_dwarf *dwarf, const char *file,
				     const struct sl_dwarf_visitor *visitor)
{
	struct sl_unit *unit = unit_of(dwarf, file);

	return unit ? sl_unit_visit(dwarf, unit, visitor) : SL_OK;
}

bool sl_dwarf_md5(struct sl_dwarf *dwarf, const char *file, struct sl_md5 *md5)
{
	struct sl_unit *unit = unit_of(dwarf, file);
	struct sl_scanner table = dwarf->file.lines;
	Dwarf_Files *files;
	size_t count;

	if (!unit || dwarf->dw.dwarf_getsrcfiles(&unit->die, &files, &count))
		return false;
	sl_take(&table, sl_die_number(dwarf, &unit->die, DW_AT_stmt_list));
	for (size_t i = 0; i < count; i++) {
		const char *path = sl_unit_whole_path(
			dwarf, unit, dwarf->dw.dwarf_filesrc(files, i, NULL, NULL));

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
			const char *path = sl_unit_whole_path(
				dwarf, unit, dwarf->dw.dwarf_filesrc(files, i, NULL, NULL));

			if (path)
				visit(context, path);
		}
	}
}
