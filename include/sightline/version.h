/* Which Sightline a program was built against, and which it runs with. */
#ifndef SIGHTLINE_VERSION_H
#define SIGHTLINE_VERSION_H

#include <stdint.h>

/* Marks what the shared library exports. */
#define SL_API __attribute__((visibility("default")))

#define SL_VERSION_MAJOR 0
#define SL_VERSION_MINOR 2
#define SL_VERSION_PATCH 0

/* A later version has a greater number. These work in #if too. */
#define SL_VERSION_OF(major, minor, patch) ((major) << 16 | (minor) << 8 | (patch))
#define SL_VERSION_NUMBER		   SL_VERSION_OF(SL_VERSION_MAJOR, SL_VERSION_MINOR, SL_VERSION_PATCH)

#ifdef __cplusplus
extern "C" {
#endif

/* The SL_VERSION_NUMBER of the library that is loaded. */
SL_API uint32_t sl_version_number(void);

#ifdef __cplusplus
}
#endif

#endif
