/*
 * The terminal browser, behind browse and top.
 *
 * It reads its captures into contents (contents.h), and keeps a stack of views (view.h). The top
 * view turns the contents into a sheet of lines (sheet.h), which is drawn on the screen (screen.h).
 * A view holds only IDs, so the contents can be replaced at any time: for another event or thread,
 * or in top by a newer capture. The views then make their sheets anew, and find their places again.
 */
#ifndef SL_CLI_BROWSER_BROWSER_H
#define SL_CLI_BROWSER_BROWSER_H

#include "cli/read.h"

/* For captures that keep coming, each under the same name. */
struct cli_live {
	int fd; /* Makes the browser call .has_news at once; or -1. */
	/* Called several times a second. */
	bool (*has_news)(struct cli_live *live);
	/* Puts the new capture in the old one's place. Nothing then uses the input's images. */
	enum sl_status (*advance)(struct cli_live *live, struct sl_error *err);
	char state[80]; /* For the top row. */
	bool has_ended; /* Nothing more will come. */
	bool must_quit;
};

struct cli_browser_options {
	const char *event, *source_folder;
	bool by_total;
	double least; /* Per cent. */
	struct cli_live *live;
};

/* Browses until the user quits, and returns the exit status. @read has been started. */
int cli_browse_captures(struct cli_read *read, const struct cli_browser_options *options);
/* Prints what the browser would first show, in at most @rows rows. */
enum sl_status cli_print_functions(const struct sl_input *input,
				   const struct cli_browser_options *options, uint64_t rows,
				   struct sl_error *err);

#endif
