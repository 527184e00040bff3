#include "vm/scripts.h"

#include "base/embed.h"

SL_EMBED_TEXT(sl_script_init, "src/vm/init.sh");
SL_EMBED_TEXT(sl_script_session, "src/vm/session.sh");
SL_EMBED_TEXT(sl_script_debian_root, "scripts/debian-root");
SL_EMBED_TEXT(sl_script_names, "src/vm/names.sh");
SL_EMBED_TEXT(sl_script_modules, "src/vm/modules.sh");
