/*
 * ordered-ranges [--sysroot DIR] [--buffer NAME] CAPTURE
 *
 * Takes every range of a capture from the library, in order, and prints the sum of their
 * instructions: the same work for its caller as "opencsd-judge --count" has.
 */
#include <inttypes.h>

#include "open-trace.h"

struct sum {
	struct open_trace trace; /* First, to be the callbacks' user. */
	uint64_t instructions;
};

static enum sl_status add_ranges(void *user, uint32_t stream, const struct sl_range *ranges,
				 size_t count)
{
	uint64_t instructions = 0;

	(void)stream;
	for (size_t i = 0; i < count; i++)
		instructions += ranges[i].instructions;
	((struct sum *)user)->instructions += instructions;
	return SL_OK;
}

int main(int argc, char **argv)
{
	struct sum sum = { 0 };
	struct sl_error err;

	open_trace(&sum.trace, argc, argv);
	sum.trace.options.on_ranges = add_ranges;
	if (sl_attribution_decode(&sum.trace.attribution, sum.trace.options, NULL, &err) != SL_OK)
		give_up(err.message);
	printf("%" PRIu64 "\n", sum.instructions);
	close_trace(&sum.trace);
	return 0;
}
