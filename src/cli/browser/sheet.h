/* The lines of one view, and a place among them. A sheet knows nothing of what they mean. */
#ifndef SL_CLI_BROWSER_SHEET_H
#define SL_CLI_BROWSER_SHEET_H

#include "analysis/input/functions.h"
#include "cli/browser/screen.h"

/* Its text, and then the function's name in whatever room is left. */
struct cli_line {
	size_t start;			    /* Of the text, in the sheet's. */
	const struct sl_function *function; /* May be NULL. */
	enum cli_style style;
	bool is_heading; /* The cursor passes over it. */
	uint64_t id;	 /* By this the cursor finds it again in a new sheet. */
	uint64_t weight; /* In a listing. */
	int64_t value;	 /* For the view. */
};

/* All zeroes is an empty one. */
struct cli_sheet {
	struct sl_buffer title, columns; /* The two rows above the lines. */
	struct sl_buffer text;		 /* Of the lines, each with its NUL. */
	SL_VEC(struct cli_line) lines;
	size_t ended; /* The size of the text after the last line. */
};

struct cli_place {
	size_t cursor, top;
	uint64_t id; /* Of the line under the cursor; 0 to keep to the first. */
	int shift;   /* Columns that are scrolled out on the left. */
};

/* Makes a line of what has been added to .text since the last. */
void cli_sheet_add(struct cli_sheet *sheet, struct cli_line line);
/* The same for prose, which is broken into lines of at most @width. */
void cli_sheet_add_prose(struct cli_sheet *sheet, const char *prose, int width);
enum sl_status cli_sheet_check(const struct cli_sheet *sheet, struct sl_error *err);
void cli_sheet_free(struct cli_sheet *sheet);

/* NULL if the sheet is empty. */
const struct cli_line *cli_sheet_line(const struct cli_sheet *sheet, const struct cli_place *place);
/* Puts the cursor on line @index, or on the nearest that is no heading. */
void cli_sheet_go(const struct cli_sheet *sheet, struct cli_place *place, size_t index);
/* After the sheet was made anew. */
void cli_sheet_find_place(const struct cli_sheet *sheet, struct cli_place *place);
/* Acts on a key that moves the cursor or scrolls. False for any other. */
bool cli_sheet_move(const struct cli_sheet *sheet, struct cli_place *place, int key, int rows);
/* Goes to the next line that has @text, in either case; @step is 1 or -1. False if none has. */
bool cli_sheet_search(const struct cli_sheet *sheet, struct cli_place *place, const char *text,
		      int step);

/* Draws the lines on @rows rows from @first_row on, scrolled so that the cursor shows. */
void cli_sheet_draw(const struct cli_sheet *sheet, struct cli_place *place, int first_row,
		    int rows);
/* Prints the columns' titles and the first @rows lines, or with 0 all, as plain output. */
void cli_sheet_print(const struct cli_sheet *sheet, uint64_t rows);

#endif
