/*
 * Taking one unit out of a .dwp file, as the .dwo file that it was. libdw reads packages only from
 * release 0.191 on, and then only at one path.
 */
#ifndef SL_IMAGE_DWARF_PACKAGE_H
#define SL_IMAGE_DWARF_PACKAGE_H

#include "image/dwarf/file.h"

/* Fills an empty buffer with an ELF file. False if the package lacks the unit. */
bool sl_package_extract(const struct sl_dwarf_file *package, const struct sl_elf *elf,
			uint64_t unit_id, struct sl_buffer *dwo);
/* Fills it with a file whose debug information describes nothing. */
void sl_package_make_empty(struct sl_buffer *file);

#endif
