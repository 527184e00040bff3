/* sightline mem */
#include <strings.h>

#include "arch/a64.h"
#include "cli/commands.h"
#include "cli/commands/record.h"
#include "cli/question.h"
#include "cli/render/memory.h"
#include "cli/render/report.h"
#include "cli/verbs.h"

struct settings {
	unsigned int groupings, types;
	uint64_t rows;
	bool json;
};

/* perf's names for them are taken too. Each table shows what its "mem" does. */
static enum sl_status add_grouping(unsigned int *groupings, const char *word, size_t length,
				   struct sl_error *err)
{
	static const struct {
		const char *name;
		unsigned int groupings;
	} names[] = {
		{ "data", SL_BIT(SL_MEMORY_BY_DATUM) },
		{ "symbol_daddr", SL_BIT(SL_MEMORY_BY_DATUM) },
		{ "function", SL_BIT(SL_MEMORY_BY_FUNCTION) },
		{ "symbol", SL_BIT(SL_MEMORY_BY_FUNCTION) },
		{ "sym", SL_BIT(SL_MEMORY_BY_FUNCTION) },
		{ "line", SL_BIT(SL_MEMORY_BY_LINE) },
		{ "srcline", SL_BIT(SL_MEMORY_BY_LINE) },
		{ "mem", SL_BIT(SL_MEMORY_GROUPINGS) },
	};

	for (size_t i = 0; i < SL_COUNT(names); i++) {
		if (strlen(names[i].name) == length && !strncasecmp(word, names[i].name, length)) {
			*groupings |= names[i].groupings;
			return SL_OK;
		}
	}
	return sl_fail(err, SL_E_INVALID, "cannot group by '%.*s'; use data, function or line",
		       (int)length, word);
}

static enum sl_status set_groupings(void *field, const char *value, struct sl_error *err)
{
	do {
		const size_t length = strcspn(value, ", ");

		SL_TRY(add_grouping(field, value, length, err));
		value += length + strspn(value + length, ", ");
	} while (*value);
	return SL_OK;
}

#define AT(field) offsetof(struct settings, field)

static const struct cli_option options[] = {
	{ 's', "by", "KEYS", set_groupings, AT(groupings),
	  "a table for each of: data, function, line (default: all)" },
	{ 0, "sort", "KEYS", set_groupings, AT(groupings), NULL },
	{ 't', "type", "load|store", cli_set_access_types, AT(types),
	  "only loads, or only stores" },
	CLI_TOP_OPTION(AT(rows)),
	CLI_JSON_OPTION(AT(json)),
	CLI_PERF_READ_OPTIONS,
	{ 0 },
};

static enum sl_status answer(struct sl_analysis *analysis, struct sl_memory_profile *profile,
			     const struct settings *settings, struct sl_error *err)
{
	profile->no_loads = settings->types == SL_A64_STORE;
	profile->no_stores = settings->types == SL_A64_LOAD;
	SL_TRY(sl_analysis_read(analysis, err));
	if (!profile->sum.samples)
		return sl_explain_no_accesses(&analysis->account, "mem", err);
	if (settings->json)
		return sl_json_print(stdout, cli_describe_memory(profile), err);
	cli_print_account(&analysis->account);
	cli_print_memory(profile, settings->groupings ? settings->groupings : ~0U, settings->rows);
	return SL_OK;
}

static int make_report(struct cli_read *read, const struct settings *settings)
{
	struct sl_analysis analysis = { .input = &read->input };
	struct sl_memory_profile profile;
	struct sl_error err;
	int status;

	sl_memory_profile_init(&profile, &analysis);
	status = answer(&analysis, &profile, settings, &err) == SL_OK
			 ? cli_read_end_report(read, &analysis.account)
			 : cli_read_fail(read, &err);
	sl_memory_profile_free(&profile);
	sl_analysis_free(&analysis);
	return status;
}

static int report(int argc, char **argv)
{
	struct settings settings = { .rows = CLI_DEFAULT_TOP };
	struct cli_read read = { 0 };
	const struct cli_group groups[] = { { "Output", options, &settings },
					    CLI_READ_GROUPS(&read),
					    { 0 } };
	const struct cli_syntax syntax = {
		.usage = "[OPTIONS] [CAPTURE...]",
		.description =
			"Shows how long loads and stores took and where they were served from: by data,\n"
			"function and line. CAPTURE defaults to perf.data, and may be perf's own.",
		.groups = groups,
	};
	int status;

	if (cli_read_parse(&syntax, &read, argc, argv, &status))
		status = make_report(&read, &settings);
	cli_read_free(&read);
	return status;
}

static int record(int argc, char **argv)
{
	return cli_record_accesses(
		"Samples a program's loads and stores with SPE, for 'sightline mem report'.\n"
		"The exit status is the program's, or 125 if Sightline failed.",
		argc, argv);
}

static int run(int argc, char **argv)
{
	return cli_run_verb(record, report, argc, argv);
}

const struct cli_command cli_mem = { "mem", "record loads and stores, and show which data is slow",
				     run };
