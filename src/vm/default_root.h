/* The root that is used when none is given: Debian's packages, unpacked in the cache. */
#ifndef SL_VM_DEFAULT_ROOT_H
#define SL_VM_DEFAULT_ROOT_H

#include <limits.h>

#include "base/error.h"

/* Builds it if there is none, and renews one that lacks a package. */
enum sl_status sl_vm_default_root(char folder[PATH_MAX], const struct sl_log *log,
				  struct sl_error *err);

#endif
