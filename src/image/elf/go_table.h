/*
 * The table by which Go's runtime prints its own stacks: .gopclntab, which stripping leaves in.
 *
 * It has a record for each function. A record points to lists that give each instruction a file, a
 * line and an inlined call. All four layouts since Go 1.2 are read, with inlining from Go 1.13 on.
 * Addresses are as linked, and strings are borrowed from the ELF file.
 */
#ifndef SL_IMAGE_ELF_GO_TABLE_H
#define SL_IMAGE_ELF_GO_TABLE_H

#include "base/scanner.h"
#include "image/elf/elf.h"

struct sl_go_table {
	const struct sl_elf *elf;
	const struct sl_go_layout *layout;
	size_t count; /* Of functions, which ascend. */
	uint8_t word_size, instruction_size;
	struct sl_scanner index, records, names, units, files, lists;
	uint64_t text, call_base; /* What entries, and lists of inlined calls, count from. */
	bool has_calls, has_declarations;
};

/* A value for each stretch of a function's code. */
struct sl_go_list {
	struct sl_scanner bytes;
	uint64_t end; /* Of the stretch that has the value. */
	int32_t value;
};

struct sl_go_function {
	const char *name;
	uint64_t entry, size;
	uint32_t line; /* Of its declaration; 0 before Go 1.20. */
	uint32_t unit;
	struct sl_go_list files, lines, calls; /* A value below 0 means none. */
	uint64_t first_call;		       /* The address of its inlined calls, or 0. */
};

struct sl_go_call {
	const char *name;
	uint32_t line; /* As for a function. */
	uint64_t site; /* An instruction that has the caller's file, line and inlined call. */
};

/* Its count is 0 if @elf has none. */
struct sl_go_table sl_go_table_of(const struct sl_elf *elf);

/* Each of these is false, or NULL, where the table has no such thing or is damaged. */
bool sl_go_function(const struct sl_go_table *table, size_t index, struct sl_go_function *function);
bool sl_go_function_at(const struct sl_go_table *table, uint64_t address,
		       struct sl_go_function *function);
bool sl_go_call(const struct sl_go_table *table, const struct sl_go_function *function,
		int32_t index, struct sl_go_call *call);
const char *sl_go_file(const struct sl_go_table *table, const struct sl_go_function *function,
		       int32_t index);

/* Moves @list on to the stretch that holds @address. Past its end, the value is -1 for ever. */
void sl_go_list_seek(const struct sl_go_table *table, struct sl_go_list *list, uint64_t address);

#endif
