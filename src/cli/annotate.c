#include <inttypes.h>

#include "analysis/listing.h"
#include "cli/commands.h"
#include "cli/json_objects.h"
#include "cli/question.h"

/* Shares of the function, in per cent, at which a row stands out. */
#define HOT  5
#define WARM 0.5

struct settings {
	const char *function, *event, *source_folder;
	bool source, assembly, json;
};

struct annotator {
	const struct settings *settings;
	const struct sl_stacks *stacks;
	struct sl_hits hits;
	struct sl_lister lister;
	json_t *functions;
	size_t shown;
};

#define AT(field) offsetof(struct settings, field)

static const struct cli_option options[] = {
	{ 's', "symbol", "FUNCTION", cli_set_text, AT(function),
	  "another way to name the function, as in perf" },
	{ 0, "source", NULL, cli_set_flag, AT(source), "only the source" },
	{ 0, "asm", NULL, cli_set_flag, AT(assembly), "only the disassembly" },
	CLI_EVENT_OPTION(AT(event)),
	CLI_SOURCE_OPTION(AT(source_folder)),
	CLI_JSON_OPTION(AT(json)),
	CLI_PERF_READ_OPTIONS,
	{ 0 },
};

static enum cli_style style_of(const struct sl_row *row, double share)
{
	if (row->kind == SL_ROW_CAPTION)
		return CLI_CYAN;
	if (!row->count)
		return CLI_DIM;
	return share >= HOT ? CLI_RED : share >= WARM ? CLI_YELLOW : CLI_PLAIN;
}

static void print_row(const struct sl_row *row, uint64_t total, bool is_assembly)
{
	double share = cli_percent(row->count, total);

	fputs(cli_paint(style_of(row, share)), stdout);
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
	puts(cli_paint(CLI_PLAIN));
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
	printf(": %s %s%s of its own, %.2f%% of all", cli_count(tally->self.count).text,
	       stacks->event ? "sample" : "instruction", cli_plural(tally->self.count),
	       cli_percent(tally->self.count, sl_calltree_total(&stacks->tree)));
	if (!stacks->event && !stacks->account.any_stored)
		printf(", in %s call%s", cli_count(tally->calls).text, cli_plural(tally->calls));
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

/* A caption among source lines names their file. */
static json_t *describe_lines(const sl_rows *rows)
{
	json_t *list = json_array();
	const char *file = NULL;

	SL_VEC_EACH(row, rows) {
		if (row->kind == SL_ROW_CAPTION)
			file = row->text;
		else if (row->kind == SL_ROW_CODE)
			cli_json_append(&list, json_pack("{so so so so}", "file",
							 cli_json_text_or_null(file), "line",
							 cli_json_number(row->place), "text",
							 cli_json_text(row->text), "self",
							 cli_json_number(row->count)));
	}
	return list;
}

static json_t *describe_code(const struct annotator *annotator, const struct sl_function *function,
			     const sl_rows *rows)
{
	uint64_t start = function->symbol->offset;
	uint64_t shift = sl_shown_address(function->image, start) - start;
	json_t *list = json_array();

	SL_VEC_EACH(row, rows) {
		uint64_t offset = row->place - shift;
		json_t *entry;

		if (row->kind != SL_ROW_CODE)
			continue;
		entry = json_pack("{so so so so}", "address", cli_json_address(row->place), "text",
				  cli_json_text(row->text), "self", cli_json_number(row->count),
				  "frames", cli_describe_frames(function->image, offset));
		if (annotator->hits.exact)
			cli_json_set(&entry, "taken",
				     cli_json_number(
					     sl_hits_at(&annotator->hits, function->image, offset)
						     .taken));
		cli_json_append(&list, entry);
	}
	return list;
}

static json_t *describe_listing(const struct annotator *annotator,
				const struct sl_function_tally *tally,
				const struct sl_listing *listing)
{
	const struct sl_function *function =
		sl_calltree_function(&annotator->stacks->tree, tally->function);
	json_t *entry = cli_describe_function(function);

	cli_json_set(&entry, "self", cli_json_number(tally->self.count));
	cli_json_set(&entry, "lines", describe_lines(&listing->source));
	cli_json_set(&entry, "code", describe_code(annotator, function, &listing->assembly));
	return entry;
}

static enum sl_status show_function(struct annotator *annotator,
				    const struct sl_function_tally *tally, struct sl_error *err)
{
	const struct sl_stacks *stacks = annotator->stacks;
	struct sl_listing listing = { 0 };
	enum sl_status status = sl_listing_make(
		&annotator->lister, sl_calltree_function(&stacks->tree, tally->function),
		&annotator->hits, &listing, err);

	if (status == SL_OK && annotator->settings->json) {
		cli_json_append(&annotator->functions,
				describe_listing(annotator, tally, &listing));
	} else if (status == SL_OK) {
		fputs(annotator->shown++ ? "\n" : "", stdout);
		print_listing(stacks, tally, &listing, annotator->settings);
	}
	sl_listing_free(&listing);
	return status;
}

static enum sl_status show_named(struct annotator *annotator, const sl_tallies *tallies,
				 const char *name, struct sl_error *err)
{
	const struct sl_calltree *tree = &annotator->stacks->tree;
	struct sl_sought sought = { name, &tree->functions, { 0 } };
	enum sl_status status = sl_calltree_check_sought(tree, &sought, err);

	SL_VEC_EACH(tally, tallies)
		if (status == SL_OK && sl_is_sought(&sought, tally->function))
			status = show_function(annotator, tally, err);
	sl_sought_free(&sought);
	return status;
}

static enum sl_status show_busiest(struct annotator *annotator, const sl_tallies *tallies,
				   struct sl_error *err)
{
	const struct sl_function_tally *busiest = NULL;

	SL_VEC_EACH(tally, tallies) {
		const struct sl_function *function =
			sl_calltree_function(&annotator->stacks->tree, tally->function);

		if (function->symbol && sl_image_code(function->image, function->symbol->offset) &&
		    (!busiest || tally->self.count > busiest->self.count))
			busiest = tally;
	}
	if (!busiest)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "no function that ran has both a symbol and code; see --sysroot");
	return show_function(annotator, busiest, err);
}

/* With no @name, it is the function that did most itself. */
static enum sl_status show(struct annotator *annotator, const char *name, struct sl_error *err)
{
	sl_tallies tallies = { 0 };
	enum sl_status status;
	json_t *answer;

	SL_TRY(sl_hits_finish(&annotator->hits, err));
	status = sl_calltree_tally(&annotator->stacks->tree, SL_ALL_FUNCTIONS, NULL, &tallies, err);
	if (status == SL_OK)
		status = name ? show_named(annotator, &tallies, name, err)
			      : show_busiest(annotator, &tallies, err);
	sl_vec_free(&tallies);
	if (status != SL_OK || !annotator->settings->json)
		return status;
	answer = cli_describe_stacks(annotator->stacks);
	cli_json_set(&answer, "functions", json_incref(annotator->functions));
	return cli_json_print(stdout, answer, err);
}

static enum sl_status answer(struct cli_question *question, const void *context, char **operands,
			     struct sl_error *err)
{
	const struct settings *settings = context;
	struct annotator annotator = { .settings = settings,
				       .stacks = &question->stacks,
				       .lister.sources.folder = settings->source_folder,
				       .functions = json_array() };
	const char *name = settings->function;
	enum sl_status status;

	if (!name && operands[0] && !cli_names_capture(&question->read, operands[0]))
		name = *operands++;
	question->stacks.wanted_event = settings->event;
	question->stacks.counts_suffice = true;
	sl_hits_init(&annotator.hits);
	sl_stacks_watch(&question->stacks, &annotator.hits.observer);
	status = cli_question_read(question, operands, err);
	if (status == SL_OK)
		status = show(&annotator, name, err);
	json_decref(annotator.functions);
	sl_lister_free(&annotator.lister);
	sl_hits_free(&annotator.hits);
	return status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	const struct cli_asker asker = {
		.usage = "[OPTIONS] [FUNCTION] [CAPTURE...]",
		.description =
			"Shows a function's source and disassembly, with how often each part ran\n"
			"and how often each branch was taken. FUNCTION defaults to the busiest.",
		.options = options,
		.settings = &settings,
		.answer = answer,
	};

	return cli_ask(&asker, argc, argv);
}

const struct cli_command cli_annotate = { "annotate", "show a function's code with its counts",
					  run };
