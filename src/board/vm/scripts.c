#include "board/vm/scripts.h"

#define EMBED(symbol, path)                                \
	__asm__(".pushsection .rodata.sl_scripts, \"a\"\n" \
		".global " #symbol "\n"                    \
		".hidden " #symbol "\n" #symbol ":\n"      \
		".incbin \"" SL_SOURCE_FOLDER path "\"\n"  \
		".byte 0\n"                                \
		".popsection")

EMBED(sl_script_init, "src/board/vm/init.sh");
EMBED(sl_script_session, "src/board/vm/session.sh");
EMBED(sl_script_debian_root, "scripts/debian-root");
