/* BOLT's pre-aggregated profile: taken branches, and the stretches that were fallen through. */
#include <inttypes.h>

#include "arch/a64.h"
#include "export/per_binary.h"

static void put_stretch(FILE *out, uint64_t first, uint64_t last, uint64_t count)
{
	if (count)
		fprintf(out, "F %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", first, last, count);
}

static uint64_t address_or_0(uint64_t address)
{
	return address == SL_ELSEWHERE ? 0 : address;
}

static enum sl_status write_file(const struct sl_binary_profile *binary,
				 const struct sl_export *request, FILE *out, struct sl_error *err)
{
	(void)request, (void)err;
	SL_VEC_EACH(branch, &binary->branches)
		fprintf(out, "B %" PRIx64 " %" PRIx64 " %" PRIu64 " %" PRIu32 "\n",
			address_or_0(branch->from), address_or_0(branch->to), branch->edge->count,
			branch->edge->mispredicted);
	/* BOLT learns of a branch that was not taken only from a stretch that runs across it. */
	SL_VEC_EACH(block, &binary->blocks) {
		put_stretch(out, block->first, block->last, block->taken);
		put_stretch(out, block->first, block->last + SL_A64_SIZE,
			    block->runs - block->taken);
	}
	return SL_OK;
}

const struct sl_export_format sl_export_bolt = {
	.name = "bolt",
	.summary = "a pre-aggregated profile, for llvm-bolt -pa",
	.text_start = "^[BF] [0-9a-f]+ [0-9a-f]+ [0-9]+",
	.write_binary = write_file,
	.takes_estimates = true,
	.extension = "bolt",
};
