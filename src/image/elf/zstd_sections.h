/* Debug sections compressed with zstd, which libdw reads only from release 0.189, if at all. */
#ifndef SL_IMAGE_ELF_ZSTD_SECTIONS_H
#define SL_IMAGE_ELF_ZSTD_SECTIONS_H

#include "base/buffer.h"
#include "image/elf/elf.h"

/* Makes @copy the same file with those sections inflated. It stays empty if there are none. */
enum sl_status sl_inflate_zstd_sections(const struct sl_elf *elf, struct sl_buffer *copy,
					struct sl_error *err);

#endif
