/*
 * Compilers and BOLT move parts of a function elsewhere, and give each a symbol such as
 * "work.cold". A part still belongs to its function.
 */
#ifndef SL_IMAGE_PARTS_H
#define SL_IMAGE_PARTS_H

#include "image/symbols.h"

/* For a finished table. @elf may be NULL; it tells static functions of one name apart. */
bool sl_symbols_find_parts(struct sl_symbols *symbols, const struct sl_elf *elf);

/* The function that @symbol is a part of, or else @symbol, which may be NULL. */
const struct sl_symbol *sl_symbols_whole(const struct sl_symbols *symbols,
					 const struct sl_symbol *symbol);
/* The part of @whole that follows @after; the first, if @after is @whole. NULL at the end. */
const struct sl_symbol *sl_symbols_next_part(const struct sl_symbols *symbols,
					     const struct sl_symbol *whole,
					     const struct sl_symbol *after);

#endif
