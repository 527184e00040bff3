/* Bundles, and the programs inside them. */
#include "fuzz.h"

enum sl_status fuzz_bundle(struct trial *trial)
{
	return read_as_file(trial);
}
