/* Snapshot folders. */
#include "base/bits.h"
#include "fuzz.h"

enum sl_status fuzz_snapshot(struct trial *trial)
{
	static const char *const names[] = { "snapshot.ini", "trace.ini",  "core_0.ini",
					     "tracer_0.ini", "sink_0.bin", "0-count" };

	return read_as_folder(trial, "capture.snapshot", names, SL_COUNT(names));
}
