/* AutoFDO's text form: ranges, addresses (which exact counts do not need) and branches. */
#include <inttypes.h>

#include "export/per_binary.h"

/* AutoFDO reads file offsets from 0.20 on. Until then it added the first segment's address. */
#define FIRST_WITH_OFFSETS SL_AUTOFDO_VERSION(0, 20)

struct writer {
	const struct sl_binary_profile *binary;
	bool has_offsets;
};

/* False for what is not in the file, such as the stubs that the kernel adds to a module. */
static bool position_of(const struct writer *writer, uint64_t address, uint64_t *position)
{
	const struct sl_elf *elf = writer->binary->image->elf;

	if (address == SL_ELSEWHERE || !sl_binary_file_offset(writer->binary, address, position))
		return false;
	if (!writer->has_offsets)
		*position = address -
			    (elf->header.e_type == ET_REL ? 0 : elf->segments.items[0].address);
	return true;
}

/* These two return how many lines there are, and write them unless @out is NULL. */

static size_t put_ranges(const struct writer *writer, FILE *out)
{
	uint64_t first, last;
	size_t lines = 0;

	SL_VEC_EACH(block, &writer->binary->blocks) {
		if (!position_of(writer, block->first, &first) ||
		    !position_of(writer, block->last, &last))
			continue;
		if (out)
			fprintf(out, "%" PRIx64 "-%" PRIx64 ":%" PRIu64 "\n", first, last,
				block->runs);
		lines++;
	}
	return lines;
}

/* Branches that leave the binary go to 0, or past the end where 0 would be a function's start. */
static uint64_t target_of(const struct writer *writer, const struct sl_binary_branch *branch)
{
	const struct sl_elf *elf = writer->binary->image->elf;
	uint64_t position;

	if (position_of(writer, branch->to, &position))
		return position;
	return !writer->has_offsets && elf->header.e_type == ET_REL ? elf->size : 0;
}

/* The branches of one instruction that leave the binary become one. */
static size_t put_branches(const struct writer *writer, FILE *out)
{
	const struct sl_binary_profile *binary = writer->binary;
	const struct sl_binary_branch *end = binary->branches.items + binary->branches.count;
	uint64_t from, count = 0;
	size_t lines = 0;

	SL_VEC_EACH(branch, &binary->branches) {
		if (!position_of(writer, branch->from, &from))
			continue;
		count += branch->edge->count;
		if (branch + 1 < end && branch[1].from == branch->from &&
		    branch[1].to == branch->to)
			continue;
		if (out)
			fprintf(out, "%" PRIx64 "->%" PRIx64 ":%" PRIu64 "\n", from,
				target_of(writer, branch), count);
		count = 0;
		lines++;
	}
	return lines;
}

static enum sl_status write_file(const struct sl_binary_profile *binary,
				 const struct sl_export *request, FILE *out, struct sl_error *err)
{
	const struct sl_elf *elf = binary->image->elf;
	struct writer writer = { binary,
				 !request->autofdo || request->autofdo >= FIRST_WITH_OFFSETS };

	(void)err;
	fprintf(out, "%zu\n", put_ranges(&writer, NULL));
	put_ranges(&writer, out);
	fprintf(out, "0\n%zu\n", put_branches(&writer, NULL));
	put_branches(&writer, out);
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
	.text_start = "^[0-9]+\n[0-9a-f]+-[0-9a-f]+:",
	.takes_autofdo = true,
	.write_binary = write_file,
	.takes_estimates = true,
	.extension = "txt",
};
