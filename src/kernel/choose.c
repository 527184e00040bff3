/* Chooses a back end: Linux, or a virtual board. */
#include "kernel/backend.h"

#include <limits.h>
#include <stdio.h>

#include "base/file.h"
#include "board/board.h"
#include "board/process/launch.h"

#define DEFAULT_BOARD "quad"

#ifdef __aarch64__
#define HOST_RUNS_AARCH64 true
#else
#define HOST_RUNS_AARCH64 false
#endif

/* A script goes where its interpreter would. */
static enum sl_status choose_board(const struct sl_kernel_choice *choice, const char **board,
				   struct sl_error *err)
{
	struct sl_launcher launcher = { 0 };
	struct sl_program program;
	char path[PATH_MAX];

	SL_TRY(sl_find_program(choice->sysroot, choice->program, path, err));
	snprintf(launcher.sysroot, sizeof(launcher.sysroot), "%s",
		 choice->sysroot ? choice->sysroot : "");
	if (!HOST_RUNS_AARCH64 && sl_launch_identify(&launcher, path, &program, NULL) == SL_OK &&
	    program.is_aarch64)
		*board = DEFAULT_BOARD;
	return SL_OK;
}

static enum sl_status read_timing(const char *timing, bool *untimed, struct sl_error *err)
{
	*untimed = timing && strcmp(timing, "off") == 0;
	if (timing && !*untimed && strcmp(timing, "on") != 0)
		return sl_fail(err, SL_E_INVALID, "--timing: '%s' is not on or off", timing);
	return SL_OK;
}

enum sl_status sl_kernel_new(const struct sl_kernel_choice *choice, struct sl_kernel **kernel,
			     struct sl_error *err)
{
	struct sl_board_choice board = { .name = choice->board, .core = choice->core };

	SL_TRY(read_timing(choice->timing, &board.untimed, err));
	if (!board.name && choice->core)
		board.name = DEFAULT_BOARD;
	if (!board.name && choice->program)
		SL_TRY(choose_board(choice, &board.name, err));
	if (board.name && strcmp(board.name, "host") != 0)
		return sl_board_kernel_new(&board, choice->log, kernel, err);
	if (choice->core || board.untimed)
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"%s is for virtual boards, and this would run on the host; leave it out, or name a board with --board",
			choice->core ? "--core" : "--timing off");
	return sl_linux_kernel_new(kernel, err);
}
