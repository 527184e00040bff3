#include "image/variables.h"

#include "base/bits.h"

static bool add_table(sl_variables *variables, const struct sl_elf *elf, Elf_Scn *section,
		      const GElf_Shdr *header)
{
	Elf_Data *table = elf_getdata(section, NULL);
	GElf_Sym entry;

	for (int i = 0; table && gelf_getsym(table, i, &entry); i++) {
		const struct sl_variable variable = { entry.st_value, entry.st_size,
						      elf_strptr(elf->handle, header->sh_link,
								 entry.st_name),
						      GELF_ST_BIND(entry.st_info) != STB_LOCAL };

		if (GELF_ST_TYPE(entry.st_info) == STT_OBJECT && entry.st_shndx != SHN_UNDEF &&
		    variable.size && variable.size <= ~variable.address && variable.name &&
		    *variable.name && !sl_vec_push(variables, variable))
			return false;
	}
	return true;
}

static bool add_tables(sl_variables *variables, const struct sl_elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf->handle, section));)
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) &&
		    !add_table(variables, elf, section, &header))
			return false;
	return true;
}

/* Of the names of one address, the one that programs use comes first. */
static int compare(const void *left, const void *right)
{
	const struct sl_variable *a = left, *b = right;

	if (a->address != b->address)
		return SL_COMPARE(a->address, b->address);
	if (a->is_global != b->is_global)
		return a->is_global ? -1 : 1;
	if (strspn(a->name, "_.") != strspn(b->name, "_."))
		return SL_COMPARE(strspn(a->name, "_."), strspn(b->name, "_."));
	return strcmp(a->name, b->name);
}

bool sl_variables_load(sl_variables *variables, const struct sl_elf *elf,
		       const struct sl_elf *debug)
{
	size_t kept = 0;

	if (!add_tables(variables, elf) || !add_tables(variables, debug))
		return false;
	sl_vec_sort(variables, compare);
	SL_VEC_EACH(variable, variables)
		if (!kept || variables->items[kept - 1].address != variable->address)
			variables->items[kept++] = *variable;
	variables->count = kept;
	return true;
}

void sl_elf_extent(const struct sl_elf *elf, uint64_t *start, uint64_t *end)
{
	GElf_Phdr segment;

	*start = UINT64_MAX;
	*end = 0;
	for (int i = 0; gelf_getphdr(elf->handle, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		*start = SL_MIN(*start, segment.p_vaddr);
		*end = SL_MAX(*end, segment.p_vaddr + segment.p_memsz);
	}
}
