/* Where each device goes in a picture. */
#include "cli/render/graph.h"

static int count_of(const struct cli_graph *graph)
{
	return (int)graph->topology->devices.count;
}

static void follow_default_path(struct cli_graph *graph, int cpu)
{
	struct sl_path path;

	if (sl_topology_default_path(graph->topology, cpu, &path, NULL) != SL_OK)
		return;
	for (unsigned int i = 0; i < path.length; i++) {
		struct cli_place *place = &graph->places[path.steps[i].device];

		place->on_default_path = true;
		if (i + 1 < path.length)
			place->main = path.steps[i + 1].device;
	}
	graph->places[sl_path_sink(&path)].is_default_sink = true;
}

static void choose_outputs(struct cli_graph *graph, int device)
{
	struct cli_place *place = &graph->places[device];

	SL_VEC_EACH(output, &graph->topology->devices.items[device].outputs) {
		if (place->main == SL_NO_DEVICE)
			place->main = output->to;
		else if (output->to != place->main)
			place->branch = output->to;
	}
	if (place->main != SL_NO_DEVICE)
		graph->places[place->main].inputs++;
	if (place->branch != SL_NO_DEVICE)
		graph->places[place->branch].inputs++;
}

/* A device goes to the right of all that feeds it. */
static void push_right(struct cli_graph *graph, int device, int column)
{
	struct cli_place *place = device == SL_NO_DEVICE ? NULL : &graph->places[device];

	if (!place || (column && column <= place->column))
		return;
	place->column = SL_MAX(place->column, column);
	graph->columns = SL_MAX(graph->columns, place->column + 1);
	push_right(graph, place->main, place->column + 1);
	push_right(graph, place->branch, place->column + 1);
}

/* A device is in the row of the first that feeds it. */
static void assign_rows(struct cli_graph *graph, int device)
{
	struct cli_place *place = &graph->places[device];

	place->row = graph->rows;
	for (int from = 0; from < count_of(graph); from++)
		if (graph->places[from].main == device)
			assign_rows(graph, from);
	graph->rows = SL_MAX(graph->rows, place->row + 1);
	if (place->branch == SL_NO_DEVICE)
		return;
	graph->rows = SL_MAX(graph->rows, place->row + 2);
	if (graph->places[place->branch].hangs)
		graph->places[place->branch].row = place->row + 1;
}

static void find_hanging(struct cli_graph *graph, int device)
{
	int branch = graph->places[device].branch;
	struct cli_place *end = branch == SL_NO_DEVICE ? NULL : &graph->places[branch];

	if (end && end->inputs == 1 && end->main == SL_NO_DEVICE)
		end->hangs = true;
}

enum sl_status cli_graph_lay_out(struct cli_graph *graph, const struct sl_wiring *wiring,
				 struct sl_error *err)
{
	static void (*const passes[])(struct cli_graph *, int) = { choose_outputs, find_hanging };

	*graph = (struct cli_graph){ .topology = wiring->topology };
	graph->places = calloc(wiring->topology->devices.count + 1, sizeof(*graph->places));
	if (!graph->places)
		return sl_fail_memory(err);
	for (int i = 0; i < count_of(graph); i++)
		graph->places[i].main = graph->places[i].branch = SL_NO_DEVICE;
	SL_CPUSET_EACH(cpu, &wiring->cpus)
		follow_default_path(graph, cpu);
	for (size_t pass = 0; pass < SL_COUNT(passes); pass++)
		for (int i = 0; i < count_of(graph); i++)
			passes[pass](graph, i);
	for (int i = 0; i < count_of(graph); i++) {
		push_right(graph, i, 0);
		if (graph->places[i].main == SL_NO_DEVICE && !graph->places[i].hangs)
			assign_rows(graph, i);
	}
	return SL_OK;
}

void cli_graph_free(struct cli_graph *graph)
{
	free(graph->places);
	graph->places = NULL;
}

struct cli_figure cli_describe_device(const struct sl_device *device)
{
	const char *title = device->kind->title;
	struct cli_figure figure;

	if (device->buffer_size)
		snprintf(figure.text, sizeof(figure.text), "%s, %zu KiB", title,
			 device->buffer_size / SL_KIB);
	else
		snprintf(figure.text, sizeof(figure.text), "%s%s", title,
			 device->scatter_gather ? ", scatter-gather" : "");
	return figure;
}
