/*
 * An ELF file of any class and machine: its headers, segments and build ID.
 *
 * This room reads single files, with libelf where it has a call for the job. It knows nothing of
 * captures or processes: an address is the one that the linker gave, and an offset counts from the
 * start of the file. The other files here read the sections that libelf does not interpret.
 */
#ifndef SL_IMAGE_ELF_ELF_H
#define SL_IMAGE_ELF_ELF_H

#include <gelf.h>

#include "base/error.h"
#include "base/vec.h"
#include "image/elf/build_id.h"

/* A loadable segment. In a kernel module, which has none, a section of code. */
struct sl_elf_segment {
	uint64_t address; /* As linked. */
	uint64_t offset;
	uint64_t size;	/* In the file, which in a separate debug file is 0. */
	uint32_t flags; /* PF_R, PF_W, PF_X */
};

struct sl_elf {
	char *path;
	/* What unnamed functions are named after: at first, the end of the path. */
	const char *name;
	const uint8_t *data; /* The whole file; NULL after sl_elf_open(). */
	size_t size;
	bool in_memory; /* The file at the path, if there is one, may hold something else. */
	char *copy;	/* If it is not NULL, the file was read from here, and not from its path. */
	GElf_Ehdr header;
	const char *interpreter; /* NULL if it needs no loader. */
	struct sl_build_id build_id;
	SL_VEC(struct sl_elf_segment) segments;
	Elf *handle; /* For libelf and libdw; one thread at a time. */
};

/*
 * Reads only the headers, and maps nothing, since the file may shrink meanwhile. SL_E_FORMAT means
 * that the file can be read, and is not ELF.
 */
enum sl_status sl_elf_open(const char *path, struct sl_elf **elf, struct sl_error *err);
/* For a path that may be anything: *@elf becomes NULL if no ELF file can be read there. */
enum sl_status sl_elf_try_open(const char *path, struct sl_elf **elf, struct sl_error *err);
/* Likewise. *@id is empty if there is no such file, or it has none. */
enum sl_status sl_elf_read_build_id(const char *path, struct sl_build_id *id, struct sl_error *err);
/* The same, and whether it is ELF at all. */
enum sl_status sl_elf_probe(const char *path, bool *is_elf, struct sl_build_id *id,
			    struct sl_error *err);
/* Opens bytes in memory, which must outlive the result. @name stands for the path. */
enum sl_status sl_elf_from_memory(const char *name, const void *data, size_t size,
				  struct sl_elf **elf, struct sl_error *err);
/* Accepts NULL. */
void sl_elf_close(struct sl_elf *elf);

/* The file that holds its bytes, unless it is in memory. */
static inline const char *sl_elf_file(const struct sl_elf *elf)
{
	return elf->copy ? elf->copy : elf->path;
}

/* Whether it is cut short: before the end of a segment, or of its table of sections. */
bool sl_elf_lacks_segments(const struct sl_elf *elf);
bool sl_elf_lacks_sections(const struct sl_elf *elf);
/* A checksum of the executable segments, which stripping leaves alone. Stored profiles hold it. */
uint64_t sl_elf_code_sum(const struct sl_elf *elf);
/* 64-bit, little-endian Arm. */
bool sl_elf_is_aarch64(const struct sl_elf *elf);
/* As opposed to a library, even one that can be run. */
bool sl_elf_is_program(const struct sl_elf *elf);
/* For messages: "x86-64", "32-bit Arm". */
const char *sl_elf_machine_name(const struct sl_elf *elf);

/* Between link-time addresses and file offsets. False if no segment holds it. */
bool sl_elf_offset_of(const struct sl_elf *elf, uint64_t address, uint64_t *offset);
bool sl_elf_address_of(const struct sl_elf *elf, uint64_t offset, uint64_t *address);

/* The section called @name, or NULL. */
Elf_Scn *sl_elf_section(const struct sl_elf *elf, const char *name, GElf_Shdr *header);
/* Its bytes, as stored. NULL if there is none, or they are not in the file. */
const uint8_t *sl_elf_section_bytes(const struct sl_elf *elf, const char *name, GElf_Shdr *header);
/* The value of any symbol in the full symbol table, code or not. */
bool sl_elf_symbol_address(const struct sl_elf *elf, const char *name, uint64_t *address);
/* The source or object file that the symbol table names for the code at @address, or NULL. */
const char *sl_elf_source_at(const struct sl_elf *elf, uint64_t address);

#endif
