/*
 * Joining debug information to the files that it goes on in. libdw would look for those only at
 * the paths that it names, where they may be gone or rebuilt, so it is handed what a finder finds.
 */
#ifndef SL_IMAGE_DWARF_SUPPLEMENTS_H
#define SL_IMAGE_DWARF_SUPPLEMENTS_H

#include "image/dwarf/dwarf.h"
#include "image/dwarf/file.h"

struct sl_opened_supplement {
	struct sl_elf *elf; /* NULL if there is none. */
	struct sl_dwarf_file file;
};

/* Set the first three, and leave the rest zero. */
struct sl_supplements {
	const struct sl_elf *elf;
	struct sl_dwarf_file *file;
	struct sl_dwarf_finder finder;

	struct sl_opened_supplement shared, package;
	unsigned int package_searches;
	struct sl_buffer empty;	  /* Stands in for a shared file that is missing. */
	struct sl_buffer strings; /* Stands in for .debug_str, with room at its end. */
	struct sl_error shortage;
};

/* Before anything else is read. Returns the name of a dwz file that is missing, or NULL. */
const char *sl_supplements_join_shared(struct sl_supplements *supplements);
/* Sets *@tree to the root of a skeleton's split unit, if the file @name or a package has that. */
bool sl_supplements_join_split(struct sl_supplements *supplements, Dwarf_CU *skeleton,
			       const char *folder, const char *name, Dwarf_Die *tree);
/* After the file that they supplement has been closed. */
void sl_supplements_free(struct sl_supplements *supplements);

#endif
