/* LLVM's sample profile, in its text form. */
#include <inttypes.h>

#include "analysis/source_profile.h"
#include "export/per_binary.h"

static void put_spot(FILE *out, int depth, struct sl_source_spot spot)
{
	fprintf(out, "%*s%" PRIu32, depth, "", spot.line);
	if (spot.discriminator)
		fprintf(out, ".%" PRIu32, spot.discriminator);
	fputs(": ", out);
}

static void put_count(FILE *out, const char *name, size_t length, uint64_t count)
{
	sl_export_put_text(out, name, length);
	fprintf(out, ":%" PRIu64, count);
}

static void put_body(FILE *out, const struct sl_body *body, int depth)
{
	SL_VEC_EACH(line, &body->lines) {
		put_spot(out, depth, line->spot);
		fprintf(out, "%" PRIu64, line->count);
		SL_VEC_EACH(target, &line->targets) {
			fputc(' ', out);
			put_count(out, target->name, target->length, target->count);
		}
		fputc('\n', out);
	}
	SL_VEC_EACH(inlined, &body->inlined) {
		put_spot(out, depth, inlined->called_at);
		put_count(out, inlined->name, SIZE_MAX, inlined->total);
		fputc('\n', out);
		put_body(out, inlined, depth + 1);
	}
}

/* Each compiler signs .comment. GCC's start-up code is in clang's programs too. */
static enum sl_discriminators discriminators_in(const struct sl_elf *elf)
{
	GElf_Shdr header;
	const uint8_t *comment = sl_elf_section_bytes(elf, ".comment", &header);

	if (comment && !memmem(comment, header.sh_size, "clang", 5) &&
	    !memmem(comment, header.sh_size, "rustc", 5))
		return SL_PLAIN_DISCRIMINATORS;
	return SL_LLVM_DISCRIMINATORS;
}

static enum sl_status write_file(const struct sl_binary_profile *binary,
				 const struct sl_export *request, FILE *out, struct sl_error *err)
{
	struct sl_body root;
	enum sl_status status =
		sl_source_profile(binary, discriminators_in(binary->image->elf), &root, err);

	(void)request;
	for (size_t i = 0; status == SL_OK && i < root.inlined.count; i++) {
		const struct sl_body *function = &root.inlined.items[i];

		put_count(out, function->name, SIZE_MAX, function->total);
		fprintf(out, ":%" PRIu64 "\n", function->entries);
		put_body(out, function, 1);
	}
	sl_body_free(&root);
	return status;
}

const struct sl_export_format sl_export_llvm_prof = {
	.name = "llvm-prof",
	.summary = "a sample profile, for clang -fprofile-sample-use",
	.write_binary = write_file,
	.extension = "prof",
};
