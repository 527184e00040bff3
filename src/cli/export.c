#include "export/export.h"

#include "base/file.h"
#include "cli/commands.h"
#include "cli/question.h"
#include "kernel/wiring.h"

struct settings {
	const struct sl_export_format *format;
	struct sl_export request;
	struct sl_kernel *board;
	struct sl_wiring wiring;
};

static enum sl_status find_topology(struct sl_export *request, const char *board,
				    const struct sl_topology **topology, struct sl_error *err)
{
	struct settings *settings = SL_CONTAINER_OF(request, struct settings, request);

	SL_TRY(sl_kernel_new(&(struct sl_kernel_choice){ .board = board }, &settings->board, err));
	SL_TRY(sl_kernel_wiring(settings->board, &settings->wiring, err));
	*topology = settings->wiring.topology;
	return sl_kernel_check_shortage(settings->board, err);
}

static enum sl_status set_format(void *field, const char *value, struct sl_error *err)
{
	return sl_export_format_named(value, field, err);
}

#define AT(field) offsetof(struct settings, field)

static const struct cli_option options[] = {
	{ 'f', "format", "FORMAT", set_format, AT(format), "one of those above" },
	{ 'o', "output", "OUT", cli_set_text, AT(request.output),
	  "where to write it; - is standard output" },
	{ 0, "gcc", "RELEASE", cli_set_number, AT(request.gcc),
	  "for gcc-afdo: the GCC that will read it (default: 12 or later)" },
	{ 0, "binary", "NAME", cli_set_text, AT(request.binary),
	  "for compilers and lcov: the program or library to describe (default: the program that ran)" },
	{ 'c', "period", "N", cli_set_number, AT(request.period),
	  "for perf-brstack: a sample every N instructions (default: 100000)" },
	CLI_EVENT_OPTION(AT(request.event)),
	CLI_SOURCE_OPTION(AT(request.source_folder)),
	{ 0, "max-calls", "N", cli_set_number, AT(request.max_calls),
	  "for html and perfetto: keep the longest N calls in the timeline" },
	{ 0 },
};

static void describe_formats(struct sl_buffer *text)
{
	const struct sl_export_format *format;

	sl_buffer_printf(text, "Writes captures in another format:\n");
	for (size_t i = 0; (format = sl_export_format_at(i)); i++)
		sl_buffer_printf(text, "\n  %-14s%s", format->name, format->summary);
}

static bool replaces_capture(const struct sl_input *input, const char *output)
{
	for (size_t i = 0; i < input->count; i++)
		if (sl_same_file(input->paths[i], output))
			return true;
	return false;
}

static int export(struct cli_read *read, struct settings *settings)
{
	struct sl_error err;

	if (!settings->format || !settings->request.output) {
		cli_say("export needs %s; see 'sightline export --help'",
			settings->format ? "-o OUT" : "--format FORMAT");
		return CLI_USAGE;
	}
	if (replaces_capture(&read->input, settings->request.output)) {
		cli_say("%s is being read, and -o would replace it; name another file",
			settings->request.output);
		return CLI_USAGE;
	}
	settings->request.input = &read->input;
	if (sl_export_write(settings->format, &settings->request, &err) != SL_OK)
		return cli_read_fail(read, &err);
	return cli_read_status(read, settings->request.lost);
}

static int run(int argc, char **argv)
{
	struct settings settings = { .request.find_topology = find_topology };
	struct cli_read read = { 0 };
	struct sl_buffer description = { 0 };
	const struct cli_group groups[] = { { "Output", options, &settings },
					    CLI_READ_GROUPS(&read),
					    { 0 } };
	struct cli_syntax syntax = { .usage = "--format FORMAT -o OUT [OPTIONS] [CAPTURE...]",
				     .groups = groups };
	int status = CLI_FAILED;

	describe_formats(&description);
	syntax.description = sl_buffer_text(&description);
	if (description.failed)
		cli_say("out of memory");
	else if (cli_read_parse(&syntax, &read, argc, argv, &status))
		status = export(&read, &settings);
	cli_buffer_free(&description);
	sl_wiring_free(&settings.wiring);
	sl_kernel_free(settings.board);
	cli_read_free(&read);
	return status;
}

const struct cli_command cli_export = { "export", "write captures in another format", run };
