/* What the browser's views share. */
#ifndef SL_CLI_BROWSER_VIEW_H
#define SL_CLI_BROWSER_VIEW_H

#include "base/names.h"
#include "cli/browser/contents.h"
#include "cli/browser/sheet.h"

#define CLI_MAX_TYPED 200

struct cli_view {
	const struct cli_view_kind *kind;
	uint64_t function; /* Its ID, if the view is of one. */
	struct cli_place place;
};

/* Which functions are listed, and how. */
struct cli_function_choice {
	char name[CLI_MAX_TYPED]; /* A part of it. */
	uint64_t image;		  /* A hash of its path; or 0. */
	bool kernel;
	double least; /* Per cent. */
	bool by_total;
	bool all_expanded;
	struct sl_map toggled; /* The IDs of the functions that are the other way. */
};

/* Views change this, and the loop in browser.c then does what it asks. */
struct cli_scene {
	struct cli_contents *contents;
	struct cli_reading reading; /* If it is not that of the contents, they are read again. */
	struct cli_function_choice choice;
	bool with_source; /* Listings show that, and not the disassembly. */
	sl_names warnings;
	int columns;

	struct cli_sheet sheet;
	bool is_stale;	      /* The sheet is to be made anew. */
	struct cli_view next; /* To be opened, if it has a kind. */
	char message[512];    /* Shown until the next key. */
};

struct cli_view_kind {
	const char *hints;
	/* Fills the scene's empty sheet. It may set the view's place, if that has no ID. */
	enum sl_status (*fill)(struct cli_scene *scene, struct cli_view *view,
			       struct sl_error *err);
	/* False if the key means nothing special here. May be NULL. */
	bool (*press)(struct cli_scene *scene, struct cli_view *view, int key);
};

extern const struct cli_view_kind cli_functions_view, cli_relatives_view, cli_code_view,
	cli_threads_view, cli_help_view, cli_account_view;

#define CLI_TELL(scene, ...) snprintf((scene)->message, sizeof((scene)->message), __VA_ARGS__)

/* As in listings. */
static inline enum cli_style cli_heat(double percent)
{
	return percent >= 5 ? CLI_RED : percent >= 0.5 ? CLI_YELLOW : CLI_PLAIN;
}

#endif
