#include <unistd.h>

#include "analysis/changes.h"
#include "cli/commands.h"
#include "cli/json_objects.h"
#include "cli/question.h"
#include "session/recorder.h"

#define NO_LIMIT (-1.0)

struct settings {
	double limit; /* Per cent. */
	const char *event;
	uint64_t rows;
	bool json;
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

static void print_changes(const struct sl_changes *changes, const struct settings *settings,
			  bool modelled)
{
	size_t count = changes->functions.count;

	cli_heading("%15s %15s %15s %10s  %s%s", "Before", "After", "Change", "",
		    changes->event ? changes->event : "Instructions",
		    !changes->event ? ", exact"
		    : modelled	    ? ", estimated from samples on a virtual board"
				    : ", estimated from samples");
	print_figures(changes->sum);
	puts(count ? "in all\n" : "in all, and no function differs");
	for (size_t i = 0; i < cli_top_rows(settings->rows, count); i++) {
		print_figures(changes->functions.items[i].self);
		cli_put_function(changes->functions.items[i].function);
		putchar('\n');
	}
	cli_put_rest(settings->rows, count);
}

static void add_sides(json_t **object, const uint64_t counts[SL_BOTH_SIDES])
{
	cli_json_set(object, "before", cli_json_number(counts[SL_BEFORE]));
	cli_json_set(object, "after", cli_json_number(counts[SL_AFTER]));
}

static json_t *describe_changes(const struct sl_changes *changes, bool modelled, bool lost)
{
	json_t *answer =
		json_pack("{sb sb so sf}", "modelled", modelled, "complete", !lost, "event",
			  cli_json_text_or_null(changes->event), "percent", growth(changes->sum));
	json_t *list = json_array();

	add_sides(&answer, changes->sum);
	SL_VEC_EACH(change, &changes->functions) {
		json_t *entry = cli_describe_function(change->function);

		add_sides(&entry, change->self);
		cli_json_append(&list, entry);
	}
	cli_json_set(&answer, "functions", list);
	return answer;
}

/* A count with gaps in it is too low, which could hide a regression or invent one. */
static enum sl_status check_limit(const struct sl_changes *changes, double limit,
				  const struct sl_account *lossy, struct sl_error *err)
{
	if (limit < 0)
		return SL_OK;
	if (lossy)
		return sl_fail(err, SL_E_LIMIT,
			       "%s is incomplete, so --fail-above cannot judge it; %s", lossy->path,
			       lossy->missing.count ? sl_missing_reason(lossy->missing.items)
						    : "'sightline report' says what was lost");
	if (growth(changes->sum) > limit)
		return sl_fail(err, SL_E_LIMIT,
			       "%s grew by %.4g%%, which is above the limit of %g%%",
			       changes->event ? changes->event : "the instruction count",
			       growth(changes->sum), limit);
	return SL_OK;
}

/* How much a duty cycle or a snapshot keeps says little about how much ran. */
static enum sl_status check_whole(const struct sl_account *account, struct sl_error *err)
{
	if (!account->periodic && !account->overwritten)
		return SL_OK;
	return sl_fail(
		err, SL_E_LIMIT,
		"%s holds only %s of the run, so --fail-above cannot judge it; trace all of it, or one function with --only",
		account->path, account->periodic ? "periodic windows" : "a snapshot");
}

static enum sl_status read_sides(const struct sl_input *both, struct sl_profile *profiles,
				 struct sl_error *err)
{
	const char *paths[] = { both->count > 1 ? both->paths[0] : SL_DEFAULT_CAPTURE ".old",
				both->paths[both->count - 1] };

	if (both->count > SL_BOTH_SIDES ||
	    (both->count == 1 && access(paths[SL_BEFORE], F_OK) != 0))
		return sl_fail(err, SL_E_INVALID,
			       "diff needs two captures: the earlier, then the later");
	for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++) {
		struct sl_input one = *both;

		one.paths = &paths[side];
		one.count = 1;
		SL_TRY(sl_profile_read(&profiles[side], &one, err));
		SL_TRY(sl_profile_check(&profiles[side], err));
	}
	return SL_OK;
}

static enum sl_status compare(const struct sl_profile *profiles, const struct settings *settings,
			      const struct sl_account **lossy, struct sl_error *err)
{
	bool modelled =
		profiles[SL_BEFORE].account.any_modelled || profiles[SL_AFTER].account.any_modelled;
	struct sl_changes changes = { 0 };
	enum sl_status status = sl_changes_find(profiles, settings->event, &changes, err);

	for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++)
		if (sl_account_has_loss(&profiles[side].account))
			*lossy = &profiles[side].account;
	if (status == SL_OK && settings->json)
		status = cli_json_print(stdout, describe_changes(&changes, modelled, *lossy), err);
	else if (status == SL_OK)
		print_changes(&changes, settings, modelled);
	fflush(stdout);
	for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++)
		if (status == SL_OK && settings->limit >= 0)
			status = check_whole(&profiles[side].account, err);
	if (status == SL_OK)
		status = check_limit(&changes, settings->limit, *lossy, err);
	sl_vec_free(&changes.functions);
	return status;
}

static int diff(struct cli_read *read, const struct settings *settings)
{
	struct sl_profile profiles[SL_BOTH_SIDES] = { 0 };
	const struct sl_account *lossy = NULL;
	struct sl_error err;
	int status;

	if (read_sides(&read->input, profiles, &err) != SL_OK ||
	    compare(profiles, settings, &lossy, &err) != SL_OK)
		status = cli_read_fail(read, &err);
	else
		status = lossy ? cli_read_conclude(read, lossy) : CLI_OK;
	for (enum sl_side side = 0; side < SL_BOTH_SIDES; side++)
		sl_profile_free(&profiles[side]);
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
		status = diff(&read, &settings);
	cli_read_free(&read);
	return status;
}

const struct cli_command cli_diff = { "diff", "show what changed between two captures", run };
