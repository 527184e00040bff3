/*
 * Source lines and inlined calls, from DWARF. Addresses are as linked: see sl_elf_address_of().
 * Each compilation unit is read when first asked about. Strings live as long as the sl_dwarf.
 */
#ifndef SL_IMAGE_DWARF_H
#define SL_IMAGE_DWARF_H

#include "image/elf.h"

#define SL_MAX_INLINE_DEPTH 64

struct sl_source_line {
	const char *file; /* Joined to the folder of the compilation. NULL if unknown. */
	uint32_t line;	  /* 0 if unknown, or if the compiler made the code up. */
	uint32_t discriminator;
};

struct sl_source_function {
	const char *name;	  /* As in the source; NULL if unknown. */
	const char *linkage_name; /* Mangled; the same as name if there is no other. */
	struct sl_source_line declared;
};

/* One level of an inline stack: a function, and where in it control is. */
struct sl_source_frame {
	struct sl_source_function function;
	struct sl_source_line at;
};

struct sl_line_row {
	uint64_t address;
	uint64_t size; /* 0 for a line that shares its first instruction with the next row. */
	struct sl_source_line at;
	bool is_statement;
};

/* Adjacent instructions of a function that was not inlined. */
struct sl_function_range {
	uint64_t address, size;
	uint64_t entry; /* The function's, which tells the ranges of one function from others. */
	struct sl_source_function function;
};

struct sl_dwarf; /* Use from one thread at a time. */

/*
 * Reads the separate @debug file, if not NULL, or else @elf. SL_E_NOT_FOUND means that there is no
 * debug information, and the message says how to get some.
 */
enum sl_status sl_dwarf_open(const struct sl_elf *elf, const struct sl_elf *debug,
			     struct sl_dwarf **dwarf, struct sl_error *err);
/* Accepts NULL. */
void sl_dwarf_close(struct sl_dwarf *dwarf);
/* Whether some of it is in .dwo files. */
bool sl_dwarf_is_split(const struct sl_dwarf *dwarf);

/*
 * The inline stack: the innermost function first, the real one last. Returns its depth, which is 0
 * if nothing is known, as after damage or a lack of memory.
 */
size_t sl_dwarf_frames(struct sl_dwarf *dwarf, uint64_t address,
		       struct sl_source_frame frames[SL_MAX_INLINE_DEPTH]);

/* Either function may be NULL. Any result but SL_OK ends the walk, and is passed on. */
struct sl_dwarf_visitor {
	enum sl_status (*row)(void *context, const struct sl_line_row *row);
	enum sl_status (*function)(void *context, const struct sl_function_range *range);
	void *context;
};

/* Visits all the code that the linker kept: unit by unit, ascending within each. */
enum sl_status sl_dwarf_walk(struct sl_dwarf *dwarf, const struct sl_dwarf_visitor *visitor,
			     struct sl_error *err);
/* Fails if memory has run out, so that some answer was incomplete. */
enum sl_status sl_dwarf_check(const struct sl_dwarf *dwarf, struct sl_error *err);

#endif
