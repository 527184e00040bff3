/* A topology as an SVG picture. */
#include "base/text.h"
#include "cli/render/graph.h"

enum {
	MARGIN = 20,
	HEADER = 36,
	BOX_WIDTH = 132,
	BOX_HEIGHT = 40,
	STEP_X = 176,
	STEP_Y = 52,
	NOTE_HEIGHT = 20,
	LEAST_WIDTH = 560,
};

static const char style[] = "<style>\n"
			    "text { font: 13px sans-serif; fill: #1f2328 }\n"
			    "g text { text-anchor: middle }\n"
			    ".title { font-size: 16px; font-weight: bold }\n"
			    ".kind { font-size: 11px; fill: #57606a }\n"
			    "g rect { fill: #f6f8fa; stroke: #afb8c1 }\n"
			    ".used rect { fill: #ddf4ff; stroke: #0969da }\n"
			    ".sink rect { fill: #dafbe1; stroke: #1a7f37; stroke-width: 2 }\n"
			    "path { fill: none; stroke: #afb8c1; stroke-width: 1.5 }\n"
			    "path.used { stroke: #0969da }\n"
			    "</style>\n";

static int left_of(const struct cli_place *place)
{
	return MARGIN + place->column * STEP_X;
}

static int top_of(int row)
{
	return MARGIN + HEADER + row * STEP_Y;
}

static void draw_edge(const struct cli_place *from, const struct cli_place *to, bool used,
		      FILE *stream)
{
	int y = top_of(from->row) + BOX_HEIGHT / 2, to_y = top_of(to->row) + BOX_HEIGHT / 2;
	int bend = left_of(to) - (STEP_X - BOX_WIDTH), middle = (bend + left_of(to)) / 2;

	fprintf(stream, "<path%s d=\"M%d %d H%d C%d %d %d %d %d %d\"/>\n",
		used ? " class=\"used\"" : "", left_of(from) + BOX_WIDTH, y, bend, middle, y,
		middle, to_y, left_of(to), to_y);
}

static void draw_edges(const struct cli_graph *graph, const struct cli_place *place, FILE *stream)
{
	if (place->main != SL_NO_DEVICE)
		draw_edge(place, &graph->places[place->main],
			  place->on_default_path && !place->is_default_sink, stream);
	if (place->branch != SL_NO_DEVICE)
		draw_edge(place, &graph->places[place->branch], false, stream);
}

static void draw_box(const struct sl_device *device, const struct cli_place *place, FILE *stream)
{
	const char *class = place->on_default_path ? "used" : "spare";

	fprintf(stream,
		"<g class=\"%s\" transform=\"translate(%d %d)\"><rect width=\"%d\" height=\"%d\" rx=\"6\"/>",
		place->is_default_sink ? "sink" : class, left_of(place), top_of(place->row),
		BOX_WIDTH, BOX_HEIGHT);
	fprintf(stream, "<text x=\"%d\" y=\"17\">", BOX_WIDTH / 2);
	sl_text_write_xml(stream, device->name);
	fprintf(stream, "</text><text class=\"kind\" x=\"%d\" y=\"32\">%s", BOX_WIDTH / 2,
		cli_describe_device(device).text);
	if (device->cpu >= 0)
		fprintf(stream, " of CPU %d", device->cpu);
	fputs("</text></g>\n", stream);
}

/* With no @stream it only counts them. */
static int write_notes(const struct sl_wiring *wiring, int top, FILE *stream)
{
	struct sl_path path;
	struct sl_error why;
	int notes = 0;

	SL_CPUSET_EACH(cpu, &wiring->cpus) {
		if (sl_topology_default_path(wiring->topology, cpu, &path, &why) == SL_OK)
			continue;
		notes++;
		if (stream)
			fprintf(stream,
				"<text x=\"%d\" y=\"%d\">CPU %d has no default sink: %s</text>\n",
				MARGIN, top + notes * NOTE_HEIGHT, cpu, why.message);
	}
	return notes;
}

void cli_graph_write_svg(const struct cli_graph *graph, const struct sl_wiring *wiring,
			 FILE *stream)
{
	const size_t count = graph->topology->devices.count;
	int width = SL_MAX(2 * MARGIN + (graph->columns - 1) * STEP_X + BOX_WIDTH, LEAST_WIDTH);
	int height = top_of(graph->rows) + write_notes(wiring, 0, NULL) * NOTE_HEIGHT + MARGIN;

	fprintf(stream,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n%s",
		width, height, width, height, style);
	fputs("<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n", stream);
	fprintf(stream, "<text class=\"title\" x=\"%d\" y=\"%d\">", MARGIN, MARGIN + HEADER / 3);
	sl_text_write_xml(stream, wiring->model[0] ? wiring->model : "CoreSight topology");
	fputs("</text>\n", stream);
	for (size_t i = 0; i < count; i++)
		draw_edges(graph, &graph->places[i], stream);
	for (size_t i = 0; i < count; i++)
		draw_box(&graph->topology->devices.items[i], &graph->places[i], stream);
	write_notes(wiring, top_of(graph->rows), stream);
	fputs("</svg>\n", stream);
}
