#include "cli/browser/sheet.h"

#include "base/bits.h"
#include "base/shorten.h"
#include "cli/render/rows.h"

#define SHIFT	       8
#define NARROWEST_NAME 16

void cli_sheet_add(struct cli_sheet *sheet, struct cli_line line)
{
	line.start = sheet->ended;
	sl_buffer_add(&sheet->text, NULL, 1);
	sheet->ended = sheet->text.size;
	sheet->text.failed |= !sl_vec_push(&sheet->lines, line);
}

void cli_sheet_add_prose(struct cli_sheet *sheet, const char *prose, int width)
{
	const size_t room = (size_t)SL_MAX(width, NARROWEST_NAME);

	do {
		size_t length = strcspn(prose, "\n");
		const char *blank = length > room ? memrchr(prose, ' ', room + 1) : NULL;

		if (length > room)
			length = blank ? (size_t)(blank - prose) : strcspn(prose, " \n");
		sl_buffer_add(&sheet->text, prose, length);
		cli_sheet_add(sheet, (struct cli_line){ .id = sheet->lines.count + 1 });
		prose += length;
	} while (*prose++);
}

enum sl_status cli_sheet_check(const struct cli_sheet *sheet, struct sl_error *err)
{
	SL_TRY(sl_buffer_check(&sheet->title, err));
	SL_TRY(sl_buffer_check(&sheet->columns, err));
	return sl_buffer_check(&sheet->text, err);
}

void cli_sheet_free(struct cli_sheet *sheet)
{
	sl_buffer_free(&sheet->title);
	sl_buffer_free(&sheet->columns);
	sl_buffer_free(&sheet->text);
	sl_vec_free(&sheet->lines);
	*sheet = (struct cli_sheet){ 0 };
}

static const char *text_of(const struct cli_sheet *sheet, const struct cli_line *line)
{
	return sheet->text.data + line->start;
}

/* Moving */

const struct cli_line *cli_sheet_line(const struct cli_sheet *sheet, const struct cli_place *place)
{
	return place->cursor < sheet->lines.count ? &sheet->lines.items[place->cursor] : NULL;
}

/* The first line from @index on, in steps of @step, that is no heading; else beyond the last. */
static size_t pass_headings(const struct cli_sheet *sheet, size_t index, int step)
{
	while (index < sheet->lines.count && sheet->lines.items[index].is_heading)
		index += (size_t)step;
	return index;
}

void cli_sheet_go(const struct cli_sheet *sheet, struct cli_place *place, size_t index)
{
	const size_t count = sheet->lines.count, wanted = SL_MIN(index, count - (count > 0));
	const int step = wanted < place->cursor ? -1 : 1;

	place->cursor = pass_headings(sheet, wanted, step);
	if (place->cursor >= count)
		place->cursor = pass_headings(sheet, wanted, -step);
	if (place->cursor >= count)
		place->cursor = 0;
	else
		place->id = sheet->lines.items[place->cursor].id;
}

void cli_sheet_find_place(const struct cli_sheet *sheet, struct cli_place *place)
{
	const uint64_t id = place->id;
	size_t index = 0;

	while (id && index < sheet->lines.count && sheet->lines.items[index].id != id)
		index++;
	cli_sheet_go(sheet, place, index < sheet->lines.count ? index : place->cursor);
	place->id = id ? place->id : 0;
}

bool cli_sheet_move(const struct cli_sheet *sheet, struct cli_place *place, int key, int rows)
{
	const size_t cursor = place->cursor, page = (size_t)SL_MAX(rows - 1, 1);

	if (key == CLI_KEY_UP || key == CLI_KEY_PAGE_UP)
		cli_sheet_go(sheet, place, cursor - SL_MIN(cursor, key == CLI_KEY_UP ? 1 : page));
	else if (key == CLI_KEY_DOWN || key == CLI_KEY_PAGE_DOWN || key == ' ')
		cli_sheet_go(sheet, place, cursor + (key == CLI_KEY_DOWN ? 1 : page));
	else if (key == CLI_KEY_HOME || key == CLI_KEY_END)
		cli_sheet_go(sheet, place, key == CLI_KEY_HOME ? 0 : SIZE_MAX);
	else if (key == '<' || key == '>')
		place->shift = SL_MAX(place->shift + (key == '>' ? SHIFT : -SHIFT), 0);
	else
		return false;
	return true;
}

bool cli_sheet_search(const struct cli_sheet *sheet, struct cli_place *place, const char *text,
		      int step)
{
	const size_t count = sheet->lines.count;

	for (size_t i = 1; i <= count; i++) {
		const size_t index = (place->cursor + (step > 0 ? i : count - i)) % count;
		const struct cli_line *line = &sheet->lines.items[index];

		if (!line->is_heading &&
		    (strcasestr(text_of(sheet, line), text) ||
		     (line->function && strcasestr(line->function->whole_title, text)))) {
			cli_sheet_go(sheet, place, index);
			return true;
		}
	}
	return false;
}

/* Drawing */

/* A title keeps what tells a function from others, so it is preferred to a shortened whole one. */
static void draw_name(struct cli_pen *pen, const struct sl_function *function, bool is_shifted)
{
	const char *mark = sl_inlined_mark(function);
	const int room =
		SL_MAX(cli_screen_size().columns - pen->column - (int)strlen(mark), NARROWEST_NAME);
	struct sl_buffer name = { 0 };

	if (is_shifted || cli_text_width(function->whole_title) <= room)
		sl_buffer_printf(&name, "%s", function->whole_title);
	else
		sl_shorten(&name, function->title, (size_t)room);
	cli_screen_write(pen, sl_buffer_text(&name));
	pen->style = CLI_DIM;
	cli_screen_write(pen, mark);
	cli_buffer_free(&name);
}

/* After a jump, the cursor is in the middle, so that what is around it shows. */
static void scroll(const struct cli_sheet *sheet, struct cli_place *place, size_t rows)
{
	const size_t count = sheet->lines.count, cursor = place->cursor;

	if (cursor + 1 == place->top || cursor == place->top + rows)
		place->top = cursor < place->top ? cursor : place->top + 1;
	else if (cursor < place->top || cursor > place->top + rows)
		place->top = cursor - SL_MIN(cursor, rows / 2);
	if (cursor < rows && cursor == pass_headings(sheet, 0, 1))
		place->top = 0;
	place->top = SL_MIN(place->top, count - SL_MIN(count, rows));
}

void cli_sheet_draw(const struct cli_sheet *sheet, struct cli_place *place, int first_row, int rows)
{
	if (rows <= 0)
		return;
	scroll(sheet, place, (size_t)rows);
	for (size_t i = place->top; i < SL_MIN(sheet->lines.count, place->top + (size_t)rows);
	     i++) {
		const struct cli_line *line = &sheet->lines.items[i];
		struct cli_pen pen = { first_row + (int)(i - place->top), -place->shift,
				       line->style, i == place->cursor && !line->is_heading };

		cli_screen_write(&pen, text_of(sheet, line));
		if (line->function)
			draw_name(&pen, line->function, place->shift);
		cli_screen_fill(&pen);
	}
}

void cli_sheet_print(const struct cli_sheet *sheet, uint64_t rows)
{
	cli_heading("%s", sl_buffer_text(&sheet->columns));
	for (size_t i = 0; i < cli_top_rows(rows, sheet->lines.count); i++) {
		cli_put_text(stdout, text_of(sheet, &sheet->lines.items[i]));
		if (sheet->lines.items[i].function)
			cli_put_name(sheet->lines.items[i].function);
		putchar('\n');
	}
}
