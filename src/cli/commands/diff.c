#include <unistd.h>

#include "analysis/queries/diff.h"
#include "base/shorten.h"
#include "cli/commands.h"
#include "cli/question.h"
#include "cli/render/json_objects.h"
#include "session/recorder/recorder.h"

#define NO_LIMIT (-1.0)

struct settings {
	double limit; /* Per cent. */
	const char *event;
	uint64_t rows;
	bool json;
};

struct sides {
	const char *paths[SL_BOTH_SIDES];
	struct sl_input inputs[SL_BOTH_SIDES];
	struct sl_analysis analyses[SL_BOTH_SIDES];
	struct sl_profile profiles[SL_BOTH_SIDES];
};

#define AT(field) offsetof(struct settings, field)

static const struct cli_option options[] = {
	{ 0, "fail-above", "PERCENT", cli_set_percent, AT(limit),
	  "exit with status 1 if the total grew by more" },
	CLI_EVENT_OPTION(AT(event)),
	CLI_TOP_OPTION(AT(rows)),
	CLI_JSON_OPTION(AT(json)),
	CLI_PERF_READ_OPTIONS,
	{ 0 },
};

static double growth(const uint64_t counts[SL_BOTH_SIDES])
{
	double before = (double)counts[SL_BEFORE];

	return 100 * ((double)counts[SL_AFTER] - before) / SL_MAX(before, 1);
}

static void print_figures(const uint64_t counts[SL_BOTH_SIDES])
{
	double percent = growth(counts);

	printf("%15s %15s %s%15s ", cli_count(counts[SL_BEFORE]).text,
	       cli_count(counts[SL_AFTER]).text,
	       percent == 0 ? "" : cli_paint(percent > 0 ? CLI_RED : CLI_GREEN),
	       cli_change(counts[SL_BEFORE], counts[SL_AFTER]).text);
	if (counts[SL_BEFORE] && counts[SL_AFTER])
		printf("%+9.2f%%", percent);
	else
		printf("%10s", counts[SL_AFTER] ? "new" : "gone");
	printf("%s  ", cli_paint(CLI_PLAIN));
}

/* A row that was matched by name can stand for several functions, so it has no title of one. */
static bool has_title(const struct sl_function_diff *row)
{
	return strcmp(row->name, row->function->whole_title) == 0;
}

static void print_function(const struct sl_function_diff *row)
{
	struct sl_function shown = *row->function;
	struct sl_buffer name = { 0 };

	if (!has_title(row))
		sl_shorten(&name, row->name, SL_NAME_WIDTH);
	shown.title = name.data ? name.data : shown.title;
	cli_put_function(&shown);
	cli_buffer_free(&name);
}

static struct sl_statement source_of(const struct sl_profile *profile)
{
	const struct sl_account *account = &profile->analysis->account;

	if (account->any_modelled && !account->origin.core)
		return sl_statement_of_model(account, "from a board that did not name its cores");
	return sl_statement_of_model(account, account->origin.core ? "modelled" : "measured");
}

static bool cores_differ(const struct sl_profile *profiles)
{
	return strcmp(source_of(&profiles[SL_BEFORE]).text, source_of(&profiles[SL_AFTER]).text) !=
	       0;
}

static void print_cores(const struct sl_profile *profiles)
{
	if (cores_differ(profiles))
		printf("The cores differ: the earlier figures are %s, and the later are %s.\n",
		       source_of(&profiles[SL_BEFORE]).text, source_of(&profiles[SL_AFTER]).text);
	else
		printf("Both sides' figures are %s.\n", source_of(&profiles[SL_AFTER]).text);
}

static void print_diff(const struct sl_diff *diff, const struct sl_profile *profiles,
		       const struct settings *settings, bool modelled)
{
	const struct sl_account *before = &profiles[SL_BEFORE].analysis->account;
	const struct sl_account *after = &profiles[SL_AFTER].analysis->account;
	const bool whole = !sl_account_reasons(before) && !sl_account_reasons(after);
	size_t count = diff->functions.count;

	cli_print_statement("The earlier capture", before);
	cli_print_statement("The later capture", after);
	if (diff->modelled)
		print_cores(profiles);
	putchar('\n');
	cli_heading("%15s %15s %15s %10s  %s%s", "Before", "After", "Change", "",
		    diff->event ? diff->event : "Instructions",
		    !diff->event     ? (whole ? ", exact" : ", in what was traced")
		    : !diff->sampled ? ", as the traces count them"
		    : modelled	     ? ", estimated from samples on a virtual board"
				     : ", estimated from samples");
	print_figures(diff->sum);
	puts(count ? "in all\n" : "in all, and no function differs");
	for (size_t i = 0; i < cli_top_rows(settings->rows, count); i++) {
		print_figures(diff->functions.items[i].self);
		print_function(&diff->functions.items[i]);
		putchar('\n');
	}
	cli_put_rest(settings->rows, count);
}

static void add_sides(json_t **object, const uint64_t counts[SL_BOTH_SIDES])
{
	sl_json_set(object, "before", sl_json_number(counts[SL_BEFORE]));
	sl_json_set(object, "after", sl_json_number(counts[SL_AFTER]));
}

static json_t *describe_diff(const struct sl_diff *diff, const struct sl_profile *profiles,
			     bool modelled, bool lost)
{
	json_t *answer =
		json_pack("{sb sb so sf}", "modelled", modelled, "complete", !lost, "event",
			  sl_json_text_or_null(diff->event), "percent", growth(diff->sum));
	json_t *list = json_array();

	sl_json_set(&answer, "completeness",
		    json_pack("{so so}", "before",
			      cli_describe_completeness(&profiles[SL_BEFORE].analysis->account),
			      "after",
			      cli_describe_completeness(&profiles[SL_AFTER].analysis->account)));
	sl_json_set(
		&answer, "cores",
		json_pack("{so so}", "before",
			  sl_json_text_or_null(profiles[SL_BEFORE].analysis->account.origin.core),
			  "after",
			  sl_json_text_or_null(profiles[SL_AFTER].analysis->account.origin.core)));
	add_sides(&answer, diff->sum);
	SL_VEC_EACH(row, &diff->functions) {
		json_t *entry = cli_describe_function(row->function);

		if (!has_title(row))
			json_object_del(entry, "title");
		add_sides(&entry, row->self);
		sl_json_append(&list, entry);
	}
	sl_json_set(&answer, "functions", list);
	return answer;
}

/* A count with gaps in it is too low, which could hide a regression or invent one. */
static enum sl_status check_limit(const struct sl_diff *diff, double limit,
				  const struct sl_account *lossy, struct sl_error *err)
{
	if (limit < 0)
		return SL_OK;
	if (lossy)
		return sl_fail(err, SL_E_LIMIT,
			       "%s is incomplete, so --fail-above cannot judge it; %s", lossy->path,
			       sl_account_advice(lossy));
	if (growth(diff->sum) > limit)
		return sl_fail(err, SL_E_LIMIT,
			       "%s grew by %.4g%%, which is above the limit of %g%%",
			       diff->event ? diff->event : "the instruction count",
			       growth(diff->sum), limit);
	return SL_OK;
}

/* How much a duty cycle or a snapshot keeps says little about how much ran. */
static enum sl_status check_whole(const struct sl_account *account, struct sl_error *err)
{
	const bool periodic = sl_completeness_has(&account->stated, SL_REASON_DUTY);

	if (!periodic && !sl_completeness_has(&account->stated, SL_REASON_SNAPSHOT))
		return SL_OK;
	return sl_fail(
		err, SL_E_LIMIT,
		"%s holds only %s of the run, so --fail-above cannot judge it; trace all of it, or one function with --only",
		account->path, periodic ? "periodic windows" : "a snapshot");
}

/* A part of one run says nothing about the whole of another. Both may be narrowed the same way. */
static enum sl_status check_alike(const struct sl_profile *profiles, struct sl_error *err)
{
	const struct sl_account *before = &profiles[SL_BEFORE].analysis->account,
				*after = &profiles[SL_AFTER].analysis->account;
	const uint32_t differing = (before->stated.reasons ^ after->stated.reasons) &
				   (SL_BIT(SL_REASON_WINDOWS) | SL_BIT(SL_REASON_FILTER) |
				    SL_BIT(SL_REASON_CPUS) | SL_BIT(SL_REASON_LATE_START));

	if (!differing)
		return SL_OK;
	return sl_fail(
		err, SL_E_LIMIT,
		"%s and %s cover different parts of their runs, so --fail-above cannot judge them; record both with the same options",
		before->path, after->path);
}

/* What one core takes says nothing about whether the program got slower on another. */
static enum sl_status check_cores(const struct sl_diff *diff, const struct sl_profile *profiles,
				  struct sl_error *err)
{
	if (!diff->modelled || !cores_differ(profiles))
		return SL_OK;
	return sl_fail(
		err, SL_E_LIMIT,
		"the two sides' %s are of different cores, so --fail-above cannot judge them; record both with the same --core",
		diff->event);
}

static enum sl_status read_sides(const struct sl_input *both, const char *event,
				 struct sides *sides, struct sl_error *err)
{
	sides->paths[SL_BEFORE] = both->count > 1 ? both->paths[0] : SL_DEFAULT_CAPTURE ".old";
	sides->paths[SL_AFTER] = both->paths[both->count - 1];
	if (both->count > SL_BOTH_SIDES ||
	    (both->count == 1 && access(sides->paths[SL_BEFORE], F_OK) != 0))
		return sl_fail(err, SL_E_INVALID,
			       "diff needs two captures: the earlier, then the later");
	for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++) {
		sides->inputs[side] = *both;
		sides->inputs[side].paths = &sides->paths[side];
		sides->inputs[side].count = 1;
		sides->analyses[side].input = &sides->inputs[side];
		sides->analyses[side].weighting.wanted = event;
		SL_TRY(sl_profile_read(&sides->profiles[side], &sides->analyses[side], err));
	}
	return SL_OK;
}

static enum sl_status compare(const struct sl_profile *profiles, const struct settings *settings,
			      const struct sl_account **lossy, struct sl_error *err)
{
	bool modelled = profiles[SL_BEFORE].analysis->account.any_modelled ||
			profiles[SL_AFTER].analysis->account.any_modelled;
	struct sl_diff diff = { 0 };
	enum sl_status status = sl_diff_profiles(profiles, settings->event, &diff, err);

	for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++)
		if (sl_account_has_loss(&profiles[side].analysis->account))
			*lossy = &profiles[side].analysis->account;
	if (status == SL_OK && settings->json)
		status = sl_json_print(stdout, describe_diff(&diff, profiles, modelled, *lossy),
				       err);
	else if (status == SL_OK)
		print_diff(&diff, profiles, settings, modelled);
	fflush(stdout);
	for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++)
		if (status == SL_OK && settings->limit >= 0)
			status = check_whole(&profiles[side].analysis->account, err);
	if (status == SL_OK && settings->limit >= 0)
		status = check_alike(profiles, err);
	if (status == SL_OK && settings->limit >= 0)
		status = check_cores(&diff, profiles, err);
	if (status == SL_OK)
		status = check_limit(&diff, settings->limit, *lossy, err);
	sl_vec_free(&diff.functions);
	return status;
}

static int run_diff(struct cli_read *read, const struct settings *settings)
{
	struct sides sides = { 0 };
	const struct sl_account *lossy = NULL;
	struct sl_error err;
	int status;

	if (read_sides(&read->input, settings->event, &sides, &err) != SL_OK ||
	    compare(sides.profiles, settings, &lossy, &err) != SL_OK)
		status = cli_read_fail(read, &err);
	else
		status = lossy ? cli_read_conclude(read, lossy) : cli_read_status(read, false);
	for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++) {
		sl_profile_free(&sides.profiles[side]);
		sl_analysis_free(&sides.analyses[side]);
	}
	return status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { .limit = NO_LIMIT, .rows = CLI_DEFAULT_TOP };
	struct cli_read read = { 0 };
	const struct cli_group groups[] = { { "Output", options, &settings },
					    CLI_READ_GROUPS(&read),
					    { 0 } };
	const struct cli_syntax syntax = {
		.usage = "[OPTIONS] [[BEFORE] AFTER]",
		.description = "Shows what changed from one capture to another, by function.\n"
			       "BEFORE defaults to perf.data.old, and AFTER to perf.data.",
		.groups = groups,
	};
	int status;

	if (cli_read_parse(&syntax, &read, argc, argv, &status))
		status = run_diff(&read, &settings);
	cli_read_free(&read);
	return status;
}

const struct cli_command cli_diff = { "diff", "show what changed between two captures", run };
