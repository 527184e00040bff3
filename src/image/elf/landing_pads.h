/* Where C++ exceptions and Rust panics land: the tables of the Itanium ABI. */
#ifndef SL_IMAGE_ELF_LANDING_PADS_H
#define SL_IMAGE_ELF_LANDING_PADS_H

#include "image/elf/elf.h"

/* Whether an exception out of the call at file offset @call lands at @pad. @elf may be NULL. */
bool sl_elf_lands_at(const struct sl_elf *elf, uint64_t call, uint64_t pad);

#endif
