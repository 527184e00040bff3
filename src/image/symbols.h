/* The functions of one image, found by file offset or by name. All zeroes is an empty table. */
#ifndef SL_IMAGE_SYMBOLS_H
#define SL_IMAGE_SYMBOLS_H

#include "base/buffer.h"
#include "image/elf/elf.h"

/* Where several names share an address, the first kind here is shown. Profiles store the numbers.
 */
enum sl_symbol_kind {
	SL_SYMBOL_GLOBAL,
	SL_SYMBOL_WEAK,
	SL_SYMBOL_OUTDATED, /* Exported only for old programs, as cfree is. */
	SL_SYMBOL_LOCAL,
	SL_SYMBOL_IFUNC,   /* The resolver that picks an implementation, not the implementation. */
	SL_SYMBOL_LABEL,   /* Has no type; counts only outside functions. */
	SL_SYMBOL_PLT,	   /* A stub, named like "malloc@plt". */
	SL_SYMBOL_UNNAMED, /* Known only from the unwind table, and named like "gzip+0x4a20". */
};

struct sl_symbol {
	uint64_t offset; /* In the file. For an image with no file, whatever its mappings count. */
	uint64_t size;
	const char *name; /* As linked: see sl_demangle(). May borrow from the ELF file. */
	enum sl_symbol_kind kind;
};

typedef SL_VEC(struct sl_symbol) sl_symbol_list;

/* See parts.h. */
struct sl_part {
	uint64_t offset;
	const struct sl_symbol *symbol, *whole;
};

struct sl_symbols {
	sl_symbol_list functions;     /* Ascending, and never overlapping. */
	sl_symbol_list aliases;	      /* Other names for them, and labels inside them. Ascending. */
	SL_VEC(struct sl_part) parts; /* Ascending. */
	SL_VEC(char *) names;	      /* Those that are not borrowed. */
};

/* Fills the table from @elf and its separate @debug file, or NULL. Both must outlive it. */
enum sl_status sl_symbols_load(struct sl_symbols *symbols, const struct sl_elf *elf,
			       const struct sl_elf *debug, struct sl_error *err);
void sl_symbols_free(struct sl_symbols *symbols);

/* The function that holds @offset, or NULL. */
const struct sl_symbol *sl_symbols_at(const struct sl_symbols *symbols, uint64_t offset);
/* The first function that ends after @offset, or NULL. */
const struct sl_symbol *sl_symbols_from(const struct sl_symbols *symbols, uint64_t offset);
/*
 * The first symbol after @after (NULL to begin) that is called @name: as linked, or demangled with
 * or without its parameters and template arguments. Overloads, static functions and the
 * clones of clone_name.h give several.
 */
const struct sl_symbol *sl_symbols_named(const struct sl_symbols *symbols, const char *name,
					 const struct sl_symbol *after);
/* Whether @function, or an alias of it, is called @name in that sense. */
bool sl_symbols_goes_by(const struct sl_symbols *symbols, const struct sl_symbol *function,
			const char *name);

/* Appends a C++ or Rust name as people write it, or any other name as it is. */
void sl_demangle(struct sl_buffer *out, const char *name, bool with_parameters);

/* To build a table by hand: add each symbol, then sort. False when memory runs out. */
bool sl_symbols_add(struct sl_symbols *symbols, struct sl_symbol symbol);
/* The same, with a name that the table makes and keeps. */
SL_PRINTF(3, 4)
bool sl_symbols_add_named(struct sl_symbols *symbols, struct sl_symbol symbol, const char *format,
			  ...);
/* A symbol that reaches into the next is cut short there, so an unknown size can be generous. */
bool sl_symbols_sort(struct sl_symbols *symbols);

#endif
