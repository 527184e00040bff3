/*
 * The qemu-aarch64 that runs the board's programs. It must load plugins, which the static builds
 * of most distributions cannot, so Sightline can build one and keep it in its cache.
 */
#ifndef SL_BOARD_PROCESS_QEMU_H
#define SL_BOARD_PROCESS_QEMU_H

#include <limits.h>

#include "base/error.h"

struct sl_qemu {
	char path[PATH_MAX];
	unsigned long major, minor;
};

/* SIGHTLINE_QEMU if it is set. Else the first that loads plugins: the cache's, then the PATH's. */
enum sl_status sl_qemu_find(struct sl_qemu *qemu, struct sl_error *err);
/*
 * Builds one into the cache, unless sl_qemu_find() succeeds already. That takes minutes, may run
 * sudo, and writes to stderr, so it is for the command alone.
 */
enum sl_status sl_qemu_provide(const struct sl_log *log, struct sl_error *err);

#endif
