/*
 * Serves one page (export/html/html.h), and answers its questions, with libmicrohttpd.
 *
 * Other users of the machine can reach the port, so every address starts with a random token.
 * Other web pages can make the browser reach it under their own name, so the Host header must name
 * this machine. There are two addresses, and neither takes a file's name:
 *
 *	/TOKEN/		the page
 *	/TOKEN/answer	with the numbers of a struct sl_html_question as its query
 */
#ifndef SL_VIEW_SERVER_H
#define SL_VIEW_SERVER_H

#include "export/html/html.h"

struct sl_server;

/* Takes @port on the loopback address, or any free one if it is 0. Nothing is served yet. */
enum sl_status sl_server_new(uint16_t port, struct sl_server **made, struct sl_error *err);
/* Serves on one thread of its own, which alone may use @html until the server is freed. */
enum sl_status sl_server_start(struct sl_server *server, struct sl_html *html,
			       struct sl_error *err);
/* The page's, with the token. */
const char *sl_server_address(const struct sl_server *server);
/* Accepts NULL. */
void sl_server_free(struct sl_server *server);

#endif
