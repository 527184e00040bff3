#include <signal.h>

#include "cli/commands.h"
#include "cli/exporter.h"
#include "cli/question.h"
#include "view/server.h"

struct settings {
	struct cli_exporter exporter;
	uint16_t port;
};

static enum sl_status set_port(void *field, const char *value, struct sl_error *err)
{
	uint64_t port;

	SL_TRY(cli_set_number(&port, value, err));
	if (port > UINT16_MAX)
		return sl_fail(err, SL_E_INVALID, "%s is not a port; give one up to %d", value,
			       UINT16_MAX);
	*(uint16_t *)field = (uint16_t)port;
	return SL_OK;
}

#define AT(field) offsetof(struct settings, field)

static const struct cli_option options[] = {
	{ 0, "port", "N", set_port, AT(port), "listen on this port (default: any free one)" },
	{ 0, "baseline", "CAPTURE", cli_set_text, AT(exporter.request.baseline),
	  "compare with this earlier capture" },
	{ 'e', "event", "NAME", cli_set_text, AT(exporter.request.event),
	  "offer only this event's samples (default: the trace and every event)" },
	CLI_SOURCE_OPTION(AT(exporter.request.source_folder)),
	{ 0, "arguments", NULL, cli_set_flag, AT(exporter.request.with_arguments),
	  "show the program's arguments in the title" },
	{ 0, "allow-missing", NULL, cli_set_flag, AT(exporter.request.allow_missing),
	  "serve it even if it lacks code that is not trusted" },
	{ 0 },
};

/* The server's thread inherits the mask, so the signals that end the command come here. */
static enum sl_status serve(struct sl_server *server, struct sl_html *html, struct sl_error *err)
{
	sigset_t endings;
	int ending;

	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &endings, NULL);
	SL_TRY(sl_server_start(server, html, err));
	cli_say("open this address in a browser, and press Ctrl-C here when you are done");
	if (puts(sl_server_address(server)) < 0 || fflush(stdout) != 0)
		return sl_fail_errno(err, "cannot write the address");
	sigwait(&endings, &ending);
	/* A second signal need not wait for an answer that is being made. */
	pthread_sigmask(SIG_UNBLOCK, &endings, NULL);
	return SL_OK;
}

static int view(struct cli_read *read, struct settings *settings)
{
	struct sl_export *request = &settings->exporter.request;
	struct sl_server *server = NULL;
	struct sl_html *html = NULL;
	struct sl_error err;
	enum sl_status status;
	int exit_status = CLI_OK;

	if (read->input.count != 1) {
		cli_say("view serves one capture; compare two with --baseline, or add several up with 'sightline export -f html'");
		return CLI_USAGE;
	}
	request->input = &read->input;
	/* A browser can save the page, so it may reach no more than a file. */
	read->images.exporting = true;
	status = sl_server_new(settings->port, &server, &err);
	if (status == SL_OK)
		status = sl_html_new(request, true, &html, &err);
	if (status == SL_OK) {
		sl_export_note_losses(request, sl_html_account(html));
		exit_status = cli_read_status(read, request->lost);
		status = serve(server, html, &err);
	}
	sl_server_free(server);
	sl_html_free(html);
	return status == SL_OK ? exit_status : cli_read_fail(read, &err);
}

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct cli_read read = { 0 };
	const struct cli_group groups[] = { { "Serving", options, &settings },
					    CLI_READ_GROUPS(&read),
					    { 0 } };
	const struct cli_syntax syntax = {
		.usage = "[OPTIONS] [CAPTURE]",
		.description =
			"Serves a capture's page to a browser on this machine. It decodes on demand,\nso that any zoom reaches single calls and instructions.",
		.groups = groups,
	};
	int status = CLI_FAILED;

	cli_exporter_init(&settings.exporter);
	if (cli_read_parse(&syntax, &read, argc, argv, &status))
		status = view(&read, &settings);
	cli_exporter_free(&settings.exporter);
	cli_read_free(&read);
	return status;
}

const struct cli_command cli_view = { "view", "explore a capture in a browser", run };
