/* calls FUNCTION: one pass over the trace measures its calls, and a second looks inside two. */
#include "analysis/queries/contrast.h"
#include "analysis/queries/lengths.h"
#include "cli/commands/calls.h"
#include "cli/render/json_objects.h"

#define BAR_WIDTH	  32
#define MAX_BINS	  65 /* One for 0, and one for each power of two. */
#define FEW_LENGTHS	  16 /* Up to this many get a bin each. */
#define DIFFERENCES_SHOWN 12
#define MEDIAN		  500
#define SLOWEST		  1000

static const struct {
	const char *name;
	unsigned int permille;
} ranks[] = { { "min", 0 },   { "p50", MEDIAN }, { "p90", 900 },
	      { "p99", 990 }, { "p99.9", 999 },	 { "max", SLOWEST } };

struct bin {
	uint64_t least, most, calls;
};

struct study {
	struct sl_function_match match;
	struct sl_lengths lengths;
	struct sl_analysis second_pass;
	struct sl_stacks again; /* Its stacks. */
	struct sl_contrast contrast;
	struct bin bins[MAX_BINS];
	size_t bin_count;
	uint64_t inlined; /* The weight of its inlined copies, which are in no call of it. */
};

static void fill_bins(struct study *study)
{
	bool few = study->lengths.distinct.count <= FEW_LENGTHS;
	struct bin *bin = NULL;

	SL_VEC_EACH(length, &study->lengths.distinct) {
		/* Two numbers have the same top bit if they differ only below it. */
		if (!bin || few || (bin->least ^ length->length) > bin->least) {
			bin = &study->bins[study->bin_count++];
			bin->least = length->length;
		}
		bin->most = length->length;
		bin->calls += length->calls;
	}
}

static struct cli_figure figure_of(const struct study *study, uint64_t length)
{
	return study->lengths.by_time ? cli_duration(length) : cli_count(length);
}

static void print_histogram(const struct study *study)
{
	uint64_t tallest = 0;

	for (size_t i = 0; i < study->bin_count; i++)
		tallest = SL_MAX(tallest, study->bins[i].calls);
	cli_heading("%14s %14s %12s", "From", "To", "Calls");
	for (const struct bin *bin = study->bins; bin < study->bins + study->bin_count; bin++) {
		printf("%14s %14s %12s  ", figure_of(study, bin->least).text,
		       figure_of(study, bin->most).text, cli_count(bin->calls).text);
		cli_put_bar(stdout, (double)bin->calls / (double)tallest, BAR_WIDTH);
		putchar('\n');
	}
	putchar('\n');
	for (size_t i = 0; i < SL_COUNT(ranks); i++)
		printf("%s%s %s", i ? "   " : "", ranks[i].name,
		       figure_of(study, sl_lengths_rank(&study->lengths, ranks[i].permille)->length)
			       .text);
	putchar('\n');
}

static const struct sl_thread_entry *thread_of(const struct study *study,
					       const struct sl_call *call)
{
	return &study->second_pass.threads.all.items[call->who.thread];
}

static void print_call(const struct study *study, const char *label, enum sl_contrast_side side)
{
	const struct sl_call *call = &study->contrast.calls[side];

	printf("%s %s %s", label, cli_count(call->weight).text, sl_stacks_unit(&study->again));
	if (sl_stacks_have_time(&study->again))
		printf(" and %s of %s time", cli_duration(call->end - call->start).text,
		       sl_clock_name(study->again.clock));
	fputs(", in ", stdout);
	cli_put_text(stdout, sl_thread_title(thread_of(study, call)).text);
	if (sl_stacks_have_time(&study->again))
		printf("; --time %s,%s", cli_instant(call->start).text,
		       cli_instant(call->end + 1).text);
	putchar('\n');
}

static void print_contrast(const struct study *study)
{
	const struct sl_contrast *contrast = &study->contrast;
	size_t count = contrast->differences.count;

	putchar('\n');
	print_call(study, "The median call: ", SL_TYPICAL);
	print_call(study, "The slowest call:", SL_SLOWEST);
	if (!count) {
		printf("They ran as many %s in every function.\n", sl_stacks_unit(&study->again));
		return;
	}
	putchar('\n');
	cli_heading("%14s %14s %14s %21s  What the slowest did differently", "Extra", "Slowest",
		    "Median", "Calls");
	for (size_t i = 0; i < SL_MIN(count, DIFFERENCES_SHOWN); i++) {
		const struct sl_difference *row = &contrast->differences.items[i];

		printf("%14s %14s %14s %9s vs %-8s  ",
		       cli_change(row->self[SL_TYPICAL], row->self[SL_SLOWEST]).text,
		       cli_count(row->self[SL_SLOWEST]).text, cli_count(row->self[SL_TYPICAL]).text,
		       cli_count(row->calls[SL_SLOWEST]).text,
		       cli_count(row->calls[SL_TYPICAL]).text);
		cli_put_function(sl_calltree_function(&study->again.tree, row->function));
		putchar('\n');
	}
	if (count > DIFFERENCES_SHOWN)
		printf("%zu more functions differ; --json lists all.\n", count - DIFFERENCES_SHOWN);
}

static void print_study(const struct study *study)
{
	const struct sl_lengths *lengths = &study->lengths;

	cli_print_statement("The capture", &study->second_pass.account);
	cli_put_text(stdout, study->match.name);
	printf(": %s call%s; lengths in %s%s, with callees\n", cli_count(lengths->calls).text,
	       cli_plural(lengths->calls),
	       lengths->by_time ? sl_clock_name(study->again.clock) : sl_stacks_unit(&study->again),
	       lengths->by_time ? " time" : "");
	if (study->again.clock == SL_CLOCK_MODELLED)
		printf("Time is %s.\n", sl_stacks_clock(&study->again).text);
	if (lengths->partial)
		printf("%s parts of other calls are left out: their start or end was not seen.\n",
		       cli_count(lengths->partial).text);
	if (study->inlined)
		printf("It also ran inlined, for %s %s. That code has no calls to measure;\n"
		       "'sightline report --callers' and 'sightline annotate' show it.\n",
		       cli_count(study->inlined).text, sl_stacks_unit(&study->again));
	putchar('\n');
	print_histogram(study);
	print_contrast(study);
}

static json_t *describe_call(const struct study *study, enum sl_contrast_side side)
{
	const struct sl_call *call = &study->contrast.calls[side];
	json_t *list = json_array();

	SL_VEC_EACH(row, &study->contrast.differences) {
		json_t *entry = cli_describe_function(
			sl_calltree_function(&study->again.tree, row->function));

		sl_json_set(&entry, "self", sl_json_number(row->self[side]));
		sl_json_set(&entry, "calls", sl_json_number(row->calls[side]));
		sl_json_append(&list, entry);
	}
	return json_pack("{so so so so so}", "tid", sl_json_id(thread_of(study, call)->tid),
			 "start", sl_json_number(call->start), "end", sl_json_number(call->end),
			 sl_stacks_unit(&study->again), sl_json_number(call->weight), "differences",
			 list);
}

static json_t *describe_study(const struct study *study)
{
	const struct sl_lengths *lengths = &study->lengths;
	json_t *answer = cli_describe_stacks(&study->again);
	json_t *percentiles = json_object(), *bins = json_array();

	for (size_t i = 0; i < SL_COUNT(ranks); i++)
		sl_json_set(&percentiles, ranks[i].name,
			    sl_json_number(sl_lengths_rank(lengths, ranks[i].permille)->length));
	for (const struct bin *bin = study->bins; bin < study->bins + study->bin_count; bin++)
		sl_json_append(&bins, json_pack("{so so so}", "from", sl_json_number(bin->least),
						"to", sl_json_number(bin->most), "calls",
						sl_json_number(bin->calls)));
	sl_json_set(&answer, "unit",
		    json_string(lengths->by_time ? "ns" : sl_stacks_unit(&study->again)));
	sl_json_set(&answer, "calls", sl_json_number(lengths->calls));
	sl_json_set(&answer, "partial", sl_json_number(lengths->partial));
	sl_json_set(&answer, "inlined_weight", sl_json_number(study->inlined));
	sl_json_set(&answer, "percentiles", percentiles);
	sl_json_set(&answer, "histogram", bins);
	sl_json_set(&answer, "median", describe_call(study, SL_TYPICAL));
	sl_json_set(&answer, "slowest", describe_call(study, SL_SLOWEST));
	return answer;
}

/* Titles are made once all has been read, so a function that is named by one takes another pass. */
static enum sl_status measure_again(struct study *study, const struct cli_question *question,
				    struct sl_error *err)
{
	struct sl_analysis analysis = { .input = &question->read.input,
					.weighting.wanted = question->analysis.weighting.wanted };
	struct sl_stacks stacks;
	enum sl_status status = sl_stacks_init(&stacks, &analysis, err);

	stacks.no_inline = true;
	sl_stacks_watch(&stacks, &study->lengths.observer);
	if (status == SL_OK)
		status = sl_analysis_reread(&analysis, &question->analysis, err);
	sl_stacks_free(&stacks);
	sl_analysis_free(&analysis);
	return status;
}

static enum sl_status say_where_inlined(const struct sl_calltree *tree,
					struct sl_function_match *match, struct sl_error *err)
{
	const struct sl_call_node *most = NULL;

	SL_VEC_EACH(node, &tree->nodes)
		if (sl_calltree_function(tree, node->function)->inlined &&
		    sl_function_matches(match, node->function) &&
		    (!most || node->tally.total.weight > most->tally.total.weight))
			most = node;
	if (!most)
		return sl_function_match_fail(match, err);
	while (sl_calltree_function(tree, most->function)->inlined)
		most = &tree->nodes.items[most->parent];
	return sl_fail(err, SL_E_NOT_FOUND,
		       "%s ran only inlined, as in %s, so it has no calls to measure; "
		       "'sightline annotate' and 'sightline report --callers' show what it cost",
		       match->name, sl_calltree_function(tree, most->function)->title);
}

/* Always fails. No real function has the name, and the first pass left out the inlined ones. */
static enum sl_status explain_no_calls(const struct cli_question *question, const char *name,
				       struct sl_error *err)
{
	struct sl_analysis analysis = { .input = &question->read.input,
					.weighting.wanted = question->analysis.weighting.wanted };
	struct sl_function_match match = { name, &analysis.functions, { 0 } };
	struct sl_stacks stacks;
	enum sl_status status = sl_stacks_init(&stacks, &analysis, err);

	if (status == SL_OK)
		status = sl_analysis_reread(&analysis, &question->analysis, err);
	if (status == SL_OK)
		status = say_where_inlined(&stacks.tree, &match, err);
	sl_function_match_free(&match);
	sl_stacks_free(&stacks);
	sl_analysis_free(&analysis);
	return status;
}

static enum sl_status measure(struct study *study, struct cli_question *question, char **captures,
			      struct sl_error *err)
{
	sl_stacks_watch(&question->stacks, &study->lengths.observer);
	question->analysis.keeps_captures = true;
	question->stacks.no_inline = true;
	SL_TRY(cli_question_read(question, captures, err));
	SL_TRY(cli_need_trace(question, "measuring calls", err));
	if (study->lengths.by_time && !sl_stacks_have_time(&question->stacks))
		return sl_fail(
			err, SL_E_UNSUPPORTED,
			"a trace that was made with --timing off has no time; leave out --by-time");
	sl_function_match_free(&study->match);
	if (sl_calltree_check_match(&question->stacks.tree, &study->match, err) != SL_OK)
		return explain_no_calls(question, study->match.name, err);
	if (!study->lengths.calls && !study->lengths.partial)
		SL_TRY(measure_again(study, question, err));
	if (!study->lengths.calls)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "no call of %s was seen from its start to its end; "
			       "'sightline report --total' shows the part that was",
			       study->match.name);
	sl_lengths_finish(&study->lengths);
	fill_bins(study);
	return SL_OK;
}

static enum sl_status weigh_inlined(struct study *study, struct sl_error *err)
{
	const struct sl_calltree *tree = &study->again.tree;
	struct sl_function_match match = { study->match.name, tree->functions, { 0 } };
	sl_tallies tallies = { 0 };
	const enum sl_status status =
		sl_calltree_tally(tree, SL_ALL_FUNCTIONS, NULL, &tallies, err);

	SL_VEC_EACH(row, &tallies)
		if (sl_calltree_function(tree, row->function)->inlined &&
		    sl_function_matches(&match, row->function))
			study->inlined += row->tally.total.weight;
	sl_vec_free(&tallies);
	sl_function_match_free(&match);
	return status;
}

static enum sl_status look_inside(struct study *study, struct cli_question *question,
				  struct sl_error *err)
{
	sl_contrast_init(&study->contrast, &sl_lengths_rank(&study->lengths, MEDIAN)->first,
			 &sl_lengths_rank(&study->lengths, SLOWEST)->first);
	study->second_pass.input = &question->read.input;
	study->second_pass.weighting.wanted = question->analysis.weighting.wanted;
	SL_TRY(sl_stacks_init(&study->again, &study->second_pass, err));
	sl_stacks_watch(&study->again, &study->contrast.observer);
	SL_TRY(sl_analysis_reread(&study->second_pass, &question->analysis, err));
	sl_contrast_finish(&study->contrast);
	return weigh_inlined(study, err);
}

enum sl_status cli_call_lengths(struct cli_question *question,
				const struct cli_calls_settings *settings, const char *function,
				char **captures, struct sl_error *err)
{
	struct study study = { .match = { function, &question->analysis.functions, { 0 } } };
	enum sl_status status;

	sl_lengths_init(&study.lengths, &study.match, settings->by_time);
	status = measure(&study, question, captures, err);
	if (status == SL_OK)
		status = look_inside(&study, question, err);
	if (status == SL_OK && settings->json)
		status = sl_json_print(stdout, describe_study(&study), err);
	else if (status == SL_OK)
		print_study(&study);
	sl_contrast_free(&study.contrast);
	sl_stacks_free(&study.again);
	sl_analysis_free(&study.second_pass);
	sl_lengths_free(&study.lengths);
	sl_function_match_free(&study.match);
	return status;
}
