/* Recognising an AArch64 program by its ELF header, without libelf, which the plugin lacks. */
#ifndef SL_ARCH_ELF_HEADER_H
#define SL_ARCH_ELF_HEADER_H

#include <elf.h>
#include <stdbool.h>
#include <string.h>

/* 64-bit, little-endian Arm. */
static inline bool sl_is_aarch64_header(const void *bytes)
{
	Elf64_Ehdr header;

	memcpy(&header, bytes, sizeof(header));
	return memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_AARCH64 &&
	       header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB;
}

#endif
