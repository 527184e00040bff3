/* The shell scripts that the launcher carries within it, as strings. */
#ifndef SL_BOARD_VM_SCRIPTS_H
#define SL_BOARD_VM_SCRIPTS_H

extern const char sl_script_init[];	   /* board/vm/init.sh */
extern const char sl_script_session[];	   /* board/vm/session.sh */
extern const char sl_script_debian_root[]; /* scripts/debian-root */

#endif
