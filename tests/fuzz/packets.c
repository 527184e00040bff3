/* The packets of one tracer, and the flow that they describe. */
#include "fuzz.h"

enum sl_status fuzz_packets(struct trial *trial)
{
	return decode_every_way(trial, SL_FRAMING_NONE);
}
