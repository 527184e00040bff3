/*
 * Naming the kernel's functions in the lines that the plugin writes.
 *
 * The plugin knows only addresses, and modules come and go. So names.sh appends copies of kallsyms
 * to a file, each ended by a line of ".": when a rule has been broken, around each unloading, and
 * at the end. The plugin ends a line with an address and the size that this file then had, and the
 * first copy to end after that names it. If the machine dies before one does, the last copy serves.
 */
#ifndef SL_VM_NAMING_H
#define SL_VM_NAMING_H

#include <stdio.h>

#include "base/file.h"
#include "image/store/store.h"
#include "image/symbols.h"

/* Set .names, and leave the rest zero. */
struct sl_vm_naming {
	struct sl_file names;
	size_t start, end; /* The copy that has been read. */
	struct sl_symbols symbols;
};

/* Appends @line, which has no newline, with FUNCTION+OFFSET or a plain address as its last word. */
void sl_vm_name_line(struct sl_vm_naming *naming, const char *line, struct sl_buffer *named);
/* Does so to each line of the file open as @log, if that is a regular one. */
enum sl_status sl_vm_name_log(struct sl_vm_naming *naming, int log, struct sl_error *err);
/* Lets reports find the kernel's functions by the build ID in its @notes, if there is one. */
void sl_vm_keep_names(struct sl_file names, struct sl_file notes, struct sl_store *store);
void sl_vm_naming_free(struct sl_vm_naming *naming);

#endif
