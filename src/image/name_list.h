/* Symbols in text form: the kernel's kallsyms, and the maps that JIT compilers write for perf. */
#ifndef SL_IMAGE_NAME_LIST_H
#define SL_IMAGE_NAME_LIST_H

#include "base/file.h"
#include "image/symbols.h"

/* Lines of "ADDRESS SIZE NAME". Offsets are addresses. */
enum sl_status sl_read_jit_map(struct sl_symbols *symbols, const struct sl_file *text,
			       struct sl_error *err);
/* The same, but leaves .functions as the lines come, with those that later ones replace. */
enum sl_status sl_list_jit_map(struct sl_symbols *symbols, const struct sl_file *text,
			       struct sl_error *err);
/*
 * Lines of "ADDRESS TYPE NAME [MODULE]". Takes the code of @module, or with NULL of the kernel
 * itself, or with "*" all of it, with offsets from @base.
 */
enum sl_status sl_read_kallsyms(struct sl_symbols *symbols, const struct sl_file *text,
				const char *module, uint64_t base, struct sl_error *err);
/* Whether it gives the address of any code. A kernel may hide them all. */
bool sl_kallsyms_has_code(const struct sl_file *text);
/* The address of @name, or 0. */
uint64_t sl_kallsyms_address(const struct sl_file *text, const char *name);

#endif
