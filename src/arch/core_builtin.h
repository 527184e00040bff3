/* The files of cores/, which the program carries. */
#ifndef SL_ARCH_CORE_BUILTIN_H
#define SL_ARCH_CORE_BUILTIN_H

struct sl_builtin_core {
	const char *name; /* NULL ends the table. */
	const char *text;
};

extern const struct sl_builtin_core sl_builtin_cores[];

#endif
