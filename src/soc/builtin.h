/* The device trees of boards/, compiled into the library. */
#ifndef SL_SOC_BUILTIN_H
#define SL_SOC_BUILTIN_H

struct sl_builtin {
	const char *name; /* NULL ends the table. */
	const char *tree, *end;
};

extern const struct sl_builtin sl_builtins[];

#endif
