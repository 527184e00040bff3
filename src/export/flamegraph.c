/* A flame graph as one SVG picture, with no script in it. */
#include <inttypes.h>

#include "base/text.h"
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
	"g rect{rx:2px;stroke:#fff;stroke-width:.4}g:hover rect{stroke:#1a2030;stroke-width:1}";

/* Writes as much of @text as has room in @width. */
static void put_label(FILE *out, const char *text, double width)
{
	char label[WIDTH];
	size_t length = strnlen(text, (size_t)(width / LETTER));

	while (length && (text[length] & 0xc0) == 0x80)
		length--;
	snprintf(label, sizeof(label), "%.*s", (int)length, text);
	sl_text_write_xml(out, label);
}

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
};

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

	fputs("<g><title>", out);
	sl_text_write_xml(out, function->name);
	fprintf(out, " (%" PRIu64 " ", node->tally.total.weight);
	sl_text_write_xml(out, sl_stacks_unit(canvas->stacks));
	fprintf(out, ", %.2f%%)</title>",
		100.0 * (double)node->tally.total.weight / (double)sl_calltree_total(tree));
	fprintf(out, "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"", x, y, width,
		ROW - 1);
	put_colour(out, function, canvas->hottest);
	fputs("\"/>", out);
	if (width >= LEAST_LABELLED) {
		fprintf(out, "<text x=\"%.2f\" y=\"%u\">", x + 3, y + ROW - 5);
		put_label(out, function->name, width - 6);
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

static enum sl_status put_heading(struct canvas *canvas, const struct sl_picture *picture,
				  struct sl_error *err)
{
	unsigned int height, y = 42;
	struct sl_buffer note = { 0 };
	FILE *out = canvas->out;
	enum sl_status status;

	sl_stacks_summarise(canvas->stacks, &note);
	canvas->top = HEADING - NOTE_ROW;
	for (const char *rest = sl_buffer_text(&note); *rest; rest += note_row_length(rest))
		canvas->top += NOTE_ROW;
	height = canvas->top + (canvas->depth + 1) * ROW + MARGIN;
	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\">\n"
		"<style>%s</style><rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text class=\"title\" x=\"%d\" y=\"24\">",
		WIDTH, height, WIDTH, height, style, MARGIN);
	put_label(out, picture->title, WIDTH);
	fputs("</text>", out);
	for (const char *rest = sl_buffer_text(&note); *rest; rest += note_row_length(rest)) {
		char row[WIDTH];

		snprintf(row, sizeof(row), "%.*s", (int)note_row_length(rest), rest);
		fprintf(out, "<text class=\"note\" x=\"%d\" y=\"%u\">", MARGIN, y);
		sl_text_write_xml(out, row);
		fputs("</text>\n", out);
		y += NOTE_ROW;
	}
	status = sl_buffer_check(&note, err);
	sl_buffer_free(&note);
	return status;
}

static enum sl_status draw(const struct sl_picture *picture, FILE *out, struct sl_error *err)
{
	const struct sl_calltree *tree = &picture->stacks.tree;
	struct canvas canvas = { .out = out,
				 .stacks = &picture->stacks,
				 .scale = (WIDTH - 2 * MARGIN) / (double)sl_calltree_total(tree) };
	double next_x[SL_CALLTREE_MAX_DEPTH + 2] = { MARGIN };
	uint64_t most = 0;

	SL_VEC_EACH(node, &tree->nodes) {
		if (width_of(&canvas, node) >= LEAST_WIDTH)
			canvas.depth = SL_MAX(canvas.depth, node->depth);
		if (node->tally.self.weight > most)
			canvas.hottest = sl_calltree_function(tree, node->function)->image;
		most = SL_MAX(most, node->tally.self.weight);
	}
	SL_TRY(put_heading(&canvas, picture, err));
	SL_VEC_EACH(node, &tree->nodes) {
		double x = next_x[node->depth];

		next_x[node->depth] += width_of(&canvas, node);
		next_x[node->depth + 1] = x;
		if (width_of(&canvas, node) >= LEAST_WIDTH)
			put_box(&canvas, node, x);
	}
	fputs("</svg>\n", out);
	return SL_OK;
}

const struct sl_export_format sl_export_flamegraph = {
	.name = "flamegraph",
	.summary = "a flame graph, as SVG",
	.text_start = "^<svg xmlns=",
	.has_title = true,
	.draw = draw,
};
