/* Formatter frames, as a sink writes them. */
#include "fuzz.h"

enum sl_status fuzz_frames(struct trial *trial)
{
	return decode_every_way(trial, SL_FRAMING_MEMORY);
}
