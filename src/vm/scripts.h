/* The shell scripts that the launcher carries within it, as strings. */
#ifndef SL_VM_SCRIPTS_H
#define SL_VM_SCRIPTS_H

extern const char sl_script_init[];	   /* vm/init.sh */
extern const char sl_script_session[];	   /* vm/session.sh */
extern const char sl_script_names[];	   /* vm/names.sh */
extern const char sl_script_modules[];	   /* vm/modules.sh */
extern const char sl_script_debian_root[]; /* scripts/debian-root */

#endif
