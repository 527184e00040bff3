/* Where an ELF file names its functions: symbol tables, Go's table, PLT stubs and the unwind table.
 */
#include "base/bits.h"
#include "base/bytes.h"
#include "base/map.h"
#include "base/search.h"
#include "image/elf/frame_index.h"
#include "image/elf/go_table.h"
#include "image/symbols.h"

#define VERSION_HIDDEN 0x8000 /* In .gnu.version: not the default one. */

struct loader {
	struct sl_symbols *symbols;
	const struct sl_elf *elf;
};

static bool kind_of(const GElf_Sym *symbol, enum sl_symbol_kind *kind)
{
	unsigned int binding = GELF_ST_BIND(symbol->st_info);

	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
		*kind = binding == STB_LOCAL  ? SL_SYMBOL_LOCAL
			: binding == STB_WEAK ? SL_SYMBOL_WEAK
					      : SL_SYMBOL_GLOBAL;
		return true;
	case STT_GNU_IFUNC:
		*kind = SL_SYMBOL_IFUNC;
		return true;
	case STT_NOTYPE:
		*kind = SL_SYMBOL_LABEL;
		return true;
	default:
		return false;
	}
}

/* Fills in all but the name. False for what is not code. */
static bool place_symbol(const struct loader *loader, const struct sl_elf *file,
			 const GElf_Sym *entry, struct sl_symbol *symbol)
{
	uint64_t address = entry->st_value, within;
	GElf_Shdr section;

	if (entry->st_shndx == SHN_UNDEF || !kind_of(entry, &symbol->kind) ||
	    !gelf_getshdr(elf_getscn(file->handle, entry->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return false;
	if (file->header.e_machine == EM_ARM)
		address &= ~UINT64_C(1); /* The mark of Thumb code. */
	within = address - section.sh_addr;
	if (within >= section.sh_size)
		return false;
	symbol->size = entry->st_size ? entry->st_size : section.sh_size - within;
	if (file->header.e_type != ET_REL)
		return sl_elf_offset_of(loader->elf, address, &symbol->offset);
	symbol->offset = section.sh_offset + within;
	return file == loader->elf;
}

/* A full table writes the version after the name: with "@@" if it is the default one. */
static bool add_symbol(struct sl_symbols *symbols, struct sl_symbol symbol, bool outdated)
{
	const char *version;

	/* Names with a dollar only mark where code and data alternate. */
	if (!symbol.name || !symbol.name[0] || symbol.name[0] == '$')
		return true;
	version = strchr(symbol.name, '@');
	if (symbol.kind <= SL_SYMBOL_WEAK && (outdated || (version && version[1] != '@')))
		symbol.kind = SL_SYMBOL_OUTDATED;
	if (!version)
		return sl_symbols_add(symbols, symbol);
	return sl_symbols_add_named(symbols, symbol, "%.*s", (int)(version - symbol.name),
				    symbol.name);
}

static Elf_Data *section_of_type(const struct sl_elf *elf, uint32_t type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));)
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return elf_getdata(section, NULL);
	return NULL;
}

static bool add_table(const struct loader *loader, const struct sl_elf *file, uint32_t type)
{
	GElf_Shdr header;
	Elf_Data *versions =
		type == SHT_DYNSYM ? section_of_type(file, SHT_GNU_versym, &header) : NULL;
	Elf_Data *table = section_of_type(file, type, &header);
	GElf_Sym entry;

	for (int i = 0; table && gelf_getsym(table, i, &entry); i++) {
		struct sl_symbol symbol;
		GElf_Versym version;

		if (!place_symbol(loader, file, &entry, &symbol))
			continue;
		symbol.name = elf_strptr(file->handle, header.sh_link, entry.st_name);
		if (!add_symbol(loader->symbols, symbol,
				gelf_getversym(versions, i, &version) && version & VERSION_HIDDEN))
			return false;
	}
	return true;
}

/* Those of Go's functions that no symbol names. The symbols are sorted before and after. */
static bool add_go(const struct loader *loader)
{
	const struct sl_go_table table = sl_go_table_of(loader->elf);
	struct sl_symbols *symbols = loader->symbols;
	const size_t named = symbols->functions.count;

	for (size_t i = 0; i < table.count; i++) {
		struct sl_symbol symbol = { .kind = SL_SYMBOL_GLOBAL };
		struct sl_go_function function;
		size_t before;

		if (!sl_go_function(&table, i, &function) ||
		    !sl_elf_offset_of(loader->elf, function.entry, &symbol.offset))
			continue;
		before = sl_count_up_to(symbols->functions.items, named, sizeof(symbol),
					offsetof(struct sl_symbol, offset), symbol.offset);
		if (before && symbols->functions.items[before - 1].offset == symbol.offset)
			continue;
		symbol.size = function.size;
		symbol.name = function.name;
		if (!sl_symbols_add(symbols, symbol))
			return false;
	}
	return !table.count || sl_symbols_sort(symbols);
}

/* The function that the resolver at @address chooses for. The resolver may have its own name too.
 */
static const char *resolved_name(const struct loader *loader, uint64_t address)
{
	const sl_symbol_list *aliases = &loader->symbols->aliases;
	const struct sl_symbol *best = NULL;
	uint64_t offset;

	if (sl_elf_offset_of(loader->elf, address, &offset))
		best = sl_symbols_at(loader->symbols, offset);
	if (!best || best->offset != offset)
		return NULL;
	for (size_t i = offset ? sl_vec_count_up_to(aliases, offset, offset - 1) : 0;
	     best->kind != SL_SYMBOL_IFUNC && i < aliases->count &&
	     aliases->items[i].offset == offset;
	     i++)
		if (aliases->items[i].kind == SL_SYMBOL_IFUNC)
			best = &aliases->items[i];
	return best->name;
}

static bool is_resolved(const struct sl_elf *elf, const GElf_Rela *relocation)
{
	return GELF_R_TYPE(relocation->r_info) ==
	       (sl_elf_is_aarch64(elf) ? R_AARCH64_IRELATIVE : R_X86_64_IRELATIVE);
}

/* What a relocation fills its slot with: an imported function, or the choice of a resolver. */
static const char *relocation_name(const struct loader *loader, const GElf_Shdr *relocations,
				   const GElf_Rela *relocation)
{
	Elf *handle = loader->elf->handle;
	Elf_Scn *table = elf_getscn(handle, relocations->sh_link);
	int index = (int)GELF_R_SYM(relocation->r_info);
	GElf_Shdr header;
	GElf_Sym entry;

	if (index && gelf_getshdr(table, &header) &&
	    gelf_getsym(elf_getdata(table, NULL), index, &entry))
		return elf_strptr(handle, header.sh_link, entry.st_name);
	return resolved_name(loader, (uint64_t)relocation->r_addend);
}

/* Maps the address of each slot that a stub may jump through to its function's name, or NULL. */
static bool read_slots(const struct loader *loader, const char *section, struct sl_map *slots)
{
	GElf_Shdr header;
	Elf_Data *table = elf_getdata(sl_elf_section(loader->elf, section, &header), NULL);
	GElf_Rela relocation;

	for (int i = 0; table && gelf_getrela(table, i, &relocation); i++) {
		struct sl_map_entry *slot;

		if (!GELF_R_SYM(relocation.r_info) && !is_resolved(loader->elf, &relocation))
			continue;
		slot = sl_map_insert(slots, relocation.r_offset);
		if (!slot)
			return false;
		slot->pointer = (void *)relocation_name(loader, &header, &relocation);
	}
	return true;
}

#define STUB_MIN_SIZE 16U

/* The slot that the stub at @address uses, or 0: [bti c] adrp x16; ldr x17, [x16, #n] */
static uint64_t a64_stub_slot(const uint8_t *code, uint64_t address, size_t *skip)
{
	const uint32_t bti_c = 0xd503245f;
	size_t first = sl_load32(code) == bti_c ? 4 : 0;
	uint32_t adrp = sl_load32(code + first), ldr = sl_load32(code + first + 4);
	uint64_t pages = SL_GET(SL_BITS(23, 5), adrp) << 2 | SL_GET(SL_BITS(30, 29), adrp);

	*skip = 4;
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	*skip = STUB_MIN_SIZE;
	return sl_round_down(address + first, 4096) + (uint64_t)sl_sign_extend(pages, 21) * 4096 +
	       SL_GET(SL_BITS(21, 10), ldr) * 8;
}

/* The same for profiles of x86-64 hosts: [endbr64] [bnd] jmp *n(%rip) */
static uint64_t x86_stub_slot(const uint8_t *code, uint64_t address, size_t *skip)
{
	const uint32_t endbr64 = 0xfa1e0ff3;
	size_t at = sl_load32(code) == endbr64 ? 4 : 0;

	*skip = STUB_MIN_SIZE;
	at += code[at] == 0xf2;
	if (sl_load16(code + at) != 0x25ff)
		return 0;
	return address + at + 6 + (uint64_t)sl_sign_extend(sl_load32(code + at + 2), 32);
}

/* Stubs are read rather than counted, because their size and order depend on the linker. */
static bool add_stubs(const struct loader *loader, const char *section, const struct sl_map *slots)
{
	GElf_Shdr header;
	const uint8_t *code = sl_elf_section_bytes(loader->elf, section, &header);
	size_t skip;

	for (size_t at = 0; code && at + STUB_MIN_SIZE <= header.sh_size; at += skip) {
		uint64_t slot = sl_elf_is_aarch64(loader->elf)
					? a64_stub_slot(code + at, header.sh_addr + at, &skip)
					: x86_stub_slot(code + at, header.sh_addr + at, &skip);
		const char *name = sl_map_pointer(slots, slot);
		struct sl_symbol stub = { header.sh_offset + at, header.sh_size - at, section,
					  SL_SYMBOL_PLT };

		if (name ? !sl_symbols_add_named(loader->symbols, stub, "%s@plt", name)
			 : (at == 0 || sl_map_find(slots, slot)) &&
				    !sl_symbols_add(loader->symbols, stub))
			return false;
	}
	return true;
}

static bool add_plt(const struct loader *loader)
{
	static const char *const sections[] = { ".plt", ".iplt", ".plt.sec" };
	static const char *const tables[] = { ".rela.dyn", ".rela.plt", ".rela.iplt" };
	struct sl_map slots = { 0 };
	bool ok = true;

	if (!sl_elf_is_aarch64(loader->elf) && loader->elf->header.e_machine != EM_X86_64)
		return true;
	for (size_t i = 0; ok && i < SL_COUNT(tables); i++)
		ok = read_slots(loader, tables[i], &slots);
	for (size_t i = 0; ok && i < SL_COUNT(sections); i++)
		ok = add_stubs(loader, sections[i], &slots);
	sl_map_free(&slots);
	return ok;
}

/* The size of @function, from its entry. 0 if that is unusual. */
static uint64_t unwound_size(const struct sl_elf *elf, struct sl_indexed_function function)
{
	const uint64_t start_field = 8, size_field = 12;
	uint64_t at, distance;

	if (!sl_elf_offset_of(elf, function.entry, &at) || !sl_fits(at, size_field + 4, elf->size))
		return 0;
	distance = (uint64_t)sl_sign_extend(sl_load32(elf->data + at + start_field), 32);
	if (function.entry + start_field + distance != function.start)
		return 0;
	return sl_load32(elf->data + at + size_field);
}

/* The offsets that are asked about ascend, so *@near goes through the functions with them. */
static bool is_named(const struct sl_symbols *symbols, size_t *near, uint64_t offset)
{
	const struct sl_symbol *all = symbols->functions.items;

	if (*near && all[*near - 1].offset > offset)
		return sl_symbols_at(symbols, offset);
	while (*near < symbols->functions.count && all[*near].offset <= offset)
		++*near;
	return *near && offset - all[*near - 1].offset < all[*near - 1].size;
}

/* A stripped file still says where each function begins and ends, so that it can be unwound. */
static bool add_unnamed(const struct loader *loader, sl_symbol_list *found)
{
	const struct sl_elf *elf = loader->elf;
	struct sl_frame_index index = sl_frame_index_of(elf);
	size_t near = 0;

	for (size_t row = 0; row < index.count; row++) {
		struct sl_indexed_function function = sl_frame_index_row(&index, row);
		struct sl_symbol symbol = { .size = unwound_size(elf, function),
					    .kind = SL_SYMBOL_UNNAMED };

		if (symbol.size && sl_elf_offset_of(elf, function.start, &symbol.offset) &&
		    !is_named(loader->symbols, &near, symbol.offset) && !sl_vec_push(found, symbol))
			return false;
	}
	return true;
}

/* As "+%#jx" would, which is too slow for the tens of thousands that a large program has. */
static char *put_offset(char *out, uint64_t offset)
{
	out = stpcpy(out, offset ? "+0x" : "+0");
	for (int shift = offset ? (63 - __builtin_clzll(offset)) / 4 * 4 : -1; shift >= 0;
	     shift -= 4)
		*out++ = "0123456789abcdef"[offset >> shift & 15];
	*out = '\0';
	return out + 1;
}

/* The names share one allocation. */
static bool name_by_offset(const struct loader *loader, const sl_symbol_list *unnamed)
{
	const char *file = loader->elf->name;
	char *next = reallocarray(NULL, unnamed->count + 1,
				  strlen(file) + sizeof("+0x0123456789abcdef"));

	if (!next || !sl_vec_push(&loader->symbols->names, next)) {
		free(next);
		return false;
	}
	SL_VEC_EACH(symbol, unnamed) {
		symbol->name = next;
		next = put_offset(stpcpy(next, file), symbol->offset);
		if (!sl_symbols_add(loader->symbols, *symbol))
			return false;
	}
	return true;
}

/* Stubs and unnamed functions are found by searching the named ones, so those are sorted first. */
static bool add_implied(const struct loader *loader)
{
	sl_symbol_list unnamed = { 0 };
	bool ok = add_unnamed(loader, &unnamed) && add_plt(loader);

	ok = ok && name_by_offset(loader, &unnamed);
	sl_vec_free(&unnamed);
	return ok;
}

enum sl_status sl_symbols_load(struct sl_symbols *symbols, const struct sl_elf *elf,
			       const struct sl_elf *debug, struct sl_error *err)
{
	struct loader loader = { symbols, elf };
	bool ok = add_table(&loader, elf, SHT_SYMTAB);

	if (ok && debug && !symbols->functions.count)
		ok = add_table(&loader, debug, SHT_SYMTAB);
	ok = ok && add_table(&loader, elf, SHT_DYNSYM) && sl_symbols_sort(symbols) &&
	     add_go(&loader) && add_implied(&loader) && sl_symbols_sort(symbols);
	return ok ? SL_OK : sl_fail_memory(err);
}
