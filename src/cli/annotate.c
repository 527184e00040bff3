#include <inttypes.h>

#include "analysis/listing.h"
#include "cli/commands.h"
#include "cli/question.h"

/* Shares of the function, in per cent, at which a row stands out. */
#define HOT  5
#define WARM 0.5

struct settings {
	bool source, assembly;
};

static const struct cli_option options[] = {
	{ 0, "source", NULL, cli_set_flag, offsetof(struct settings, source), "only the source" },
	{ 0, "asm", NULL, cli_set_flag, offsetof(struct settings, assembly),
	  "only the disassembly" },
	{ 0 },
};

static const char *colour_of(const struct sl_row *row, double share)
{
	if (row->kind == SL_ROW_CAPTION)
		return "\033[36m";
	if (!row->count)
		return "\033[2m";
	return share >= HOT ? "\033[31m" : share >= WARM ? "\033[33m" : "";
}

static void print_row(const struct sl_row *row, uint64_t total, bool is_assembly)
{
	double share = cli_percent(row->count, total);
	bool colour = cli_use_colour(stdout);

	fputs(colour ? colour_of(row, share) : "", stdout);
	if (row->kind == SL_ROW_CODE)
		printf("%6.2f%% %14s", share, cli_count(row->count).text);
	else
		printf("%22s", "");
	if (row->kind == SL_ROW_CAPTION)
		fputs("  ", stdout);
	else
		printf(is_assembly ? "  %8" PRIx64 "  " : "  %8" PRIu64 "  ", row->place);
	cli_put_text(stdout, row->text);
	if (row->aside) {
		fputs(*row->text ? "   // " : "// ", stdout);
		cli_put_text(stdout, row->aside);
	}
	puts(colour ? "\033[0m" : "");
}

static void print_rows(const sl_rows *rows, const char *unit, uint64_t total, bool is_assembly)
{
	putchar('\n');
	cli_heading("%7s %14s  %8s  %s", "Share", unit, is_assembly ? "Address" : "Line",
		    is_assembly ? "Disassembly" : "Source");
	SL_VEC_EACH(row, rows)
		print_row(row, total, is_assembly);
}

static void explain_no_source(const struct sl_function *function)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	struct sl_dwarf *dwarf;
	struct sl_error err;

	if (sl_image_dwarf(function->image, &dwarf, &err) != SL_OK)
		cli_say("no source: %s", err.message);
	else if (sl_image_frames(function->image, function->symbol->offset, frames) &&
		 frames->at.file)
		cli_say("no source: cannot read %s; say where it is with --source-dir",
			frames->at.file);
	else
		cli_say("no source: %s has no line numbers; build it with -g", function->name);
}

static void print_listing(const struct sl_stacks *stacks, const struct sl_function_tally *tally,
			  const struct sl_listing *listing, const struct settings *settings)
{
	const struct sl_function *function = sl_calltree_function(&stacks->tree, tally->function);
	bool both = settings->source == settings->assembly;

	cli_put_function(function);
	printf(": %s %s of its own, %.2f%% of all", cli_count(tally->self.count).text,
	       sl_stacks_unit(stacks),
	       cli_percent(tally->self.count, sl_calltree_total(&stacks->tree)));
	if (!stacks->event && !stacks->account.any_stored)
		printf(", in %s call%s", cli_count(tally->calls).text,
		       tally->calls == 1 ? "" : "s");
	putchar('\n');
	if ((both || settings->source) && listing->source.count)
		print_rows(&listing->source, stacks->event ? "Samples" : "Instructions",
			   tally->self.count, false);
	else if (both || settings->source)
		explain_no_source(function);
	if (both || settings->assembly)
		print_rows(&listing->assembly, stacks->event ? "Samples" : "Runs",
			   tally->self.count, true);
}

static enum sl_status print_all(const struct cli_question *question, struct sl_sought *sought,
				const struct sl_hits *hits, const struct settings *settings,
				struct sl_error *err)
{
	const struct sl_calltree *tree = &question->stacks.tree;
	struct sl_lister lister = { .sources.folder = question->source_folder };
	sl_tallies tallies = { 0 };
	enum sl_status status = sl_calltree_tally(tree, SL_ALL_FUNCTIONS, NULL, &tallies, err);
	size_t printed = 0;

	SL_VEC_EACH(tally, &tallies) {
		struct sl_listing listing = { 0 };

		if (status != SL_OK || !sl_is_sought(sought, tally->function))
			continue;
		status = sl_listing_make(&lister, sl_calltree_function(tree, tally->function), hits,
					 &listing, err);
		if (status == SL_OK) {
			fputs(printed++ ? "\n" : "", stdout);
			print_listing(&question->stacks, tally, &listing, settings);
		}
		sl_listing_free(&listing);
	}
	sl_vec_free(&tallies);
	sl_lister_free(&lister);
	return status;
}

static enum sl_status answer(struct cli_question *question, const void *settings, char **operands,
			     struct sl_error *err)
{
	struct sl_sought sought = { operands[0], &question->stacks.tree.functions, { 0 } };
	struct sl_hits hits;
	enum sl_status status;

	if (!sought.name)
		return sl_fail(
			err, SL_E_INVALID,
			"annotate needs a function; 'sightline report' lists those that ran");
	question->stacks.counts_suffice = true;
	sl_hits_init(&hits);
	sl_stacks_watch(&question->stacks, &hits.observer);
	status = cli_question_read(question, operands + 1, err);
	if (status == SL_OK)
		status = sl_calltree_check_sought(&question->stacks.tree, &sought, err);
	if (status == SL_OK)
		status = sl_hits_finish(&hits, err);
	if (status == SL_OK)
		status = print_all(question, &sought, &hits, settings, err);
	sl_sought_free(&sought);
	sl_hits_free(&hits);
	return status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	const struct cli_asker asker = {
		.usage = "[OPTIONS] FUNCTION [CAPTURE...]",
		.description =
			"Shows a function's source and disassembly, with how often each part ran\n"
			"and how often each branch was taken.",
		.options = options,
		.settings = &settings,
		.answer = answer,
	};

	return cli_ask(&asker, argc, argv);
}

const struct cli_command cli_annotate = { "annotate", "show a function's code with its counts",
					  run };
