/* sightline top */
#include "base/parse.h"
#include "cli/browser/browser.h"
#include "cli/commands.h"
#include "cli/question.h"
#include "cli/sampler.h"

#define USUAL_SPAN     (10 * SL_SECOND)
#define LEAST_INTERVAL (10 * SL_MILLISECOND)
#define MOMENT	       20 /* In milliseconds. */
/* Images keep what has been read of them, which is fast, but pile up as programs come and go. */
#define CAPTURES_PER_IMAGE_SET 60

struct top {
	struct sl_record_options record;
	struct cli_browser_options browser;
	bool prints, zeroes;
	uint64_t rows;
	struct cli_run run;

	struct cli_sampler sampler;
	struct cli_live live;
	struct cli_read read;
	char *captures[2];
	uint64_t advances;
};

/* A bare number is in seconds, as in perf. */
static enum sl_status set_duration(void *field, const char *value, struct sl_error *err)
{
	char text[64];

	snprintf(text, sizeof(text), "%s%s", value, value[strspn(value, "0123456789.")] ? "" : "s");
	SL_TRY(cli_set_time(field, text, err));
	if (*(uint64_t *)field < LEAST_INTERVAL)
		return sl_fail(err, SL_E_INVALID, "'%s' is too short; give at least 10ms", value);
	return SL_OK;
}

#define AT(field) offsetof(struct top, field)

static const struct cli_option sample_options[] = {
	{ 'e', "event", "EVENTS", cli_add_text, AT(record.events),
	  "what to sample on (default: cycles)" },
	{ 'c', "count", "PERIOD", cli_set_number, AT(record.period),
	  "one sample for this many events" },
	{ 'F', "freq", "HZ", cli_set_number, AT(record.frequency),
	  "this many samples a second (default: 4000, and on a virtual board 100000)" },
	{ 'g', "stacks", NULL, cli_set_flag, AT(record.stacks),
	  "with call stacks, for totals, callers and callees" },
	{ 0, "call-graph", "fp|dwarf[,SIZE]", cli_set_text, AT(record.call_graph),
	  "how a real kernel finds them; implies -g" },
	{ 'm', "mmap-pages", "SIZE", cli_set_ring_sizes, AT(record.sizes),
	  "each CPU's buffer, in pages or as a size (default: 512K)" },
	{ 0 },
};

static const struct cli_option show_options[] = {
	{ 'd', "delay", "TIME", set_duration, AT(record.recent.interval),
	  "refresh this often (default: 1s)" },
	{ 0, "last", "TIME", set_duration, AT(record.recent.span),
	  "show the samples of this long (default: 10s)" },
	{ 'z', "zero", NULL, cli_set_flag, AT(zeroes), "show only those since the last refresh" },
	{ 0, "total", NULL, cli_set_flag, AT(browser.by_total),
	  "sort functions with their callees" },
	{ 0, "children", NULL, cli_set_flag, AT(browser.by_total), NULL },
	{ 0, "percent-limit", "PERCENT", cli_set_percent, AT(browser.least),
	  "only the functions that have this share or more" },
	{ 0, "stdio", NULL, cli_set_flag, AT(prints),
	  "print each table, as is done if the output is no terminal" },
	CLI_TOP_OPTION(AT(rows)),
	{ 0, "no-inline", NULL, cli_set_flag, AT(read.input.no_inline),
	  "leave out inlined functions" },
	{ 'k', "vmlinux", "FILE", cli_set_text, AT(read.vmlinux), "the kernel's ELF file" },
	CLI_SOURCE_OPTION(AT(browser.source_folder)),
	{ 0 },
};

static bool has_news(struct cli_live *live)
{
	struct top *top = SL_CONTAINER_OF(live, struct top, live);
	const bool is_newer = cli_sampler_poll(&top->sampler, top->prints ? MOMENT : 0);

	live->fd = top->sampler.output;
	live->must_quit = top->run.target.requests->stops;
	live->has_ended = top->sampler.has_ended;
	if (live->has_ended)
		snprintf(live->state, sizeof(live->state), "Ended with status %d",
			 top->sampler.exit_status);
	else
		snprintf(live->state, sizeof(live->state), "Live");
	return is_newer;
}

static enum sl_status start_reading(struct top *top, struct sl_error *err)
{
	sl_images_free(&top->read.images);
	top->read.images = (struct sl_images){ .sysroot = top->run.target.sysroot };
	SL_TRY(cli_read_start(&top->read, top->captures, err));
	top->read.input.progress.show = NULL;
	return SL_OK;
}

static enum sl_status advance(struct cli_live *live, struct sl_error *err)
{
	struct top *top = SL_CONTAINER_OF(live, struct top, live);

	/* A program that has ended may since have been overwritten. */
	if (++top->advances % CAPTURES_PER_IMAGE_SET == 0 ||
	    sl_inputs_check(&top->read.images.inputs, NULL) != SL_OK)
		SL_TRY(start_reading(top, err));
	return cli_sampler_advance(&top->sampler, err);
}

static enum sl_status print_tables(struct top *top, struct sl_error *err)
{
	struct cli_live *live = &top->live;

	while (!live->has_ended && !live->must_quit) {
		/* The last samples can come before the word that the program has ended. */
		if (has_news(live))
			SL_TRY(advance(live, err));
		else if (!live->has_ended || !top->advances)
			continue;
		SL_TRY(cli_print_functions(&top->read.input, &top->browser, top->rows, err));
	}
	return SL_OK;
}

static int show(struct top *top)
{
	struct sl_error err;

	if (!top->prints)
		return cli_browse_captures(&top->read, &top->browser) == CLI_OK ? CLI_OK
										: CLI_RUN_FAILED;
	return print_tables(top, &err) == SL_OK ? CLI_OK : cli_fail(&err, CLI_RUN_FAILED);
}

static void settle(struct top *top)
{
	struct sl_recent_options *recent = &top->record.recent;
	struct sl_scope *scope = &top->run.target.scope;

	if (!top->run.target.argv[0] && !scope->pid && !sl_cpuset_count(&scope->cpus))
		scope->all_cpus = true;
	recent->span = top->zeroes ? recent->interval : recent->span;
	top->prints |= !cli_is_terminal(stdout);
	top->captures[0] = top->sampler.shown;
	top->live = (struct cli_live){ -1, has_news, .advance = advance };
	top->browser.live = &top->live;
}

/* A program that the user has ended by quitting has not failed. */
static int watch(struct top *top)
{
	const struct sl_requests *requests = top->run.target.requests;
	struct sl_error err;
	bool was_stopped;
	int status;

	if (start_reading(top, &err) != SL_OK ||
	    cli_sampler_start(&top->sampler, &top->run, &top->record, !top->prints, &err) != SL_OK)
		return cli_fail(&err, CLI_RUN_FAILED);
	status = show(top);
	was_stopped = requests->stops || !top->sampler.has_ended;
	/* The terminal has sent Ctrl-C to the child too. */
	cli_sampler_finish(&top->sampler, requests->stops && !requests->pass_on ? 0 : SIGTERM);
	if (status != CLI_OK || (was_stopped && top->sampler.exit_status != CLI_RUN_FAILED))
		return status;
	return top->sampler.exit_status;
}

static int run(int argc, char **argv)
{
	struct top top = { .record.recent = { USUAL_SPAN, SL_SECOND }, .rows = CLI_DEFAULT_TOP };
	const struct cli_group groups[] = {
		{ "What to sample", sample_options, &top },
		{ "What to show", show_options, &top },
		CLI_RUN_GROUPS(&top.run),
		{ 0 },
	};
	const struct cli_syntax syntax = {
		.usage = "[OPTIONS] [-- PROGRAM [ARGUMENT...]]",
		.description =
			"Shows where a program, or else this machine, is spending its time now.\n"
			"The keys are those of 'sightline browse'. Quitting ends the program.",
		.groups = groups,
		.runs_program = true,
	};
	int status;

	if (cli_run_parse(&syntax, &top.run, argc, argv, &status)) {
		settle(&top);
		status = watch(&top);
	}
	cli_read_free(&top.read);
	sl_vec_free(&top.record.events);
	return status;
}

const struct cli_command cli_top = { "top", "show where the time is going now", run };
