#include "image/store/recover.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/spool.h"

#define MAX_HEADERS  64
#define CODE_SECTION 3
#define MAX_DYNAMIC  128
#define MAX_SIZE     (UINT64_C(4) << 30)

struct recovery {
	int memory, file;
	uint64_t bias, size;
	Elf64_Ehdr header;
	Elf64_Phdr segments[MAX_HEADERS], code;
	Elf64_Dyn dynamic[MAX_DYNAMIC];
};

/* Where the start of the file is mapped, or 0. @path becomes its name. */
static uint64_t find_base(const struct sl_process_mapping *mapping, char path[PATH_MAX])
{
	struct sl_process_mapping other;
	struct sl_buffer maps = { 0 };
	uint64_t base = 0;
	char *rest, *line;

	snprintf(path, PATH_MAX, "/proc/%d/maps", mapping->pid);
	sl_file_read(path, &maps, NULL);
	for (rest = maps.data; (line = strsep(&rest, "\n"));) {
		if (!sl_process_mapping_parse(mapping->pid, line, &other) ||
		    other.inode != mapping->inode || other.device != mapping->device ||
		    other.offset || other.start > mapping->start ||
		    !strstr(other.path, " (deleted)"))
			continue;
		base = other.start;
		snprintf(path, PATH_MAX, "%s", other.path);
	}
	sl_buffer_free(&maps);
	return base;
}

static bool fetch(const struct recovery *recovery, uint64_t address, void *to, size_t size)
{
	return pread(recovery->memory, to, size, (off_t)address) == (ssize_t)size;
}

static bool put(const struct recovery *recovery, uint64_t offset, const void *bytes, size_t size)
{
	return pwrite(recovery->file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool copy_segment(struct recovery *recovery, const Elf64_Phdr *segment)
{
	uint8_t chunk[64 * SL_KIB];

	if (!sl_fits(segment->p_offset, segment->p_filesz, MAX_SIZE))
		return false;
	recovery->size = SL_MAX(recovery->size, segment->p_offset + segment->p_filesz);
	for (uint64_t at = 0; at < segment->p_filesz && !(segment->p_flags & PF_W);
	     at += sizeof(chunk)) {
		const size_t size = SL_MIN(sizeof(chunk), segment->p_filesz - at);

		if (!fetch(recovery, recovery->bias + segment->p_vaddr + at, chunk, size) ||
		    !put(recovery, segment->p_offset + at, chunk, size))
			return false;
	}
	return true;
}

static bool copy_segments(struct recovery *recovery, uint64_t base)
{
	const Elf64_Ehdr *header = &recovery->header;
	bool first = true;

	if (!fetch(recovery, base, &recovery->header, sizeof(*header)) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_phnum > MAX_HEADERS ||
	    !fetch(recovery, base + header->e_phoff, recovery->segments,
		   header->e_phnum * sizeof(Elf64_Phdr)))
		return false;
	for (const Elf64_Phdr *segment = recovery->segments;
	     segment < recovery->segments + header->e_phnum; segment++) {
		if (segment->p_type == PT_DYNAMIC)
			fetch(recovery, recovery->bias + segment->p_vaddr, recovery->dynamic,
			      SL_MIN(segment->p_filesz, sizeof(recovery->dynamic)));
		if (segment->p_type != PT_LOAD)
			continue;
		if (first)
			recovery->bias = base - (segment->p_vaddr - segment->p_offset);
		first = false;
		if (segment->p_flags & PF_X && segment->p_filesz > recovery->code.p_filesz)
			recovery->code = *segment;
		/* Code that can be written may no longer be the file's. */
		if ((segment->p_flags & (PF_W | PF_X)) == (PF_W | PF_X) ||
		    !copy_segment(recovery, segment))
			return false;
	}
	return !first;
}

static uint64_t value_of(const struct recovery *recovery, int64_t tag)
{
	for (size_t i = 0; i < MAX_DYNAMIC && recovery->dynamic[i].d_tag; i++)
		if (recovery->dynamic[i].d_tag == tag)
			return recovery->dynamic[i].d_un.d_val;
	return 0;
}

/* The file offset of a table, or 0. Some loaders have added the bias to its address. */
static uint64_t offset_of(const struct recovery *recovery, int64_t tag)
{
	uint64_t address = value_of(recovery, tag);

	address -= address >= recovery->bias ? recovery->bias : 0;
	for (size_t i = 0; address && i < recovery->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &recovery->segments[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return address - segment->p_vaddr + segment->p_offset;
	}
	return 0;
}

/* Nothing gives the number of symbols, but every linker puts another table after them. */
static uint64_t size_of_symbols(const struct recovery *recovery, uint64_t start)
{
	static const int64_t tables[] = { DT_STRTAB, DT_HASH,	 DT_GNU_HASH, DT_VERSYM,
					  DT_VERDEF, DT_VERNEED, DT_RELA };
	uint64_t size = 0;

	for (size_t i = 0; start && i < SL_COUNT(tables); i++) {
		const uint64_t next = offset_of(recovery, tables[i]);

		if (next > start && (!size || next - start < size))
			size = next - start;
	}
	return size - size % sizeof(Elf64_Sym);
}

/* Points the symbols of code at the one section that stands for it. */
static bool renumber_symbols(const struct recovery *recovery, const Elf64_Shdr *table,
			     const Elf64_Phdr *code)
{
	Elf64_Sym symbol;

	for (uint64_t at = table->sh_offset; at < table->sh_offset + table->sh_size;
	     at += sizeof(symbol)) {
		if (pread(recovery->file, &symbol, sizeof(symbol), (off_t)at) != sizeof(symbol))
			return false;
		if (symbol.st_shndx != SHN_UNDEF)
			symbol.st_shndx = symbol.st_value - code->p_vaddr < code->p_filesz
						  ? CODE_SECTION
						  : SHN_ABS;
		if (!put(recovery, at, &symbol, sizeof(symbol)))
			return false;
	}
	return true;
}

/* The real table of sections was never loaded. The sections of this one have no names. */
static bool add_sections(struct recovery *recovery)
{
	const uint64_t symbols = offset_of(recovery, DT_SYMTAB);
	const Elf64_Shdr sections[] = {
		{ 0 },
		{ .sh_type = SHT_STRTAB,
		  .sh_offset = offset_of(recovery, DT_STRTAB),
		  .sh_size = value_of(recovery, DT_STRSZ) },
		{ .sh_type = SHT_DYNSYM,
		  .sh_offset = symbols,
		  .sh_size = size_of_symbols(recovery, symbols),
		  .sh_link = 1,
		  .sh_entsize = sizeof(Elf64_Sym) },
		[CODE_SECTION] = { .sh_type = SHT_PROGBITS,
				   .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
				   .sh_addr = recovery->code.p_vaddr,
				   .sh_offset = recovery->code.p_offset,
				   .sh_size = recovery->code.p_filesz },
	};
	Elf64_Ehdr *header = &recovery->header;

	header->e_shoff = sl_round_up(recovery->size, 8);
	header->e_shentsize = sizeof(*sections);
	header->e_shnum = SL_COUNT(sections);
	header->e_shstrndx = 1;
	return renumber_symbols(recovery, &sections[2], &recovery->code) &&
	       put(recovery, header->e_shoff, sections, sizeof(sections)) &&
	       put(recovery, 0, header, sizeof(*header));
}

bool sl_mapped_elf_recover(const struct sl_process_mapping *mapping, struct sl_mapped_elf *elf)
{
	struct recovery recovery = { 0 };
	char name[PATH_MAX], path[32];
	const uint64_t base = find_base(mapping, name);
	bool made;

	snprintf(path, sizeof(path), "/proc/%d/mem", mapping->pid);
	if (!base || sl_file_open(path, &recovery.memory, NULL) != SL_OK)
		return false;
	recovery.file = sl_open_temporary();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", recovery.file);
	/* The library may have been unloaded meanwhile, and another loaded in its place. */
	made = recovery.file >= 0 && copy_segments(&recovery, base) && add_sections(&recovery) &&
	       find_base(mapping, name) == base &&
	       sl_mapped_elf_open_path(path, mapping->offset, elf);
	close(recovery.memory);
	if (recovery.file >= 0)
		close(recovery.file);
	if (made)
		memcpy(elf->path, name, sizeof(name));
	elf->recovered = made;
	return made;
}
