/* lcov's tracefile, for genhtml and the many tools that read it. */
#include <inttypes.h>

#include "analysis/coverage.h"
#include "export/per_binary.h"

#define CAVEAT \
	"the trace does not cover the whole run, so a count of 0 means not seen, which is not the same as not run"

struct tally {
	size_t found, hit;
	uint32_t line, branches; /* How many the latest line has had. */
};

static void count(struct tally *tally, uint64_t runs)
{
	tally->found++;
	tally->hit += runs != 0;
}

static void put_function(FILE *out, const struct sl_covered *function, struct tally *tally)
{
	fprintf(out, "FN:%" PRIu32 ",", function->line);
	sl_export_put_text(out, function->name, SIZE_MAX);
	fprintf(out, "\nFNDA:%" PRIu64 ",", function->count);
	sl_export_put_text(out, function->name, SIZE_MAX);
	fputc('\n', out);
	count(tally, function->count);
}

/* As from gcov: falling through, then being taken. */
static void put_branch(FILE *out, const struct sl_covered *branch, struct tally *tally)
{
	const uint64_t ways[] = { branch->count - SL_MIN(branch->count, branch->taken),
				  branch->taken };

	if (tally->line != branch->line)
		tally->branches = 0;
	tally->line = branch->line;
	for (size_t i = 0; i < SL_COUNT(ways); i++) {
		fprintf(out, "BRDA:%" PRIu32 ",0,%" PRIu32 ",", branch->line, tally->branches++);
		if (branch->count)
			fprintf(out, "%" PRIu64 "\n", ways[i]);
		else
			fputs("-\n", out);
		count(tally, ways[i]);
	}
}

static void put_line(FILE *out, const struct sl_covered *line, struct tally *tally)
{
	fprintf(out, "DA:%" PRIu32 ",%" PRIu64 "\n", line->line, line->count);
	count(tally, line->count);
}

static const struct {
	void (*put)(FILE *out, const struct sl_covered *item, struct tally *tally);
	const char *prefix;
} kinds[] = {
	[SL_COVERED_FUNCTION] = { put_function, "FN" },
	[SL_COVERED_BRANCH] = { put_branch, "BR" },
	[SL_COVERED_LINE] = { put_line, "L" },
};

/* Returns the first item of the next source file. */
static const struct sl_covered *put_record(FILE *out, const struct sl_covered *item,
					   const struct sl_covered *end)
{
	const char *file = item->file;

	fputs("SF:", out);
	sl_export_put_text(out, file, SIZE_MAX);
	fputc('\n', out);
	for (size_t kind = 0; kind < SL_COUNT(kinds); kind++) {
		struct tally tally = { 0 };

		for (; item < end && item->kind == kind && strcmp(item->file, file) == 0; item++)
			kinds[kind].put(out, item, &tally);
		fprintf(out, "%sF:%zu\n%sH:%zu\n", kinds[kind].prefix, tally.found,
			kinds[kind].prefix, tally.hit);
	}
	fputs("end_of_record\n", out);
	return item;
}

static bool is_partial(const struct sl_binary_profile *binary, const struct sl_export *request)
{
	const struct sl_account *account = &binary->profile->account;

	return sl_account_has_loss(account) || account->windowed || account->overwritten ||
	       account->filtered || !sl_selects_all(&request->input->selection);
}

static enum sl_status write_file(const struct sl_binary_profile *binary,
				 const struct sl_export *request, FILE *out, struct sl_error *err)
{
	sl_coverage coverage;
	enum sl_status status = sl_coverage_of(binary, &coverage, err);

	if (status == SL_OK && is_partial(binary, request)) {
		sl_warn(request->input->log, "%s: " CAVEAT, binary->image->name);
		fputs("# " CAVEAT "\nTN:partial_trace\n", out);
	} else if (status == SL_OK) {
		fputs("TN:\n", out);
	}
	for (const struct sl_covered *item = coverage.items;
	     status == SL_OK && item < coverage.items + coverage.count;)
		item = put_record(out, item, coverage.items + coverage.count);
	sl_vec_free(&coverage);
	return status;
}

const struct sl_export_format sl_export_lcov = {
	.name = "lcov",
	.summary = "line, function and branch coverage, for genhtml",
	.write_binary = write_file,
	.extension = "info",
};
