/* calls FUNCTION: one pass over the trace measures its calls, and a second looks inside two. */
#include "analysis/contrast.h"
#include "analysis/lengths.h"
#include "cli/calls.h"
#include "cli/json_objects.h"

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
	struct sl_sought sought;
	struct sl_lengths lengths;
	struct sl_stacks again; /* The second pass. */
	struct sl_contrast contrast;
	struct bin bins[MAX_BINS];
	size_t bin_count;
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

static void print_call(const char *label, const struct sl_call *call, enum sl_clock clock)
{
	printf("%s %s instructions and %s of %s time, in ", label,
	       cli_count(call->instructions).text, cli_duration(call->end - call->start).text,
	       sl_clock_name(clock));
	cli_put_text(stdout, sl_runner_name(&call->runner).text);
	printf("; --time %s,%s\n", cli_instant(call->start).text, cli_instant(call->end + 1).text);
}

static void print_contrast(const struct study *study)
{
	const struct sl_contrast *contrast = &study->contrast;
	size_t count = contrast->differences.count;

	putchar('\n');
	print_call("The median call: ", &contrast->calls[SL_TYPICAL], study->again.clock);
	print_call("The slowest call:", &contrast->calls[SL_SLOWEST], study->again.clock);
	if (!count) {
		puts("They ran as many instructions in every function.");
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

	cli_put_text(stdout, study->sought.name);
	printf(": %s call%s; lengths in %s%s, with callees\n", cli_count(lengths->calls).text,
	       cli_plural(lengths->calls),
	       lengths->by_time ? sl_clock_name(study->again.clock) : "instructions",
	       lengths->by_time ? " time" : "");
	if (lengths->partial)
		printf("%s parts of other calls are left out: their start or end was not seen.\n",
		       cli_count(lengths->partial).text);
	putchar('\n');
	print_histogram(study);
	print_contrast(study);
}

static json_t *describe_call(const struct study *study, enum sl_contrast_side side)
{
	const struct sl_call *call = &study->contrast.calls[side];
	const struct sl_thread *thread = call->runner.thread;
	json_t *list = json_array();

	SL_VEC_EACH(row, &study->contrast.differences) {
		json_t *entry = cli_describe_function(
			sl_calltree_function(&study->again.tree, row->function));

		cli_json_set(&entry, "self", cli_json_number(row->self[side]));
		cli_json_set(&entry, "calls", cli_json_number(row->calls[side]));
		cli_json_append(&list, entry);
	}
	return json_pack("{so so so so so}", "tid",
			 thread ? json_integer(thread->tid) : json_null(), "start",
			 cli_json_number(call->start), "end", cli_json_number(call->end),
			 "instructions", cli_json_number(call->instructions), "differences", list);
}

static json_t *describe_study(const struct study *study)
{
	const struct sl_lengths *lengths = &study->lengths;
	json_t *answer = cli_describe_stacks(&study->again);
	json_t *percentiles = json_object(), *bins = json_array();

	for (size_t i = 0; i < SL_COUNT(ranks); i++)
		cli_json_set(&percentiles, ranks[i].name,
			     cli_json_number(sl_lengths_rank(lengths, ranks[i].permille)->length));
	for (const struct bin *bin = study->bins; bin < study->bins + study->bin_count; bin++)
		cli_json_append(&bins, json_pack("{so so so}", "from", cli_json_number(bin->least),
						 "to", cli_json_number(bin->most), "calls",
						 cli_json_number(bin->calls)));
	cli_json_set(&answer, "unit", json_string(lengths->by_time ? "ns" : "instructions"));
	cli_json_set(&answer, "calls", cli_json_number(lengths->calls));
	cli_json_set(&answer, "partial", cli_json_number(lengths->partial));
	cli_json_set(&answer, "percentiles", percentiles);
	cli_json_set(&answer, "histogram", bins);
	cli_json_set(&answer, "median", describe_call(study, SL_TYPICAL));
	cli_json_set(&answer, "slowest", describe_call(study, SL_SLOWEST));
	return answer;
}

static enum sl_status measure(struct study *study, struct cli_question *question, char **captures,
			      struct sl_error *err)
{
	sl_stacks_watch(&question->stacks, &study->lengths.observer);
	question->stacks.keeps_captures = true;
	SL_TRY(cli_question_read(question, captures, err));
	SL_TRY(cli_need_trace(question, "measuring calls", err));
	SL_TRY(sl_calltree_check_sought(&question->stacks.tree, &study->sought, err));
	if (!study->lengths.calls)
		return sl_fail(err, SL_E_NOT_FOUND,
			       "no call of %s was seen from its start to its end; "
			       "'sightline report --total' shows the part that was",
			       study->sought.name);
	sl_lengths_finish(&study->lengths);
	fill_bins(study);
	return SL_OK;
}

static enum sl_status look_inside(struct study *study, struct cli_question *question,
				  struct sl_error *err)
{
	sl_contrast_init(&study->contrast, &sl_lengths_rank(&study->lengths, MEDIAN)->first,
			 &sl_lengths_rank(&study->lengths, SLOWEST)->first);
	SL_TRY(sl_stacks_init(&study->again, err));
	sl_stacks_watch(&study->again, &study->contrast.observer);
	SL_VEC_EACH(capture, &question->stacks.captures)
		SL_TRY(sl_stacks_add(&study->again, *capture, &question->read.input, err));
	sl_contrast_finish(&study->contrast);
	return study->again.tree.failed ? sl_fail_memory(err) : SL_OK;
}

enum sl_status cli_call_lengths(struct cli_question *question,
				const struct cli_calls_settings *settings, const char *function,
				char **captures, struct sl_error *err)
{
	struct study study = { .sought = { function, &question->stacks.tree.functions, { 0 } } };
	enum sl_status status;

	sl_lengths_init(&study.lengths, &study.sought, settings->by_time);
	status = measure(&study, question, captures, err);
	if (status == SL_OK)
		status = look_inside(&study, question, err);
	if (status == SL_OK && settings->json)
		status = cli_json_print(stdout, describe_study(&study), err);
	else if (status == SL_OK)
		print_study(&study);
	sl_contrast_free(&study.contrast);
	sl_stacks_free(&study.again);
	sl_lengths_free(&study.lengths);
	sl_sought_free(&study.sought);
	return status;
}
