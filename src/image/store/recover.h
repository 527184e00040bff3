/*
 * Making a library anew from the memory of a process. Only root can open a mapped file that has
 * been deleted, but whoever may debug a process can read its code and its exported names.
 */
#ifndef SL_IMAGE_STORE_RECOVER_H
#define SL_IMAGE_STORE_RECOVER_H

#include "image/store/mapped.h"

/* For a 64-bit file that is deleted and still loaded. None of the process's data is copied. */
bool sl_mapped_elf_recover(const struct sl_process_mapping *mapping, struct sl_mapped_elf *elf);

#endif
