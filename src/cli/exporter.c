#include "cli/exporter.h"

static enum sl_status find_topology(struct sl_export *request, const char *board,
				    const struct sl_topology **topology, struct sl_error *err)
{
	struct cli_exporter *exporter = SL_CONTAINER_OF(request, struct cli_exporter, request);

	SL_TRY(sl_kernel_new(&(struct sl_kernel_choice){ .board = board }, &exporter->board, err));
	SL_TRY(sl_kernel_wiring(exporter->board, &exporter->wiring, err));
	*topology = exporter->wiring.topology;
	return sl_kernel_check_shortage(exporter->board, err);
}

void cli_exporter_init(struct cli_exporter *exporter)
{
	*exporter = (struct cli_exporter){ .request.find_topology = find_topology };
}

void cli_exporter_free(struct cli_exporter *exporter)
{
	sl_wiring_free(&exporter->wiring);
	sl_kernel_free(exporter->board);
}
