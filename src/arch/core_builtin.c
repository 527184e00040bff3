#include "arch/core_builtin.h"

#include "base/embed.h"

/* The build lists each of cores/ in CORES(X). */
#include SL_CORE_LIST

#define EMBED(symbol, name)                                         \
	SL_EMBED_TEXT(sl_core_text_##symbol, "cores/" name ".ini"); \
	extern const char sl_core_text_##symbol[];

#define LIST(symbol, name) { name, sl_core_text_##symbol },

CORES(EMBED)

const struct sl_builtin_core sl_builtin_cores[] = { CORES(LIST){ 0 } };
