/*
 * A capture with the running kernel's code, laid out as by "perf record --kcore": a folder that
 * holds the capture as "data", and kcore, kallsyms and modules in "kcore_dir".
 */
#ifndef SL_CAPTURE_KCORE_H
#define SL_CAPTURE_KCORE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Turns the file @capture into such a folder, from the files in @proc, or leaves it as it is. */
enum sl_status sl_kcore_save(const char *capture, const char *proc, struct sl_error *err);
bool sl_kcore_is_folder(const char *path);
/* Removes those four files, and their folders if nothing else is in them. */
void sl_kcore_remove_folder(const char *path);

struct sl_module {
	char name[72]; /* In brackets, as captures have it. */
	uint64_t address, size;
};

/* Takes the next module whose address is shown from the *@text of /proc/modules. */
bool sl_next_module(const char **text, struct sl_module *module);

#endif
