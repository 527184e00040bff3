#include "image/dwarf/file.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/bytes.h"
#include "base/dynlib.h"
#include "base/file.h"
#include "image/dwarf/discarded.h"
#include "image/elf/zstd_sections.h"

#define HEAD_SIZE (4 * SL_KIB) /* Of a file: its headers and its build ID. */

#define LIBDW_CALLS(X) X(dwarf_begin_elf) X(dwarf_end) X(dwarf_errmsg) X(dwfl_version)
SL_DYNLIB(libdw, LIBDW_CALLS)

SL_PRINTF(1, 2) static bool is_regular_or_absent(const char *format, ...)
{
	char path[PATH_MAX];
	struct stat info;
	va_list values;

	va_start(values, format);
	vsnprintf(path, sizeof(path), format, values);
	va_end(values);
	return stat(path, &info) != 0 || S_ISREG(info.st_mode);
}

/* What is relative counts from the file's own folder. Newer releases also try a package. */
bool sl_dwarf_file_may_follow(const struct sl_dwarf_file *file, const char *folder,
			      const char *name)
{
	const char *path = file->path ? file->path : "";
	int own = (int)(sl_path_name(path) - path);

	if (!is_regular_or_absent("%s.dwp", path))
		return false;
	if (!name)
		return true;
	if (name[0] == '/')
		return is_regular_or_absent("%s", name);
	if (!is_regular_or_absent("%.*s%s", own, path, name))
		return false;
	return !folder ||
	       is_regular_or_absent("%.*s%s/%s", folder[0] == '/' ? 0 : own, path, folder, name);
}

static Elf_Scn *inflated_section(const struct sl_dwarf_file *file, const struct sl_elf *elf,
				 const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = sl_elf_section(elf, name, &header);
	char packed[32];

	snprintf(packed, sizeof(packed), ".z%s", name + 1);
	if (!section)
		section = sl_elf_section(elf, packed, &header);
	section = section ? elf_getscn(file->elf, elf_ndxscn(section)) : NULL;
	if (section && gelf_getshdr(section, &header) && header.sh_flags & SHF_COMPRESSED)
		elf_compress(section, 0, 0);
	return section;
}

Elf_Data *sl_dwarf_file_section(const struct sl_dwarf_file *file, const struct sl_elf *elf,
				const char *name)
{
	Elf_Scn *section = inflated_section(file, elf, name);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	return data && data->d_buf ? data : NULL;
}

/* libelf has two views of a section. Debian 12's libdw reads the first, and forky's the raw one. */
void sl_dwarf_file_replace_section(const struct sl_dwarf_file *file, const struct sl_elf *elf,
				   const char *name, void *bytes, size_t size)
{
	Elf_Scn *section = inflated_section(file, elf, name);
	Elf_Data *const views[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };

	for (size_t i = 0; i < sizeof(views) / sizeof(Elf_Data *); i++) {
		if (views[i]) {
			views[i]->d_buf = bytes;
			views[i]->d_size = size;
		}
	}
}

/*
 * Since 0.192, libdw stops 4 bytes before the end of a 64-bit line table, and so rejects it. It
 * gets a copy in which those tables claim to be that much longer.
 */
static void lengthen_64_bit_tables(struct sl_dwarf_file *file, const struct sl_elf *elf)
{
	struct sl_buffer *copy = &file->mended_lines;

	for (struct sl_scanner rest = file->lines; rest.left && !rest.overrun && !copy->failed;) {
		uint64_t length = sl_take32(&rest);
		const size_t at = file->lines.left - rest.left;
		const bool is_64_bit = length == DWARF3_LENGTH_64_BIT;

		length = is_64_bit ? sl_take64(&rest) : length;
		if (!sl_take(&rest, length) || !is_64_bit)
			continue;
		if (!copy->size) {
			sl_buffer_add(copy, file->lines.at, file->lines.left);
			sl_buffer_add32(copy, DWARF3_LENGTH_64_BIT);
		}
		if (!copy->failed)
			sl_store64(copy->data + at, length + sizeof(uint32_t));
	}
	if (copy->size && !copy->failed)
		sl_dwarf_file_replace_section(file, elf, ".debug_line", copy->data, copy->size);
}

/* libdw has inflated the section by now, and has not yet read it. */
static void prepare_lines(struct sl_dwarf_file *file, const struct sl_elf *elf)
{
	Elf_Data *data = sl_dwarf_file_section(file, elf, ".debug_line");

	if (!data || elf->header.e_ident[EI_DATA] != ELFDATA2LSB)
		return;
	sl_move_discarded_lines(data->d_buf, data->d_size);
	file->lines = (struct sl_scanner){ .at = data->d_buf, .left = data->d_size };
}

/* The path may have been given to another build since @elf was opened. */
static bool looks_the_same(Elf *handle, const struct sl_elf *elf)
{
	size_t size;
	const char *data = elf_rawfile(handle, &size);

	return data && size == elf->size && memcmp(data, elf->data, SL_MIN(size, HEAD_SIZE)) == 0;
}

/* Costs no memory, and shows libdw the folder. Leaves .elf NULL if it cannot be done. */
static void begin_mapped(struct sl_dwarf_file *file, const struct libdw *dw,
			 const struct sl_elf *elf)
{
	int fd;

	if (sl_file_open(sl_elf_file(elf), &fd, NULL) != SL_OK)
		return;
	file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	file->path = looks_the_same(file->elf, elf) ? realpath(sl_elf_file(elf), NULL) : NULL;
	if (file->path) {
		file->handle = dw->dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
		elf_cntl(file->elf, ELF_C_FDDONE);
	} else {
		elf_end(file->elf);
		file->elf = NULL;
	}
	close(fd);
}

static enum sl_status begin_copied(struct sl_dwarf_file *file, const struct libdw *dw,
				   const struct sl_elf *elf, struct sl_error *err)
{
	if (!file->copy.size)
		sl_buffer_add(&file->copy, elf->data, elf->size);
	SL_TRY(sl_buffer_check(&file->copy, err));
	file->elf = elf_memory(file->copy.data, file->copy.size);
	if (!file->elf)
		return sl_fail_memory(err);
	file->handle = dw->dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	return SL_OK;
}

enum sl_status sl_dwarf_file_open(struct sl_dwarf_file *file, const struct sl_elf *elf,
				  struct sl_error *err)
{
	struct libdw dw;

	SL_TRY(libdw_load(&dw, SL_LIBDW, err));
	file->end = dw.dwarf_end;
	SL_TRY(sl_inflate_zstd_sections(elf, &file->copy, err));
	if (!file->copy.size && !elf->in_memory)
		begin_mapped(file, &dw, elf);
	if (!file->elf)
		SL_TRY(begin_copied(file, &dw, elf, err));
	if (!file->handle)
		return sl_fail(err, SL_E_FORMAT, "cannot read the debug information of %s: %s",
			       elf->path, dw.dwarf_errmsg(-1));
	prepare_lines(file, elf);
	if (strverscmp(dw.dwfl_version(NULL), "0.192") >= 0)
		lengthen_64_bit_tables(file, elf);
	return sl_buffer_check(&file->mended_lines, err);
}

void sl_dwarf_file_close(struct sl_dwarf_file *file)
{
	if (file->handle)
		file->end(file->handle);
	elf_end(file->elf);
	sl_buffer_free(&file->copy);
	sl_buffer_free(&file->mended_lines);
	free(file->path);
}
