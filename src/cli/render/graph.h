/* Pictures of a trace topology, with trace flowing from left to right. */
#ifndef SL_CLI_RENDER_GRAPH_H
#define SL_CLI_RENDER_GRAPH_H

#include "cli/render/terminal.h"
#include "kernel/wiring.h"

/*
 * Each device keeps one output, its main one, which makes the graph a forest that lines can draw
 * without crossing. A replicator's other output is its branch.
 */
struct cli_graph {
	const struct sl_topology *topology;
	struct cli_place {
		int column, row;
		int main, branch; /* Devices, or SL_NO_DEVICE. */
		int inputs;
		bool hangs; /* It is only the end of a branch, and goes in the row below. */
		bool on_default_path, is_default_sink;
	} * places; /* By device. */
	int columns, rows;
};

enum sl_status cli_graph_lay_out(struct cli_graph *graph, const struct sl_wiring *wiring,
				 struct sl_error *err);
void cli_graph_free(struct cli_graph *graph);

enum sl_status cli_graph_draw(const struct cli_graph *graph, FILE *stream, struct sl_error *err);
void cli_graph_write_svg(const struct cli_graph *graph, const struct sl_wiring *wiring,
			 FILE *stream);

/* What a sink is, such as "ETB10, 8 KiB". */
struct cli_figure cli_describe_device(const struct sl_device *device);

#endif
