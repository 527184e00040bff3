#include "image/dwarf/compiler.h"

#include <stdlib.h>
#include <string.h>

/* GCC writes "GNU C17 14.2.0 -O2" or "GNU GIMPLE 14.2.0", and the assembler "GNU AS 2.44". */
static uint32_t gcc_release(const char *producer)
{
	const char *version;

	if (strncmp(producer, "GNU ", 4) != 0 || strncmp(producer, "GNU AS ", 7) == 0)
		return 0;
	version = strchr(producer + 4, ' ');
	return version ? (uint32_t)strtoul(version, NULL, 10) : 0;
}

struct sl_compiler sl_compiler_of(const char *producer)
{
	uint32_t gcc = producer ? gcc_release(producer) : 0;

	if (gcc)
		return (struct sl_compiler){ SL_COMPILER_GCC, gcc };
	/* rustc writes "clang LLVM (rustc version ...)". */
	if (producer && strstr(producer, "clang"))
		return (struct sl_compiler){ SL_COMPILER_LLVM, 0 };
	return (struct sl_compiler){ SL_COMPILER_OTHER, 0 };
}
