#include "analysis/profile/branches.h"
#include "analysis/profile/ranking.h"
#include "analysis/queries/inlined_code.h"
#include "analysis/source/listing.h"
#include "cli/commands.h"
#include "cli/question.h"
#include "cli/render/columns.h"
#include "cli/render/json_objects.h"
#include "cli/render/listing_rows.h"

struct settings {
	const char *function, *event, *source_folder;
	bool source, assembly, json;
};

struct annotator {
	const struct settings *settings;
	const struct sl_stacks *stacks; /* Only for the numbers of calls. */
	struct sl_functions *table;
	struct sl_profile profile;
	struct sl_branches branches;
	struct sl_lister lister;
	json_t *functions;
	size_t shown;
};

/* A function to be listed. */
struct subject {
	const struct sl_function *function;
	size_t number;
	struct sl_cost cost;
	struct sl_columns columns;
	const sl_hosts *hosts; /* Only if it is inlined. */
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

static void print_rows(const struct annotator *annotator, const struct subject *subject,
		       const struct sl_listing *listing, bool is_assembly)
{
	struct cli_listing_layout layout = { &annotator->profile,
					     { &annotator->branches, subject->function->image },
					     subject->cost.weight,
					     .is_assembly = is_assembly };
	struct sl_buffer text = { 0 };

	cli_listing_lay_out(&layout, listing);
	cli_listing_add_titles(&text, &layout);
	putchar('\n');
	cli_heading("%s", sl_buffer_text(&text));
	SL_VEC_EACH(row, layout.rows) {
		sl_buffer_clear(&text);
		cli_listing_add_row(&text, &layout, row);
		fputs(cli_paint(cli_listing_style(&layout, row)), stdout);
		cli_put_text(stdout, sl_buffer_text(&text));
		puts(cli_paint(CLI_PLAIN));
	}
	cli_buffer_free(&text);
}

static void explain_no_file(const struct sl_image *image, const char *path, const char *folder)
{
	struct sl_error why;

	if (sl_listing_take_withheld(image, path, folder, &why))
		cli_say("no source: %s", why.message);
	else
		cli_say("no source: cannot read %s; say where it is with --source-dir", path);
}

static void explain_no_source(const struct sl_function *function, const char *folder)
{
	struct sl_source_frame frames[SL_MAX_INLINE_DEPTH];
	struct sl_dwarf *dwarf;
	struct sl_error err;

	if (function->image->is.kind == SL_IMAGE_ANONYMOUS)
		cli_say("no source: %s was generated at run time", function->title);
	else if (sl_image_dwarf(function->image, &dwarf, &err) != SL_OK)
		cli_say("no source: %s", err.message);
	else if (function->inlined && function->source.file)
		explain_no_file(function->image, function->source.file, folder);
	else if (function->symbol &&
		 sl_image_frames(function->image, function->symbol->offset, frames) &&
		 frames->at.file)
		explain_no_file(function->image, frames->at.file, folder);
	else
		cli_say("no source: %s has no line numbers; build it with -g", function->title);
}

static uint64_t calls_of(const struct sl_calltree *tree, size_t function)
{
	uint64_t calls = 0;

	SL_VEC_EACH(node, &tree->nodes)
		calls += node->function == function ? node->tally.calls : 0;
	return calls;
}

static void print_model(const struct sl_profile *profile)
{
	bool modelled = profile->analysis->weighting.modelled;

	for (size_t i = 0; i < sl_profile_columns(profile); i++)
		modelled |= profile->sampled.items[i].modelled;
	if (modelled)
		printf("Cycles, stalls and misses are %s.\n",
		       sl_statement_of_model(&profile->analysis->account, "modelled").text);
	if (profile->analysis->weighting.by_cycles)
		puts("A trace's cycles are spread evenly over each block. To find the one slow "
		     "instruction, use 'sightline record'.");
}

static void print_head(const struct annotator *annotator, const struct subject *subject)
{
	const struct sl_measure *measure = sl_profile_weighed(&annotator->profile);
	const struct sl_analysis *analysis = annotator->profile.analysis;
	uint64_t count = sl_cost_count(subject->cost);
	uint64_t calls = calls_of(&annotator->stacks->tree, subject->number);

	cli_put_function(subject->function);
	printf(": %s %s%s of its own, %.2f%% of all", cli_count(count).text,
	       analysis->weighting.event ? "sample"
	       : measure->event		 ? "cycle"
					 : "instruction",
	       cli_plural(count), cli_percent(subject->cost.weight, measure->sum.weight));
	if (measure->event) {
		putchar(' ');
		cli_put_text(stdout, measure->event);
	}
	if (!analysis->weighting.event && !analysis->account.any_stored && !subject->hosts)
		printf(", in %s call%s", cli_count(calls).text, cli_plural(calls));
	putchar('\n');
}

static void print_listing(const struct annotator *annotator, const struct subject *subject,
			  const struct sl_listing *listing)
{
	const struct settings *settings = annotator->settings;
	bool both = settings->source == settings->assembly;

	print_head(annotator, subject);
	if ((both || settings->source) && listing->source.count)
		print_rows(annotator, subject, listing, false);
	else if (both || settings->source)
		explain_no_source(subject->function, settings->source_folder);
	if (both || settings->assembly)
		print_rows(annotator, subject, listing, true);
}

/* A caption among source lines names their file. */
static json_t *describe_lines(const struct annotator *annotator, const sl_rows *rows)
{
	json_t *list = json_array();
	const char *file = NULL;

	SL_VEC_EACH(row, rows) {
		json_t *entry;

		if (row->kind == SL_ROW_CAPTION)
			file = row->text;
		if (row->kind != SL_ROW_CODE)
			continue;
		entry = json_pack("{so so so}", "file", sl_json_text_or_null(file), "line",
				  sl_json_number(row->place), "text", sl_json_text(row->text));
		cli_set_self(&entry, annotator->profile.analysis, row->cost);
		cli_set_total(&entry, annotator->profile.analysis, row->total);
		cli_set_columns(&entry, &annotator->profile, row->columns, &row->total_columns);
		cli_set_latencies(&entry, &row->total_columns);
		sl_json_append(&list, entry);
	}
	return list;
}

static json_t *describe_code(const struct annotator *annotator, const struct subject *subject,
			     const sl_rows *rows)
{
	const struct sl_function *function = subject->function;
	const struct sl_hits *hits = &annotator->profile.hits;
	uint64_t start = (subject->hosts ? *subject->hosts->items : function->symbol)->offset;
	uint64_t shift = sl_shown_address(function->image, start) - start;
	json_t *list = json_array();

	SL_VEC_EACH(row, rows) {
		uint64_t offset = row->place - shift;
		json_t *entry;

		if (row->kind != SL_ROW_CODE)
			continue;
		entry = json_pack("{so so}", "address", sl_json_address(row->place), "text",
				  sl_json_text(row->text));
		cli_set_self(&entry, annotator->profile.analysis, row->cost);
		cli_set_columns(&entry, &annotator->profile, row->columns, NULL);
		cli_set_latencies(&entry, &row->columns);
		cli_set_mispredictions(
			&entry,
			&(struct cli_mispredictions){ &annotator->branches, function->image }, row);
		sl_json_set(&entry, "frames", cli_describe_frames(function->image, offset));
		if (hits->exact)
			sl_json_set(
				&entry, "taken",
				sl_json_number(sl_hits_at(hits, function->image, offset).taken));
		sl_json_append(&list, entry);
	}
	return list;
}

static json_t *describe_listing(const struct annotator *annotator, const struct subject *subject,
				const struct sl_listing *listing)
{
	json_t *entry = cli_describe_function(subject->function);

	cli_set_self(&entry, annotator->profile.analysis, subject->cost);
	cli_set_columns(&entry, &annotator->profile, subject->columns, NULL);
	sl_json_set(&entry, "lines", describe_lines(annotator, &listing->source));
	sl_json_set(&entry, "code", describe_code(annotator, subject, &listing->assembly));
	return entry;
}

static enum sl_status show_function(struct annotator *annotator, const struct subject *subject,
				    struct sl_error *err)
{
	struct sl_listing listing = { 0 };
	const struct sl_hits *hits = &annotator->profile.hits;
	enum sl_status status =
		subject->hosts ? sl_listing_make_inlined(&annotator->lister, subject->function,
							 subject->hosts->items,
							 subject->hosts->count, hits, &listing, err)
			       : sl_listing_make(&annotator->lister, subject->function, hits,
						 &listing, err);

	if (status == SL_OK && annotator->settings->json) {
		sl_json_append(&annotator->functions,
			       describe_listing(annotator, subject, &listing));
	} else if (status == SL_OK) {
		if (annotator->shown)
			putchar('\n');
		else
			cli_print_statement("The capture", &annotator->profile.analysis->account);
		if (!annotator->shown)
			print_model(&annotator->profile);
		print_listing(annotator, subject, &listing);
	}
	annotator->shown++;
	sl_listing_free(&listing);
	return status;
}

static enum sl_status show_real(struct annotator *annotator, const struct sl_rank *rank,
				struct sl_error *err)
{
	const struct subject subject = {
		.function = rank->function,
		.number = rank->index,
		.cost = rank->share.self,
		.columns = sl_profile_columns_at(&annotator->profile, SL_BY_FUNCTION, rank->index),
	};

	return show_function(annotator, &subject, err);
}

static enum sl_status show_inlined(struct annotator *annotator, const struct sl_image *image,
				   const char *name, struct sl_error *err)
{
	sl_inlined_codes found = { 0 };
	enum sl_status status = sl_inlined_codes_find(annotator->table, &annotator->profile.hits,
						      image, name, &found, err);

	SL_VEC_EACH(code, &found) {
		const struct subject subject = {
			sl_function_numbered(annotator->table, code->function), code->function,
			code->cost, code->columns, &code->hosts
		};

		if (status == SL_OK)
			status = show_function(annotator, &subject, err);
	}
	sl_inlined_codes_free(&found);
	return status;
}

/* If one image has the real functions, the others' debug information is not read for copies. */
static enum sl_status show_named(struct annotator *annotator, const sl_ranking *ranking,
				 const char *name, struct sl_error *err)
{
	struct sl_function_match match = { name, annotator->table, { 0 } };
	const struct sl_image *only = NULL;
	enum sl_status status = SL_OK;

	SL_VEC_EACH(rank, ranking) {
		if (status != SL_OK || !rank->function->symbol ||
		    !sl_function_matches(&match, (uint32_t)rank->index))
			continue;
		only = !annotator->shown || only == rank->image ? rank->image : NULL;
		status = show_real(annotator, rank, err);
	}
	if (status == SL_OK && !annotator->lister.no_inline)
		status = show_inlined(annotator, only, name, err);
	if (status == SL_OK && !annotator->shown)
		status =
			strcmp(name, SL_UNKNOWN) == 0
				? sl_fail(err, SL_E_NOT_FOUND,
					  "code with no name has no bounds to list; 'sightline report' says which images it is in")
				: sl_function_match_fail(&match, err);
	sl_function_match_free(&match);
	return status;
}

static enum sl_status show_busiest(struct annotator *annotator, const sl_ranking *ranking,
				   struct sl_error *err)
{
	SL_VEC_EACH(rank, ranking)
		if (sl_listing_has_code(rank->function))
			return show_real(annotator, rank, err);
	return sl_fail(err, SL_E_NOT_FOUND, "no function that ran has both a symbol and code; %s",
		       annotator->profile.analysis->account.bare ? "name an ELF file with --image"
								 : "see --sysroot");
}

/* With no @name, it is the function that did most itself. */
static enum sl_status show(struct annotator *annotator, const char *name, struct sl_error *err)
{
	const struct sl_measure *measure = sl_profile_weighed(&annotator->profile);
	sl_ranking ranking = { 0 };
	enum sl_status status;
	json_t *answer;

	if (!measure->sum.weight)
		return sl_analysis_explain_nothing(annotator->profile.analysis, err);
	status = sl_rank_measure(&annotator->profile, measure, SL_BY_FUNCTION, &ranking, err);
	if (status == SL_OK)
		status = name ? show_named(annotator, &ranking, name, err)
			      : show_busiest(annotator, &ranking, err);
	sl_vec_free(&ranking);
	if (status != SL_OK || !annotator->settings->json)
		return status;
	answer = cli_describe_stacks(annotator->stacks);
	sl_json_set(&answer, "functions", json_incref(annotator->functions));
	return sl_json_print(stdout, answer, err);
}

static enum sl_status answer(struct cli_question *question, const void *context, char **operands,
			     struct sl_error *err)
{
	const struct settings *settings = context;
	struct annotator annotator = { .settings = settings,
				       .stacks = &question->stacks,
				       .table = &question->analysis.functions,
				       .lister.sources.folder = settings->source_folder,
				       /* The source listing says so itself. */
				       .lister.sources.log = settings->json ? &cli_log : NULL,
				       .lister.sources.incidental =
					       !settings->json &&
					       settings->assembly > settings->source,
				       .lister.no_inline = question->read.input.no_inline,
				       .lister.all_lines = settings->json,
				       .functions = json_array() };
	const char *name = settings->function;
	enum sl_status status;

	if (!name && operands[0] && !cli_names_capture(&question->read, operands[0]))
		name = *operands++;
	question->analysis.weighting.wanted = settings->event;
	question->stacks.optional = question->stacks.no_inline = true;
	sl_profile_init(&annotator.profile, &question->analysis);
	sl_profile_want_hits(&annotator.profile);
	annotator.profile.with_columns = true;
	sl_branches_init(&annotator.branches, &question->analysis);
	status = cli_question_read(question, operands, err);
	if (status == SL_OK)
		status = show(&annotator, name, err);
	json_decref(annotator.functions);
	sl_lister_free(&annotator.lister);
	sl_branches_free(&annotator.branches);
	sl_profile_free(&annotator.profile);
	return status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	const struct cli_asker asker = {
		.usage = "[OPTIONS] [FUNCTION] [CAPTURE...]",
		.description =
			"Shows a function's source and disassembly, with how often each part ran\n"
			"and how often each branch was taken; from SPE and branch stacks, with misses,\n"
			"latency and mispredictions. FUNCTION defaults to the busiest.",
		.options = options,
		.settings = &settings,
		.answer = answer,
	};

	return cli_ask(&asker, argc, argv);
}

const struct cli_command cli_annotate = { "annotate", "show a function's code with its counts",
					  run };
