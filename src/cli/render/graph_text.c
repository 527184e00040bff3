/* A topology drawn with a terminal's line characters. */
#include "cli/render/graph.h"

/* Between columns: a space, three of line with the joint in the middle, a space. */
#define GAP	      5
#define BRANCH_INDENT 3

enum {
	UP = 1,
	DOWN = 2,
	LEFT = 4,
	RIGHT = 8,
	LINES = 16
};

static const char *const line_glyphs[LINES] = { " ", "│", "│", "│", "─", "┘", "┐", "┤",
						"─", "└", "┌", "├", "─", "┴", "┬", "┼" };

/* A cell below LINES is the directions that lines leave it in; any other is a character. */
struct canvas {
	const struct cli_graph *graph;
	unsigned char *cells;
	int width;
	int starts[SL_MAX_TRACE_PATH + 2]; /* Of each column. */
};

static const char *name_of(const struct cli_graph *graph, int device)
{
	return graph->topology->devices.items[device].name;
}

static int length_of(const struct cli_graph *graph, int device)
{
	return (int)strlen(name_of(graph, device));
}

static void measure_columns(struct canvas *canvas)
{
	const struct cli_graph *graph = canvas->graph;
	int widths[SL_MAX_TRACE_PATH + 1] = { 0 };

	for (int i = 0; i < (int)graph->topology->devices.count; i++) {
		const struct cli_place *place = &graph->places[i];
		int *width = &widths[place->column];

		if (!place->hangs)
			*width = SL_MAX(*width, length_of(graph, i));
		if (place->branch != SL_NO_DEVICE)
			*width = SL_MAX(*width, BRANCH_INDENT + length_of(graph, place->branch));
	}
	for (int column = 0; column < graph->columns; column++)
		canvas->starts[column + 1] = canvas->starts[column] + widths[column] + GAP;
	canvas->width = canvas->starts[graph->columns];
}

static unsigned char *cell(const struct canvas *canvas, int row, int x)
{
	return &canvas->cells[(size_t)row * (size_t)canvas->width + (size_t)x];
}

static void put_name(const struct canvas *canvas, int row, int x, int device)
{
	memcpy(cell(canvas, row, x), name_of(canvas->graph, device),
	       (size_t)length_of(canvas->graph, device));
}

static void line_across(const struct canvas *canvas, int row, int from, int to)
{
	for (int x = from; x < to; x++) {
		*cell(canvas, row, x) |= RIGHT;
		*cell(canvas, row, x + 1) |= LEFT;
	}
}

static void line_up(const struct canvas *canvas, int x, int from, int to)
{
	for (int row = from; row > to; row--) {
		*cell(canvas, row, x) |= UP;
		*cell(canvas, row - 1, x) |= DOWN;
	}
}

static void draw_device(const struct canvas *canvas, int device)
{
	const struct cli_place *place = &canvas->graph->places[device];
	int x = canvas->starts[place->column];

	put_name(canvas, place->row, x, device);
	if (place->branch != SL_NO_DEVICE) {
		*cell(canvas, place->row + 1, x) = UP | RIGHT;
		*cell(canvas, place->row + 1, x + 1) = '>';
		put_name(canvas, place->row + 1, x + BRANCH_INDENT, place->branch);
	}
	if (place->main != SL_NO_DEVICE) {
		const struct cli_place *next = &canvas->graph->places[place->main];
		int joint = canvas->starts[next->column] - 3;

		line_across(canvas, place->row, x + length_of(canvas->graph, device) + 1, joint);
		line_up(canvas, joint, place->row, next->row);
		line_across(canvas, next->row, joint, joint + 1);
	}
}

static void print_row(const struct canvas *canvas, int row, FILE *stream)
{
	int end = canvas->width;

	while (end && !*cell(canvas, row, end - 1))
		end--;
	fputs("  ", stream);
	for (int x = 0; x < end; x++) {
		unsigned char content = *cell(canvas, row, x);

		if (content < LINES)
			fputs(line_glyphs[content], stream);
		else
			fputc(content, stream);
	}
	fputc('\n', stream);
}

enum sl_status cli_graph_draw(const struct cli_graph *graph, FILE *stream, struct sl_error *err)
{
	struct canvas canvas = { .graph = graph };

	measure_columns(&canvas);
	canvas.cells = calloc((size_t)graph->rows + 1, (size_t)canvas.width + 1);
	if (!canvas.cells)
		return sl_fail_memory(err);
	for (int i = 0; i < (int)graph->topology->devices.count; i++)
		if (!graph->places[i].hangs)
			draw_device(&canvas, i);
	for (int row = 0; row < graph->rows; row++)
		print_row(&canvas, row, stream);
	free(canvas.cells);
	return SL_OK;
}
