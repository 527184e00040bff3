/* The global and static variables of one image, found by the address that the linker gave them. */
#ifndef SL_IMAGE_VARIABLES_H
#define SL_IMAGE_VARIABLES_H

#include "image/elf/elf.h"

struct sl_variable {
	uint64_t address, size;
	const char *name; /* As linked. It borrows from the ELF file. */
	bool is_global;
};

/* Ascending, with one name for each address. */
typedef SL_VEC(struct sl_variable) sl_variables;

/* From @elf and its separate @debug file, or NULL. False when memory runs out. */
bool sl_variables_load(sl_variables *variables, const struct sl_elf *elf,
		       const struct sl_elf *debug);
/* The addresses that @elf takes up once it is loaded, with its zeroed data. */
void sl_elf_extent(const struct sl_elf *elf, uint64_t *start, uint64_t *end);

#endif
