#include "cli/report.h"

#include <strings.h>

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/question.h"

struct settings {
	struct cli_tables tables;
	struct cli_stack_tables more;
};

static bool is_word(const char *word, size_t length, const char *name)
{
	return strlen(name) == length && strncasecmp(word, name, length) == 0;
}

/* perf's names for them are taken too. */
static enum sl_status add_grouping(unsigned int *groupings, const char *word, size_t length,
				   struct sl_error *err)
{
	static const struct {
		const char *name;
		enum sl_grouping by;
	} names[] = {
		{ "function", SL_BY_FUNCTION }, { "symbol", SL_BY_FUNCTION },
		{ "sym", SL_BY_FUNCTION },	{ "image", SL_BY_IMAGE },
		{ "dso", SL_BY_IMAGE },		{ "thread", SL_BY_THREAD },
		{ "comm", SL_BY_THREAD },	{ "pid", SL_BY_THREAD },
		{ "tid", SL_BY_THREAD },	{ "cpu", SL_BY_CPU },
	};

	for (size_t i = 0; i < SL_COUNT(names); i++) {
		if (is_word(word, length, names[i].name)) {
			*groupings |= SL_BIT(names[i].by);
			return SL_OK;
		}
	}
	return sl_fail(err, SL_E_INVALID,
		       "cannot group by '%.*s'; use function, image, thread, cpu or line",
		       (int)length, word);
}

static enum sl_status set_groupings(void *field, const char *value, struct sl_error *err)
{
	struct settings *settings = field;

	do {
		size_t length = strcspn(value, ", ");

		if (is_word(value, length, "line") || is_word(value, length, "srcline"))
			settings->more.lines = true;
		else
			SL_TRY(add_grouping(&settings->tables.groupings, value, length, err));
		value += length + strspn(value + length, ", ");
	} while (*value);
	return SL_OK;
}

#define AT(field) offsetof(struct settings, field)

static const struct cli_option options[] = {
	{ 's', "by", "KEYS", set_groupings, 0,
	  "a table for each of: function, image, thread, cpu, line" },
	{ 0, "sort", "KEYS", set_groupings, 0, NULL },
	{ 0, "total", NULL, cli_set_flag, AT(more.totals),
	  "count each function with its callees, and its calls" },
	{ 0, "children", NULL, cli_set_flag, AT(more.totals), NULL },
	{ 0, "callers", "FUNCTION", cli_set_text, AT(more.callers), "who called it" },
	{ 0, "callees", "FUNCTION", cli_set_text, AT(more.callees), "what it called" },
	CLI_EVENT_OPTION(AT(tables.event)),
	CLI_TOP_OPTION(AT(tables.rows)),
	CLI_JSON_OPTION(AT(more.json)),
	CLI_PERF_READ_OPTIONS,
	{ 'n', "show-nr-samples", NULL, cli_ignore, 0, NULL },
	{ 0, "no-children", NULL, cli_ignore, 0, NULL },
	{ 0 },
};

static enum sl_status print_report(struct sl_profile *profile, const struct sl_input *input,
				   const struct settings *settings, struct sl_error *err)
{
	const struct cli_stack_tables *more = &settings->more;

	if (more->totals || more->lines || more->callers || more->callees || settings->tables.event)
		return cli_report_stacks(profile, input, &settings->tables, more, err);
	SL_TRY(sl_profile_read(profile, input, err));
	if (more->json)
		return cli_json_print(stdout, cli_report_json(profile), err);
	cli_print_account(&profile->account);
	return cli_print_tables(profile, &settings->tables, err);
}

static int report(struct cli_read *read, const struct settings *settings)
{
	struct sl_profile profile = { 0 };
	struct sl_error err;
	int status;

	if (print_report(&profile, &read->input, settings, &err) != SL_OK ||
	    sl_profile_check(&profile, &err) != SL_OK) {
		fflush(stdout);
		if (profile.traced.sum)
			cli_read_warn_of_rebuild(read);
		status = cli_read_fail(read, &err);
	} else {
		fflush(stdout);
		cli_read_warn_of_rebuild(read);
		status = cli_read_status(read, sl_account_has_loss(&profile.account));
	}
	sl_profile_free(&profile);
	return status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { .tables.rows = CLI_DEFAULT_TOP };
	struct cli_read read = { 0 };
	const struct cli_group groups[] = { { "Output", options, &settings },
					    CLI_READ_GROUPS(&read),
					    { 0 } };
	const struct cli_syntax syntax = {
		.usage = "[OPTIONS] [CAPTURE...]",
		.description =
			"Shows where the instructions or samples of captures went, and what was lost.\n"
			"CAPTURE defaults to perf.data, and - is standard input.",
		.groups = groups,
	};
	int status;

	if (cli_read_parse(&syntax, &read, argc, argv, &status))
		status = report(&read, &settings);
	cli_read_free(&read);
	return status;
}

const struct cli_command cli_report = { "report", "show where the instructions or samples went",
					run };
