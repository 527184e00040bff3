#include "cli/browser/screen.h"

#define NCURSES_NOMACROS 1
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/dynlib.h"
#include "base/text.h"

#define MOMENT	     100 /* In milliseconds. */
#define ESCAPE_DELAY 50	 /* For the rest of a key's sequence. */
#define REDRAW	     ('L' - '@')
#define DELETE	     127

/* clang-format off */
#define CURSES_CALLS(X) \
	X(newterm) X(delscreen) X(endwin) X(newwin) X(tigetstr) X(cbreak) X(noecho) X(curs_set) \
	X(keypad) X(nodelay) X(set_escdelay) X(wget_wch) X(start_color) X(use_default_colors) \
	X(init_pair) X(getmaxx) X(getmaxy) X(werase) X(wattr_set) X(mvwaddnwstr) X(wrefresh) \
	X(clearok)
/* clang-format on */
SL_DYNLIB(curses, CURSES_CALLS)

/* Those that end a process, and can be caught. ncurses sees to SIGTSTP and SIGWINCH. */
static const int fatal_signals[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGILL,	 SIGABRT,
				     SIGBUS,  SIGFPE,  SIGUSR1, SIGSEGV, SIGUSR2,
				     SIGPIPE, SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ };

/* Global, as signal handlers need it. */
static struct {
	struct curses curses;
	SCREEN *terminal;
	WINDOW *window;
	FILE *keys;
	int keys_fd;
	bool coloured;
	struct termios modes; /* As they were found. */
	char farewell[256];   /* What gives the terminal back. */
	struct sigaction actions[SL_COUNT(fatal_signals)];
} screen;

/* Signals */

/* endwin() is not safe here. The signal then takes the course that it would have taken. */
static void on_fatal_signal(int signal, siginfo_t *info, void *context)
{
	(void)!write(STDOUT_FILENO, screen.farewell, strlen(screen.farewell));
	tcsetattr(screen.keys_fd, TCSANOW, &screen.modes);
	for (size_t i = 0; i < SL_COUNT(fatal_signals); i++) {
		if (fatal_signals[i] != signal)
			continue;
		sigaction(signal, &screen.actions[i], NULL);
		if (screen.actions[i].sa_flags & SA_SIGINFO)
			screen.actions[i].sa_sigaction(signal, info, context);
		else
			raise(signal);
	}
}

/* The command acts on any others that it catches, and closes the screen if it must. */
static void catch_signals(void)
{
	const struct sigaction action = { .sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO };

	for (size_t i = 0; i < SL_COUNT(fatal_signals); i++)
		if (sigaction(fatal_signals[i], NULL, &screen.actions[i]) == 0 &&
		    (screen.actions[i].sa_handler == SIG_DFL || fatal_signals[i] == SIGBUS))
			sigaction(fatal_signals[i], &action, NULL);
}

static void release_signals(void)
{
	for (size_t i = 0; i < SL_COUNT(fatal_signals); i++)
		sigaction(fatal_signals[i], &screen.actions[i], NULL);
}

/* A capability may end in a delay, such as $<2>, which is not for the terminal. */
static void compose_farewell(void)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };

	screen.farewell[0] = '\0';
	for (size_t i = 0; i < SL_COUNT(capabilities); i++) {
		const char *codes = screen.curses.tigetstr(capabilities[i]);
		const size_t used = strlen(screen.farewell);

		if (codes && (intptr_t)codes != -1)
			snprintf(screen.farewell + used, sizeof(screen.farewell) - used, "%.*s",
				 (int)strcspn(codes, "$"), codes);
	}
}

/* Opening and closing */

enum sl_status cli_screen_check(struct sl_error *err)
{
	if (!cli_is_terminal(stdout))
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "the output is not a terminal; 'sightline report' prints tables");
	return curses_load(&screen.curses, "libncursesw.so.6", err);
}

/* Standard input may have been the capture. */
static enum sl_status open_keys(struct sl_error *err)
{
	screen.keys_fd = isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					      : open("/dev/tty", O_RDONLY | O_CLOEXEC);
	if (screen.keys_fd >= 0 && tcgetattr(screen.keys_fd, &screen.modes) == 0)
		screen.keys = fdopen(screen.keys_fd, "r");
	if (screen.keys)
		return SL_OK;
	sl_error_set_errno(err, "cannot read keys from the terminal");
	close(screen.keys_fd);
	return SL_E_SYSTEM;
}

static void choose_colours(void)
{
	static const short colours[] = { [CLI_RED] = COLOR_RED,
					 [CLI_GREEN] = COLOR_GREEN,
					 [CLI_YELLOW] = COLOR_YELLOW,
					 [CLI_CYAN] = COLOR_CYAN };
	const struct curses *curses = &screen.curses;

	screen.coloured = *cli_paint(CLI_RED) && curses->start_color() == OK &&
			  curses->use_default_colors() == OK;
	for (short style = CLI_RED; screen.coloured && style <= CLI_CYAN; style++)
		curses->init_pair(style, colours[style], -1);
}

enum sl_status cli_screen_open(struct sl_error *err)
{
	const struct curses *curses = &screen.curses;

	SL_TRY(cli_screen_check(err));
	SL_TRY(open_keys(err));
	setlocale(LC_CTYPE, "C.UTF-8"); /* As all our output is. */
	catch_signals();
	screen.terminal = curses->newterm(NULL, stdout, screen.keys);
	screen.window = screen.terminal ? curses->newwin(0, 0, 0, 0) : NULL;
	if (!screen.window) {
		cli_screen_close();
		return sl_fail(err, SL_E_UNSUPPORTED,
			       "ncurses does not know this terminal; set TERM, as to xterm");
	}
	compose_farewell();
	choose_colours();
	curses->cbreak();
	curses->noecho();
	curses->curs_set(0);
	curses->keypad(screen.window, true);
	curses->nodelay(screen.window, true);
	curses->set_escdelay(ESCAPE_DELAY);
	return SL_OK;
}

void cli_screen_close(void)
{
	if (!screen.keys)
		return;
	if (screen.terminal) {
		screen.curses.endwin();
		screen.curses.delscreen(screen.terminal);
	}
	release_signals();
	fclose(screen.keys);
	screen.keys = NULL;
	screen.terminal = NULL;
}

/* Drawing */

struct cli_screen_size cli_screen_size(void)
{
	return (struct cli_screen_size){ screen.curses.getmaxy(screen.window),
					 screen.curses.getmaxx(screen.window) };
}

void cli_screen_erase(void)
{
	screen.curses.werase(screen.window);
}

/* Takes a character off valid UTF-8. One that the terminal cannot show becomes a question mark. */
static wchar_t take_character(const char **text, int *width)
{
	wchar_t character = L'?';
	const int size = mbtowc(&character, *text, MB_CUR_MAX);

	*text += SL_MAX(size, 1);
	*width = size > 0 ? wcwidth(character) : -1;
	if (*width >= 0)
		return character;
	*width = 1;
	return L'?';
}

int cli_text_width(const char *text)
{
	struct sl_buffer safe = { 0 };
	int all = 0, width;

	sl_text_escape(&safe, text);
	for (const char *rest = sl_buffer_text(&safe); *rest; all += width)
		take_character(&rest, &width);
	cli_buffer_free(&safe);
	return all;
}

static void take_up(const struct cli_pen *pen)
{
	const bool has_colour = screen.coloured && pen->style >= CLI_RED && !pen->reversed;
	attr_t attributes = pen->reversed ? A_REVERSE : A_NORMAL;

	if (pen->style == CLI_BOLD)
		attributes |= A_BOLD;
	if (pen->style == CLI_DIM && !pen->reversed)
		attributes |= A_DIM;
	screen.curses.wattr_set(screen.window, attributes, (short)(has_colour ? pen->style : 0),
				NULL);
}

void cli_screen_write(struct cli_pen *pen, const char *text)
{
	const int columns = cli_screen_size().columns;
	struct sl_buffer safe = { 0 };
	int width;

	take_up(pen);
	sl_text_escape(&safe, text);
	for (const char *rest = sl_buffer_text(&safe); *rest && pen->column < columns;
	     pen->column += width) {
		const wchar_t character = take_character(&rest, &width);

		if (pen->column >= 0 && pen->column + width <= columns)
			screen.curses.mvwaddnwstr(screen.window, pen->row, pen->column, &character,
						  1);
	}
	cli_buffer_free(&safe);
}

void cli_screen_fill(struct cli_pen *pen)
{
	take_up(pen);
	for (pen->column = SL_MAX(pen->column, 0); pen->column < cli_screen_size().columns;
	     pen->column++)
		screen.curses.mvwaddnwstr(screen.window, pen->row, pen->column, L" ", 1);
}

void cli_screen_show(void)
{
	screen.curses.wrefresh(screen.window);
}

/* Keys */

static int named_key(wint_t code)
{
	static const struct {
		wint_t code;
		int key;
	} keys[] = {
		{ KEY_UP, CLI_KEY_UP },		 { KEY_DOWN, CLI_KEY_DOWN },
		{ KEY_LEFT, CLI_KEY_LEFT },	 { KEY_RIGHT, CLI_KEY_RIGHT },
		{ KEY_PPAGE, CLI_KEY_PAGE_UP },	 { KEY_NPAGE, CLI_KEY_PAGE_DOWN },
		{ KEY_HOME, CLI_KEY_HOME },	 { KEY_END, CLI_KEY_END },
		{ KEY_BTAB, CLI_KEY_BACK_TAB },	 { KEY_BACKSPACE, CLI_KEY_ERASE },
		{ KEY_F0 + 1, CLI_KEY_HELP },	 { KEY_ENTER, '\n' },
		{ KEY_RESIZE, CLI_KEY_RESIZED },
	};

	for (size_t i = 0; i < SL_COUNT(keys); i++)
		if (keys[i].code == code)
			return keys[i].key;
	return CLI_KEY_NONE;
}

static int read_key(void)
{
	wint_t code;
	const int kind = screen.curses.wget_wch(screen.window, &code);

	if (kind != OK)
		return kind == KEY_CODE_YES ? named_key(code) : CLI_KEY_NONE;
	if (code != REDRAW)
		return code == DELETE || code == '\b' ? CLI_KEY_ERASE : (int)code;
	screen.curses.clearok(screen.window, true);
	return CLI_KEY_RESIZED;
}

int cli_screen_key(int fd)
{
	struct pollfd watched[] = { { screen.keys_fd, POLLIN, 0 }, { fd, POLLIN, 0 } };
	const int key = read_key();

	if (key != CLI_KEY_NONE)
		return key;
	poll(watched, SL_COUNT(watched), MOMENT);
	return watched[0].revents & (POLLHUP | POLLERR | POLLNVAL) ? CLI_KEY_HUNG_UP : read_key();
}
