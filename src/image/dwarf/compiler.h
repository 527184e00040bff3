/* Which compiler made a compilation unit. */
#ifndef SL_IMAGE_DWARF_COMPILER_H
#define SL_IMAGE_DWARF_COMPILER_H

#include <stdint.h>

struct sl_compiler {
	enum {
		SL_COMPILER_OTHER,
		SL_COMPILER_GCC,
		SL_COMPILER_LLVM
	} family;
	uint32_t gcc; /* The release, such as 14; 0 for any other compiler. */
};

/* From DW_AT_producer, which may be NULL. */
struct sl_compiler sl_compiler_of(const char *producer);

#endif
