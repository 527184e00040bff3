#include "export/export.h"

#include <limits.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/exporter.h"
#include "cli/question.h"

struct settings {
	const struct sl_export_format *format;
	struct cli_exporter exporter;
};

static enum sl_status set_format(void *field, const char *value, struct sl_error *err)
{
	return sl_export_format_named(value, field, err);
}

/* "14", "0.19" or "14.2.0". */
static bool parse_version(const char *text, uint32_t *major, uint32_t *minor)
{
	char *end;

	if (text[strspn(text, "0123456789.")] || !strspn(text, "0123456789"))
		return false;
	*major = (uint32_t)SL_MIN(strtoul(text, &end, 10), UINT16_MAX);
	*minor = *end ? (uint32_t)SL_MIN(strtoul(end + 1, NULL, 10), UINT16_MAX) : 0;
	return *major || *minor;
}

static enum sl_status set_gcc(void *field, const char *value, struct sl_error *err)
{
	/* clang answers -dumpversion too, but not this. */
	char path[PATH_MAX], answer[64], *argv[] = { path, "-dumpfullversion", NULL };
	uint32_t *release = field, minor;

	if (parse_version(value, release, &minor) && *release)
		return SL_OK;
	if (sl_find_program(NULL, value, path, NULL) == SL_OK) {
		sl_child_ask(argv, environ, answer, sizeof(answer));
		answer[strcspn(answer, "\n")] = '\0';
		if (parse_version(answer, release, &minor) && *release)
			return SL_OK;
	}
	return sl_fail(
		err, SL_E_INVALID,
		"'%s' is neither a release nor a GCC that runs here; give one such as 14 or aarch64-linux-gnu-gcc",
		value);
}

static enum sl_status set_autofdo(void *field, const char *value, struct sl_error *err)
{
	uint32_t major, minor;

	if (!parse_version(value, &major, &minor))
		return sl_fail(err, SL_E_INVALID, "'%s' is not a version; give one such as 0.19",
			       value);
	*(uint32_t *)field = SL_AUTOFDO_VERSION(major, minor);
	return SL_OK;
}

#define AT(field)	  offsetof(struct settings, field)
#define OF_REQUEST(field) AT(exporter.request.field)

static const struct cli_option options[] = {
	{ 'f', "format", "FORMAT", set_format, AT(format), "one of those above" },
	{ 'o', "output", "OUT", cli_set_text, OF_REQUEST(output),
	  "where to write it; - is standard output" },
	{ 0, "gcc", "GCC", set_gcc, OF_REQUEST(gcc),
	  "for gcc-afdo: the release or command that will read it (default: the one that built the program)" },
	{ 0, "autofdo", "VERSION", set_autofdo, OF_REQUEST(autofdo),
	  "for autofdo: the AutoFDO that will read it, such as Debian's 0.19 (default: 0.20 or later)" },
	{ 0, "binary", "NAME", cli_set_text, OF_REQUEST(binary),
	  "for compilers and lcov: the program or library to describe (default: the program that ran)" },
	{ 0, "allow-missing", NULL, cli_set_flag, OF_REQUEST(allow_missing),
	  "write it even if it lacks a hot function (llvm-prof, gcc-afdo) or code that is not trusted" },
	{ 'c', "period", "N", cli_set_number, OF_REQUEST(period),
	  "for perf-brstack: a sample every N instructions (default: 100000)" },
	CLI_EVENT_OPTION(OF_REQUEST(event)),
	CLI_SOURCE_OPTION(OF_REQUEST(source_folder)),
	{ 0, "arguments", NULL, cli_set_flag, OF_REQUEST(with_arguments),
	  "for html and flamegraph: show the program's arguments in the title" },
	{ 0, "max-calls", "N", cli_set_number, OF_REQUEST(max_calls),
	  "for html and perfetto: keep the longest N calls in the timeline" },
	{ 0, "baseline", "CAPTURE", cli_set_text, OF_REQUEST(baseline),
	  "for html: compare with this earlier capture" },
	{ 0 },
};

static void describe_formats(struct sl_buffer *text)
{
	const struct sl_export_format *format;

	sl_buffer_printf(text, "Writes captures in another format:\n");
	for (size_t i = 0; (format = sl_export_format_at(i)); i++)
		sl_buffer_printf(text, "\n  %-14s%s", format->name, format->summary);
}

static int export(struct cli_read *read, struct settings *settings)
{
	struct sl_error err;

	if (!settings->format || !settings->exporter.request.output) {
		cli_say("export needs %s; see 'sightline export --help'",
			settings->format ? "-o OUT" : "--format FORMAT");
		return CLI_USAGE;
	}
	settings->exporter.request.input = &read->input;
	if (sl_export_write(settings->format, &settings->exporter.request, &err) != SL_OK)
		return cli_read_fail(read, &err);
	return cli_read_status(read, settings->exporter.request.lost ||
					     read->images.withheld_code.status);
}

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct cli_read read = { 0 };
	struct sl_buffer description = { 0 };
	const struct cli_group groups[] = { { "Output", options, &settings },
					    CLI_READ_GROUPS(&read),
					    { 0 } };
	struct cli_syntax syntax = { .usage = "--format FORMAT -o OUT [OPTIONS] [CAPTURE...]",
				     .groups = groups };
	int status = CLI_FAILED;

	cli_exporter_init(&settings.exporter);
	describe_formats(&description);
	syntax.description = sl_buffer_text(&description);
	if (description.failed)
		cli_say("out of memory");
	else if (cli_read_parse(&syntax, &read, argc, argv, &status))
		status = export(&read, &settings);
	cli_buffer_free(&description);
	cli_exporter_free(&settings.exporter);
	cli_read_free(&read);
	return status;
}

const struct cli_command cli_export = { "export", "write captures in another format", run };
