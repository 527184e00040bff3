#include "soc/builtin.h"

/* The build compiles each of boards/ into SL_BOARD_FOLDER, and lists it in BOARDS(X). */
#include SL_BOARD_LIST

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
