/* AutoFDO's text form: ranges, addresses (which exact counts do not need) and branches. */
#include <inttypes.h>

#include "export/per_binary.h"

/* Addresses count from the first segment's. */
static uint64_t base_of(const struct sl_elf *elf)
{
	return elf->segments.count ? elf->segments.items[0].address : 0;
}

/* Branches that leave the binary all go to 0, so those of one instruction become one. */
static size_t put_branches(const struct sl_binary_profile *binary, uint64_t base, FILE *out)
{
	const struct sl_transfer *end = binary->transfers.items + binary->transfers.count;
	uint64_t count = 0;
	size_t lines = 0;

	SL_VEC_EACH(transfer, &binary->transfers) {
		if (!transfer->from)
			continue;
		count += transfer->edge->count;
		if (transfer + 1 < end && transfer[1].from == transfer->from &&
		    transfer[1].to == transfer->to)
			continue;
		if (out)
			fprintf(out, "%" PRIx64 "->%" PRIx64 ":%" PRIu64 "\n",
				transfer->from - base, transfer->to ? transfer->to - base : 0,
				count);
		count = 0;
		lines++;
	}
	return lines;
}

static enum sl_status write_file(const struct sl_binary_profile *binary,
				 const struct sl_export *request, FILE *out, struct sl_error *err)
{
	const struct sl_elf *elf = binary->image->elf;
	uint64_t base = base_of(elf);

	(void)request, (void)err;
	fprintf(out, "%zu\n", binary->passages.count);
	SL_VEC_EACH(passage, &binary->passages)
		fprintf(out, "%" PRIx64 "-%" PRIx64 ":%" PRIu64 "\n", passage->first - base,
			passage->last - base, passage->runs);
	fprintf(out, "0\n%zu\n", put_branches(binary, base, NULL));
	put_branches(binary, base, out);
	if (elf->build_id.size)
		fprintf(out, "// build_id: 0x%s\n", sl_build_id_hex(&elf->build_id).text);
	fputs("// ", out);
	sl_export_put_text(out, binary->image->is.path, SIZE_MAX);
	fputs("\n\n", out);
	return SL_OK;
}

const struct sl_export_format sl_export_autofdo = {
	.name = "autofdo",
	.summary = "AutoFDO's text form, for create_llvm_prof and create_gcov",
	.write_binary = write_file,
	.extension = "txt",
};
