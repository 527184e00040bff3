/* What the reading machine can supply: its kernel, its vDSO and its debuginfod client. */
#ifndef SL_IMAGE_HOST_H
#define SL_IMAGE_HOST_H

#include "base/file.h"
#include "image/elf/build_id.h"

/* Whether @name, which may be NULL, is known to be that of another machine. */
bool sl_host_is_not(const char *name);
/* The vDSO of this process. Not to be unmapped. */
struct sl_file sl_host_vdso(void);
/* Whether that has the build ID @id. */
bool sl_host_has_vdso(const struct sl_build_id *id);
/* Maps a copy of /proc/kallsyms, if the running kernel has the build ID @id. */
bool sl_host_kallsyms(const struct sl_build_id *id, struct sl_file *file);
/*
 * Asks the servers in DEBUGINFOD_URLS, if that is set, for a program or its debug file. Returns the
 * path of the copy, to be freed, or NULL.
 */
char *sl_host_download(const struct sl_build_id *id, bool debug);

#endif
