/* Opening an ELF file's debug information with libdw, and working around libdw's faults. */
#ifndef SL_IMAGE_DWARF_FILE_H
#define SL_IMAGE_DWARF_FILE_H

#include <elfutils/libdw.h>

#include "base/buffer.h"
#include "base/scanner.h"
#include "image/elf/elf.h"

#define SL_LIBDW "libdw.so.1"

/* All zeroes is a closed one. */
struct sl_dwarf_file {
	Dwarf *handle;
	struct sl_scanner lines; /* All of .debug_line, inflated. */

	__typeof__(dwarf_end) *end;
	Elf *elf;		       /* With bytes of its own, since sections are changed. */
	struct sl_buffer copy;	       /* Those, unless the file can be mapped as it is. */
	struct sl_buffer mended_lines; /* What libdw reads in place of .lines, if anything. */
	char *path;		       /* If it can: with no links in it. */
};

/* Close @file even if this fails. */
enum sl_status sl_dwarf_file_open(struct sl_dwarf_file *file, const struct sl_elf *elf,
				  struct sl_error *err);
void sl_dwarf_file_close(struct sl_dwarf_file *file);
/* A section of @elf as libdw has it, which is inflated; or NULL. */
Elf_Data *sl_dwarf_file_section(const struct sl_dwarf_file *file, const struct sl_elf *elf,
				const char *name);
/* Makes libdw read @bytes, which are borrowed, in place of that section. */
void sl_dwarf_file_replace_section(const struct sl_dwarf_file *file, const struct sl_elf *elf,
				   const char *name, void *bytes, size_t size);

/*
 * libdw opens the files that debug information names, and would wait for ever on a FIFO. This is
 * false if it could meet anything but a regular file as it looks for @name, which was made in
 * @folder. Either may be NULL.
 */
bool sl_dwarf_file_may_follow(const struct sl_dwarf_file *file, const char *folder,
			      const char *name);

#endif
