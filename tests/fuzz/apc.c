/* APC folders, in any protocol. */
#include "base/bits.h"
#include "capture/apc/format.h"
#include "fuzz.h"

enum sl_status fuzz_apc(struct trial *trial)
{
	static const char *const names[] = { SL_APC_DESCRIPTION, SL_APC_DATA };

	return read_as_folder(trial, "capture.apc", names, SL_COUNT(names));
}
