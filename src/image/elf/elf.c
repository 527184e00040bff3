#include "image/elf/elf.h"

#include <sys/stat.h>
#include <unistd.h>

#include "arch/elf_header.h"
#include "base/bits.h"
#include "base/checksum.h"
#include "base/file.h"

static struct sl_build_id find_build_id(Elf_Data *notes)
{
	size_t at = 0, name, value;
	GElf_Nhdr note;

	while (notes && (at = gelf_getnote(notes, at, &note, &name, &value))) {
		const char *bytes = notes->d_buf;

		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0)
			return sl_build_id_from(bytes + value, note.n_descsz);
	}
	return (struct sl_build_id){ 0 };
}

/* What a file that was cut short still holds of @size bytes at @offset. */
static uint64_t size_present(const struct sl_elf *elf, uint64_t offset, uint64_t size)
{
	return offset < elf->size ? SL_MIN(size, elf->size - offset) : 0;
}

static const char *text_in(const Elf_Data *bytes)
{
	return bytes && memchr(bytes->d_buf, 0, bytes->d_size) ? bytes->d_buf : NULL;
}

static bool read_program_header(struct sl_elf *elf, const GElf_Phdr *header)
{
	uint64_t size = size_present(elf, header->p_offset, header->p_filesz);

	if (header->p_type == PT_LOAD)
		return sl_vec_push(&elf->segments,
				   (struct sl_elf_segment){ header->p_vaddr, header->p_offset, size,
							    header->p_flags });
	if (header->p_type == PT_INTERP && size)
		elf->interpreter = text_in(elf_getdata_rawchunk(
			elf->handle, (int64_t)header->p_offset, size, ELF_T_BYTE));
	if (header->p_type == PT_NOTE && size && !elf->build_id.size)
		elf->build_id = find_build_id(
			elf_getdata_rawchunk(elf->handle, (int64_t)header->p_offset, size,
					     header->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
	return true;
}

static bool read_program_headers(struct sl_elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf->handle, i, &header); i++)
		if (!read_program_header(elf, &header))
			return false;
	return true;
}

static bool read_section_header(struct sl_elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
	uint64_t size = size_present(elf, header->sh_offset, header->sh_size);

	if (header->sh_type == SHT_NOTE && !elf->build_id.size)
		elf->build_id = find_build_id(elf_getdata(section, NULL));
	if (elf->header.e_type != ET_REL || !(header->sh_flags & SHF_EXECINSTR))
		return true;
	/* Nothing is linked yet, so offsets serve as addresses. */
	return sl_vec_push(
		&elf->segments,
		(struct sl_elf_segment){ header->sh_offset, header->sh_offset, size, PF_R | PF_X });
}

static bool read_section_headers(struct sl_elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));)
		if (gelf_getshdr(section, &header) && !read_section_header(elf, section, &header))
			return false;
	return true;
}

static enum sl_status read_headers(struct sl_elf *elf, struct sl_error *err)
{
	if (elf_kind(elf->handle) != ELF_K_ELF || !gelf_getehdr(elf->handle, &elf->header))
		return sl_fail(err, SL_E_FORMAT, "%s is not an ELF file", elf->path);
	elf->name = sl_path_name(elf->path);
	if (!read_program_headers(elf) || !read_section_headers(elf))
		return sl_fail_memory(err);
	return SL_OK;
}

/* Takes over @handle. If that is NULL, only errno tells a want of memory from a bad file. */
static enum sl_status adopt(const char *path, Elf *handle, size_t size, struct sl_elf **out,
			    struct sl_error *err)
{
	struct sl_elf *elf = !handle && errno == ENOMEM ? NULL : calloc(1, sizeof(*elf));
	enum sl_status status;

	if (!elf) {
		elf_end(handle);
		return sl_fail_memory(err);
	}
	elf->handle = handle;
	elf->size = size;
	elf->path = strdup(path);
	status = elf->path ? read_headers(elf, err) : sl_fail_memory(err);
	if (status == SL_OK)
		*out = elf;
	else
		sl_elf_close(elf);
	return status;
}

enum sl_status sl_elf_open(const char *path, struct sl_elf **elf, struct sl_error *err)
{
	enum sl_status status;
	struct stat info;
	int fd;

	SL_TRY(sl_file_open(path, &fd, err));
	elf_version(EV_CURRENT);
	errno = 0;
	if (fstat(fd, &info) == 0)
		status = adopt(path, elf_begin(fd, ELF_C_READ, NULL), (size_t)info.st_size, elf,
			       err);
	else
		status = sl_fail_errno(err, "cannot read %s", path);
	if (status == SL_OK)
		elf_cntl((*elf)->handle, ELF_C_FDDONE);
	close(fd);
	return status;
}

enum sl_status sl_elf_try_open(const char *path, struct sl_elf **elf, struct sl_error *err)
{
	struct sl_error why;

	*elf = NULL;
	return sl_elf_open(path, elf, &why) == SL_OK ? SL_OK : sl_pass_shortage(&why, err);
}

static struct sl_build_id read_build_id(Elf *handle)
{
	struct sl_build_id id = { 0 };
	GElf_Phdr segment;
	GElf_Shdr header;

	for (int i = 0; !id.size && gelf_getphdr(handle, i, &segment); i++)
		if (segment.p_type == PT_NOTE && segment.p_filesz)
			id = find_build_id(elf_getdata_rawchunk(
				handle, (int64_t)segment.p_offset, segment.p_filesz,
				segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
	for (Elf_Scn *section = NULL; !id.size && (section = elf_nextscn(handle, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
			id = find_build_id(elf_getdata(section, NULL));
	return id;
}

enum sl_status sl_elf_probe(const char *path, bool *is_elf, struct sl_build_id *id,
			    struct sl_error *err)
{
	struct sl_error why;
	GElf_Ehdr header;
	bool out_of_memory;
	Elf *handle;
	int fd;

	*is_elf = false;
	*id = (struct sl_build_id){ 0 };
	if (sl_file_open(path, &fd, &why) != SL_OK)
		return sl_pass_shortage(&why, err);
	elf_version(EV_CURRENT);
	errno = 0;
	handle = elf_begin(fd, ELF_C_READ, NULL);
	*is_elf = elf_kind(handle) == ELF_K_ELF && gelf_getehdr(handle, &header);
	if (*is_elf)
		*id = read_build_id(handle);
	out_of_memory = !id->size && errno == ENOMEM;
	elf_end(handle);
	close(fd);
	return out_of_memory ? sl_fail_memory(err) : SL_OK;
}

enum sl_status sl_elf_read_build_id(const char *path, struct sl_build_id *id, struct sl_error *err)
{
	bool is_elf;

	return sl_elf_probe(path, &is_elf, id, err);
}

enum sl_status sl_elf_from_memory(const char *name, const void *data, size_t size,
				  struct sl_elf **elf, struct sl_error *err)
{
	elf_version(EV_CURRENT);
	errno = 0;
	SL_TRY(adopt(name, elf_memory((char *)data, size), size, elf, err));
	(*elf)->data = data;
	(*elf)->in_memory = true;
	return SL_OK;
}

void sl_elf_close(struct sl_elf *elf)
{
	if (!elf)
		return;
	elf_end(elf->handle);
	sl_vec_free(&elf->segments);
	free(elf->path);
	free(elf->copy);
	free(elf);
}

/* strip rewrites the ELF header, which the first segment may hold. */
uint64_t sl_elf_code_sum(const struct sl_elf *elf)
{
	uint64_t sum = 0;

	SL_VEC_EACH(segment, &elf->segments) {
		const uint64_t start = SL_MAX(segment->offset, elf->header.e_ehsize);
		const uint64_t end = segment->offset + segment->size;

		if (segment->flags & PF_X && start < end)
			sum += sl_checksum(elf->data + start, end - start);
	}
	return sum;
}

bool sl_elf_lacks_segments(const struct sl_elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; i < elf->header.e_phnum; i++)
		if (!gelf_getphdr(elf->handle, i, &header) ||
		    (header.p_filesz && !sl_fits(header.p_offset, header.p_filesz, elf->size)))
			return true;
	return false;
}

bool sl_elf_lacks_sections(const struct sl_elf *elf)
{
	const GElf_Ehdr *header = &elf->header;

	return header->e_shoff &&
	       !sl_fits(header->e_shoff, (uint64_t)header->e_shnum * header->e_shentsize,
			elf->size);
}

bool sl_elf_is_aarch64(const struct sl_elf *elf)
{
	return sl_is_aarch64_header(&elf->header);
}

/* Not every linker marks a PIE, but a library that has a loader also has a soname. */
bool sl_elf_is_program(const struct sl_elf *elf)
{
	GElf_Shdr header;
	Elf_Data *entries = elf_getdata(sl_elf_section(elf, ".dynamic", &header), NULL);
	bool marked = false, named = false;
	GElf_Dyn entry;

	for (int i = 0; entries && gelf_getdyn(entries, i, &entry); i++) {
		marked |= entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_PIE;
		named |= entry.d_tag == DT_SONAME;
	}
	return elf->header.e_type == ET_EXEC || marked || (elf->interpreter && !named);
}

const char *sl_elf_machine_name(const struct sl_elf *elf)
{
	switch (elf->header.e_machine) {
	case EM_AARCH64:
		return sl_elf_is_aarch64(elf) ? "AArch64" : "big-endian or ILP32 AArch64";
	case EM_ARM:
		return "32-bit Arm";
	case EM_X86_64:
		return "x86-64";
	case EM_386:
		return "32-bit x86";
	case EM_RISCV:
		return "RISC-V";
	default:
		return "another architecture";
	}
}

bool sl_elf_offset_of(const struct sl_elf *elf, uint64_t address, uint64_t *offset)
{
	SL_VEC_EACH(segment, &elf->segments) {
		if (address - segment->address < segment->size) {
			*offset = address - segment->address + segment->offset;
			return true;
		}
	}
	return false;
}

bool sl_elf_address_of(const struct sl_elf *elf, uint64_t offset, uint64_t *address)
{
	SL_VEC_EACH(segment, &elf->segments) {
		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

Elf_Scn *sl_elf_section(const struct sl_elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf->handle, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
		const char *its_name = gelf_getshdr(section, header)
					       ? elf_strptr(elf->handle, names, header->sh_name)
					       : NULL;

		if (its_name && strcmp(its_name, name) == 0)
			return section;
	}
	return NULL;
}

const uint8_t *sl_elf_section_bytes(const struct sl_elf *elf, const char *name, GElf_Shdr *header)
{
	if (!sl_elf_section(elf, name, header) || header->sh_type == SHT_NOBITS ||
	    !sl_fits(header->sh_offset, header->sh_size, elf->size))
		return NULL;
	return elf->data + header->sh_offset;
}

bool sl_elf_symbol_address(const struct sl_elf *elf, const char *name, uint64_t *address)
{
	GElf_Shdr header = { 0 };
	Elf_Data *table = elf_getdata(sl_elf_section(elf, ".symtab", &header), NULL);
	GElf_Sym symbol;

	for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
		const char *its_name = elf_strptr(elf->handle, header.sh_link, symbol.st_name);

		if (its_name && strcmp(its_name, name) == 0) {
			*address = symbol.st_value;
			return true;
		}
	}
	return false;
}

/* Each file's local symbols follow its name, and among them a "$x" starts each section of code. */
const char *sl_elf_source_at(const struct sl_elf *elf, uint64_t address)
{
	GElf_Shdr header = { 0 };
	Elf_Data *table = elf_getdata(sl_elf_section(elf, ".symtab", &header), NULL);
	const char *file = NULL, *found = NULL;
	uint64_t nearest = 0;
	GElf_Sym symbol;

	for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
		const char *name = elf_strptr(elf->handle, header.sh_link, symbol.st_name);

		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
			file = name;
		} else if (name && strncmp(name, "$x", 2) == 0 && symbol.st_value <= address &&
			   symbol.st_value >= nearest) {
			nearest = symbol.st_value;
			found = file;
		}
	}
	return found;
}
