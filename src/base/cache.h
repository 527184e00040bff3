/* The folder in which Sightline keeps what it has fetched or built. */
#ifndef SL_BASE_CACHE_H
#define SL_BASE_CACHE_H

#include <limits.h>

#include "base/error.h"

/* Where @name belongs, whether or not it or the folder exists. */
enum sl_status sl_cache_path(const char *name, char path[PATH_MAX], struct sl_error *err);

#endif
