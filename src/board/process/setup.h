/* Finds what it takes to run a program on the board, and says what is missing. */
#ifndef SL_BOARD_PROCESS_SETUP_H
#define SL_BOARD_PROCESS_SETUP_H

#include "board/process/launch.h"

/* Looks beside the library or the command, as in a build folder, and where they are installed. */
enum sl_status sl_setup_find_plugin(const char *name, char found[PATH_MAX], struct sl_error *err);
/* Fills in the launcher's QEMU and plugin. SIGHTLINE_QEMU and SIGHTLINE_PLUGIN override them. */
enum sl_status sl_setup_tools(struct sl_launcher *launcher, struct sl_error *err);
/*
 * Finds the program called @name, as a shell would, and the sysroot that holds its loader:
 * @sysroot, or if that is NULL, QEMU_LD_PREFIX or the cross compiler's.
 */
enum sl_status sl_setup_program(struct sl_launcher *launcher, const char *sysroot, const char *name,
				char path[PATH_MAX], struct sl_program *program,
				struct sl_error *err);

#endif
