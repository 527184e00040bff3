#include "view/server.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <strings.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/dynlib.h"
#include "base/parse.h"

#define IDLE_SECONDS 60U
#define PLAIN	     "text/plain; charset=utf-8"

#define HTTP_CALLS(X)                      \
	X(MHD_start_daemon)                \
	X(MHD_stop_daemon)                 \
	X(MHD_lookup_connection_value)     \
	X(MHD_create_response_from_buffer) \
	X(MHD_add_response_header)         \
	X(MHD_queue_response)              \
	X(MHD_destroy_response)
SL_DYNLIB(http, HTTP_CALLS)

struct sl_server {
	struct http http;
	struct MHD_Daemon *daemon;
	int socket; /* The daemon's, once there is one. */
	struct sl_html *html;
	char root[35]; /* The token, between slashes. */
	char address[64];
};

/* One request. */
struct exchange {
	struct sl_server *server;
	struct MHD_Connection *connection;
};

/* Replying */

static enum MHD_Result reply(struct exchange exchange, unsigned int code, const char *type,
			     const char *text)
{
	const char *const headers[][2] = {
		{ "Content-Type", type },
		{ "Cache-Control", "no-store" },
		{ "Content-Security-Policy", "frame-ancestors 'none'" },
		{ "Cross-Origin-Resource-Policy", "same-origin" },
		{ "Referrer-Policy", "no-referrer" },
		{ "X-Content-Type-Options", "nosniff" },
	};
	const struct http *http = &exchange.server->http;
	struct MHD_Response *response = http->MHD_create_response_from_buffer(
		strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
	enum MHD_Result result = response ? MHD_YES : MHD_NO;

	for (size_t i = 0; i < SL_COUNT(headers) && result == MHD_YES; i++)
		result = http->MHD_add_response_header(response, headers[i][0], headers[i][1]);
	if (result == MHD_YES)
		result = http->MHD_queue_response(exchange.connection, code, response);
	if (response)
		http->MHD_destroy_response(response);
	return result;
}

static enum MHD_Result give_page(struct exchange exchange)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	bool made = out && sl_html_write(exchange.server->html, out, NULL) == SL_OK && !ferror(out);
	enum MHD_Result result;

	made &= out && fclose(out) == 0;
	result = made ? reply(exchange, MHD_HTTP_OK, "text/html; charset=utf-8", text)
		      : reply(exchange, MHD_HTTP_INTERNAL_SERVER_ERROR, PLAIN, "out of memory");
	free(text);
	return result;
}

static const char *look_up(struct exchange exchange, enum MHD_ValueKind kind, const char *name)
{
	return exchange.server->http.MHD_lookup_connection_value(exchange.connection, kind, name);
}

static enum sl_status read_question(struct exchange exchange, struct sl_html_question *question,
				    struct sl_error *err)
{
	const struct {
		const char *name;
		uint64_t *field;
	} fields[] = {
		{ "sheet", &question->sheet },	     { "from", &question->from },
		{ "until", &question->until },	     { "thread", &question->thread },
		{ "function", &question->function },
	};

	for (size_t i = 0; i < SL_COUNT(fields); i++) {
		const char *value = look_up(exchange, MHD_GET_ARGUMENT_KIND, fields[i].name);

		if (value)
			SL_TRY(sl_parse_number(value, fields[i].field, err));
	}
	return SL_OK;
}

static enum MHD_Result give_answer(struct exchange exchange)
{
	struct sl_html_question question = { 0 };
	struct sl_buffer answer = { 0 };
	struct sl_error err;
	enum sl_status status = read_question(exchange, &question, &err);
	enum MHD_Result result;

	if (status == SL_OK)
		status = sl_html_answer(exchange.server->html, &question, &answer, &err);
	result = status == SL_OK ? reply(exchange, MHD_HTTP_OK, PLAIN, sl_buffer_text(&answer))
				 : reply(exchange,
					 status == SL_E_INVALID ? MHD_HTTP_BAD_REQUEST
								: MHD_HTTP_INTERNAL_SERVER_ERROR,
					 PLAIN, err.message);
	sl_buffer_free(&answer);
	return result;
}

/* Who may ask */

/* Any port will do, since a tunnel may end at another. */
static bool is_this_machine(const char *host)
{
	static const char *const names[] = { "127.0.0.1", "localhost", "[::1]" };

	for (size_t i = 0; host && i < SL_COUNT(names); i++) {
		const size_t length = strlen(names[i]);

		if (strncasecmp(host, names[i], length) == 0 &&
		    (!host[length] ||
		     (host[length] == ':' &&
		      !host[length + 1 + strspn(host + length + 1, "0123456789")])))
			return true;
	}
	return false;
}

/* It takes as long wherever they differ, so that a guess learns nothing. */
static bool has_token(const struct sl_server *server, const char *path)
{
	const size_t length = strlen(server->root);
	volatile int difference = 0;

	if (strlen(path) < length)
		return false;
	for (size_t i = 0; i < length; i++)
		difference |= path[i] ^ server->root[i];
	return !difference;
}

/* NOLINTBEGIN(readability-non-const-parameter): the library sets the types. */
static enum MHD_Result serve(void *context, struct MHD_Connection *connection, const char *path,
			     const char *method, const char *version, const char *upload,
			     size_t *upload_size, void **state)
/* NOLINTEND(readability-non-const-parameter) */
{
	const struct exchange exchange = { context, connection };

	(void)version, (void)upload, (void)upload_size, (void)state;
	if (!is_this_machine(look_up(exchange, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST)) ||
	    !has_token(exchange.server, path))
		return reply(
			exchange, MHD_HTTP_FORBIDDEN, PLAIN,
			"this is not the page's address; use the one that 'sightline view' printed");
	if (strcmp(method, MHD_HTTP_METHOD_GET) != 0)
		return reply(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, PLAIN, "only GET is served");
	path += strlen(exchange.server->root);
	if (!*path)
		return give_page(exchange);
	if (strcmp(path, "answer") == 0)
		return give_answer(exchange);
	return reply(exchange, MHD_HTTP_NOT_FOUND, PLAIN, "only the capture's page is served");
}

/* Starting and stopping */

static enum sl_status listen_on(struct sl_server *server, uint16_t port, struct sl_error *err)
{
	struct sockaddr_in place = { AF_INET, htons(port), .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(place);
	uint64_t token[2];

	if (getrandom(token, sizeof(token), 0) != sizeof(token))
		return sl_fail_errno(err, "cannot make a token");
	server->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (server->socket < 0 ||
	    setsockopt(server->socket, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) != 0)
		return sl_fail_errno(err, "cannot make a socket");
	if (bind(server->socket, (struct sockaddr *)&place, size) != 0 ||
	    listen(server->socket, SOMAXCONN) != 0 ||
	    getsockname(server->socket, (struct sockaddr *)&place, &size) != 0)
		return port ? sl_fail(err, SL_E_SYSTEM,
				      "cannot listen on port %u: %m; leave out --port to take a free one",
				      port)
			    : sl_fail_errno(err, "cannot listen on the loopback address");
	snprintf(server->root, sizeof(server->root), "/%016" PRIx64 "%016" PRIx64 "/", token[0],
		 token[1]);
	snprintf(server->address, sizeof(server->address), "http://127.0.0.1:%u%s",
		 ntohs(place.sin_port), server->root);
	return SL_OK;
}

enum sl_status sl_server_new(uint16_t port, struct sl_server **made, struct sl_error *err)
{
	struct sl_server *server = malloc(sizeof(*server));
	enum sl_status status;

	if (!server)
		return sl_fail_memory(err);
	*server = (struct sl_server){ .socket = -1 };
	if (http_load(&server->http, "libmicrohttpd.so.12", NULL) != SL_OK)
		status = sl_fail(
			err, SL_E_NOT_FOUND,
			"cannot load libmicrohttpd; install libmicrohttpd12, or write a file with 'sightline export -f html'");
	else
		status = listen_on(server, port, err);
	if (status == SL_OK)
		*made = server;
	else
		sl_server_free(server);
	return status;
}

enum sl_status sl_server_start(struct sl_server *server, struct sl_html *html, struct sl_error *err)
{
	server->html = html;
	server->daemon = server->http.MHD_start_daemon(
		MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, serve, server,
		MHD_OPTION_LISTEN_SOCKET, server->socket, MHD_OPTION_CONNECTION_TIMEOUT,
		IDLE_SECONDS, MHD_OPTION_END);
	return server->daemon ? SL_OK : sl_fail_errno(err, "cannot start the server");
}

const char *sl_server_address(const struct sl_server *server)
{
	return server->address;
}

void sl_server_free(struct sl_server *server)
{
	if (server && server->daemon)
		server->http.MHD_stop_daemon(server->daemon);
	else if (server && server->socket >= 0)
		close(server->socket);
	free(server);
}
