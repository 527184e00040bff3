/* perf.data in any dialect, packed or not. */
#include "fuzz.h"

enum sl_status fuzz_perf(struct trial *trial)
{
	return read_as_file(trial);
}
