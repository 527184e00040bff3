/*
 * The terminal as a grid of characters and a source of keys, through ncurses. A process has one.
 * However the process ends, short of SIGKILL, the terminal is left as it was found.
 */
#ifndef SL_CLI_BROWSER_SCREEN_H
#define SL_CLI_BROWSER_SCREEN_H

#include "cli/render/terminal.h"

/* Any other key is its character. */
enum cli_key {
	CLI_KEY_NONE,
	CLI_KEY_ESCAPE = 27,
	CLI_KEY_UP = 0x110000,
	CLI_KEY_DOWN,
	CLI_KEY_LEFT,
	CLI_KEY_RIGHT,
	CLI_KEY_PAGE_UP,
	CLI_KEY_PAGE_DOWN,
	CLI_KEY_HOME,
	CLI_KEY_END,
	CLI_KEY_BACK_TAB,
	CLI_KEY_ERASE,
	CLI_KEY_HELP,
	CLI_KEY_RESIZED,
	CLI_KEY_HUNG_UP, /* The terminal is gone. */
};

struct cli_screen_size {
	int rows, columns;
};

/* Where and how text goes. Writing moves it on. */
struct cli_pen {
	int row, column; /* What falls outside the screen, on either side, is left out. */
	enum cli_style style;
	bool reversed;
};

/* Fails if cli_screen_open() surely would. */
enum sl_status cli_screen_check(struct sl_error *err);
enum sl_status cli_screen_open(struct sl_error *err);
/* Harmless if it is not open. */
void cli_screen_close(void);

struct cli_screen_size cli_screen_size(void);
void cli_screen_erase(void);
/* Control characters in @text are made harmless. */
void cli_screen_write(struct cli_pen *pen, const char *text);
/* Writes blanks to the end of the row. */
void cli_screen_fill(struct cli_pen *pen);
void cli_screen_show(void);
/* Waits a moment for a key; less long if @fd, which may be -1, becomes readable. */
int cli_screen_key(int fd);

/* The columns that cli_screen_write() would take. */
int cli_text_width(const char *text);

#endif
