/*
 * lcov's tracefile, for genhtml and the many tools that read it.
 *
 * lcov 1 cannot read where a function ends, so lcov 2 takes each to reach to the next. It refuses a
 * file unless all of these hold, though true counts of machine code can break them:
 *
 *	No line has run in a function that has not.
 *	On a line that has run and has branches, one of those has run.
 *	No two functions of a file have the same name.
 */
#include <inttypes.h>

#include "analysis/source/coverage.h"
#include "export/per_binary.h"
#include "image/source.h"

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

/* lcov 1 ends a name at a comma, as in "pair<int, int>". */
static void put_name(FILE *out, const struct sl_covered *function)
{
	const char *rest = function->name;

	for (const char *comma; (comma = strchr(rest, ',')); rest = comma + 1) {
		sl_export_put_text(out, rest, (size_t)(comma - rest));
		fputs("\\x2c", out);
	}
	sl_export_put_text(out, rest, SIZE_MAX);
	if (function->shares_name)
		fprintf(out, ":%" PRIu32, function->own_line);
	fputc('\n', out);
}

static void put_function(FILE *out, const struct sl_covered *function, struct tally *tally)
{
	fprintf(out, "FN:%" PRIu32 ",", function->line);
	put_name(out, function);
	fprintf(out, "FNDA:%" PRIu64 ",", function->count);
	put_name(out, function);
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

/* Some neighbouring items, which are of one file or one line. */
struct items {
	struct sl_covered *first, *end;
};

static bool any_has_run(struct items line, unsigned int kind)
{
	for (const struct sl_covered *item = line.first; item < line.end; item++)
		if (item->kind == kind && item->count)
			return true;
	return false;
}

/*
 * Drops the items that would break the first two rules, and returns the new end. Such a line is
 * outside any function, as a global's initialiser is, or in one that optimising left no code of.
 * Such a branch is in a path that only an exception takes, or in a copy of the line that never ran.
 */
static struct sl_covered *drop_contradictions(struct items file)
{
	struct sl_covered *kept = file.first;
	bool in_idle_function = false;

	for (struct items line = { file.first, file.first }; line.end < file.end;
	     line.first = line.end) {
		bool has_run, keeps[SL_COUNT(kinds)];

		while (line.end++->kind != SL_COVERED_LINE)
			;
		has_run = line.end[-1].count;
		keeps[SL_COVERED_FUNCTION] = !has_run || any_has_run(line, SL_COVERED_FUNCTION);
		if (line.first->kind == SL_COVERED_FUNCTION && keeps[SL_COVERED_FUNCTION])
			in_idle_function = !has_run;
		keeps[SL_COVERED_LINE] = !has_run || !in_idle_function;
		keeps[SL_COVERED_BRANCH] =
			keeps[SL_COVERED_LINE] && has_run == any_has_run(line, SL_COVERED_BRANCH);
		for (const struct sl_covered *item = line.first; item < line.end; item++)
			if (keeps[item->kind])
				*kept++ = *item;
	}
	return kept;
}

static void put_record(FILE *out, struct items file)
{
	fputs("SF:", out);
	sl_export_put_text(out, file.first->file, SIZE_MAX);
	fputc('\n', out);
	for (size_t kind = 0; kind < SL_COUNT(kinds); kind++) {
		struct tally tally = { 0 };

		for (const struct sl_covered *item = file.first; item < file.end; item++)
			if (item->kind == kind)
				kinds[kind].put(out, item, &tally);
		fprintf(out, "%sF:%zu\n%sH:%zu\n", kinds[kind].prefix, tally.found,
			kinds[kind].prefix, tally.hit);
	}
	fputs("end_of_record\n", out);
}

static void put_records(FILE *out, struct sl_coverage *coverage)
{
	struct sl_covered *next = coverage->all.items, *end = next + coverage->all.count;

	while (next < end) {
		struct sl_covered *first = next;

		while (next < end && strcmp(next->file, first->file) == 0)
			next++;
		put_record(out, (struct items){ first, drop_contradictions(
							       (struct items){ first, next }) });
	}
}

/* The counts are right for the build, but genhtml would set them beside what is there now. */
static enum sl_status warn_of_stale_files(const struct sl_coverage *coverage,
					  const struct sl_image *image, const struct sl_log *log,
					  struct sl_error *err)
{
	struct sl_sources sources = { .incidental = true };
	const char *file = "", *first = NULL;
	size_t count = 0;

	SL_VEC_EACH(item, &coverage->all) {
		if (strcmp(item->file, file) != 0 && sl_source_stale(&sources, image, item->file) &&
		    !count++)
			first = item->file;
		file = item->file;
	}
	if (count)
		sl_warn(log,
			"%s%s changed after %s was built; give genhtml the old source, or rebuild and "
			"record again",
			first, count > 1 ? " and other files" : "", image->name);
	sl_sources_free(&sources);
	return sl_pass_shortage(&sources.shortage, err);
}

static enum sl_status write_file(const struct sl_binary_profile *binary,
				 const struct sl_export *request, FILE *out, struct sl_error *err)
{
	const struct sl_account *account = &binary->profile->analysis->account;
	struct sl_coverage coverage;
	enum sl_status status = sl_coverage_of(binary, &coverage, err);

	if (status == SL_OK)
		status = warn_of_stale_files(&coverage, binary->image, request->input->log, err);
	if (status == SL_OK && sl_account_reasons(account)) {
		sl_warn(request->input->log, "%s: " CAVEAT, binary->image->name);
		fprintf(out, "# " CAVEAT "\n# the capture is %s\nTN:partial_trace\n",
			sl_statement_of(account).text);
	} else if (status == SL_OK) {
		fputs("TN:\n", out);
	}
	if (status == SL_OK)
		put_records(out, &coverage);
	sl_coverage_free(&coverage);
	return status;
}

const struct sl_export_format sl_export_lcov = {
	.name = "lcov",
	.summary = "line, function and branch coverage, for genhtml",
	.text_start = "^(#[^\n]*\n)*TN:[a-z_]*\nSF:",
	.write_binary = write_file,
	.extension = "info",
};
