/*
 * Source lines and inlined calls, from DWARF, or for Go's code from its own table: see go_lines.h.
 *
 * file.c loads libdw on first use, and opens an ELF file with it. dwarf.c indexes the address
 * ranges of the compilation units, and reads a unit's lines and inlined calls when an address in it
 * is first asked about. Addresses are as linked: see sl_elf_address_of(). Strings live as long as
 * the sl_dwarf.
 */
#ifndef SL_IMAGE_DWARF_DWARF_H
#define SL_IMAGE_DWARF_DWARF_H

#include "base/file.h"
#include "base/md5.h"
#include "image/dwarf/compiler.h"
#include "image/elf/elf.h"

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
	uint32_t column;     /* Of the declaration, in bytes from 1; 0 if unknown. */
	uint32_t outer_line; /* Of the function that a lambda or a local class is in; else 0. */
	struct sl_compiler compiler;
	/* With its namespaces and classes, for C++ that has no mangled name; else NULL. */
	const char *qualified_name;
};

/* The name that says most, to be demangled. Without any, it is @unknown. */
static inline const char *sl_source_name(const struct sl_source_function *function,
					 const char *unknown)
{
	return function->qualified_name ? function->qualified_name
	       : function->linkage_name ? function->linkage_name
					: unknown;
}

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

/* A copy of one function in another. */
struct sl_inlined_call {
	const struct sl_source_function *caller, *callee;
	uint64_t entry;
};

#define SL_ROLE_SIZE 24

/* A file that debug information goes on in. */
struct sl_dwarf_supplement {
	char role[SL_ROLE_SIZE];     /* "dwz", "dwp", or "dwo-" and the unit's ID. */
	const char *name;	     /* As the debug information gives it; NULL for a package. */
	const char *folder;	     /* Of the compilation; may be NULL. */
	struct sl_build_id build_id; /* Of a dwz file. */
	/* Uses @bytes if they are the right file. They must outlive the sl_dwarf. @path may be
	 * NULL. */
	bool (*take)(struct sl_dwarf_supplement *supplement, struct sl_file bytes,
		     const char *path);
};

/* Offers files to a supplement's .take, until one is taken. */
struct sl_dwarf_finder {
	void (*find)(void *context, struct sl_dwarf_supplement *supplement);
	void *context;
};

struct sl_dwarf; /* Use from one thread at a time. */

/*
 * Reads the separate @debug file, if not NULL, or else @elf. SL_E_NOT_FOUND means that there is no
 * debug information, and the message says how to get some.
 */
enum sl_status sl_dwarf_open(const struct sl_elf *elf, const struct sl_elf *debug,
			     struct sl_dwarf_finder finder, struct sl_dwarf **dwarf,
			     struct sl_error *err);
/* Accepts NULL. */
void sl_dwarf_close(struct sl_dwarf *dwarf);
/* Whether it describes a source file of this name, in whatever folder. */
bool sl_dwarf_has_unit(struct sl_dwarf *dwarf, const char *file);
/* The .dwo file that describes @address, if it was not found; else NULL. */
const char *sl_dwarf_missing_part(struct sl_dwarf *dwarf, uint64_t address);
/* The name of the first .dwo or dwz file that was not found, or NULL. */
const char *sl_dwarf_missing(const struct sl_dwarf *dwarf);

/*
 * The inline stack: the innermost function first, the real one last. Returns its depth, which is 0
 * if nothing is known, as after damage or a lack of memory.
 */
size_t sl_dwarf_frames(struct sl_dwarf *dwarf, uint64_t address,
		       struct sl_source_frame frames[SL_MAX_INLINE_DEPTH]);

struct sl_data_type;

/* The type of the variable that starts at @address, or NULL. The first call reads every unit. */
enum sl_status sl_dwarf_type_at(struct sl_dwarf *dwarf, uint64_t address,
				const struct sl_data_type **type, struct sl_error *err);

/* Any of the functions may be NULL. Any result but SL_OK ends the walk, and is passed on. */
struct sl_dwarf_visitor {
	enum sl_status (*row)(void *context, const struct sl_line_row *row);
	enum sl_status (*function)(void *context, const struct sl_function_range *range);
	enum sl_status (*inlined)(void *context, const struct sl_inlined_call *call);
	void *context;
};

/* Visits all the code that the linker kept: unit by unit, ascending within each. */
enum sl_status sl_dwarf_walk(struct sl_dwarf *dwarf, const struct sl_dwarf_visitor *visitor,
			     struct sl_error *err);
/* These two are about the first unit whose lines, so far as they were asked for, are in @file. */
enum sl_status sl_dwarf_walk_unit_of(struct sl_dwarf *dwarf, const char *file,
				     const struct sl_dwarf_visitor *visitor);
/* False if the compiler gave no checksum of the file. */
bool sl_dwarf_md5(struct sl_dwarf *dwarf, const char *file, struct sl_md5 *md5);
/* Visits the files of every line table, some of them many times. */
void sl_dwarf_list_files(struct sl_dwarf *dwarf, void (*visit)(void *context, const char *file),
			 void *context);
/* Fails if memory has run out, so that some answer was incomplete. */
enum sl_status sl_dwarf_check(const struct sl_dwarf *dwarf, struct sl_error *err);

#endif
