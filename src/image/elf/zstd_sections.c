#include "image/elf/zstd_sections.h"

#include <zstd.h>

#include "base/bits.h"

#define COMPRESSED_BY_ZSTD 2   /* ELFCOMPRESS_ZSTD, which older headers lack. */
#define MAX_GROWTH	   256 /* The copy, in multiples of the file. */

/* Appends the section's contents to @copy, and points @header at them. */
static enum sl_status inflate_section(const struct sl_elf *elf, Elf64_Shdr *header, uint64_t size,
				      struct sl_buffer *copy, struct sl_error *err)
{
	size_t start;

	if (!copy->size)
		sl_buffer_add(copy, elf->data, elf->size);
	sl_buffer_align(copy, sizeof(uint64_t));
	start = copy->size;
	if (!sl_fits(start, size, (uint64_t)elf->size * MAX_GROWTH))
		return sl_fail(err, SL_E_LIMIT, "a section of %s claims to inflate over %d-fold",
			       elf->path, MAX_GROWTH);
	sl_buffer_add(copy, NULL, size);
	SL_TRY(sl_buffer_check(copy, err));
	if (ZSTD_decompress(copy->data + start, size,
			    elf->data + header->sh_offset + sizeof(Elf64_Chdr),
			    header->sh_size - sizeof(Elf64_Chdr)) != size)
		return sl_fail(err, SL_E_FORMAT, "a compressed section of %s is damaged",
			       elf->path);
	header->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	header->sh_offset = start;
	header->sh_size = size;
	return SL_OK;
}

enum sl_status sl_inflate_zstd_sections(const struct sl_elf *elf, struct sl_buffer *copy,
					struct sl_error *err)
{
	const GElf_Ehdr *file = &elf->header;

	if (file->e_ident[EI_CLASS] != ELFCLASS64 || file->e_ident[EI_DATA] != ELFDATA2LSB ||
	    !sl_fits(file->e_shoff, file->e_shnum * sizeof(Elf64_Shdr), elf->size))
		return SL_OK;
	for (size_t i = 0; i < file->e_shnum; i++) {
		size_t at = file->e_shoff + i * sizeof(Elf64_Shdr);
		Elf64_Chdr compression;
		Elf64_Shdr header;

		memcpy(&header, elf->data + at, sizeof(header));
		if (!(header.sh_flags & SHF_COMPRESSED) || header.sh_size < sizeof(compression) ||
		    !sl_fits(header.sh_offset, header.sh_size, elf->size))
			continue;
		memcpy(&compression, elf->data + header.sh_offset, sizeof(compression));
		if (compression.ch_type != COMPRESSED_BY_ZSTD)
			continue;
		SL_TRY(inflate_section(elf, &header, compression.ch_size, copy, err));
		memcpy(copy->data + at, &header, sizeof(header));
	}
	return SL_OK;
}
