/* A flame graph as one SVG picture, with no script in it. */
#include "export/flamegraph.h"

#include <inttypes.h>

#include "analysis/queries/diff_stacks.h"
#include "base/shorten.h"
#include "base/text.h"
#include "export/destination.h"
#include "export/picture.h"

/* In pixels. */
#define WIDTH	       1200
#define MARGIN	       12
#define HEADING	       56
#define NOTE_ROW       16
#define NOTE_LETTERS   160 /* That fit in the width. */
#define ROW	       17
#define LETTER	       6.7
#define LEAST_WIDTH    0.1
#define LEAST_LABELLED 28

static const char style[] =
	"text{font:11px ui-monospace,Menlo,Consolas,monospace;fill:#1a2030;pointer-events:none}"
	".title{font:600 15px system-ui,sans-serif}.note{font:12px system-ui,sans-serif;opacity:.7}"
	"g rect{rx:2px;stroke:#fff;stroke-width:.4}g:hover rect{stroke:#1a2030;stroke-width:1}"
	".inlined rect{fill-opacity:.5}.inlined text{font-style:italic}";

/* Each image has a hue, and each name a shade of it. */
static void put_colour(FILE *out, const struct sl_function *function,
		       const struct sl_image *hottest)
{
	static const unsigned int hues[] = { 204, 152, 268, 46, 338, 180, 92 };
	unsigned int shade = (unsigned int)(sl_hash_key((struct sl_key){ function->name,
									 strlen(function->name) }) %
					    25);

	if (!function->image)
		fputs("#e2e5ec", out);
	else
		fprintf(out, "hsl(%u,82%%,%u%%)",
			(function->image == hottest
				 ? 24
				 : hues[function->image->index % SL_COUNT(hues)]) +
				shade - 12,
			73 + shade / 4);
}

struct canvas {
	FILE *out;
	unsigned int top; /* Below the heading. */
	const struct sl_stacks *stacks;
	const struct sl_image *hottest;
	double scale; /* Pixels for each unit of weight. */
	uint32_t depth;
	struct sl_buffer label;

	const struct sl_node_changes *changes; /* NULL unless it is of a diff. */
	uint64_t largest_change;
};

static const struct sl_node_change *change_at(const struct canvas *canvas,
					      const struct sl_call_node *node)
{
	return sl_node_change_at(canvas->changes,
				 (size_t)(node - canvas->stacks->tree.nodes.items));
}

/* Red grew and blue shrank. Even the least change has a tint, so grey means none. */
static void put_change_colour(const struct canvas *canvas, const uint64_t *self)
{
	const double share =
		(double)sl_change_size(self) / (double)SL_MAX(canvas->largest_change, 1);

	if (!sl_change_size(self))
		fputs("#e2e5ec", canvas->out);
	else
		fprintf(canvas->out, "hsl(%d,85%%,%.0f%%)",
			self[SL_AFTER] > self[SL_BEFORE] ? 4 : 212, 92 - 30 * share);
}

static void put_change(FILE *out, const char *what, const uint64_t *counts)
{
	fprintf(out, "; %s %c%" PRIu64, what, counts[SL_AFTER] < counts[SL_BEFORE] ? '-' : '+',
		sl_change_size(counts));
}

static void put_changes(const struct canvas *canvas, const struct sl_call_node *node)
{
	if (canvas->changes->by_function) {
		put_change(canvas->out, "the function's self", change_at(canvas, node)->self);
		return;
	}
	put_change(canvas->out, "self", change_at(canvas, node)->self);
	put_change(canvas->out, "total", change_at(canvas, node)->total);
}

static void explain_colours(const struct sl_node_changes *changes, struct sl_buffer *note)
{
	sl_buffer_printf(note, ". Widths are the later run's. Red grew and blue shrank, by %s.",
			 changes->by_function ? "each function's own cost over all its stacks"
					      : "each box's own cost");
	if (changes->gone)
		sl_buffer_printf(note, " Stacks that weighed %s have gone.",
				 sl_text_number(changes->gone).text);
}

/* Writes @text, shortened to @width, and then @mark if that has room too. */
static void put_label(struct canvas *canvas, const char *text, const char *mark, double width)
{
	const size_t letters = (size_t)(width / LETTER);

	sl_buffer_clear(&canvas->label);
	sl_shorten(&canvas->label, text, letters);
	if (sl_name_width(sl_buffer_text(&canvas->label)) + strlen(mark) <= letters)
		sl_buffer_printf(&canvas->label, "%s", mark);
	sl_text_write_xml(canvas->out, sl_buffer_text(&canvas->label));
}

static double width_of(const struct canvas *canvas, const struct sl_call_node *node)
{
	return (double)node->tally.total.weight * canvas->scale;
}

static void put_box(struct canvas *canvas, const struct sl_call_node *node, double x)
{
	const struct sl_calltree *tree = &canvas->stacks->tree;
	const struct sl_function *function = sl_calltree_function(tree, node->function);
	unsigned int y = canvas->top + (canvas->depth - node->depth) * ROW;
	double width = width_of(canvas, node);
	FILE *out = canvas->out;

	fputs(function->inlined ? "<g class=\"inlined\"><title>" : "<g><title>", out);
	sl_text_write_xml(out, function->whole_title);
	fprintf(out, "%s (%" PRIu64 " ", sl_inlined_mark(function), node->tally.total.weight);
	sl_text_write_xml(out, sl_stacks_unit(canvas->stacks));
	fprintf(out, ", %.2f%%",
		100.0 * (double)node->tally.total.weight / (double)sl_calltree_total(tree));
	if (canvas->changes)
		put_changes(canvas, node);
	fprintf(out, ")</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"", x,
		y, width, ROW - 1);
	if (canvas->changes)
		put_change_colour(canvas, change_at(canvas, node)->self);
	else
		put_colour(out, function, canvas->hottest);
	fputs("\"/>", out);
	if (width >= LEAST_LABELLED) {
		fprintf(out, "<text x=\"%.2f\" y=\"%u\">", x + 3, y + ROW - 5);
		put_label(canvas, function->title, sl_inlined_mark(function), width - 6);
		fputs("</text>", out);
	}
	fputs("</g>\n", out);
}

/* A row ends after a blank, so no character is cut in two. */
static size_t note_row_length(const char *text)
{
	const size_t length = strlen(text);
	const char *blank = length > NOTE_LETTERS ? memrchr(text, ' ', NOTE_LETTERS) : NULL;

	return blank ? (size_t)(blank - text) + 1 : length;
}

static void put_heading(struct canvas *canvas, const char *title)
{
	unsigned int height, y = 42;
	struct sl_buffer note = { 0 };
	FILE *out = canvas->out;

	sl_stacks_summarise(canvas->stacks, &note);
	if (canvas->changes)
		explain_colours(canvas->changes, &note);
	canvas->top = HEADING - NOTE_ROW;
	for (const char *rest = sl_buffer_text(&note); *rest; rest += note_row_length(rest))
		canvas->top += NOTE_ROW;
	height = canvas->top + (canvas->depth + 1) * ROW + MARGIN;
	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\">\n"
		"<style>%s</style><rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text class=\"title\" x=\"%d\" y=\"24\">",
		WIDTH, height, WIDTH, height, style, MARGIN);
	put_label(canvas, title, "", WIDTH);
	fputs("</text>", out);
	for (const char *rest = sl_buffer_text(&note); *rest; rest += note_row_length(rest)) {
		char row[WIDTH];

		snprintf(row, sizeof(row), "%.*s", (int)note_row_length(rest), rest);
		fprintf(out, "<text class=\"note\" x=\"%d\" y=\"%u\">", MARGIN, y);
		sl_text_write_xml(out, row);
		fputs("</text>\n", out);
		y += NOTE_ROW;
	}
	canvas->label.failed |= note.failed;
	sl_buffer_free(&note);
}

static enum sl_status draw_stacks(const struct sl_stacks *stacks,
				  const struct sl_node_changes *changes, const char *title,
				  FILE *out, struct sl_error *err)
{
	const struct sl_calltree *tree = &stacks->tree;
	struct canvas canvas = { .out = out,
				 .stacks = stacks,
				 .changes = changes,
				 .scale = (WIDTH - 2 * MARGIN) / (double)sl_calltree_total(tree) };
	double next_x[SL_CALLTREE_MAX_DEPTH + 2] = { MARGIN };
	uint64_t most = 0;
	enum sl_status status;

	SL_VEC_EACH(node, &tree->nodes) {
		if (width_of(&canvas, node) >= LEAST_WIDTH)
			canvas.depth = SL_MAX(canvas.depth, node->depth);
		if (node->tally.self.weight > most)
			canvas.hottest = sl_calltree_function(tree, node->function)->image;
		most = SL_MAX(most, node->tally.self.weight);
		if (changes)
			canvas.largest_change =
				SL_MAX(canvas.largest_change,
				       sl_change_size(change_at(&canvas, node)->self));
	}
	put_heading(&canvas, title);
	SL_VEC_EACH(node, &tree->nodes) {
		double x = next_x[node->depth];

		next_x[node->depth] += width_of(&canvas, node);
		next_x[node->depth + 1] = x;
		if (width_of(&canvas, node) >= LEAST_WIDTH)
			put_box(&canvas, node, x);
	}
	fputs("</svg>\n", out);
	status = sl_buffer_check(&canvas.label, err);
	sl_buffer_free(&canvas.label);
	return status;
}

static enum sl_status draw(const struct sl_picture *picture, FILE *out, struct sl_error *err)
{
	return draw_stacks(&picture->stacks, NULL, picture->title, out, err);
}

enum sl_status sl_export_flamegraph_of_diff(struct sl_export *request,
					    const struct sl_event_diff *event, struct sl_error *err)
{
	const struct sl_export_format *const formats[] = { &sl_export_flamegraph, NULL };
	struct sl_node_changes changes = { 0 };
	struct sl_output out = { 0 };
	enum sl_status status = sl_diff_stacks(event, &changes, err);
	char title[256];

	request->formats = formats;
	snprintf(title, sizeof(title), "What changed in %.200s: %+.2f%%", sl_diff_event_name(event),
		 sl_growth(event->count));
	if (status == SL_OK)
		status = sl_output_open(&out, request->output, 0666, err);
	if (status == SL_OK)
		status = draw_stacks(event->sides[SL_AFTER]->stacks, &changes, title, out.stream,
				     err);
	if (status == SL_OK)
		status = sl_export_commit(request, &out, err);
	request->formats = NULL;
	sl_output_discard(&out);
	sl_node_changes_free(&changes);
	return status;
}

const struct sl_export_format sl_export_flamegraph = {
	.name = "flamegraph",
	.summary = "a flame graph, as SVG",
	.text_start = "^<svg xmlns=",
	.has_title = true,
	.draw = draw,
};
