/* What export and view share. */
#ifndef SL_CLI_EXPORTER_H
#define SL_CLI_EXPORTER_H

#include "export/export.h"
#include "kernel/wiring.h"

/* A request that can find a virtual board's devices. */
struct cli_exporter {
	struct sl_export request;
	struct sl_kernel *board;
	struct sl_wiring wiring;
};

void cli_exporter_init(struct cli_exporter *exporter);
void cli_exporter_free(struct cli_exporter *exporter);

#endif
