#include "kernel/backend.h"

enum sl_status sl_board_kernel_new(const char *name, const struct sl_log *log,
				   struct sl_kernel **kernel, struct sl_error *err)
{
	(void)log, (void)kernel;
	return sl_fail(err, SL_E_UNSUPPORTED, "this build cannot run the board %s", name);
}
