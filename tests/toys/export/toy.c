/* The least that a format can be: the number of instructions, or of events. */
#include <inttypes.h>

#include "export/picture.h"

static enum sl_status draw(const struct sl_picture *picture, FILE *out, struct sl_error *err)
{
	uint64_t total = 0;

	(void)err;
	SL_VEC_EACH(node, &picture->stacks.tree.nodes)
		total += node->tally.self.weight;
	fprintf(out, "%" PRIu64 "\n", total);
	return SL_OK;
}

const struct sl_export_format sl_export_toy = { "toy", "one number", .draw = draw };
