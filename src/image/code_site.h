/* What an image tells the rules for call stacks. The board and the stack builder both ask here. */
#ifndef SL_IMAGE_CODE_SITE_H
#define SL_IMAGE_CODE_SITE_H

#include "arch/code_site.h"
#include "image/symbols.h"

/* Describes @address, which is at @offset, except for .previous and .is_generated. @file may be
 * NULL. */
void sl_describe_site(const struct sl_symbols *symbols, const struct sl_elf *file, uint64_t offset,
		      uint64_t address, struct sl_code_site *site);

#endif
