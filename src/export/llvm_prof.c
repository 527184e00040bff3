/* LLVM's sample profile, in its text form. */
#include <inttypes.h>

#include "analysis/source/source_profile.h"
#include "export/per_binary.h"

static void put_spot(FILE *out, int depth, struct sl_source_spot spot)
{
	fprintf(out, "%*s%" PRIu32, depth, "", spot.line);
	if (spot.discriminator)
		fprintf(out, ".%" PRIu32, spot.discriminator);
	fputs(": ", out);
}

static void put_count(FILE *out, struct sl_linked_name name, uint64_t count)
{
	sl_export_put_text(out, name.text, name.length);
	fprintf(out, ":%" PRIu64, count);
}

static void put_body(FILE *out, const struct sl_body *body, int depth)
{
	SL_VEC_EACH(line, &body->lines) {
		put_spot(out, depth, line->spot);
		fprintf(out, "%" PRIu64, line->count);
		SL_VEC_EACH(target, &line->targets) {
			fputc(' ', out);
			put_count(out, target->name, target->count);
		}
		fputc('\n', out);
	}
	SL_VEC_EACH(inlined, &body->inlined) {
		put_spot(out, depth, inlined->called_at);
		put_count(out, inlined->name, inlined->total);
		fputc('\n', out);
		put_body(out, inlined, depth + 1);
	}
}

static enum sl_status write_file(const struct sl_binary_profile *binary,
				 const struct sl_export *request, FILE *out, struct sl_error *err)
{
	struct sl_body root;
	enum sl_status status =
		sl_source_profile(binary, (struct sl_compiler){ .family = SL_COMPILER_LLVM },
				  request->allow_missing, &root, err);

	for (size_t i = 0; status == SL_OK && i < root.inlined.count; i++) {
		const struct sl_body *function = &root.inlined.items[i];

		put_count(out, function->name, function->total);
		fprintf(out, ":%" PRIu64 "\n", function->entries);
		put_body(out, function, 1);
	}
	sl_body_free(&root);
	return status;
}

const struct sl_export_format sl_export_llvm_prof = {
	.name = "llvm-prof",
	.summary = "a sample profile, for clang -fprofile-sample-use",
	.text_start = "^[^[:space:]]+:[0-9]+:[0-9]+\n",
	.takes_allow_missing = true,
	.write_binary = write_file,
	.takes_estimates = true,
	.extension = "prof",
};
