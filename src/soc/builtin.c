#include "soc/builtin.h"

#define BOARDS(X)                       \
	X(quad, "quad")                 \
	X(juno, "juno")                 \
	X(etb, "etb")                   \
	X(per_core_etr, "per-core-etr") \
	X(armv9, "armv9")               \
	X(mixed, "mixed")               \
	X(server, "server")

/* The build compiles each tree into SL_BOARD_FOLDER. */
#define EMBED(symbol, name)                                  \
	__asm__(".pushsection .rodata.sl_boards, \"a\"\n"    \
		"sl_board_" #symbol ":\n"                    \
		".incbin \"" SL_BOARD_FOLDER name ".dtb\"\n" \
		"sl_board_" #symbol "_end:\n"                \
		".popsection");                              \
	extern const char sl_board_##symbol[], sl_board_##symbol##_end[];

#define LIST(symbol, name) { name, sl_board_##symbol, sl_board_##symbol##_end },

BOARDS(EMBED)

const struct sl_builtin sl_builtins[] = { BOARDS(LIST){ 0 } };
