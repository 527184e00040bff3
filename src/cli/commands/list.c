#include "arch/core.h"
#include "arch/core_builtin.h"
#include "base/json.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "session/events/catalogue.h"
#include "session/stat/metrics.h"

#define NAME_WIDTH 44

struct command {
	const char *board, *core;
	bool json;
	char **words;

	const struct sl_kernel_info *info;
	json_t *events, *metrics, *cores;
	size_t shown, held_back;
	/* Those of the last heading. */
	enum sl_event_kind kind;
	const struct sl_pmu_info *pmu;
};

static const struct cli_option options[] = {
	{ 0, "board", "BOARD", cli_set_text, offsetof(struct command, board),
	  "host (the default), a built-in board or a .dtb file" },
	CLI_CORE_OPTION(offsetof(struct command, core)),
	CLI_JSON_OPTION(offsetof(struct command, json)),
	{ 0 },
};

static const struct {
	const char *key, *heading;
} kinds[] = {
	[SL_EVENT_HARDWARE] = { "hardware", "Hardware events" },
	[SL_EVENT_CACHE] = { "cache", "Cache events" },
	[SL_EVENT_SOFTWARE] = { "software", "Software events" },
	[SL_EVENT_SYSFS] = { "pmu", "Events of " },
	[SL_EVENT_VENDOR] = { "vendor", "The vendor's events" },
	[SL_EVENT_TRACEPOINT] = { "tracepoint", "Tracepoints" },
};

/* Any of the four @texts may be NULL. */
static bool matches(const char *const texts[4], char **words)
{
	for (char **word = words; *word; word++)
		for (size_t i = 0; i < 4; i++)
			if (texts[i] && strcasestr(texts[i], *word))
				return true;
	return !words[0];
}

static void print_heading(struct command *command, const struct sl_event_name *event)
{
	if (command->shown && event->kind == command->kind && event->pmu == command->pmu)
		return;
	command->kind = event->kind;
	command->pmu = event->pmu;
	printf("%s%s", command->shown ? "\n" : "", kinds[event->kind].heading);
	cli_put_text(stdout, event->pmu ? event->pmu->name : "");
	puts(event->pmu && event->pmu->kind == SL_PMU_KIND_UNCORE ? " (uncore):" : ":");
}

static void print_entry(struct command *command, const struct sl_catalogue_entry *entry)
{
	const struct sl_event_name *event = entry->event;
	const char *about = entry->description ? entry->description : event->detail;
	struct sl_buffer line = { 0 };

	print_heading(command, event);
	sl_buffer_printf(&line, "  %s", entry->spelling);
	if (event->alias)
		sl_buffer_printf(&line, " or %s", event->alias);
	if (about || command->info->modelled)
		sl_buffer_printf(&line, "%*s", SL_MAX(NAME_WIDTH - (int)line.size, 1), "");
	if (command->info->modelled)
		sl_buffer_printf(&line, "%-*s", about ? 10 : 0,
				 entry->modelled ? "modelled" : "exact");
	if (about)
		sl_buffer_printf(&line, "%s", about);
	if (entry->column >= 0)
		sl_buffer_printf(&line, " (column %d)", entry->column);
	cli_put_text(stdout, sl_buffer_text(&line));
	putchar('\n');
	cli_buffer_free(&line);
}

static json_t *entry_json(const struct sl_catalogue_entry *entry)
{
	const struct sl_event_name *event = entry->event;
	json_t *json = json_pack("{so ss sb}", "name", sl_json_text(entry->spelling), "kind",
				 kinds[event->kind].key, "modelled", entry->modelled);

	if (event->alias)
		sl_json_set(&json, "alias", sl_json_text(event->alias));
	if (event->pmu) {
		sl_json_set(&json, "pmu", sl_json_text(event->pmu->name));
		sl_json_set(&json, "terms", sl_json_text(event->detail));
	}
	if (entry->description)
		sl_json_set(&json, "description", sl_json_text(entry->description));
	if (entry->column >= 0)
		sl_json_set(&json, "column", json_integer(entry->column));
	return json;
}

static void show(void *context, const struct sl_catalogue_entry *entry)
{
	struct command *command = context;
	const char *const texts[] = { entry->spelling, entry->event->alias, entry->description,
				      kinds[entry->event->kind].key };

	if (!matches(texts, command->words))
		return;
	if (entry->event->kind == SL_EVENT_TRACEPOINT && !command->words[0] && !command->json) {
		command->held_back++;
		return;
	}
	if (command->json)
		sl_json_append(&command->events, entry_json(entry));
	else
		print_entry(command, entry);
	command->shown++;
}

/* Counts one more row, and prints @heading before the first of its *@rows. */
static void begin_row(struct command *command, size_t *rows, const char *heading)
{
	if (!command->json && !(*rows)++)
		printf("%s%s:\n", command->shown ? "\n" : "", heading);
	command->shown++;
}

static void show_metrics(struct command *command, const struct sl_pmus *pmus)
{
	size_t rows = 0;

	for (const struct sl_formula *formula = sl_formulas; formula->name; formula++) {
		const char *const texts[] = { formula->name, formula->groups, "metricgroups",
					      NULL };

		if (!matches(texts, command->words) || !sl_metrics_offer(pmus, formula))
			continue;
		begin_row(command, &rows, "Metrics for stat -M, with their groups");
		if (command->json)
			sl_json_append(&command->metrics,
				       json_pack("{ss ss ss}", "name", formula->name, "unit",
						 formula->unit, "groups", formula->groups));
		else
			printf("  %-*s%s\n", NAME_WIDTH - 2, formula->name, formula->groups);
	}
}

static enum sl_status show_cores(struct command *command, struct sl_error *err)
{
	size_t rows = 0;

	for (const struct sl_builtin_core *builtin = sl_builtin_cores; builtin->name; builtin++) {
		struct sl_core core;
		const char *const texts[] = { core.name, core.also, "cores", NULL };

		SL_TRY(sl_core_load(builtin->name, &core, err));
		if (!matches(texts, command->words))
			continue;
		begin_row(command, &rows, "Cores for --core");
		if (command->json)
			sl_json_append(
				&command->cores,
				json_pack("{ss so si}", "name", core.name, "alias",
					  sl_json_text_or_null(core.also[0] ? core.also : NULL),
					  "megahertz", core.megahertz));
		else
			printf("  %s%s%-*s%u wide, %s, at %u MHz\n", core.name,
			       core.also[0] ? " or " : "",
			       NAME_WIDTH - (int)strlen(core.name) - (core.also[0] ? 6 : 2),
			       core.also, core.pipeline.width,
			       core.pipeline.in_order ? "in order" : "out of order",
			       core.megahertz);
	}
	return SL_OK;
}

static enum sl_status list(struct command *command, const struct sl_pmus *pmus,
			   struct sl_error *err)
{
	command->info = sl_kernel_info(pmus->kernel);
	SL_TRY(sl_catalogue_each(pmus, show, command, err));
	show_metrics(command, pmus);
	SL_TRY(sl_kernel_check_shortage(pmus->kernel, err));
	SL_TRY(show_cores(command, err));
	if (!command->shown && command->words[0])
		return sl_fail(err, SL_E_NOT_FOUND,
			       "no event of %s matches '%s'; try a shorter word%s",
			       command->info->name, command->words[0],
			       command->info->modelled ? "" : ", or --board quad");
	if (command->json)
		return sl_json_print(stdout,
				     json_pack("{so so sO sO sO}", "source",
					       sl_json_text(command->info->name), "core",
					       sl_json_text_or_null(command->info->core), "events",
					       command->events, "metrics", command->metrics,
					       "cores", command->cores),
				     err);
	if (command->held_back)
		printf("\nThere are also %s tracepoints: 'sightline list tracepoint' shows them.\n",
		       cli_count(command->held_back).text);
	if (!sl_pmus_count_cores(pmus) && !command->info->modelled && !command->words[0])
		cli_say("this host has no hardware counters; a virtual board has: try --board quad");
	return SL_OK;
}

static int run(int argc, char **argv)
{
	struct command command = { 0 };
	const struct cli_syntax syntax = {
		.usage = "[OPTIONS] [WORD...]",
		.description = "Shows the events, metrics and cores, or those that match a WORD.",
		.groups = (const struct cli_group[]){ { "Options", options, &command }, { 0 } },
	};
	struct sl_kernel *kernel = NULL;
	struct sl_pmus pmus = { 0 };
	struct sl_error err;
	int status;

	command.words = cli_parse(&syntax, argc, argv, &status);
	if (!command.words)
		return status;
	command.events = json_array();
	command.metrics = json_array();
	command.cores = json_array();
	status = CLI_OK;
	if (sl_kernel_new(&(struct sl_kernel_choice){ .board = command.board,
						      .core = command.core,
						      .log = &cli_log },
			  &kernel, &err) != SL_OK ||
	    sl_pmus_load(&pmus, kernel, &err) != SL_OK || list(&command, &pmus, &err) != SL_OK)
		status = cli_fail(&err, CLI_FAILED);
	json_decref(command.events);
	json_decref(command.metrics);
	json_decref(command.cores);
	sl_pmus_free(&pmus);
	sl_kernel_free(kernel);
	return status;
}

const struct cli_command cli_list = { "list", "show the events that can be counted", run };
